"""Find scan files and decode their pages, one at a time."""
