"""Measure how far a page is out of focus."""

import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.preprocessing.components import find_foreground_pixels

_MAX_SAMPLE_PIXELS, _MIN_FOREGROUND_PIXELS = 20_000, 500


def measure_edge_width(darkness: ForegroundImage, mask: Array, letter_height: float) -> float:
    """Return the width of stroke edges, in letter heights. It is independent of the pen's width."""
    x, y = find_foreground_pixels(np.ascontiguousarray(mask[1:-1, 1:-1]))
    if len(x) < _MIN_FOREGROUND_PIXELS:
        return 0.0
    x, y = (axis[:: 1 + len(axis) // _MAX_SAMPLE_PIXELS] + 1 for axis in (x, y))
    gradient_x, gradient_y = (
        darkness[y, x + 1] - darkness[y, x - 1].astype(float),
        darkness[y + 1, x] - darkness[y - 1, x].astype(float),
    )
    # A shaken camera blurs only one way.
    slope = min(np.quantile(np.abs(steps), 0.95) for steps in (gradient_x, gradient_y)) / 2
    return float(np.quantile(darkness[y, x], 0.9) / max(slope, 0.5) / letter_height)
