"""Scoring of free-text answers: the TextScorer interface and its implementations."""
