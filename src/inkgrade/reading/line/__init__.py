"""Recognize lines of text."""
