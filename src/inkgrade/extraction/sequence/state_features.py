"""Features of each pair of a segment and a state: whether its label and its words match that question."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz, process

from inkgrade.common.pixels import Array
from inkgrade.extraction.label_hypotheses import LabelRelation, normalize_label, relate_labels
from inkgrade.extraction.labels import LabelParts, normalize_digits
from inkgrade.extraction.question_spec import QuestionSpec
from inkgrade.extraction.segments import TextSegment
from inkgrade.extraction.sequence.text_features import SegmentText
from inkgrade.extraction.sequence.topics import get_topic_index, normalize_text

_OPENING_LENGTH, _PASSAGE_LENGTH = 60, 300  # in n-grams
_PROMPT_PREFIX_LENGTH = 40  # in characters

MATCH_FEATURE_COUNT = 5  # the leading features: of the segment, the opening, the prompt twice, and the label
OPENING_SIMILARITY_FEATURE = 1  # the index of the similarity of the words that start at a segment, in [0, 1)
STATE_FEATURE_COUNT = 36


def compute_state_features(
    segments: Sequence[TextSegment], texts: Sequence[SegmentText], questions: Sequence[QuestionSpec]
) -> Array:
    """Return an array shaped (segments, states, STATE_FEATURE_COUNT). The last feature marks state 0."""
    labels = tuple(normalize_label(question.id) for question in questions)
    topics = _describe_topics(segments, texts, questions)
    traits = np.broadcast_to(_describe_questions(questions, labels), (len(segments), len(questions), 11))
    features = np.zeros((len(segments), len(questions) + 1, STATE_FEATURE_COUNT), np.float32)
    features[:, 1:, :-1] = np.dstack(
        [topics[..., :4], _describe_labels(texts, labels), topics[..., 4:], traits]
    )
    features[:, 0, -1] = 1
    return features


def _describe_labels(texts: Sequence[SegmentText], labels: tuple[LabelParts, ...]) -> Array:
    relations = np.zeros((len(texts), len(labels), len(LabelRelation)))
    others = np.zeros((len(texts), len(labels), 4))
    numbers = [next((part for part in reversed(label) if part.isdigit()), "") for label in labels]
    parents = np.array([label[0] if len(label) > 1 else "" for label in labels])
    section_matches = parent_matches = np.zeros(len(labels))
    for index, text in enumerate(texts):
        for label in text.labels:
            relations[index] += label.probability * _encode_relations(label.parts, labels)
        # A label may follow noise, or be joined to it, so that no pattern matches.
        for digits in re.findall(r"\d+", normalize_digits(text.text[:10])):
            others[index, :, 0] += [digits == number for number in numbers]
            others[index, :, 1] += [bool(number) and number in digits for number in numbers]
        others[index, :, 2], others[index, :, 3] = section_matches, parent_matches
        if text.section and text.section in parents:
            section_matches = np.where(parents == text.section, 1.0, -1.0) * (parents != "")
        parent = text.clear_label.parts[0] if text.clear_label else ""
        parent_matches = parents == parent if parent.isdigit() else 0.9 * parent_matches
    equal = relations[..., LabelRelation.EQUAL].clip(max=1)
    features: Array = np.dstack(
        [np.sqrt(relations.clip(max=1)), np.log1p(300 * equal) / 5, others.clip(max=1)]
    )
    return features


@lru_cache(4096)
def _encode_relations(observed: LabelParts, labels: tuple[LabelParts, ...]) -> Array:
    """Return the one-hot LabelRelation of `observed` to each of `labels`."""
    encoded = np.zeros((len(labels), len(LabelRelation)), bool)
    for index, label in enumerate(labels):
        if (relation := relate_labels(observed, label)) is not None:
            encoded[index, relation] = True
    return encoded


def _describe_topics(
    segments: Sequence[TextSegment], texts: Sequence[SegmentText], questions: Sequence[QuestionSpec]
) -> Array:
    index = get_topic_index(
        tuple(question.prompt for question in questions),
        tuple("" if question.expects_option else " ".join(question.answers) for question in questions),
    )
    counts, matches, prompt_matches = index.count_matches([text.text for text in texts])
    count_sums = np.r_[0, counts.cumsum()]
    match_sums = np.vstack([np.zeros(len(questions)), matches.cumsum(axis=0)])
    positions = np.arange(len(texts))

    def compute_similarities(starts: Array, stops: Array) -> Array:
        overlaps = (match_sums[stops] - match_sums[starts]).clip(min=0)
        similarities: Array = overlaps / np.sqrt(count_sums[stops] - count_sums[starts] + 15)[:, None]
        return similarities

    def find_stops(length: int) -> Array:
        stops: Array = np.searchsorted(count_sums, count_sums[:-1] + length).clip(positions + 1, len(texts))
        return stops

    label_rows = np.flatnonzero(
        [
            segment.starts_row and text.clear_label is not None and text.clear_label.parts[0].isdigit()
            for segment, text in zip(segments, texts, strict=True)
        ]
    )
    next_labels = np.r_[label_rows, len(texts)][np.searchsorted(label_rows, positions, "right")]
    opening_stops = np.minimum(find_stops(_OPENING_LENGTH), next_labels)
    own = compute_similarities(positions, positions + 1)
    opening = compute_similarities(positions, opening_stops)
    following = compute_similarities(positions, find_stops(_PASSAGE_LENGTH))
    preceding = compute_similarities(
        np.searchsorted(count_sums, count_sums[:-1] - _PASSAGE_LENGTH), positions
    )

    openings = [
        normalize_text(" ".join(text.text for text in texts[start : min(stop, start + 4)])).lstrip(
            "0123456789 "
        )
        for start, stop in enumerate(opening_stops)
    ]
    prefix_similarities = process.cdist(
        [text[:_PROMPT_PREFIX_LENGTH] for text in openings],
        [normalize_text(question.prompt)[:_PROMPT_PREFIX_LENGTH] or "\0" for question in questions],
        scorer=fuzz.ratio,
    )
    return np.dstack(
        [
            np.tanh(3 * own),
            np.tanh(3 * opening),
            prompt_matches / (counts[:, None] + 1),
            (prefix_similarities / 50 - 0.8).clip(min=0),
            np.tanh(2 * following),
            np.tanh(2 * preceding),
            *map(_compare_with_best_rival, (own, opening, following, preceding)),
            _compare_with_best_rival(prompt_matches / (counts[:, None] + 5)),
        ]
    )


def _compare_with_best_rival(similarities: Array) -> Array:
    """Return in (-1, 1) how much each question's similarity exceeds the highest of the other questions."""
    ranked = np.sort(np.pad(similarities, ((0, 0), (1, 0))), axis=1)
    rivals = np.where(similarities >= ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    contrasts: Array = (similarities - rivals) / (similarities + rivals + 0.1)
    return contrasts


def _describe_questions(questions: Sequence[QuestionSpec], labels: Sequence[LabelParts]) -> Array:
    rows = []
    for index, (question, label) in enumerate(zip(questions, labels, strict=True)):
        answer_length = max(map(len, question.answers), default=0)
        rows.append(
            (
                question.expects_option,
                question.expects_number,
                question.expects_words,
                question.expects_words and 0 < answer_length < 15,
                math.log1p(answer_length) / 4,
                bool(question.prompt),
                index == 0,
                len(label) > 1,
                len(label) > 1 and (index == 0 or labels[index - 1][:-1] != label[:-1]),
                len(questions) == 1,
                math.log(len(questions)) / 3,
            )
        )
    return np.array(rows)
