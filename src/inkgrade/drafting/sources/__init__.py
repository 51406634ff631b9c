"""Read each kind of source file into lines of text."""
