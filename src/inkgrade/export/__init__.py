"""Write transcripts and marks as files, with one module for each format."""
