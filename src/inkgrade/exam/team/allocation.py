"""Allocate questions and booklets to graders, and report each grader's progress."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from inkgrade.errors import InkgradeError
from inkgrade.exam.booklets import booklets
from inkgrade.exam.repositories import staff, tasks
from inkgrade.exam.repositories.tasks import TaskCounts
from inkgrade.exam.roster import normalize_name
from inkgrade.exam.store import Exam, NotFoundError
from inkgrade.exam.team.pseudonyms import format_dummy_number, get_booklet_permutation
from inkgrade.messages import Message


@dataclass(frozen=True)
class TeamProgress:
    counts_by_grader: dict[str, TaskCounts]
    unallocated_count: int  # answers that need a mark and have no grader


def allocate_answers(
    exam: Exam,
    grader_names: Sequence[str],
    question_ids: Collection[str] = (),
    booklet_ids: Collection[int] = (),
    actor_name: str = "",
) -> int:
    """Divide `booklet_ids` evenly among `grader_names`, for `question_ids`. An empty collection means all.

    This replaces the allocation of each answer that no person has marked. Return the number of those answers.
    """
    with exam.write_transaction():
        if not grader_names or not set(grader_names) <= staff.get_roles(exam.database).keys():
            raise InkgradeError(Message("team.no_graders_selected"))
        selected_ids = {exam.get_question(label).id for label in question_ids}
        indexes = {
            question.id: index
            for index, question in enumerate(exam.key.questions)
            if not selected_ids or question.id in selected_ids
        }
        answers_by_booklet: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        selected_booklet_ids = set(booklet_ids)
        for answer_id, booklet_id, question_id in tasks.list_allocatable_answers(exam.database):
            if question_id in indexes and (not booklet_ids or booklet_id in selected_booklet_ids):
                answers_by_booklet[booklet_id].append((indexes[question_id], answer_id))
        ordered_ids = sorted(answers_by_booklet, key=get_booklet_permutation(exam).encode_id)
        rows = [
            (answer_id, grader_names[index % len(grader_names)])
            for index, booklet_id in enumerate(ordered_ids)
            for _, answer_id in sorted(answers_by_booklet[booklet_id])
        ]
        details = {"name": ", ".join(grader_names), "questions": list(indexes), "booklets": ordered_ids}
        exam.record_change(actor_name, "allocation", None, details)
        tasks.replace_single_tasks(exam.database, rows)
        return len(rows)


def resolve_booklet_ids(exam: Exam, labels: Sequence[str]) -> list[int]:
    """A label is a booklet's name, its student's roll number or name on the roster, or its dummy number."""
    permutation = get_booklet_permutation(exam)
    ids_by_label: defaultdict[str, set[int]] = defaultdict(set)
    for booklet in booklets(exam) if labels else ():
        member_labels = (booklet.member.roll, booklet.member.name) if booklet.member else ()
        for label in (
            booklet.student,
            format_dummy_number(permutation.encode_id(booklet.id)),
            *member_labels,
        ):
            ids_by_label[normalize_name(label)].add(booklet.id)
    for label in labels:
        if not label.strip() or len(ids_by_label[normalize_name(label)]) != 1:
            raise NotFoundError(Message("team.student_not_found", student=label))
    return [min(ids_by_label[normalize_name(label)]) for label in labels]


def get_progress(exam: Exam) -> TeamProgress:
    with exam.read_transaction():
        counts = tasks.count_tasks_by_grader(exam.database)
        unassigned_count = counts.pop("", TaskCounts()).open_count
        return TeamProgress(
            dict.fromkeys(staff.get_roles(exam.database), TaskCounts()) | counts,
            tasks.count_unallocated_answers(exam.database) + unassigned_count,
        )
