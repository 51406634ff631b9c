"""Views for arranging scanned pages: their student, their order and their rotation."""

from collections import defaultdict
from contextlib import AbstractContextManager

from flask import flash, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.errors import InkgradeError
from inkgrade.exam import (
    arrange,
    booklets,
    checks,
    intake,
    pages,
    paper_sets,
    pipeline,
    rescan_confirmation,
    roster,
)
from inkgrade.exam.reports.notices import explain_unassigned_pages
from inkgrade.messages import Message
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, redirect_back, redirect_to
from inkgrade.web.i18n import gettext
from inkgrade.web.pagination import paginate_items
from inkgrade.web.setup import report_intake
from inkgrade.web.uploads import receive_uploads

blueprint = create_exam_blueprint("pages")

_BOOKLETS_PER_SCREEN = 12
_MAX_LISTED_ITEMS = 60  # per list of pages or students that need attention; resolving some reveals the rest


@blueprint.get("/pages")
def list_pages() -> str:
    exam = get_exam()
    is_working = pipeline.has_work(
        exam
    )  # checked first, so that work which ends meanwhile triggers a refresh
    all_booklets = booklets.booklets(exam)
    matching_booklets = booklets.filter_booklets(all_booklets, request.args.get("q", ""))
    pagination = paginate_items(matching_booklets, _BOOKLETS_PER_SCREEN)
    messages_by_booklet: defaultdict[int, list[str]] = defaultdict(list)
    for notice in checks.iter_student_notices(exam):
        if notice.booklet and notice.blocks:
            messages_by_booklet[notice.booklet].append(notice.message)
    unconfirmed_booklets = [booklet for booklet in all_booklets if booklet.id in messages_by_booklet][
        :_MAX_LISTED_ITEMS
    ]
    unassigned_pages = pages.pages(exam, None, aside=True)
    return render_template(
        "pages.html",
        pagination=pagination,
        pages_by_booklet={booklet.id: pages.pages(exam, booklet.id) for booklet in pagination.items},
        flagged_pages=[page for page in pages.flagged_pages(exam, _MAX_LISTED_ITEMS) if page.booklet],
        unassigned_pages=[page for page in unassigned_pages if not page.aside][:_MAX_LISTED_ITEMS],
        excluded_pages=[page for page in unassigned_pages if page.aside][-_MAX_LISTED_ITEMS:],
        unconfirmed_booklets=unconfirmed_booklets,
        first_pages={booklet.id: pages.pages(exam, booklet.id)[:1] for booklet in unconfirmed_booklets},
        messages_by_booklet=messages_by_booklet,
        students={booklet.id: booklet.student for booklet in all_booklets},
        members=roster.members(exam),
        unassigned_reason=explain_unassigned_pages(exam),
        refresh_when_idle=is_working,
    )


@blueprint.get("/booklets/<id:booklet_id>")
def show_booklet(booklet_id: int) -> str:
    exam = get_exam()
    with exam.read_transaction():
        return render_template(
            "booklet.html",
            refresh_when_idle=pipeline.has_work(exam),
            booklet=booklets.booklet(exam, booklet_id),
            pages=pages.pages(exam, booklet_id, aside=True),
            rescanned_student=rescan_confirmation.find_rescanned_student(exam, booklet_id),
            students={other.id: other.student for other in booklets.booklets(exam) if other.id != booklet_id},
            members=roster.members(exam),
        )


@blueprint.app_template_global()
def get_booklet_version(booklet_id: int) -> str:
    return arrange.arrangement(get_exam(), booklet_id)


@blueprint.app_template_global()
def get_paper_set(booklet_id: int) -> paper_sets.SetAssignment:
    return paper_sets.get_paper_set(get_exam(), booklet_id)


@blueprint.post("/booklets/<id:booklet_id>/set")
def choose_paper_set(booklet_id: int) -> ResponseReturnValue:
    paper_sets.choose_paper_set(get_exam(), booklet_id, request.form["set"], get_grader_name())
    return redirect_to(".show_booklet", booklet_id=booklet_id)


@blueprint.post("/pages")
def assign_pages() -> ResponseReturnValue:
    """Move or exclude the selected pages. They must be in the form's `booklet`, or in none if it is empty."""
    exam, page_ids, action = get_exam(), fields.get_integers("page"), request.form["action"]
    if not page_ids:
        raise InkgradeError(Message("web.no_pages_selected"))
    booklet_id = fields.get_integer("booklet", 0) or None
    with _edit_booklet(booklet_id) if booklet_id else exam.write_transaction():
        arrange.check_pages_in_booklet(exam, page_ids, booklet_id)
        if action == "aside":
            arrange.set_aside(exam, page_ids, get_grader_name())
            confirmation = gettext("Pages set aside: %(number)s.") % {"number": len(page_ids)}
        else:
            target_id = arrange.give_pages(exam, page_ids, request.form["student"], get_grader_name())
            values = {"number": len(page_ids), "student": booklets.booklet(exam, target_id).student}
            confirmation = gettext("Pages moved to %(student)s: %(number)s.") % values
    flash(confirmation)
    if booklet_id and pages.pages(exam, booklet_id):  # moving its last page deletes a booklet
        return redirect_to(".show_booklet", booklet_id=booklet_id)
    return redirect_to(".list_pages")


@blueprint.post("/pages/split")
def split_unassigned_pages() -> ResponseReturnValue:
    arrange.split_loose_pages(get_exam(), fields.get_split_mode() or "cover", get_grader_name())
    return redirect_to(".list_pages")


@blueprint.post("/pages/<id:page_id>/turn")
def rotate_page(page_id: int) -> ResponseReturnValue:
    arrange.turn_page(get_exam(), page_id, fields.get_integer("turn"), get_grader_name())
    return redirect_back()


@blueprint.post("/booklets/<id:booklet_id>/pages/<id:page_id>")
def move_page(booklet_id: int, page_id: int) -> ResponseReturnValue:
    with _edit_booklet(booklet_id):
        arrange.check_pages_in_booklet(get_exam(), [page_id], booklet_id)
        arrange.move_pages(get_exam(), [page_id], booklet_id, fields.get_integer("index"), get_grader_name())
    return redirect_to(".show_booklet", booklet_id=booklet_id, _anchor=f"page-{page_id}")


@blueprint.post("/booklets/<id:booklet_id>/split")
def split_booklet(booklet_id: int) -> ResponseReturnValue:
    exam, first_page_id = get_exam(), fields.get_integer("from")
    with _edit_booklet(booklet_id):
        arrange.check_pages_in_booklet(exam, [first_page_id], booklet_id)
        new_id = arrange.split_booklet(exam, first_page_id, request.form["student"], get_grader_name())
    return redirect_to(".show_booklet", booklet_id=new_id)


@blueprint.post("/booklets/<id:booklet_id>/merge")
def merge_booklet(booklet_id: int) -> ResponseReturnValue:
    target_id = fields.get_integer("into")
    with _edit_booklet(booklet_id):
        source, target = (booklets.booklet(get_exam(), id).student for id in (booklet_id, target_id))
        arrange.merge_booklets(get_exam(), booklet_id, target_id, get_grader_name())
    flash(
        gettext("The booklet of %(source)s was merged into that of %(target)s.")
        % {"source": source, "target": target}
    )
    return redirect_to(".show_booklet", booklet_id=target_id)


@blueprint.post("/booklets/<id:booklet_id>/name")
def confirm_student(booklet_id: int) -> ResponseReturnValue:
    with _edit_booklet(booklet_id):
        arrange.name_student(get_exam(), booklet_id, request.form["student"], get_grader_name())
    return redirect_back()


@blueprint.post("/booklets/<id:booklet_id>/rescan")
def confirm_rescan(booklet_id: int) -> ResponseReturnValue:
    with _edit_booklet(booklet_id):
        target_id = rescan_confirmation.confirm_rescan(get_exam(), booklet_id, get_grader_name())
    return redirect_to(".show_booklet", booklet_id=target_id)


@blueprint.post("/booklets")
def add_student_files() -> ResponseReturnValue:
    """Add the uploaded files to the booklet of the form's `student`, creating it if necessary."""
    exam = get_exam()
    exam.check_not_published()
    with receive_uploads("files") as paths:
        booklet_id = arrange.give_pages(exam, [], request.form["student"], get_grader_name())
        report_intake(intake.add_files(exam, paths, get_grader_name(), booklet=booklet_id))
    return redirect_to(".show_booklet", booklet_id=booklet_id)


@blueprint.post("/booklets/<id:booklet_id>/files")
def add_booklet_files(booklet_id: int) -> ResponseReturnValue:
    exam = get_exam()
    exam.check_not_published()
    with receive_uploads("files") as paths:
        report_intake(intake.add_files(exam, paths, get_grader_name(), booklet=booklet_id))
    return redirect_to(".show_booklet", booklet_id=booklet_id)


def _edit_booklet(booklet_id: int) -> AbstractContextManager[None]:
    """Open a transaction that raises ConflictError if the version in the form's `seen` is out of date."""
    return arrange.arranging(get_exam(), booklet_id, request.form["seen"])
