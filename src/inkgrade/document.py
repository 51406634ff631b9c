"""The data types that all stages share. Coordinates are pixels of the page as a viewer displays it.

The keys in `to_dict` and `from_dict` are a stored format, so they do not follow renames of the fields.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from inkgrade.common.geometry import Box, Polygon, get_bounding_box

LineKind: TypeAlias = Literal["handwritten", "printed", "formula"]
PageRegionKind: TypeAlias = Literal["column", "table", "figure", "examiner_mark"]
UnreadAreaKind: TypeAlias = Literal["writing", "blur", "glare"]
UnassignedRegionKind: TypeAlias = Literal["furniture", "crossed out", "unassigned"]

NO_SCRIPT = "Zxxx"  # ISO 15924 for "unwritten"
COMMON_SCRIPT = "Zyyy"  # ISO 15924 for digits and punctuation alone
_MIN_ALTERNATIVE_PROBABILITY = 0.02


class WordEmbedding(NamedTuple):
    """The joint visual-bert embedding of a word's image and its recognized text."""

    model: str  # a prefix of the network's SHA-256
    match_probability: float  # that the recognized text matches the image
    vector: str  # int8 values in Base64

    def to_list(self) -> list[Any]:
        return [self.model, self.match_probability, self.vector]

    @classmethod
    def from_list(cls, stored: Sequence[Any]) -> Self:
        return cls(model=stored[0], match_probability=stored[1], vector=stored[2])


@dataclass(frozen=True)
class Word:
    text: str
    confidence: float
    box: Box
    # Set on a word that starts a line or follows a wide gap, where a question label may start. For each of
    # the next characters, the probability of each candidate. The candidate "" means no character.
    prefix_distribution: tuple[dict[str, float], ...] = ()
    embedding: WordEmbedding | None = None
    is_printed: bool = False

    @property
    def alternatives(self) -> dict[str, float]:
        """For a single character, each plausible candidate with its probability, in descending order."""
        candidates = self.prefix_distribution[0] if len(self.prefix_distribution) == 1 else {}
        return {
            text: probability
            for text, probability in candidates.items()
            if text and probability >= _MIN_ALTERNATIVE_PROBABILITY
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": self.confidence,
            "box": list(self.box),
            "opening": list(self.prefix_distribution),
            "glimpse": self.embedding.to_list() if self.embedding else None,
            "printed": self.is_printed,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            text=stored["text"],
            confidence=stored["confidence"],
            box=tuple(stored["box"]),
            prefix_distribution=tuple(stored["opening"]),
            embedding=WordEmbedding.from_list(stored["glimpse"]) if stored.get("glimpse") else None,
            is_printed=stored.get("printed", False),
        )


def compute_mean_confidence(words: Sequence[Word]) -> float:
    """Return the mean confidence of `words`, weighted by their character counts."""
    character_count = sum(len(word.text) for word in words)
    return round(sum(word.confidence * len(word.text) for word in words) / max(1, character_count), 4)


@dataclass(frozen=True)
class Line:
    text: str  # empty when the whole line is crossed out or unreadable
    script: str
    confidence: float
    polygon: Polygon
    words: tuple[Word, ...]
    raw: str = ""  # decoded without the language model, which keeps the writer's spelling
    crossed_out: tuple[Box, ...] = ()
    kind: LineKind = "handwritten"
    baseline: Polygon = ()  # a polyline, from left to right when the text is upright

    @property
    def box(self) -> Box:
        return get_bounding_box(self.polygon)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "script": self.script,
            "confidence": self.confidence,
            "polygon": list(map(list, self.polygon)),
            "words": [word.to_dict() for word in self.words],
            "raw": self.raw,
            "crossed_out": list(map(list, self.crossed_out)),
            "kind": self.kind,
            "baseline": list(map(list, self.baseline)),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            text=stored["text"],
            script=stored["script"],
            confidence=stored["confidence"],
            polygon=tuple(map(tuple, stored["polygon"])),
            words=tuple(map(Word.from_dict, stored["words"])),
            raw=stored.get("raw", ""),
            crossed_out=tuple(map(tuple, stored["crossed_out"])),
            kind=stored.get("kind", "handwritten"),
            baseline=tuple(map(tuple, stored.get("baseline", ()))),
        )


@dataclass(frozen=True)
class PageRegion:
    """An area of a page. Each page of a two-page spread is a "column"."""

    kind: PageRegionKind
    box: Box
    cells: tuple[Box, ...] = ()  # of a table, row by row

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "box": list(self.box), "cells": list(map(list, self.cells))}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(kind=stored["kind"], box=tuple(stored["box"]), cells=tuple(map(tuple, stored["cells"])))


@dataclass(frozen=True)
class UnreadArea:
    """An area that may hold writing which the page's lines lack."""

    kind: UnreadAreaKind
    box: Box

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "box": list(self.box)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(kind=stored["kind"], box=tuple(stored["box"]))


@dataclass(frozen=True)
class Page:
    source: str
    page: int  # from 1, within its file
    width: int
    height: int
    script: str
    confidence: float
    lines: tuple[Line, ...]
    figures: tuple[Box, ...] = ()  # ink that is not text, such as a diagram
    rotation: int = 0  # clockwise quarter turns that make the text upright
    red_ink: tuple[Line, ...] = ()  # a teacher's ticks and remarks, which `lines` excludes
    blurred: bool = False  # too blurred for reliable recognition
    regions: tuple[PageRegion, ...] = ()
    unread_areas: tuple[UnreadArea, ...] = ()
    is_faint: bool = False  # its ink is so pale that unread strokes may be undetectable

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines if line.text)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that an exam stores. `export.transcripts` writes the public format."""
        return {
            "source": self.source,
            "page": self.page,
            "width": self.width,
            "height": self.height,
            "script": self.script,
            "confidence": self.confidence,
            "lines": [line.to_dict() for line in self.lines],
            "figures": list(map(list, self.figures)),
            "turn": self.rotation,
            "red_ink": [line.to_dict() for line in self.red_ink],
            "blurred": self.blurred,
            "regions": [region.to_dict() for region in self.regions],
            "unread_areas": [area.to_dict() for area in self.unread_areas],
            "faint": self.is_faint,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            source=stored["source"],
            page=stored["page"],
            width=stored["width"],
            height=stored["height"],
            script=stored["script"],
            confidence=stored["confidence"],
            lines=tuple(map(Line.from_dict, stored["lines"])),
            figures=tuple(map(tuple, stored["figures"])),
            rotation=stored.get("turn", 0),
            red_ink=tuple(map(Line.from_dict, stored["red_ink"])),
            blurred=stored.get("blurred", False),
            regions=tuple(map(PageRegion.from_dict, stored.get("regions", ()))),
            unread_areas=tuple(map(UnreadArea.from_dict, stored.get("unread_areas", ()))),
            is_faint=stored.get("faint", False),
        )


@dataclass(frozen=True)
class Region:
    page: int  # index into the booklet's pages, from 0
    box: Box


@dataclass(frozen=True)
class StoredRegion:
    """A box on a page of a stored exam. Unlike an index, a page id survives rearranging the pages."""

    page: int  # the row id of the page
    box: Box


@dataclass(frozen=True)
class Answer:
    """One attempt at a question. Empty `text` and `regions` mean that no attempt was found."""

    question: str
    text: str  # without the question label; for a choice question, the option letter
    regions: tuple[Region, ...] = ()  # empty for a typed answer
    raw: str = ""  # the writer's spelling, where it differs from `text`
    recognition_confidence: float = 1.0  # that `text` is correct
    extraction_confidence: float = 1.0  # that exactly `regions` answer the question
    choices: dict[str, float] = field(default_factory=dict)  # for a scanned choice, each letter's probability
    doubts: tuple[str, ...] = ()  # messages for the grader; any one sends the answer to review
    word_embeddings: tuple[tuple[str, WordEmbedding], ...] = ()  # each word's text and embedding


@dataclass(frozen=True)
class UnassignedRegion:
    """Ink that belongs to no answer."""

    kind: UnassignedRegionKind
    region: Region
    text: str
