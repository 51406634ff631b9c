"""Page images to line images in reading order."""
