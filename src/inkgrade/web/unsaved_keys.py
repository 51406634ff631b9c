"""The key that a grader has in the editor and has not saved, so that the page can be loaded again.

There is one for each exam and grader. It is held in memory until it is saved or the server stops.
"""

from dataclasses import dataclass

from flask import current_app, g

from inkgrade.drafting.sources.document import SourceDocument
from inkgrade.marking.key import COLUMN_ALIASES, Key, parse_key
from inkgrade.web.context import get_grader_name


@dataclass(frozen=True)
class DraftContext:
    """What the editor shows beside a drafted key."""

    id: str  # the form carries it, so that another tab's draft is never shown beside these rows
    sources: list[SourceDocument]
    page_images: list[list[bytes]]  # the JPEGs of each source
    # By question id, column and the drafted text. A doubt ends when its cell is edited.
    doubts: dict[tuple[str, str, str], str]
    stated_total: float | None
    notices: list[str]


@dataclass(frozen=True)
class UnsavedKey:
    rows: list[dict[str, str]]
    version: str  # the `key_version` from which the editing started
    shows_errors: bool = False
    requires_answers: bool = False  # as a key's file does
    is_replacement: bool = False  # an uploaded key, offered in place of the edited one
    draft: DraftContext | None = None

    def parse_rows(self) -> Key:
        """Raises InvalidKeyError."""
        header = list(COLUMN_ALIASES)
        cells = ([row.get(name, "") for name in header] for row in self.rows)
        return parse_key([header, *cells], self.requires_answers)


def _get_store() -> dict[tuple[str, str], UnsavedKey]:
    store: dict[tuple[str, str], UnsavedKey] = current_app.extensions.setdefault("unsaved keys", {})
    return store


def find_unsaved_key() -> UnsavedKey | None:
    return _get_store().get((g.exam_name, get_grader_name()))


def store_unsaved_key(unsaved: UnsavedKey) -> None:
    _get_store()[g.exam_name, get_grader_name()] = unsaved


def discard_unsaved_key() -> None:
    _get_store().pop((g.exam_name, get_grader_name()), None)
