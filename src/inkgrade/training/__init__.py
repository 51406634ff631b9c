"""Data sets, synthesis, networks and the training loop."""
