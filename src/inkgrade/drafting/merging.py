"""Combine the questions of several documents, such as a paper and its marking scheme."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz

from inkgrade.drafting.notation.labels import LETTER_SERIES, PartLabel
from inkgrade.drafting.question import DraftQuestion, Paper, ValuePoint
from inkgrade.extraction.labels import LabelParts, parse_label
from inkgrade.messages import Message

_MIN_SAME_PROMPT_RATIO = 85
_MIN_RELATED_PROMPT_RATIO = 50


def merge_papers(papers: Sequence[Paper]) -> Paper:
    """The first question paper decides the numbering. The other documents fill in what it lacks."""
    merged, *others = sorted(papers, key=lambda paper: paper.is_scheme or _has_answers(paper))
    for paper in others:
        if not (paper.is_scheme or _has_answers(paper)) and _is_continuation(merged, paper):
            merged.questions += paper.questions
            merged.total = merged.total + paper.total if merged.total and paper.total else None
        else:
            _merge_paper(merged, paper)
            merged.total = merged.total or paper.total
        merged.notices += paper.notices
    return merged


def _has_answers(paper: Paper) -> bool:
    return any(question.answer or question.points for question in paper.questions)


def _get_path(question: DraftQuestion, has_sections: bool = True) -> LabelParts:
    """Return the section, the number and the sub-parts, with each letter as its Latin equivalent."""
    parts = [question.section.casefold() if has_sections else ""]
    for part in parse_label(question.label) or (question.label,):
        indices = (PartLabel(part, "").get_index(series) for series in ("telugu", "spelled", "abjad"))
        index = next((index for index in indices if index is not None), None)
        parts.append(part if index is None else LETTER_SERIES["latin"][index])
    return tuple(parts)


def _is_continuation(first: Paper, second: Paper) -> bool:
    return set(map(_get_path, first.questions)).isdisjoint(map(_get_path, second.questions))


def _merge_paper(merged: Paper, paper: Paper) -> None:
    _align_sections(merged, paper)
    targets = {_get_path(question): question for question in merged.questions}
    descendants: defaultdict[LabelParts, list[DraftQuestion]] = defaultdict(list)
    for path, question in targets.items():
        for length in range(2, len(path)):
            descendants[path[:length]].append(question)
    for question in paper.questions:
        path = _get_path(question)
        ancestor = next((targets[path[:end]] for end in range(2, len(path)) if path[:end] in targets), None)
        if path in targets:
            _merge_question(targets[path], question)
        elif ancestor:
            _append_part(ancestor, question)
        elif path in descendants:
            _share_answer(descendants[path], question)
        else:
            question.doubts["question"] = Message("drafting.question_not_in_paper")
            merged.questions.append(question)


def _align_sections(merged: Paper, paper: Paper) -> None:
    """Give `paper` the section names of `merged`, if it names the same sections differently or not at all."""
    names, other_names = (
        list(dict.fromkeys(item.section for item in each.questions)) for each in (merged, paper)
    )
    if len(names) == len(other_names) and set(names) != set(other_names):
        for question in paper.questions:
            question.section = names[other_names.index(question.section)]


def _merge_question(target: DraftQuestion, source: DraftQuestion) -> None:
    answer = _remove_prompt(source.answer, target.prompt)
    if (
        source.prompt
        and target.prompt
        and fuzz.partial_ratio(source.prompt, target.prompt) < _MIN_SAME_PROMPT_RATIO
    ):
        if not (source.answer or source.points):
            answer = source.prompt  # a scheme without a title, whose answer was read as a prompt
            target.doubts["answer"] = Message("drafting.answer_unlabelled")
        elif fuzz.token_set_ratio(source.prompt, target.prompt) < _MIN_RELATED_PROMPT_RATIO:
            target.doubts["prompt"] = Message("drafting.prompts_differ", other=source.prompt[:100])
    if target.answer and answer and target.answer != answer:
        target.doubts["answer"] = Message("drafting.answers_differ", other=answer[:100])
    are_both_stated = target.are_marks_stated and source.are_marks_stated
    if are_both_stated and target.marks and source.marks and target.marks != source.marks:
        target.doubts["marks"] = Message("drafting.marks_differ", first=target.marks, second=source.marks)
    if source.marks and (not target.marks or (source.are_marks_stated and not target.are_marks_stated)):
        target.marks, target.are_marks_stated = source.marks, source.are_marks_stated
    if not target.points:
        target.points, target.required_point_count = source.points, source.required_point_count
    if not target.group:
        target.group, target.best = source.group, source.best
    if answer and not target.answer and "answer" in source.doubts:
        target.doubts["answer"] = source.doubts["answer"]
    target.answer = target.answer or answer
    target.prompt = target.prompt or source.prompt
    target.options = target.options or source.options
    target.question_type = target.question_type or source.question_type
    target.other_cells = source.other_cells | target.other_cells


def _remove_prompt(answer: str, prompt: str) -> str:
    """Remove a copy of the question from the start of `answer`."""
    if len(prompt) < 15 or len(answer) <= len(prompt):
        return answer
    if fuzz.ratio(answer[: len(prompt)].casefold(), prompt.casefold()) < _MIN_SAME_PROMPT_RATIO + 10:
        return answer
    return re.sub(r"^\S*\s+", "", answer[len(prompt) - 1 :])


def _append_part(target: DraftQuestion, part: DraftQuestion) -> None:
    """Add a sub-part that only the scheme has as a value point of its question."""
    text = part.answer or part.prompt
    target.answer = f"{target.answer} {text}".strip()
    target.points += part.points or [ValuePoint(text, part.marks if part.are_marks_stated else None)]
    if "answer" in part.doubts:
        target.doubts["answer"] = part.doubts["answer"]


def _share_answer(parts: Sequence[DraftQuestion], source: DraftQuestion) -> None:
    """Apply the scheme of a whole question to its sub-parts."""
    wordings = source.answer.split(" | ")
    is_one_each = len(wordings) == len(parts) and all(part.best == 1 for part in parts)
    for index, part in enumerate(parts):
        if source.answer and not part.answer:
            part.answer = wordings[index] if is_one_each else source.answer
            if not is_one_each:
                part.doubts["answer"] = Message("drafting.answer_shared", question=source.id)
        if source.marks and not part.marks:
            part.marks, part.are_marks_stated = round(source.marks / (part.best or len(parts)), 2), False
