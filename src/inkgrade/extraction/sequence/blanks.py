"""Decide whether the sequence model allows a question with no extracted answer to be not attempted."""

from collections.abc import Sequence

import numpy as np

from inkgrade.extraction.label_hypotheses import normalize_label
from inkgrade.extraction.sequence.decoding import Decoding
from inkgrade.extraction.sequence.state_features import OPENING_SIMILARITY_FEATURE
from inkgrade.extraction.sequence.states import Role
from inkgrade.messages import Message

_MAX_BLANK_START_PROBABILITY = 0.1  # that a question which is reported as blank starts anywhere
# A row changes the topic to a question if its opening is this similar to it, about as similar as to any other
# question, and more similar than to the question that it was assigned to.
_MIN_TOPIC_SIMILARITY, _MIN_BEST_TOPIC_RATIO, _MIN_TOPIC_CHANGE_RATIO = 0.16, 0.9, 1.5
_MAX_SHORT_ANSWER_LENGTH = 40  # characters
_MIN_FOOTER_POSITION = 0.85  # of the page's height


def find_blank_doubt(state: int, decoding: Decoding, unlabeled_starts: Sequence[int]) -> str | None:
    """Return the reason why the question of `state` may have been attempted, or None if it is blank.

    `unlabeled_starts` holds the segments that start an answer with no label, which may answer any question.
    """
    if not decoding.first_state:
        return Message("extraction.no_answers_in_booklet")
    index = _find_probable_start(state, decoding)
    if index is None:
        index = _find_own_label(state, decoding)
    if index is None:
        index = _find_topic_change(state, decoding)
    if index is None and unlabeled_starts:
        index = unlabeled_starts[0]
    if index is None and not decoding.booklet.questions[state - 1].expects_words:
        index = _find_short_answer(state, decoding)
    if index is None:
        return None
    return Message("extraction.possible_answer", page_number=decoding.booklet.segments[index].region.page + 1)


def _find_probable_start(state: int, decoding: Decoding) -> int | None:
    probabilities = decoding.start_probabilities[:, state]
    return int(probabilities.argmax()) if probabilities.sum() > _MAX_BLANK_START_PROBABILITY else None


def _find_topic_change(state: int, decoding: Decoding) -> int | None:
    """The model seldom starts an answer that has no label, so its words alone must prevent a blank."""
    booklet = decoding.booklet
    similarities = booklet.state_features[..., OPENING_SIMILARITY_FEATURE]
    current = similarities[np.arange(len(similarities)), decoding.path.states]
    thresholds = np.maximum(
        _MIN_BEST_TOPIC_RATIO * similarities.max(axis=1), _MIN_TOPIC_CHANGE_RATIO * current
    )
    for index in np.flatnonzero(similarities[:, state] > thresholds.clip(min=_MIN_TOPIC_SIMILARITY)).tolist():
        is_label = decoding.path.roles[index] in (Role.WRITTEN_LABEL, Role.PRINTED_LABEL)
        if booklet.segments[index].starts_row and not is_label and index not in decoding.excluded:
            return int(index)
    return None


def _find_own_label(state: int, decoding: Decoding) -> int | None:
    """Return a segment that clearly has the question's label, but was decoded as something else."""
    expected = normalize_label(decoding.booklet.questions[state - 1].id)
    for index, (segment, text) in enumerate(
        zip(decoding.booklet.segments, decoding.booklet.texts, strict=True)
    ):
        is_labeled = any(
            label.parts == expected and label.has_delimiter and label.probability > 0.5
            for label in text.labels
        )
        is_explained = (
            decoding.role_probabilities[index, :, [Role.LIST_ITEM, Role.HEADER, Role.COVER]].sum() > 0.99
        )
        if (
            is_labeled
            and segment.starts_row
            and not is_explained
            and index not in decoding.excluded | decoding.forced_starts
        ):
            return index
    return None


def _find_short_answer(state: int, decoding: Decoding) -> int | None:
    """Look after the previous answer: a letter or number can be mistaken for noise, a footer or its end."""
    states = np.array(decoding.path.states)
    previous_state = states[states < state].max(initial=0)
    indexes = [
        int(index) for index in np.flatnonzero(states == previous_state) if index not in decoding.excluded
    ]
    segments = [decoding.booklet.segments[index] for index in indexes]
    # Extra text is suspicious only after a short answer.
    if not segments or (
        previous_state and sum(len(segment.text) for segment in segments) > _MAX_SHORT_ANSWER_LENGTH
    ):
        return None
    row_count = sum(segment.starts_row for segment in segments)
    word_count = sum(len(segment.words) for segment in segments)
    has_extra_text = not previous_state or row_count > 1 or word_count > 2
    return indexes[-1] if has_extra_text or segments[0].center_y > _MIN_FOOTER_POSITION else None
