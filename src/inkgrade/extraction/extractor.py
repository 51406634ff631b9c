"""The interface of answer extraction. Other packages do not import its implementation."""

from collections.abc import Sequence
from typing import NamedTuple

from inkgrade.document import Answer, Page, UnassignedRegion
from inkgrade.extraction.blank_checks import add_blank_doubts
from inkgrade.extraction.constraints import Constraint
from inkgrade.extraction.question_spec import QuestionSpec
from inkgrade.extraction.sequence.extractor import load_weights, run_extractor

_MIN_CERTAIN_BLANK_PROBABILITY = 0.95


class ExtractionResult(NamedTuple):
    answers: list[Answer]
    unassigned_regions: list[UnassignedRegion]


def extract_answers(
    pages: Sequence[Page], questions: Sequence[QuestionSpec], constraints: Sequence[Constraint] = ()
) -> ExtractionResult:
    """Split the `pages` of one booklet into answers to `questions`, which must not be empty.

    Every implementation guarantees the following, and tests/extraction/test_random_layouts.py checks it:

    - Each question has one Answer for each attempt, or one empty Answer, in the order of `questions`.
    - Every line, word and figure lies inside a region of an answer or inside an unassigned region.
    - The `extraction_confidence` of an empty Answer is the probability that the question starts nowhere.
    - `Region.page` is an index into `pages`.
    - The answers satisfy `constraints`, unless these contradict each other.
    - For a given key, the time grows linearly with the number of words.
    """
    answers, unassigned_regions = run_extractor(load_weights(), pages, questions, constraints)
    improbable_ids = {
        answer.question
        for answer in answers
        if answer.extraction_confidence >= _MIN_CERTAIN_BLANK_PROBABILITY
    }
    answers = add_blank_doubts(answers, unassigned_regions, pages, improbable_ids)
    return ExtractionResult(answers, unassigned_regions)
