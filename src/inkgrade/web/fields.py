"""Typed values from the request's query string and form. An invalid value raises InkgradeError."""

import re
from collections.abc import Collection

from flask import request
from werkzeug.routing import IntegerConverter

from inkgrade.common.tables import parse_number
from inkgrade.errors import InkgradeError
from inkgrade.exam.intake import SplitMode
from inkgrade.messages import Message

_HANDWRITING_LANGUAGES = ("te", "en", "ps")


class IdConverter(IntegerConverter):
    regex = r"[0-9]{1,12}"  # cannot overflow SQLite's 64-bit integers


def get_integer(name: str, default: int | None = None) -> int:
    """Return the non-negative integer in the field `name`, which is required if `default` is None."""
    if values := get_integers(name):
        return values[0]
    if default is None:
        raise InkgradeError(Message("web.field_required", field=name))
    return default


def get_integers(name: str) -> list[int]:
    """Return the non-negative integers in the field `name`, which may be repeated or comma-separated."""
    texts = [text for value in request.values.getlist(name) for text in value.split(",") if text]
    if not all(re.fullmatch(IdConverter.regex, text) for text in texts):
        raise InkgradeError(Message("web.field_not_integer", field=name))
    return list(map(int, texts))


def parse_marks(text: str) -> float:
    if (marks := parse_number(text)) is None:
        raise InkgradeError(Message("web.marks_not_number"))
    return marks


def get_choice(name: str, choices: Collection[str]) -> str | None:
    """Return the field `name`, which must be one of `choices`, or None if it is empty or missing."""
    value = request.values.get(name) or None
    if value is not None and value not in choices:
        raise InkgradeError(Message("web.field_not_choice", field=name, choices=list(choices)))
    return value


def get_language_code() -> str | None:
    """Return the language of the handwriting, or None if it is to be detected."""
    return get_choice("lang", _HANDWRITING_LANGUAGES)


def get_split_mode() -> SplitMode | None:
    """Parse `split`: "cover", a page count, or "pages" with the page count in the field `length`."""
    text = request.values.get("split", "")
    if text in ("", "cover"):
        return "cover" if text else None
    if not (page_count := get_integer("length" if text == "pages" else "split", 0)):
        raise InkgradeError(Message("web.page_count_zero"))
    return page_count
