"""Decide which paper set a booklet is, from what people stated, its cover and its answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from inkgrade.document import Answer, Page
from inkgrade.exam.repositories import answers, paper_sets
from inkgrade.exam.repositories.paper_sets import SetAssignment, SetSource
from inkgrade.exam.stages.failures import ComputationError, run_contained
from inkgrade.exam.stages.proposing import compute_time_limit
from inkgrade.exam.store import Exam
from inkgrade.marking.key import Key
from inkgrade.marking.language.tokens import quote_text
from inkgrade.marking.set_inference import compute_set_probabilities, find_cover_set, is_other_paper
from inkgrade.messages import Message

_MIN_INFERRED_PROBABILITY = 0.99
# A stated set is rarely wrong, so the answers must favor another one by odds of about 100 to 1.
_MAX_CONTRADICTED_PROBABILITY = 0.01


def find_stated_set(key: Key, stated_sets: Mapping[SetSource, str], pages: Sequence[Page]) -> SetAssignment:
    """Return the set with the highest authority. Its doubt names an unknown or contradicting statement."""
    if not key.set_names:
        return SetAssignment()
    if chosen_name := key.find_set_name(stated_sets.get("teacher", "")):
        return SetAssignment(chosen_name, "teacher")
    texts = {source: text for source, text in stated_sets.items() if source != "teacher"}
    if pages and (cover_name := find_cover_set(key, pages[0])):
        texts["cover"] = cover_name
    assignment = SetAssignment()
    for source, text in texts.items():
        name = key.find_set_name(text)
        if name is None:
            return replace(
                assignment, doubt=Message("sets.unknown_set", name=quote_text(text), names=key.set_names)
            )
        if assignment.name not in ("", name):
            return replace(
                assignment, doubt=Message("sets.sources_differ", name=assignment.name, other_name=name)
            )
        if not assignment.name:
            assignment = SetAssignment(name, source)
    return assignment


def assign_set(
    key: Key, stated: SetAssignment, answers_by_set: Mapping[str, Mapping[str, Answer]]
) -> SetAssignment:
    """Return one of the sets in `answers_by_set`, which holds the answers as extracted for each candidate."""
    if stated.source == "teacher":
        return stated
    try:
        return run_contained(
            lambda: _compare_sets(key, stated, answers_by_set), compute_time_limit(len(key.rows))
        )
    except ComputationError:  # scoring reports the answer that fails
        if stated.name or not key.set_names:
            return stated
        return SetAssignment(key.set_names[0], doubt=Message("sets.set_unknown"))


def store_assignment(exam: Exam, booklet_id: int, assignment: SetAssignment) -> list[str]:
    """Return the ids of the questions that differ in the new set. Their marks are kept, and flagged."""
    database, key = exam.database, exam.key
    earlier = paper_sets.get_assignment(database, booklet_id)
    if earlier != assignment:
        paper_sets.set_assignment(database, booklet_id, assignment)
    if earlier.name == assignment.name:
        return []
    changed_ids = []
    for record in answers.list_booklet_answers(database, booklet_id):
        old, new = (key.find_set_question(record.question_id, item.name) for item in (earlier, assignment))
        if old is None or new is None or old == new:
            continue
        changed_ids.append(record.question_id)
        paper_sets.reset_answer_question(database, record.id)
        # An imported mark was given on paper, where the grader saw the right set.
        if record.marks not in (None, record.imported_marks) and old.marking_criteria != new.marking_criteria:
            answers.flag_answer(database, record.id, Message("answers.key_changed"))
    return changed_ids


def _compare_sets(
    key: Key, stated: SetAssignment, answers_by_set: Mapping[str, Mapping[str, Answer]]
) -> SetAssignment:
    assignment = stated
    if key.set_names:
        probabilities = compute_set_probabilities(
            key, {name: answers_by_set[stated.name or name] for name in key.set_names}
        )
        best_name = max(probabilities, key=probabilities.__getitem__)
        if not stated.name:
            is_certain = probabilities[best_name] >= _MIN_INFERRED_PROBABILITY
            doubt = stated.doubt or ("" if is_certain else Message("sets.set_unknown"))
            assignment = SetAssignment(best_name, "answers", doubt)
        elif probabilities[stated.name] < _MAX_CONTRADICTED_PROBABILITY * probabilities[best_name]:
            return replace(
                stated, doubt=Message("sets.fits_other_set", name=stated.name, other_name=best_name)
            )
    if is_other_paper(key.select_set(assignment.name), answers_by_set[assignment.name]):
        return replace(assignment, doubt=Message("sets.fits_no_set"))
    return assignment
