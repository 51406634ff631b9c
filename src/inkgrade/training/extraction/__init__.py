"""Training data and the training loop of the sequence model that extracts answers."""
