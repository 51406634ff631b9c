"""Compute the labels of Word's automatic lists, which a DOCX file does not store as text."""

import re
from typing import Any, NamedTuple

from docx.oxml.ns import qn

from inkgrade.drafting.notation.labels import LETTER_SERIES, ROMAN_NUMERALS

_MAX_STYLE_DEPTH = 10
_SERIES_BY_FORMAT = {
    "lowerLetter": LETTER_SERIES["latin"],
    "upperLetter": tuple(letter.upper() for letter in LETTER_SERIES["latin"]),
    "lowerRoman": ROMAN_NUMERALS,
    "upperRoman": tuple(numeral.upper() for numeral in ROMAN_NUMERALS),
    "arabicAbjad": LETTER_SERIES["abjad"],
    "arabicAlpha": LETTER_SERIES["pashto"],
}


class _Level(NamedTuple):
    start: int
    number_format: str
    template: str  # such as "%1.%2)"


def _get_value(element: Any, path: str) -> str | None:
    child = element.find("/".join(map(qn, path.split("/"))))
    return None if child is None else child.get(qn("w:val"))


def _read_level(element: Any) -> _Level:
    return _Level(
        int(_get_value(element, "w:start") or 0),
        _get_value(element, "w:numFmt") or "decimal",
        _get_value(element, "w:lvlText") or "",
    )


class ListNumbering:
    """Call `advance_label` for each paragraph, in document order."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in styles.findall(qn("w:style"))}
        self._levels: dict[str, dict[int, _Level]] = {}
        self._abstract_ids: dict[str, str] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        # Lists that share an abstract definition continue each other, unless one overrides its start.
        self._counters: dict[str, dict[int, int]] = {}
        if numbering is None:
            return
        abstract_levels = {
            abstract.get(qn("w:abstractNumId")): {
                int(level.get(qn("w:ilvl"))): _read_level(level) for level in abstract.findall(qn("w:lvl"))
            }
            for abstract in numbering.findall(qn("w:abstractNum"))
        }
        for instance in numbering.findall(qn("w:num")):
            list_id = instance.get(qn("w:numId"))
            self._abstract_ids[list_id] = _get_value(instance, "w:abstractNumId") or ""
            self._levels[list_id] = dict(abstract_levels.get(self._abstract_ids[list_id], {}))
            for override in instance.findall(qn("w:lvlOverride")):
                depth = int(override.get(qn("w:ilvl")))
                if (level := override.find(qn("w:lvl"))) is not None:
                    self._levels[list_id][depth] = _read_level(level)
                if start := _get_value(override, "w:startOverride"):
                    self._restarts[list_id, depth] = int(start)

    def advance_label(self, paragraph: Any) -> tuple[str, int]:
        """Return the label of `paragraph`, or "" if it is in no list, and its depth."""
        list_id = self._get_list_property(paragraph, "w:numId") or ""
        depth = int(self._get_list_property(paragraph, "w:ilvl") or 0)
        levels = self._levels.get(list_id, {})
        if depth not in levels:
            return "", 0
        counters = self._counters.setdefault(self._abstract_ids[list_id], {})
        following = counters.get(depth, levels[depth].start - 1) + 1
        counters[depth] = self._restarts.pop((list_id, depth), following)
        for deeper in [other for other in counters if other > depth]:
            del counters[deeper]
        if levels[depth].number_format == "bullet":
            return "•", depth

        def format_counter(match: re.Match[str]) -> str:
            level = levels.get(int(match[1]) - 1, levels[depth])
            value = counters.get(int(match[1]) - 1, level.start)
            series = _SERIES_BY_FORMAT.get(level.number_format, ())
            if level.number_format == "none":
                return ""
            return series[value - 1] if 0 < value <= len(series) else str(value)

        return re.sub(r"%(\d)", format_counter, levels[depth].template), depth

    def _get_list_property(self, paragraph: Any, name: str) -> str | None:
        """Return the paragraph's own value, or else the one that its style has or inherits."""
        element, style_id = paragraph, _get_value(paragraph, "w:pPr/w:pStyle")
        for _ in range(_MAX_STYLE_DEPTH):
            if (value := _get_value(element, f"w:pPr/w:numPr/{name}")) is not None:
                return value
            if (element := self._styles.get(style_id)) is None:
                break
            style_id = _get_value(element, "w:basedOn")
        return None
