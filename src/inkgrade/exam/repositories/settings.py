"""The `setting` table: JSON values by name. The key is one of them."""

import json
from functools import lru_cache
from typing import Any

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json
from inkgrade.marking.key import Key
from inkgrade.marking.key.serialization import deserialize_key


def get_setting(database: Database, name: str) -> Any:
    """Return None if `name` has never been set."""
    return json.loads(_fetch_json(database, name) or "null")


def set_setting(database: Database, name: str, value: object) -> None:
    database.execute("REPLACE INTO setting VALUES (?, ?)", name, encode_json(value))


def get_key(database: Database) -> Key:
    return _decode_key(_fetch_json(database, "key"))


def _fetch_json(database: Database, name: str) -> str | None:
    stored: str | None = database.fetch_value("SELECT value FROM setting WHERE name = ?", name)
    return stored


@lru_cache(maxsize=16)
def _decode_key(stored: str | None) -> Key:
    return deserialize_key(json.loads(stored)) if stored else Key(())
