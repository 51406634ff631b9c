"""The script and direction of text."""
