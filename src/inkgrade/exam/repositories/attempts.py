"""The stored JSON of an answer's attempts and boxes. Its keys do not follow renames of the fields."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from inkgrade.document import Answer, Region, StoredRegion, WordEmbedding
from inkgrade.exam.repositories.serialization import encode_json
from inkgrade.messages import deserialize_message, serialize_message

# A value equal to its default is omitted, because there is a row for every student and question.
_DEFAULTS: dict[str, Any] = {
    "text": "",
    "regions": [],
    "raw": "",
    "reading": 1.0,
    "placement": 1.0,
    "choices": {},
    "doubts": [],
    "glimpses": [],
}


@dataclass(frozen=True)
class StoredAttempt:
    """An attempt with the row ids of the pages that its regions index."""

    answer: Answer
    page_ids: Sequence[int] = ()

    @property
    def regions(self) -> tuple[StoredRegion, ...]:
        return tuple(StoredRegion(self.page_ids[region.page], region.box) for region in self.answer.regions)


def collect_regions(attempts: Iterable[StoredAttempt]) -> tuple[StoredRegion, ...]:
    return tuple(region for attempt in attempts for region in attempt.regions)


def encode_attempts(attempts: Iterable[StoredAttempt]) -> str:
    return encode_json([_serialize_attempt(attempt) for attempt in attempts])


def decode_attempts(stored: str | None, question_id: str) -> tuple[StoredAttempt, ...]:
    """The inverse of `encode_attempts`. An answer that has not been extracted has one empty attempt."""
    if stored is None:
        return _build_empty_attempts(question_id)
    return tuple(_deserialize_attempt(_DEFAULTS | item, question_id) for item in json.loads(stored))


def decode_page_ids(stored_attempts: str | None) -> frozenset[int]:
    """Return the pages of all attempts, several times faster than `decode_attempts`."""
    items = json.loads(stored_attempts) if stored_attempts and '"regions"' in stored_attempts else ()
    return frozenset(region["page"] for item in items for region in item.get("regions", ()))


def encode_regions(regions: Iterable[StoredRegion]) -> str:
    return encode_json(_serialize_regions(regions))


def decode_regions(stored: str) -> tuple[StoredRegion, ...]:
    return tuple(StoredRegion(item["page"], tuple(item["box"])) for item in json.loads(stored))


@lru_cache(maxsize=1024)  # a first run loads every answer before it is extracted
def _build_empty_attempts(question_id: str) -> tuple[StoredAttempt, ...]:
    return (StoredAttempt(Answer(question_id, "")),)


def _serialize_regions(regions: Iterable[StoredRegion]) -> list[dict[str, Any]]:
    return [{"page": region.page, "box": region.box} for region in regions]


def _serialize_attempt(attempt: StoredAttempt) -> dict[str, Any]:
    answer = attempt.answer
    values = {
        "text": answer.text,
        "regions": _serialize_regions(attempt.regions),
        "raw": answer.raw,
        "reading": answer.recognition_confidence,
        "placement": answer.extraction_confidence,
        "choices": answer.choices,
        "doubts": serialize_message(answer.doubts),
        "glimpses": [[text, embedding.to_list()] for text, embedding in answer.word_embeddings],
    }
    return {name: value for name, value in values.items() if value != _DEFAULTS[name]}


def _deserialize_attempt(stored: Mapping[str, Any], question_id: str) -> StoredAttempt:
    page_ids = tuple(dict.fromkeys(region["page"] for region in stored["regions"]))
    answer = Answer(
        question=question_id,
        text=stored["text"],
        regions=tuple(Region(page_ids.index(item["page"]), tuple(item["box"])) for item in stored["regions"]),
        raw=stored["raw"],
        recognition_confidence=stored["reading"],
        extraction_confidence=stored["placement"],
        choices=dict(stored["choices"]),
        doubts=tuple(deserialize_message(stored["doubts"])),
        word_embeddings=tuple((text, WordEmbedding.from_list(values)) for text, values in stored["glimpses"]),
    )
    return StoredAttempt(answer, page_ids)
