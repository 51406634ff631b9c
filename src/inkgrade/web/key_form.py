"""The key editor. An invalid key is shown again as it was typed, with each error beside its cell."""

from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from flask import flash, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.exam import keys
from inkgrade.exam.store import ConflictError
from inkgrade.marking.key import (
    COLUMN_ALIASES,
    COLUMNS,
    InvalidKeyError,
    Key,
    is_document,
    read_key,
    read_key_table,
    serialize_key,
)
from inkgrade.messages import Message
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, redirect_to
from inkgrade.web.i18n import gettext, translate_text
from inkgrade.web.key_drafts import open_draft
from inkgrade.web.key_errors import EXAM_LEVEL_COLUMNS, EXAM_LEVEL_INDEX, locate_errors
from inkgrade.web.unsaved_keys import UnsavedKey, discard_unsaved_key, find_unsaved_key, store_unsaved_key
from inkgrade.web.uploads import receive_uploads

blueprint = create_exam_blueprint("key")


@blueprint.get("/key")
def show_key_form() -> str:
    return _render_form(UnsavedKey(_build_rows(get_exam().key), keys.key_version(get_exam())))


@blueprint.get("/key/file")  # a reload or a change of language after an upload
@blueprint.get("/key/unsaved")
def show_unsaved_key() -> ResponseReturnValue:
    unsaved = find_unsaved_key()
    return _render_form(unsaved) if unsaved else redirect_to(".show_key_form")


@blueprint.post("/key/unsaved")
def keep_unsaved_key() -> ResponseReturnValue:
    """Hold the form as it is, and return its total."""
    unsaved, key = _read_form(), None
    store_unsaved_key(unsaved)
    with suppress(InvalidKeyError):
        key = unsaved.parse_rows()
    text, is_different = _describe_total(key, unsaved)
    return jsonify(total=translate_text(text), differs=is_different)


@blueprint.post("/key")
def save_key() -> ResponseReturnValue:
    unsaved = replace(_read_form(), shows_errors=True)
    store_unsaved_key(unsaved)
    try:
        keys.set_key(get_exam(), unsaved.parse_rows(), get_grader_name(), unsaved.version)
    except InvalidKeyError:
        return _render_form(unsaved), 400
    except ConflictError:
        return _render_form(replace(unsaved, version=keys.key_version(get_exam())), has_conflict=True), 409
    discard_unsaved_key()
    flash(gettext("The key is saved."))
    return redirect_to("setup.show_setup")


@blueprint.post("/key/file")
def upload_key() -> ResponseReturnValue:
    exam = get_exam()
    with receive_uploads("key") as paths:
        if any(map(is_document, paths)):
            return open_draft(paths)
        try:
            key = read_key(paths[0])
        except InvalidKeyError:
            if not (rows := _read_table_rows(paths[0])):
                raise
            unsaved = UnsavedKey(rows, keys.key_version(exam), shows_errors=True, requires_answers=True)
            store_unsaved_key(unsaved)
            return _render_form(unsaved), 400
    keys.import_key(exam, key, get_grader_name())
    if serialize_key(key) != serialize_key(exam.key):  # edits made in the web app were kept
        unsaved = UnsavedKey(_build_rows(key), keys.key_version(exam), is_replacement=True)
        store_unsaved_key(unsaved)
        return _render_form(unsaved)
    flash(gettext("The key is saved."))
    return redirect_to("setup.show_setup")


def _build_rows(key: Key) -> list[dict[str, str]]:
    header, *rows = serialize_key(key)
    return [dict(zip(header, row, strict=True)) for row in rows]


def _read_table_rows(path: Path) -> list[dict[str, str]]:
    """Return no rows if the table has no question numbers, because its header may not have been found."""
    table = read_key_table(path)
    rows = table.rows if "question" in table.columns else ()
    return [{name: row[name] for name in table.columns} for row in rows]


def _read_form() -> UnsavedKey:
    columns = [name for name in COLUMN_ALIASES if name in request.form and name not in EXAM_LEVEL_COLUMNS]
    rows = [
        dict(zip(columns, (cell.replace("\r\n", "\n") for cell in cells), strict=True))
        for cells in zip_longest(*(request.form.getlist(name) for name in columns), fillvalue="")
    ]
    if first_question := next((row for row in rows if row.get("type") or row.get("marks")), None):
        first_question.update({name: request.form.get(name, "") for name in EXAM_LEVEL_COLUMNS})
    draft = previous.draft if (previous := find_unsaved_key()) else None
    return UnsavedKey(
        rows,
        request.form["seen"],
        shows_errors="shows_errors" in request.form,
        is_replacement="is_replacement" in request.form,
        draft=draft if draft and draft.id == request.form.get("draft") else None,
    )


def _describe_total(key: Key | None, unsaved: UnsavedKey) -> tuple[str, bool]:
    """Return a sentence, and whether the total differs from the one that a draft's documents state."""
    stated_total = unsaved.draft.stated_total if unsaved.draft else None
    if key and stated_total and key.maximum != stated_total:
        return Message("drafting.total_differs", total=key.maximum, stated_total=stated_total), True
    return Message("key_form.total", total=key.maximum) if key else "", False


def _render_form(unsaved: UnsavedKey, has_conflict: bool = False) -> str:
    rows, key, errors = unsaved.rows, None, {}
    try:
        key = unsaved.parse_rows()
    except InvalidKeyError as error:
        errors = locate_errors(rows, error.problems) if unsaved.shows_errors else {}
    draft_doubts = unsaved.draft.doubts if unsaved.draft else {}
    doubts = {
        (index, column): draft_doubts[cell]
        for index, row in enumerate(rows)
        for column, text in row.items()
        if (cell := (row.get("question", ""), column, text)) in draft_doubts
    }
    first_values = {name: next(filter(None, (row.get(name) for row in rows)), "") for name in COLUMN_ALIASES}
    total_text, is_total_different = _describe_total(key, unsaved)
    return render_template(
        "key.html",
        rows=rows,
        extra_columns=[name for name, value in first_values.items() if value and name not in COLUMNS],
        exam_values={name: first_values[name] for name in EXAM_LEVEL_COLUMNS},
        exam_index=EXAM_LEVEL_INDEX,
        errors=errors,
        doubts=doubts,
        draft=unsaved.draft,
        total_text=total_text,
        is_total_different=is_total_different,
        version=unsaved.version,
        has_conflict=has_conflict,
        is_replacement=unsaved.is_replacement,
    )
