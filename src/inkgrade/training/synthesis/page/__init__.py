"""Labelled pages for the page network, composed from lines of text."""
