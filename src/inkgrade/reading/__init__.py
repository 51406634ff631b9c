"""Page images to script and text."""
