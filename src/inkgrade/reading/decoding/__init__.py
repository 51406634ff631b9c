"""Frame probabilities to text."""
