"""The `reading` table: each page's recognition result, as zlib-compressed JSON."""

import hashlib
import json
import zlib

from inkgrade.document import Page
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json

_MIN_FINGERPRINT_CHARACTERS = 31  # shorter pages can be equal by coincidence


def load_reading(database: Database, page_id: int) -> Page | None:
    """Return None if the page is unread or failed, or if its reading is damaged, which extraction reports."""
    return decode_reading(fetch_encoded_reading(database, page_id))


def fetch_encoded_reading(database: Database, page_id: int) -> bytes | None:
    content: bytes | None = database.fetch_value("SELECT content FROM reading WHERE page = ?", page_id)
    return content


def decode_reading(content: bytes | None) -> Page | None:
    try:
        return Page.from_dict(json.loads(zlib.decompress(content))) if content else None
    except (zlib.error, ValueError, LookupError, TypeError, AttributeError):
        return None


def store_reading(database: Database, page_id: int, reading: Page, *, has_embeddings: bool = False) -> None:
    """Also mark the page as read, and copy to it the values that page queries filter on."""
    content = zlib.compress(encode_json(reading.to_dict()).encode())
    database.execute("REPLACE INTO reading (page, content) VALUES (?, ?)", page_id, content)
    database.update(
        "page",
        page_id,
        state="read",
        problem="",
        blurred=reading.blurred,
        glimpsed=has_embeddings,
        confidence=_get_page_confidence(reading),
        fingerprint=_compute_fingerprint(reading),
    )


def _get_page_confidence(reading: Page) -> float | None:
    """Return None for a blank page. One line with no text is a stray mark, not an illegible page."""
    if len(reading.lines) > 1 or reading.text.strip():
        return reading.confidence
    return 1.0 if reading.lines or reading.figures else None


def _compute_fingerprint(reading: Page) -> str | None:
    """Hash the text and polygon of each line. Stored fingerprints are compared with new ones."""
    if len(reading.text) < _MIN_FINGERPRINT_CHARACTERS:
        return None
    layout = encode_json([(line.text, line.polygon) for line in reading.lines])
    return hashlib.sha256(layout.encode()).hexdigest()[:32]
