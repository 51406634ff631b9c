"""Pools of normalized text lines from which pages are composed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from inkgrade.common.pixels import ForegroundImage
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.training.data.samplers import Sampler
from inkgrade.training.synthesis.page.canvas import STRIP_ROWS, STRIP_ZOOM

_POOL_SIZE = 1500
_REFRESH_PROBABILITY = 0.06


@dataclass
class StripPool:
    """Reuses each line about 16 times, since sampling a line costs more than drawing it."""

    sampler: Sampler
    _strips: list[ForegroundImage] = field(default_factory=list)

    def sample_strip(self, random: Random) -> ForegroundImage:
        while not self._strips or random.random() < max(_REFRESH_PROBABILITY, 4 / (4 + len(self._strips))):
            sample = self.sampler(random)
            strip = _trim_to_text(normalize_line(sample.foreground, STRIP_ROWS, STRIP_ZOOM).foreground)
            if strip.size and CROSSED_OUT_SYMBOL not in sample.text:
                if len(self._strips) == _POOL_SIZE:
                    self._strips.pop(random.randrange(_POOL_SIZE))
                self._strips.append(strip)
                return strip
        return random.choice(self._strips)


@dataclass(frozen=True)
class ScriptStrips:
    """The lines of one script. A page takes one pool from each sequence."""

    handwriting: Sequence[StripPool]
    short_answers: Sequence[StripPool]  # question labels, option letters and numbers
    printed: Sequence[StripPool]
    formulas: StripPool
    printed_labels: StripPool  # headers, footers, page numbers and the numbers of questions
    is_right_to_left: bool = False


def _trim_to_text(strip: ForegroundImage) -> ForegroundImage:
    """Drop the margins, and a ruled line that runs on beyond the text."""
    mask = strip > 60
    extents = len(mask) - mask[::-1].argmax(axis=0) - mask.argmax(axis=0)
    columns = np.flatnonzero(mask.any(axis=0) & (extents > 6))
    return strip[:, max(0, columns[0] - 3) : columns[-1] + 4] if columns.size else strip[:, :0]
