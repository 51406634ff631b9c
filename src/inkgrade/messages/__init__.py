"""User-facing sentences as a code with parameters, so that they are stored and translated apart from wording.

`catalog/AREA.toml` has one table for each code, with a `str.format` template for each language:

    [page_missing]                          # Message("pages.page_missing", page_number=2)
    en = "Page {page_number} is missing."
    te = "..."

A template that depends on the parameter `count` is a table: `en = { one = "...", other = "..." }`.
A parameter is a string, a number, a Message, or a list of those, which is shown with commas.
"""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeAlias

CATALOG_DIRECTORY = Path(__file__).with_name("catalog")
LANGUAGES = ("en", "te", "ps")
_JOINED_CODE = "joined"

Parameter: TypeAlias = str | float | Sequence[str | float]


class Message(str):
    """The English text of `code`, which can be rendered again in another language."""

    code: str
    parameters: dict[str, Any]

    def __new__(cls, code: str, /, **parameters: Parameter) -> Self:
        message = super().__new__(cls, _render_template(code, parameters, "en"))
        message.code, message.parameters = code, parameters
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.parameters


def join_messages(parts: Iterable[str], separator: str = " ") -> str:
    """Join the non-empty `parts` like `str.join`, keeping each one translatable."""
    kept = [part for part in parts if part]
    if len(kept) < 2:
        return kept[0] if kept else ""
    return Message(_JOINED_CODE, parts=kept, separator=separator)


def translate_message(text: str, language: str) -> str:
    """Render a Message in `language`. Any other string is a user's text and is returned unchanged."""
    if language == "en" or not isinstance(text, Message):
        return str(text)  # A Message already holds its English text.
    return _render_template(text.code, text.parameters, language)


def serialize_message(value: Parameter) -> Any:
    """Return a JSON value: {"code", "parameters"} for a Message, and a plain string unchanged."""
    if isinstance(value, Message):
        parameters = {name: serialize_message(item) for name, item in value.parameters.items()}
        return {"code": value.code, "parameters": parameters}
    return [serialize_message(item) for item in value] if isinstance(value, list | tuple) else value


def deserialize_message(stored: Any) -> Any:
    """The inverse of `serialize_message`."""
    if isinstance(stored, dict):
        parameters = {name: deserialize_message(item) for name, item in stored["parameters"].items()}
        return Message(stored["code"], **parameters)
    return [deserialize_message(item) for item in stored] if isinstance(stored, list) else stored


@cache
def load_catalog(area: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads((CATALOG_DIRECTORY / f"{area}.toml").read_text("utf-8"))


def _render_template(code: str, parameters: dict[str, Any], language: str) -> str:
    if code == _JOINED_CODE:
        separator: str = parameters["separator"]
        return separator.join(translate_message(part, language) for part in parameters["parts"])
    area, _, name = code.partition(".")
    template = load_catalog(area)[name][language]
    if isinstance(template, dict):
        template = template["one" if parameters["count"] == 1 else "other"]
    text: str = template.format_map({key: _render_value(item, language) for key, item in parameters.items()})
    return text


def _render_value(value: Parameter, language: str) -> str | float:
    if isinstance(value, str):
        return translate_message(value, language)
    if isinstance(value, list | tuple):
        return ", ".join(str(_render_value(item, language)) for item in value)
    return value  # type: ignore[return-value]
