"""Recognize single characters."""
