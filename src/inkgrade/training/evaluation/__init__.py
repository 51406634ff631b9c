"""Measure a model on a labelled data set, and explain its predictions."""
