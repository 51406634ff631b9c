"""The probability of each answer's extent, and the most probable rival reading."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.extraction.sequence.decoding import Decoding
from inkgrade.messages import Message

# A segment counts in full if it has this fraction of the answer's characters, or this many characters.
_SIGNIFICANT_FRACTION, _SIGNIFICANT_LENGTH = 0.2, 25
_QUOTATION_WORD_COUNT = 5


class Placement(NamedTuple):
    probability: float
    rival: str  # a Message that describes the most probable other reading


class PlacementEstimator:
    def __init__(self, decoding: Decoding) -> None:
        self._decoding = decoding
        segments = decoding.booklet.segments
        self._lengths = np.array([sum(map(str.isalnum, segment.text)) for segment in segments])
        self._page_indexes = np.array([segment.region.page for segment in segments])

    def estimate_placement(self, state: int, indexes: Sequence[int]) -> Placement:
        """Find the segment about which the marginals disagree most with `indexes`, all answers to `state`."""
        decoding = self._decoding
        is_member = np.zeros(len(self._lengths), bool)
        is_member[list(indexes)] = True
        probabilities = decoding.answer_probabilities[:, state]
        errors = np.abs(is_member - probabilities)
        if decoding.booklet.questions[state - 1].expects_option:
            # Text after an option does not change it, but a label elsewhere would.
            is_elsewhere = np.array(decoding.path.states) != state
            errors = np.where(is_member, errors, is_elsewhere * decoding.start_probabilities[:, state])
        else:
            errors *= self._weigh_segments(is_member, probabilities)
        index = int(errors.argmax())
        return Placement(
            float(np.clip(1 - errors[index], 0, 1)), self._describe_rival(state, index, is_member[index])
        )

    def _weigh_segments(self, is_member: Array, probabilities: Array) -> Array:
        """A short segment matters little, unless it decides whether its page is part of the answer."""
        significant_length = np.clip(
            _SIGNIFICANT_FRACTION * self._lengths[is_member].sum(), 4, _SIGNIFICANT_LENGTH
        )
        weights: Array = (self._lengths / significant_length).clip(max=1)
        member_pages = np.unique(self._page_indexes[is_member])
        weights[~np.isin(self._page_indexes, member_pages)] = 1
        for page_index in member_pages:
            weights[np.where(is_member & (self._page_indexes == page_index), probabilities, -1).argmax()] = 1
        return weights

    def _describe_rival(self, state: int, index: int, is_member: bool) -> str:
        booklet = self._decoding.booklet
        segment = booklet.segments[index]
        words = [word.text for part in (segment, *segment.rest_of_row) for word in part.words]
        text, page_number = " ".join(words[:_QUOTATION_WORD_COUNT]) or "…", segment.region.page + 1
        if not is_member:
            return Message("extraction.rival_includes_text", text=text, page_number=page_number)
        probabilities = self._decoding.answer_probabilities[index].copy()
        probabilities[0] = 1 - probabilities[1:].sum()
        probabilities[state] = -1
        if rival_state := int(probabilities.argmax()):
            return Message(
                "extraction.rival_question",
                question=booklet.questions[rival_state - 1].id,
                text=text,
                page_number=page_number,
            )
        return Message("extraction.rival_excludes_text", text=text, page_number=page_number)
