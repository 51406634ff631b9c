"""Assemble the features that describe a segment regardless of the question."""

from collections.abc import Sequence

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.document import Page
from inkgrade.extraction.segments import TextSegment
from inkgrade.extraction.sequence import layout_features, text_features
from inkgrade.extraction.sequence.state_features import MATCH_FEATURE_COUNT

# The leading features, which describe how a label is written.
STYLE_FEATURE_COUNT = text_features.TEXT_STYLE_FEATURE_COUNT + layout_features.LAYOUT_STYLE_FEATURE_COUNT
SEGMENT_FEATURE_COUNT = (
    text_features.TEXT_FEATURE_COUNT + layout_features.LAYOUT_FEATURE_COUNT + MATCH_FEATURE_COUNT
)


def compute_segment_features(
    pages: Sequence[Page],
    segments: Sequence[TextSegment],
    texts: Sequence[text_features.SegmentText],
    options: str,
    state_features: Array,
) -> Array:
    """Return SEGMENT_FEATURE_COUNT values for each segment. They include its best match with any question."""
    text = text_features.compute_text_features(segments, texts, options)
    layout = layout_features.compute_layout_features(segments, pages)
    text_style, other_text = np.hsplit(text, [text_features.TEXT_STYLE_FEATURE_COUNT])
    return np.hstack([text_style, layout, other_text, state_features[..., :MATCH_FEATURE_COUNT].max(axis=1)])
