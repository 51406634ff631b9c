"""Page images to foreground masks: perspective, lighting, ruling, colored ink and skew."""
