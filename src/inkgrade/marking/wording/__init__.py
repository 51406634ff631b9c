"""Exact checks on text answers. They follow every TextScorer, and no learned state disables them."""
