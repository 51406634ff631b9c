"""The writing that a grader's input was given for, and its stored JSON."""

import json
from dataclasses import dataclass

from inkgrade.document import StoredRegion
from inkgrade.exam.repositories.attempts import decode_regions, encode_regions
from inkgrade.exam.repositories.serialization import encode_json


@dataclass(frozen=True)
class Ink:
    booklet_id: int  # the booklet in which the input was given; it may have been deleted since
    regions: tuple[StoredRegion, ...] = ()  # those of the best attempt come first
    texts: tuple[str, ...] = ()  # of typed attempts
    page_ids: tuple[int, ...] = ()  # if no answer was found, the pages that the grader was shown
    matches_any: bool = False  # the mark was given on paper, before the answer was extracted
    matches_none: bool = False  # the answer changed in a format that did not store the earlier regions

    @property
    def has_writing(self) -> bool:
        return bool(self.regions or self.texts)


def encode_ink(ink: Ink | None) -> str | None:
    if ink is None:
        return None
    return encode_json(
        {
            "booklet": ink.booklet_id,
            "regions": encode_regions(ink.regions),
            "texts": ink.texts,
            "pages": ink.page_ids,
            "matches_any": ink.matches_any,
            "matches_none": ink.matches_none,
        }
    )


def decode_ink(stored: str | None) -> Ink | None:
    if stored is None:
        return None
    values = json.loads(stored)
    return Ink(
        booklet_id=values["booklet"],
        regions=decode_regions(values["regions"]),
        texts=tuple(values["texts"]),
        page_ids=tuple(values["pages"]),
        matches_any=values["matches_any"],
        matches_none=values["matches_none"],
    )
