"""Build the answers of a decoded booklet, each with its doubts."""

import re
from collections import defaultdict
from dataclasses import replace

from inkgrade.document import Answer, UnassignedRegion
from inkgrade.extraction.sequence.blanks import find_blank_doubt
from inkgrade.extraction.sequence.decoding import Decoding
from inkgrade.extraction.sequence.placement import Placement, PlacementEstimator
from inkgrade.extraction.sequence.spans import AnswerSpan, collect_spans, create_unassigned_region
from inkgrade.extraction.sequence.transcripts import transcribe_span
from inkgrade.messages import Message

MIN_PLACEMENT_PROBABILITY = 0.9
# In `2.125` the period may end a label or be a decimal point. Right to left, it also changes the order.
_DECIMAL_NUMBER = re.compile(r"\W*\d+[.,]\d+\W*")


def build_answers(decoding: Decoding) -> tuple[list[Answer], list[UnassignedRegion]]:
    """Return the attempts in the order of the key, and the regions of the segments that are in none."""
    booklet, estimator = decoding.booklet, PlacementEstimator(decoding)
    spans_by_state = defaultdict(list)
    spans = collect_spans(decoding)
    for span in spans:
        spans_by_state[span.state].append(span)
    unlabeled_starts = [span.start for span in spans if not _is_identified(span, decoding)]

    answers, assigned = [], set()
    for state, question in enumerate(booklet.questions, 1):
        if not (spans := spans_by_state[state]):
            doubt = find_blank_doubt(state, decoding, unlabeled_starts)
            probability = round(1 - min(1.0, float(decoding.start_probabilities[:, state].sum())), 4)
            answers.append(
                Answer(question.id, "", extraction_confidence=probability, doubts=(doubt,) if doubt else ())
            )
            continue
        attempts = [transcribe_span(span, booklet) for span in spans]
        all_indexes = [index for _, indexes in attempts for index in indexes]
        assigned.update(all_indexes)
        placement = estimator.estimate_placement(state, all_indexes)
        for span, (answer, indexes) in zip(spans, attempts, strict=True):
            doubts = _list_extent_doubts(span, placement, decoding)
            if any(booklet.segments[index].kind == "figure" for index in indexes):
                doubts.append(Message("extraction.has_figure"))
            if len(spans) > 1:
                doubts.append(Message("extraction.repeated_label"))
            # On a printed paper too: a tick or a circle around an option is not read.
            if not answer.text:
                doubts.append(Message("extraction.label_without_answer"))
            answers.append(
                replace(answer, extraction_confidence=round(placement.probability, 4), doubts=tuple(doubts))
            )
    unassigned = [
        create_unassigned_region(decoding, i) for i in range(len(booklet.segments)) if i not in assigned
    ]
    return answers, unassigned


def _is_identified(span: AnswerSpan, decoding: Decoding) -> bool:
    """Whether more than its words and its position say which question `span` answers."""
    is_only_question = len(decoding.booklet.questions) == 1
    return bool(span.labels) or span.is_printed or is_only_question or span.start in decoding.forced_starts


def _list_extent_doubts(span: AnswerSpan, placement: Placement, decoding: Decoding) -> list[str]:
    if placement.probability < MIN_PLACEMENT_PROBABILITY:
        return [Message("extraction.uncertain_extent"), placement.rival]
    questions = decoding.booklet.questions
    has_ambiguous_label = (
        questions[span.state - 1].expects_number
        and not span.is_printed
        and _DECIMAL_NUMBER.fullmatch(decoding.booklet.texts[span.start].text)
    )
    return (
        [Message("extraction.uncertain_extent")]
        if span.is_resumed or has_ambiguous_label or not _is_identified(span, decoding)
        else []
    )
