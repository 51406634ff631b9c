"""Tokens, grammar and quantities in English, Telugu and Pashto."""
