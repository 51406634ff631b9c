"""The registry of question types.

To add a type, add it to `QuestionType` and `RESPONSE_FORMATS` in `question.py`, and to `QUESTION_TYPES`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from inkgrade.document import Answer
from inkgrade.marking.cell_text import split_wordings
from inkgrade.marking.question import Question, QuestionType
from inkgrade.marking.rules import choices, formulas, numbers, pairs, true_false
from inkgrade.marking.scores import ClassContext, ScoreResult
from inkgrade.marking.text.interface import TextScorer
from inkgrade.marking.text.loader import load_scorer
from inkgrade.marking.text.model_answers import score_free_text

ScoreFunction: TypeAlias = Callable[
    [Question, Sequence[Answer], ClassContext, TextScorer | None], list[ScoreResult]
]


@dataclass(frozen=True)
class QuestionTypeHandler:
    names: tuple[str, ...]  # accepted in the key's `type` column, after `split_normalized_words`
    parse_answers: Callable[[str], list[str]]  # splits an `answer` cell; raises InvalidCellError
    score_answers: ScoreFunction | None  # None: the teacher marks every answer


def _score_choices(question: Question, answers: Sequence[Answer], *_: object) -> list[ScoreResult]:
    return [choices.score_choice(question, answer) for answer in answers]


def _score_formulas(question: Question, answers: Sequence[Answer], *_: object) -> list[ScoreResult]:
    return [formulas.score_formula(question, answer) for answer in answers]


def _apply_to_distinct_texts(score_text: Callable[[Question, str], ScoreResult]) -> ScoreFunction:
    """Return a ScoreFunction that calls the rule `score_text` once for each distinct answer text."""

    def score_answers(question: Question, answers: Sequence[Answer], *_: object) -> list[ScoreResult]:
        results = {text: score_text(question, text) for text in {answer.text for answer in answers}}
        return [results[answer.text] for answer in answers]

    return score_answers


def _score_free_text(
    question: Question, answers: Sequence[Answer], context: ClassContext, scorer: TextScorer | None
) -> list[ScoreResult]:
    return score_free_text(question, answers, context, scorer or load_scorer())


QUESTION_TYPES: dict[QuestionType, QuestionTypeHandler] = {
    "choice": QuestionTypeHandler(
        ("choice", "mcq", "mc", "multiple choice", "objective"), choices.parse_choice_answers, _score_choices
    ),
    "number": QuestionTypeHandler(
        ("number", "numeric", "numerical"),
        numbers.parse_number_answers,
        _apply_to_distinct_texts(numbers.score_number),
    ),
    "math": QuestionTypeHandler(
        ("math", "maths", "mathematics", "algebra", "formula", "expression", "equation"),
        formulas.parse_formula_answers,
        _score_formulas,
    ),
    "true/false": QuestionTypeHandler(
        ("true false", "true or false", "t f", "tf", "yes no"),
        true_false.parse_true_false_answers,
        _apply_to_distinct_texts(true_false.score_true_false),
    ),
    "match": QuestionTypeHandler(
        ("match", "matching", "match the following"),
        pairs.parse_pair_answers,
        _apply_to_distinct_texts(pairs.score_pairs),
    ),
    "text": QuestionTypeHandler(
        (
            *("text", "short answer", "long answer", "short", "long", "essay", "written", "descriptive"),
            *("fill in the blank", "fill in the blanks", "one word"),
        ),
        split_wordings,
        _score_free_text,
    ),
    "manual": QuestionTypeHandler(("manual", "diagram", "drawing", "map"), split_wordings, None),
}
