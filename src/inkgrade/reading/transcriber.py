"""Recognize the lines of a segmented page, lazily and cached by line."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from inkgrade.document import Line, Word, compute_mean_confidence
from inkgrade.reading.identifier import script_probabilities, script_without_reader
from inkgrade.reading.merging import suppress_figure_text
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.routing import RecognizerRouter
from inkgrade.segmentation.lines import Segmentation

_SAMPLE_LINE_COUNT = 3
_MAX_UNSUPPORTED_CONFIDENCE = 0.45  # a page that is recognized better than this is in a supported script


class PageTranscriber:
    """The lines with the most ink decide the page's script, and are not recognized twice."""

    def __init__(self, segmentation: Segmentation, options: ReadOptions) -> None:
        self.segmentation = segmentation
        self._detects_script = options.detects_script
        lines = segmentation.lines
        by_ink = sorted(range(len(lines)), key=lambda index: -np.count_nonzero(lines[index].foreground))
        self._sample_indexes = by_ink[:_SAMPLE_LINE_COUNT]
        self._sample = [lines[index] for index in self._sample_indexes]
        self._script_probabilities = script_probabilities(self._sample) if options.detects_script else {}
        self._router = RecognizerRouter(options, self._script_probabilities, len(lines))
        self._line_cache: dict[int, Line] = {}

    def recognize_lines(self) -> list[Line]:
        return self._recognize_cached(range(len(self.segmentation.lines)))

    def recognize_red_ink(self) -> list[Line]:
        return list(map(self._router.recognize_line, self.segmentation.red_ink))

    @cached_property
    def unsupported_script(self) -> str | None:
        """The script, if it has no recognizer. Kannada resembles Telugu, so recognition must fail too."""
        if not self._detects_script or self.sample_confidence > _MAX_UNSUPPORTED_CONFIDENCE:
            return None
        result = script_without_reader(self._sample)
        return result[0] if result else None

    @cached_property
    def _sample_words(self) -> list[Word]:
        return [word for line in self._recognize_cached(self._sample_indexes) for word in line.words]

    @property
    def sample_confidence(self) -> float:
        return compute_mean_confidence(self._sample_words)

    def _recognize_cached(self, indexes: Iterable[int]) -> list[Line]:
        figures = [region.box for region in self.segmentation.regions if region.kind == "figure"]
        lines = []
        for index in indexes:
            if index not in self._line_cache:
                line = self._router.recognize_line(self.segmentation.lines[index])
                self._line_cache[index] = suppress_figure_text(line, figures)
            lines.append(self._line_cache[index])
        return lines
