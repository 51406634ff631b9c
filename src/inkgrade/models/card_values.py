"""Validate the values of a card, which is the one model file that no digest protects."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from inkgrade.errors import InkgradeError
from inkgrade.messages import Message

_SCRIPT_CODE = re.compile("[A-Z][a-z]{3}")
_MAX_QUOTED_LENGTH = 40


class InvalidCardError(InkgradeError):
    """A key of the card is missing or has an invalid value."""


class CardValues:
    """Typed access to a card's JSON object. A key without a `default` is required."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self._stored = stored

    def get_string(self, key: str) -> str:
        return str(self._get_valid(key, _is_string, Message("reading.expected_string")))

    def get_choice(self, key: str, choices: Collection[str]) -> str:
        expected = Message("reading.expected_choice", choices=list(choices))
        return str(self._get_valid(key, lambda value: _is_string(value) and value in choices, expected))

    def get_script(self, key: str) -> str:
        expected = Message("reading.expected_script")
        return str(self._get_valid(key, lambda value: _is_string(value) and _is_script(value), expected))

    def get_strings(self, key: str) -> list[str]:
        def is_valid(value: Any) -> bool:
            return isinstance(value, list) and all(map(_is_string, value))

        return list(self._get_valid(key, is_valid, Message("reading.expected_strings")))

    def get_object(self, key: str, default: dict[str, Any] | None = None) -> dict[str, Any]:
        expected = Message("reading.expected_object")
        return dict(self._get_valid(key, lambda value: isinstance(value, dict), expected, default))

    def get_integer(self, key: str, minimum: int, maximum: int = 10_000) -> int:
        def is_valid(value: Any) -> bool:
            return isinstance(value, int) and _is_in_range(value, minimum, maximum)

        expected = Message("reading.expected_integer", minimum=minimum, maximum=maximum)
        return int(self._get_valid(key, is_valid, expected))

    def get_number(self, key: str, minimum: float, maximum: float, default: float | None = None) -> float:
        expected = Message("reading.expected_range", minimum=minimum, maximum=maximum)
        return float(
            self._get_valid(key, lambda value: _is_in_range(value, minimum, maximum), expected, default)
        )

    def get_numbers(self, key: str, minimum: float, maximum: float, max_count: int) -> list[float]:
        def is_valid(value: Any) -> bool:
            has_valid_count = isinstance(value, list) and 0 < len(value) <= max_count
            return has_valid_count and all(_is_in_range(item, minimum, maximum) for item in value)

        expected = Message("reading.expected_numbers", max_count=max_count, minimum=minimum, maximum=maximum)
        return list(self._get_valid(key, is_valid, expected))

    def _get_valid(
        self, key: str, is_valid: Callable[[Any], bool], expected: str, default: Any = None
    ) -> Any:
        if key not in self._stored and default is None:
            raise InvalidCardError(Message("reading.card_key_missing", key=key))
        value = self._stored.get(key, default)
        if not is_valid(value):
            quoted = json.dumps(value, ensure_ascii=False)
            if len(quoted) > _MAX_QUOTED_LENGTH:
                quoted = quoted[:_MAX_QUOTED_LENGTH] + "…"
            raise InvalidCardError(
                Message("reading.card_value_invalid", key=key, expected=expected, value=quoted)
            )
        return value


def _is_string(value: object) -> bool:
    return isinstance(value, str)


def _is_script(value: str) -> bool:
    return bool(_SCRIPT_CODE.fullmatch(value))


def _is_in_range(value: object, minimum: float, maximum: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and minimum <= value <= maximum
