"""Group pages into booklets, and split a booklet into answers."""
