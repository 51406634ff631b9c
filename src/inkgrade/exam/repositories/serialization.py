"""Encode JSON and messages for TEXT columns."""

import json
from functools import lru_cache
from typing import Any

from inkgrade.messages import deserialize_message, serialize_message

_JSON_PREFIXES = ("{", '"')


def encode_json(value: object) -> str:
    """Encode JSON values and NumPy scalars. Any other object needs an explicit serializer."""
    return _ENCODER.encode(value)


def encode_message(text: str) -> str:
    """Encode a Message as JSON. Plain text, including "", is unchanged unless it begins like JSON."""
    value = serialize_message(text)
    return value if isinstance(value, str) and not value.startswith(_JSON_PREFIXES) else encode_json(value)


@lru_cache(maxsize=4096)  # most answers to a question share a few reasons
def decode_message(stored: str) -> str:
    """The inverse of `encode_message`."""
    text: str = deserialize_message(json.loads(stored)) if stored.startswith(_JSON_PREFIXES) else stored
    return text


def _convert_numpy_scalar(value: Any) -> object:
    if not hasattr(value, "item"):
        raise TypeError(f"{type(value).__name__} has no serializer.")
    return value.item()


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_convert_numpy_scalar)
