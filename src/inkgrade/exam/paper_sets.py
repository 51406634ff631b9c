"""See and correct which paper set a booklet is."""

from inkgrade.errors import InkgradeError
from inkgrade.exam.answer_changes import refresh_proposals
from inkgrade.exam.repositories import booklets, paper_sets
from inkgrade.exam.repositories.paper_sets import SetAssignment
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.marking.language.tokens import quote_text
from inkgrade.messages import Message

__all__ = ["SetAssignment", "choose_paper_set", "get_paper_set"]


def get_paper_set(exam: Exam, booklet_id: int) -> SetAssignment:
    return paper_sets.get_assignment(exam.database, booklet_id)


def choose_paper_set(exam: Exam, booklet_id: int, set_name: str, grader_name: str = "") -> None:
    """Mark the booklet by the key of `set_name`, whatever its cover, the tables or its answers suggest."""
    with exam.write_transaction():
        booklet = booklets.get_booklet(exam.database, booklet_id)
        name = exam.key.find_set_name(set_name)
        if name is None:
            raise InkgradeError(
                Message("sets.unknown_set", name=quote_text(set_name), names=exam.key.set_names)
            )
        exam.record_change(
            grader_name, "set", {"name": booklet.paper_set}, {"name": name}, student=booklet.student
        )
        paper_sets.set_chosen_set(exam.database, booklet_id, name)
        invalidate_booklet(exam, booklet_id)
    refresh_proposals(exam, [booklet_id])
