"""The contents of a key. `inkgrade.marking.key` parses and serializes them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from inkgrade.extraction.labels import normalize_digits, parse_label

# The values are a stored format. `question_types` registers a parser and a scoring function for each.
QuestionType: TypeAlias = Literal["choice", "number", "math", "text", "true/false", "match", "manual"]
RequiredForm: TypeAlias = Literal["", "simplified", "factorised", "decimal"]

# What the student writes for each type. Answer extraction depends on this alone.
RESPONSE_FORMATS: dict[QuestionType, Literal["option", "number", "words", "any"]] = {
    "choice": "option",
    "number": "number",
    "math": "number",
    "text": "words",
    "true/false": "words",
    "match": "words",
    "manual": "any",
}


@dataclass(frozen=True)
class RubricPoint:
    """One item that earns or costs marks, with each of its accepted wordings."""

    wordings: tuple[str, ...]
    marks: float | None = None  # negative for a deduction; None for an equal part of the remaining marks


@dataclass(frozen=True)
class Question:
    """One row of the key. Equal questions give equal proposals, so a Question can be a cache key."""

    id: str  # as the teacher typed it
    type: QuestionType
    marks: float
    prompt: str = ""
    answers: tuple[str, ...] = ()  # any one of them earns full marks
    group: str = ""
    best: int = 0  # how many questions of the group count; 0 means all
    dropped: bool = False
    step: float = 0.5
    points: tuple[RubricPoint, ...] = ()
    required_point_count: int = 0  # how many of `points` earn full marks; 0 means all
    tolerance: float = 0.0
    is_tolerance_relative: bool = False  # `tolerance` is a percentage
    strict_spelling: bool = False
    form: RequiredForm = ""  # of a `math` answer
    negative: float = 0.0  # the marks deducted for a wrong answer
    outcomes: tuple[str, ...] = ()  # the topics or course outcomes that it assesses
    paper_set: str = ""  # empty if the row applies to every set
    deductions: tuple[RubricPoint, ...] = ()  # faults that a grader ticks

    @property
    def display_label(self) -> str:
        """The id, and the paper set if there is one: "3 [B]"."""
        return f"{self.id} [{self.paper_set}]" if self.paper_set else self.id

    @property
    def min_marks(self) -> float:
        return 0.0 - self.negative  # unary minus would give -0.0

    @property
    def marking_criteria(self) -> "Question":
        """A copy without the fields that do not affect which mark a grader gives."""
        return replace(self, id="", prompt="", group="", best=0, dropped=False, outcomes=(), paper_set="")

    @property
    def is_free_text(self) -> bool:
        """Whether a TextScorer scores it, so that the class's other answers and marks affect it."""
        return self.type == "text"

    @property
    def is_manual(self) -> bool:
        return self.type == "manual"

    @property
    def is_objective(self) -> bool:
        """Whether the student selects among given alternatives."""
        return self.type in ("choice", "true/false", "match")

    @property
    def expects_option(self) -> bool:
        return RESPONSE_FORMATS[self.type] == "option"

    @property
    def expects_number(self) -> bool:
        return RESPONSE_FORMATS[self.type] == "number"

    @property
    def expects_words(self) -> bool:
        return RESPONSE_FORMATS[self.type] == "words"

    @property
    def lacks_answer(self) -> bool:
        """Whether the key gives nothing to score against, although the type could be scored."""
        return not (self.is_manual or self.dropped or self.answers or self.points)

    @property
    def is_scorable(self) -> bool:
        return not self.is_manual and bool(self.answers or self.points) and not self.dropped

    @property
    def reference_texts(self) -> tuple[str, ...]:
        """Every model answer, then every wording of every rubric point."""
        return (*self.answers, *(wording for point in self.points for wording in point.wordings))

    def round_to_step(self, score: float) -> float:
        """Return the multiple of `step`, or the full marks, nearest to the fraction `score` of the marks."""
        exact = score * self.marks
        rounded = min(int(exact / self.step + 0.5) * self.step, self.marks)
        return self.marks if self.marks - exact < abs(rounded - exact) else round(rounded, 6)


# One question, or all sub-parts of one question, that a student can choose within a group.
Alternative: TypeAlias = tuple[Question, ...]


class QuestionPool(NamedTuple):
    """Alternatives of which the highest `best` count. A compulsory question is a pool of one."""

    alternatives: tuple[Alternative, ...]
    best: int


@dataclass(frozen=True)
class Key:
    questions: tuple[Question, ...]  # one for each label; with paper sets, the first row that has it
    round_up: bool = False  # round totals up to a whole mark
    pass_mark: float | None = None
    pass_percentage: float | None = None  # if set, `parse_key` computes `pass_mark` from it
    # The headings in the key's file that have no effect. They are not serialized.
    unknown_columns: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    set_rows: tuple[Question, ...] = field(default=(), kw_only=True)  # every row, if there are paper sets

    @property
    def rows(self) -> tuple[Question, ...]:
        return self.set_rows or self.questions

    @cached_property
    def set_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(row.paper_set for row in self.set_rows if row.paper_set))

    def replace_rows(self, rows: Iterable[Question]) -> "Key":
        rows = tuple(rows)
        if not any(row.paper_set for row in rows):
            return replace(self, questions=rows, set_rows=())
        first_rows: dict[tuple[str, ...], Question] = {}
        # The sets share one id for each label, because answers are stored by it.
        rows = tuple(replace(row, id=first_rows.setdefault(normalize_label(row.id), row).id) for row in rows)
        return replace(self, questions=tuple(first_rows.values()), set_rows=rows)

    def find_set_name(self, text: str) -> str | None:
        """Return the set that `text`, such as "set b", names."""
        return name if (name := normalize_set_name(text)) in self.set_names else None

    def select_set(self, set_name: str) -> "Key":
        """Return the key of one paper set. An unknown `set_name` selects the first."""
        if not self.set_rows:
            return self
        return self._keys_by_set.get(set_name) or self._keys_by_set[self.set_names[0]]

    def find_set_question(self, label: str, set_name: str) -> Question | None:
        """Like `find_question`, in one paper set. A label that only other sets have counts as dropped."""
        question = self.find_question(label)
        if question is None or not self.set_rows:
            return question
        return self.select_set(set_name).find_question(question.id) or Question(
            question.id, "manual", question.marks, dropped=True, paper_set=set_name
        )

    def find_row(self, question: Question) -> Question | None:
        """Return the row with the label and the paper set of `question`."""
        row = self.select_set(question.paper_set).find_question(question.id)
        return row if row and row.paper_set == question.paper_set else None

    def find_question(self, label: str) -> Question | None:
        """Return the question that `label`, such as "Q1." or "౧", names."""
        return self._questions_by_id.get(label) or self._questions_by_label.get(normalize_label(label))

    @cached_property
    def maximum(self) -> float:
        """The highest total that a student can reach."""
        if self.set_rows:
            return self.select_set("").maximum  # `build_key` requires it to be equal in all sets
        pool_totals = []
        for alternatives, best in self.pools:
            marks = sorted(sum(question.marks for question in parts) for parts in alternatives)
            pool_totals.append(sum(marks[-best:]))
        return round(sum(pool_totals), 6)

    @cached_property
    def pools(self) -> tuple[QuestionPool, ...]:
        counted = [question for question in self.questions if not question.dropped]
        pools = [QuestionPool(((question,),), 1) for question in counted if not question.best]
        for group in dict.fromkeys(question.group for question in counted if question.best):
            members = [question for question in counted if question.group == group]
            pools.append(QuestionPool(split_alternatives(members), members[0].best))
        return tuple(pools)

    @cached_property
    def _keys_by_set(self) -> dict[str, "Key"]:
        return {
            name: replace(
                self, questions=tuple(row for row in self.rows if row.paper_set in ("", name)), set_rows=()
            )
            for name in self.set_names
        }

    @cached_property
    def _questions_by_id(self) -> dict[str, Question]:
        return {question.id: question for question in self.questions}

    @cached_property
    def _questions_by_label(self) -> dict[tuple[str, ...], Question]:
        return {normalize_label(question.id): question for question in self.questions}


def normalize_label(label: str) -> tuple[str, ...]:
    """Return a value that is equal for labels that name the same question."""
    return parse_label(label) or (label.casefold(),)


def normalize_set_name(text: str) -> str:
    """Return "B" for "b", "Set-B" or "(B)", and "2" for "02" or "2.0"."""
    name = re.sub(r"(?i)^\s*(?:set|series|సెట్|سیټ)(?:\W*(?:no|code)\b)?", "", normalize_digits(text))
    name = " ".join(name.upper().split()).strip(" .:-–_()").removesuffix(".0")
    return name.lstrip("0") or name


def split_alternatives(group: Sequence[Question]) -> tuple[Alternative, ...]:
    """Split `group` at the first label level that differs.

    Among 5(a), 5(b) and 6 the alternatives are 5 and 6. Among 5(a) and 5(b) alone they are the sub-parts.
    """
    labels = [parse_label(question.id) or (question.id,) for question in group]
    depth = 1
    while len({label[:depth] for label in labels}) == 1 and depth < max(map(len, labels)):
        depth += 1
    by_prefix: dict[tuple[str, ...], list[Question]] = {}
    for label, question in zip(labels, group, strict=True):
        by_prefix.setdefault(label[:depth], []).append(question)
    return tuple(map(tuple, by_prefix.values()))
