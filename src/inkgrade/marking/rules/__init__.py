"""Exact scoring of choices, true or false, matched pairs, numbers and formulas."""
