"""The JSON objects of the API. Their keys are a public format (docs/api.md), independent of field names."""

from typing import Any

from inkgrade.exam.background import BackgroundProgress
from inkgrade.exam.checks import Notice, Summary
from inkgrade.exam.review import ExamAnswer
from inkgrade.exam.shelf import ExamListing
from inkgrade.export.register import StudentResult


def serialize_listing(listing: ExamListing) -> dict[str, Any]:
    return {
        "name": listing.name,
        "title": listing.title,
        "booklets": listing.booklets,
        "to_review": listing.to_review,
        "published": listing.published,
        "problem": listing.problem,
    }


def serialize_progress(progress: BackgroundProgress) -> dict[str, Any]:
    return {
        "stage": progress.stage,
        "done": progress.done,
        "total": progress.total,
        "problems": list(progress.problems),
    }


def serialize_summary(summary: Summary) -> dict[str, Any]:
    return {
        "booklets": summary.booklets,
        "pages": summary.pages,
        "unread": summary.unread,
        "statuses": summary.statuses,
        "to_review": summary.to_review,
        "finished": summary.finished,
        "notices": [_serialize_notice(notice) for notice in summary.notices],
    }


def serialize_student_result(result: StudentResult) -> dict[str, Any]:
    return {
        "student": result.student,
        "booklet": result.booklet,
        "roll": result.roll,
        "name": result.name,
        "email": result.email,
        "marks": {
            question_id: {"status": mark.status, "marks": mark.marks}
            for question_id, mark in result.marks.items()
        },
        "pending": result.pending,
        "total": result.total,
    }


def serialize_answer(answer: ExamAnswer) -> dict[str, Any]:
    return {
        "id": answer.id,
        "version": answer.version,
        "booklet": answer.booklet,
        "student": answer.student,
        "question": answer.question.id,
        "max": answer.question.marks,
        "text": answer.text,
        "status": answer.status,
        "proposed": answer.proposed,
        "marks": answer.marks,
        "confidence": answer.confidence,
        "reason": answer.reason,
        "points": [
            {"point": match.point, "share": match.share, "words": list(match.words)}
            for match in answer.points
        ],
        "doubts": list(answer.doubts),
        "comment": answer.comment,
        "marker": answer.marker,
    }


def _serialize_notice(notice: Notice) -> dict[str, Any]:
    return {
        "kind": notice.kind,
        "message": notice.message,
        "blocks": notice.blocks,
        "booklet": notice.booklet,
        "page": notice.page,
        "file": notice.file,
        "question": notice.question,
    }
