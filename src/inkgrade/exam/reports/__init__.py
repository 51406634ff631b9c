"""Read-only reports on an exam."""
