"""Score a graded exam against a truth table. `evaluate.evaluate_exam` is the entry point."""
