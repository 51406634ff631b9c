"""Classify the doubts that answer extraction attaches to answers."""

# The message codes that warn that an answer may include other ink, or lack some of its own.
EXTENT_DOUBT_CODES = frozenset(
    {
        "extraction.uncertain_extent",
        "extraction.repeated_label",
        "extraction.label_without_answer",
        "extraction.no_answers_in_booklet",
        "extraction.possible_answer",
        "extraction.unassigned_writing",
        "extraction.illegible_page",
    }
)
