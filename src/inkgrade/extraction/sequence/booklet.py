"""Encode a booklet and its key as the inputs of the sequence model."""

from collections.abc import Sequence
from typing import NamedTuple

from inkgrade.common.pixels import Array
from inkgrade.document import Page
from inkgrade.extraction.choices import list_option_symbols
from inkgrade.extraction.label_hypotheses import normalize_label
from inkgrade.extraction.question_spec import QuestionSpec
from inkgrade.extraction.segments import TextSegment
from inkgrade.extraction.sequence.segment_features import compute_segment_features
from inkgrade.extraction.sequence.state_features import compute_state_features
from inkgrade.extraction.sequence.states import classify_orders
from inkgrade.extraction.sequence.text_features import SegmentText, parse_segment_text


class EncodedBooklet(NamedTuple):
    segments: Sequence[TextSegment]
    texts: Sequence[SegmentText]  # parallel to `segments`
    questions: Sequence[QuestionSpec]
    segment_features: Array
    state_features: Array
    orders: Array


def encode_booklet(
    pages: Sequence[Page], segments: Sequence[TextSegment], questions: Sequence[QuestionSpec]
) -> EncodedBooklet:
    """`segments` is `collect_segments(pages)`. Neither it nor `questions` may be empty."""
    texts = list(map(parse_segment_text, segments))
    state_features = compute_state_features(segments, texts, questions)
    options = list_option_symbols(questions)
    segment_features = compute_segment_features(pages, segments, texts, options, state_features)
    orders = classify_orders([normalize_label(question.id) for question in questions])
    return EncodedBooklet(segments, texts, questions, segment_features, state_features, orders)
