"""Text normalization for error rates that ignore case and punctuation."""

import unicodedata


def keep_letters_and_digits(text: str) -> str:
    """Lowercase `text`, and replace each run of other than letters, marks and digits by one space."""
    characters = (
        character if unicodedata.category(character)[0] in "LMN" else " " for character in text.lower()
    )
    return " ".join("".join(characters).split())
