"""The phone as a scanner: a second, temporary server that accepts photos for one exam and nothing else."""
