"""Export trained networks as model directories."""
