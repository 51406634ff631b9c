"""Extract the answers of each booklet whose pages, boxes or typed answers have changed."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from inkgrade.common.call_runner import CallRunner, run_calls_locally
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.document import Answer, Page, Region, UnassignedRegion
from inkgrade.exam.binding.routing import route_inputs
from inkgrade.exam.binding.selection import attach_inputs
from inkgrade.exam.readings import find_written_roll_on_page
from inkgrade.exam.repositories import (
    answers,
    booklet_state,
    booklets,
    files,
    omissions,
    pages,
    paper_sets,
    readings,
)
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.attempts import StoredAttempt, encode_attempts
from inkgrade.exam.repositories.booklets import BookletRecord, StoredRoll
from inkgrade.exam.repositories.omissions import Omission
from inkgrade.exam.repositories.paper_sets import SetAssignment, SetSource
from inkgrade.exam.roster import Roster, match_booklet, members
from inkgrade.exam.stages.boxes import append_boxed_words, attach_word_embeddings, remove_boxed_content
from inkgrade.exam.stages.completeness import (
    find_missing_pages,
    find_unassigned_writing,
    find_unread_writing,
    get_unread_signature,
)
from inkgrade.exam.stages.failures import ComputationError, run_contained
from inkgrade.exam.stages.identity_doubts import IdentityDoubt, build_restart_doubt, update_identity_doubts
from inkgrade.exam.stages.set_assignment import assign_set, find_stated_set, store_assignment
from inkgrade.exam.stages.totals import invalidate_proposals
from inkgrade.exam.store import Exam
from inkgrade.marking.key import Key, Question
from inkgrade.messages import Message, join_messages

BASE_TIME_LIMIT_SECONDS = 30.0
TIME_LIMIT_SECONDS_PER_PAGE = 3.0
_BOOKLETS_PER_TRANSACTION = 50
_ROLL_NUMBER_PAGE_COUNT = 2  # a roll number is looked for on the first pages only


@dataclass(frozen=True)
class _BookletInput:
    """One snapshot of everything that extraction reads. `Region.page` indexes `pages` and `page_ids`."""

    booklet: BookletRecord
    questions: Sequence[Question]
    answers: Mapping[str, AnswerRecord]  # by question id
    page_ids: Sequence[int]
    pages: Sequence[Page]
    missing_input_doubt: str  # why an answer may be absent from `pages`
    pages_without_reading: Sequence[int]  # their ids
    file_names: Sequence[str]  # of the files that are named for the student
    dismissed_signatures: Collection[str]  # of omissions
    key: Key
    stated_sets: Mapping[SetSource, str]

    def filter_open_omissions(self, found: Iterable[Omission]) -> list[Omission]:
        return [omission for omission in found if omission.signature not in self.dismissed_signatures]

    def get_drawn_regions(self, question: Question) -> list[Region]:
        boxes = self.answers[question.id].boxes
        return [Region(self.page_ids.index(box.page), box.box) for box in boxes if box.page in self.page_ids]


@dataclass(frozen=True)
class _BookletOutput:
    booklet: BookletRecord
    attempts: Mapping[int, Sequence[StoredAttempt]]  # by answer id
    unassigned_regions: Mapping[int, Sequence[UnassignedRegion]]  # by page id
    written_roll: StoredRoll | None
    pages_without_reading: Sequence[int]
    failure: str = ""
    omissions: Sequence[Omission] = ()
    restart_doubt: IdentityDoubt | None = None
    set_assignment: SetAssignment = SetAssignment()  # noqa: RUF009 (it is frozen)


def has_pending_extraction(exam: Exam) -> bool:
    return bool(booklet_state.list_extractable_ids(exam.database))


def extract_pending_answers(
    exam: Exam,
    on_progress: ProgressCallback = ignore_progress,
    booklet_id: int | None = None,
    run_calls: CallRunner = run_calls_locally,
) -> None:
    """Extract every outdated booklet whose pages have been read, or only `booklet_id`."""
    booklet_ids = booklet_state.list_extractable_ids(exam.database, booklet_id)
    if not (booklet_ids and exam.key.questions):
        return
    roster, stage = Roster(members(exam)), Message("answers.stage_extracting")
    pending_outputs = run_calls(filter(None, (_prepare_extraction(exam, next_id) for next_id in booklet_ids)))
    for start in range(0, len(booklet_ids), _BOOKLETS_PER_TRANSACTION):
        on_progress(stage, start, len(booklet_ids))
        outputs = []
        for done_count, output in enumerate(islice(pending_outputs, _BOOKLETS_PER_TRANSACTION), start + 1):
            outputs.append(output)
            on_progress(stage, done_count, len(booklet_ids))
        with exam.write_transaction():
            route_inputs(exam, None)  # a split may have given its pages a booklet
            changed_ids = {changed for output in outputs for changed in _store_output(exam, roster, output)}
            # The other students' answers are an input to each free-text proposal.
            free_text_ids = {question.id for question in exam.key.rows if question.is_free_text}
            invalidate_proposals(exam, changed_ids & free_text_ids)
    on_progress(stage, len(booklet_ids), len(booklet_ids))


def _prepare_extraction(exam: Exam, booklet_id: int) -> Callable[[], _BookletOutput] | None:
    """Return None if the booklet has been merged or removed since it was listed."""
    database = exam.database
    with exam.read_transaction():
        booklet = booklets.find_booklet(database, booklet_id)
        if booklet is None:
            return None
        encoded_readings = {
            page_id: readings.fetch_encoded_reading(database, page_id)
            for page_id in pages.list_active_page_ids(database, booklet_id)
        }
        if filename := files.find_failed_file_name(database, booklet_id):
            doubt: str = Message("answers.file_unreadable", filename=filename)
        elif booklet.doubt:
            doubt = join_messages([Message("answers.check_booklet_pages"), booklet.doubt])
        else:
            doubt = ""
        records = {
            record.question_id: record for record in answers.list_booklet_answers(database, booklet_id)
        }
        source = _BookletInput(
            booklet,
            exam.key.questions,
            records,
            (),
            (),
            doubt,
            (),
            omissions.list_student_file_names(database, booklet_id),
            omissions.list_dismissed_signatures(database, booklet_id),
            exam.key,
            paper_sets.get_stated_sets(database, booklet_id),
        )
    return partial(_decode_and_extract, source, encoded_readings)


def _decode_and_extract(
    source: _BookletInput, encoded_readings: Mapping[int, bytes | None]
) -> _BookletOutput:
    """Add the pages to `source`. They are decoded here, so that a cluster's coordinator never does it."""
    read_pages = {
        page_id: page
        for page_id, content in encoded_readings.items()
        if (page := readings.decode_reading(content))
    }
    missing_ids = [page_id for page_id in encoded_readings if page_id not in read_pages]
    return _extract_with_set(
        replace(
            source,
            page_ids=list(read_pages),
            pages=list(read_pages.values()),
            missing_input_doubt=Message("answers.page_unreadable")
            if missing_ids
            else source.missing_input_doubt,
            pages_without_reading=missing_ids,
        )
    )


def _extract_with_set(source: _BookletInput) -> _BookletOutput:
    """Extract with the questions of the stated paper set, or else of each set, and keep the best fit."""
    key = source.key
    stated = find_stated_set(key, source.stated_sets, source.pages)
    outputs = {
        name: _extract_or_fail(replace(source, questions=key.select_set(name).questions))
        for name in ([stated.name] if stated.name or not key.set_names else key.set_names)
    }
    question_ids = {record.id: question_id for question_id, record in source.answers.items()}
    answers_by_set = {
        name: {question_ids[answer_id]: attempts[0].answer for answer_id, attempts in output.attempts.items()}
        for name, output in outputs.items()
    }
    assignment = assign_set(key, stated, answers_by_set)
    output = outputs[assignment.name]
    attempts = dict(output.attempts)
    for question in key.questions if key.set_names else ():
        answer_id = source.answers[question.id].id
        attempts.setdefault(answer_id, [StoredAttempt(Answer(question.id, ""), source.page_ids)])
        if assignment.doubt and question.paper_set:  # a mark under the wrong key must not be automatic
            attempts[answer_id] = [
                StoredAttempt(
                    replace(item.answer, doubts=(*item.answer.doubts, assignment.doubt)), source.page_ids
                )
                for item in attempts[answer_id]
            ]
    return replace(output, attempts=attempts, set_assignment=assignment)


def _extract_or_fail(source: _BookletInput) -> _BookletOutput:
    """After a failure every scanned answer is missing and in doubt, so review shows all of the pages."""
    if not source.pages:
        attempts = {question.id: [_build_pageless_attempt(source, question)] for question in source.questions}
        return _build_output(source, attempts, [], None)
    max_seconds = BASE_TIME_LIMIT_SECONDS + TIME_LIMIT_SECONDS_PER_PAGE * len(source.pages)
    try:
        return run_contained(lambda: _extract_from_pages(source), max_seconds)
    except ComputationError as error:
        doubts = (Message("answers.extraction_failed_doubt"),)
        attempts = {
            question.id: [
                Answer(
                    question.id,
                    "",
                    tuple(source.get_drawn_regions(question)),
                    extraction_confidence=0.0,
                    doubts=doubts,
                )
            ]
            for question in source.questions
        }
        return replace(_build_output(source, attempts, [], source.booklet.written_roll), failure=error.cause)


def _build_pageless_attempt(source: _BookletInput, question: Question) -> Answer:
    if source.booklet.is_typed and not source.missing_input_doubt:
        return Answer(question.id, "")
    doubt = source.missing_input_doubt or Message("answers.booklet_empty")
    return Answer(question.id, "", extraction_confidence=0.0, doubts=(doubt,))


def _extract_from_pages(source: _BookletInput) -> _BookletOutput:
    from inkgrade.extraction.restarts import extract_with_restarts  # slow to import

    drawn = [region for question in source.questions for region in source.get_drawn_regions(question)]
    remaining_pages = [
        remove_boxed_content(page, [region.box for region in drawn if region.page == page_index])
        for page_index, page in enumerate(source.pages)
    ]
    remaining_pages = [
        replace(page, unread_areas=())
        if get_unread_signature(page_id) in source.dismissed_signatures
        else page
        for page, page_id in zip(remaining_pages, source.page_ids, strict=True)
    ]
    scan_omissions = source.filter_open_omissions(find_unread_writing(remaining_pages, source.page_ids))
    (extracted, unassigned_regions), restart = extract_with_restarts(remaining_pages, source.questions)
    if not source.missing_input_doubt:  # a failed page or file leaves a gap too, and has its own notice
        found_ids = {attempt.question for attempt in extracted if attempt.text}
        is_finished = all(item.expects_option and item.id in found_ids for item in source.questions)
        missing = find_missing_pages(source.pages, source.file_names, is_finished=is_finished)
        scan_omissions += source.filter_open_omissions(missing)
    attempts = {
        question.id: _complete_attempts(source, question, extracted, scan_omissions)
        for question in source.questions
    }
    rolls = map(find_written_roll_on_page, source.page_ids, source.pages[:_ROLL_NUMBER_PAGE_COUNT])
    output = _build_output(source, attempts, unassigned_regions, next(filter(None, rolls), None))
    if restart:
        page_ids = [source.page_ids[index] for index in restart.page_indices]
        output = replace(output, restart_doubt=build_restart_doubt(page_ids, restart.doubt))
    # Output that cannot be stored must fail here, and not in the transaction that other booklets share.
    for stored_attempts in output.attempts.values():
        encode_attempts(stored_attempts).encode()
    unassigned = source.filter_open_omissions(find_unassigned_writing(unassigned_regions, source.page_ids))
    return replace(output, omissions=(*scan_omissions, *unassigned))


def _complete_attempts(
    source: _BookletInput, question: Question, extracted: Sequence[Answer], scan_omissions: Sequence[Omission]
) -> list[Answer]:
    """Add the grader's boxes, the word embeddings and the booklet's doubt to the attempts at `question`."""
    attempts = [attempt for attempt in extracted if attempt.question == question.id]
    if not attempts:
        raise ValueError(f"The extractor returned no attempt for question {question.id}.")
    attempts = append_boxed_words(attempts, source.get_drawn_regions(question), source.pages)
    if question.is_free_text:
        attempts = [attach_word_embeddings(attempt, source.pages) for attempt in attempts]
    doubt = source.missing_input_doubt or next((omission.message for omission in scan_omissions), "")
    # An option that has been found is complete, whereas any other answer may continue on a missing page.
    if doubt and not (question.expects_option and attempts[0].text):
        return [replace(attempt, doubts=(*attempt.doubts, doubt)) for attempt in attempts]
    return attempts


def _build_output(
    source: _BookletInput,
    attempts: Mapping[str, Sequence[Answer]],
    unassigned_regions: Sequence[UnassignedRegion],
    written_roll: StoredRoll | None,
) -> _BookletOutput:
    """Convert page indexes to page ids. An answer that a table gave replaces the one in `attempts`."""
    stored_attempts = {}
    for question in source.questions:
        record = source.answers[question.id]
        typed_attempts = [Answer(question.id, text) for text in record.typed_texts]
        stored_attempts[record.id] = [
            StoredAttempt(attempt, source.page_ids) for attempt in typed_attempts or attempts[question.id]
        ]
    regions_by_page: dict[int, list[UnassignedRegion]] = {page_id: [] for page_id in source.page_ids}
    for unassigned in unassigned_regions:
        regions_by_page[source.page_ids[unassigned.region.page]].append(unassigned)
    return _BookletOutput(
        source.booklet, stored_attempts, regions_by_page, written_roll, source.pages_without_reading
    )


def _store_output(exam: Exam, roster: Roster, output: _BookletOutput) -> list[str]:
    """Return the ids of the questions whose answers changed. Discard `output` if the booklet was edited."""
    database, booklet = exam.database, output.booklet
    current = booklets.find_booklet(database, booklet.id)
    if current is None or current.revision != booklet.revision:
        return []
    flag = Message("answers.extraction_failed_doubt") if output.failure else Message("answers.answer_changed")
    for page_id in output.pages_without_reading:
        if pages.get_page(database, page_id).state == "read":
            pages.mark_page_failed(database, page_id, Message("marks.reading_damaged"))
    route_inputs(exam, booklet.id)
    changed_ids = []
    for record in answers.list_booklet_answers(database, booklet.id):
        attempts = output.attempts.get(record.id)
        if attempts is None:
            continue
        if record.is_extracted and encode_attempts(attempts) == encode_attempts(record.attempts):
            continue
        changed_ids.append(record.question_id)
        answers.store_attempts(database, record, attempts)
    changed_ids += attach_inputs(exam, booklet.id, flag)
    changed_ids += store_assignment(exam, booklet.id, output.set_assignment)
    for page_id, regions in output.unassigned_regions.items():
        pages.set_unassigned_regions(database, page_id, regions)
    omissions.set_open_omissions(database, booklet.id, output.omissions)
    booklet_state.finish_extraction(database, booklet.id, booklet.revision, output.failure)
    if output.written_roll != booklet.written_roll:
        booklets.set_written_roll(database, booklet.id, output.written_roll)
        match_booklet(exam, roster, booklet.id)
    update_identity_doubts(exam, roster, booklet.id, output.restart_doubt)
    return changed_ids
