"""The model directory format, its loader, and the shipped models."""
