"""Draft a key from uploaded documents, and open it in the key editor beside its sources."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Response, abort, render_template, request
from flask.typing import ResponseReturnValue

import inkgrade
from inkgrade.drafting.sources.document import SourceDocument
from inkgrade.errors import InkgradeError
from inkgrade.exam import keys
from inkgrade.marking.key import serialize_key
from inkgrade.messages import Message, join_messages
from inkgrade.web.context import create_exam_blueprint, get_exam, redirect_to
from inkgrade.web.unsaved_keys import DraftContext, UnsavedKey, find_unsaved_key, store_unsaved_key
from inkgrade.web.uploads import has_upload, receive_uploads

blueprint = create_exam_blueprint("key_drafts")

_PAGE_SIDE_PIXELS = 1600


@blueprint.get("/key/draft")
def show_source_form() -> str:
    return render_template("key_sources.html")


@blueprint.post("/key/draft")
def upload_sources() -> ResponseReturnValue:
    text = request.form.get("text", "")
    with ExitStack() as stack:
        paper_paths, scheme_paths, booklet_paths = (
            stack.enter_context(receive_uploads(name)) if has_upload(name) else []
            for name in ("paper", "scheme", "booklet")
        )
        paths = [*paper_paths, *scheme_paths]
        if not (paths or text.strip() or booklet_paths):
            raise InkgradeError(Message("web.no_file_selected"))
        if not (paths or text.strip()) and get_exam().key.questions:
            paths = [_write_current_key(Path(stack.enter_context(TemporaryDirectory(prefix="inkgrade-"))))]
        return open_draft(paths, text, booklet_paths)


@blueprint.get("/key/draft/<draft_id>/<id:source_index>-<id:page_index>.jpg")
def get_source_image(draft_id: str, source_index: int, page_index: int) -> Response:
    unsaved = find_unsaved_key()
    images = unsaved.draft.page_images if unsaved and unsaved.draft and unsaved.draft.id == draft_id else []
    if source_index >= len(images) or page_index >= len(images[source_index]):
        abort(404)
    return Response(images[source_index][page_index], mimetype="image/jpeg")


def open_draft(
    paths: Sequence[Path], text: str = "", booklet_paths: Sequence[Path] = ()
) -> ResponseReturnValue:
    """Draft a key and redirect to the editor. Nothing is stored in the exam until the grader saves."""
    exam = get_exam()
    exam.check_not_published()
    draft = inkgrade.draft_key(*paths, text=text, booklet=booklet_paths, lang=exam.get_setting("lang"))
    rows = [dict(row) for row in draft.rows]
    for row in rows:
        if row["type"] == "text" and not (row["answer"] or row["points"]):
            row["type"] = ""  # follows the answer that the grader types
    doubts: dict[tuple[str, str, str], str] = {}
    for row_index, column, message in draft.doubts:
        cell = (rows[row_index]["question"], column, rows[row_index].get(column, ""))
        # The editor finds the key's own problems again.
        if isinstance(message, Message) and message.code.startswith("drafting."):
            doubts[cell] = join_messages([doubts.get(cell, ""), message])
    images = list(map(_render_pages, draft.sources))
    context = DraftContext(
        secrets.token_hex(8), draft.sources, images, doubts, draft.stated_total, draft.notices
    )
    store_unsaved_key(UnsavedKey(rows, keys.key_version(exam), shows_errors=True, draft=context))
    return redirect_to("key.show_unsaved_key")


def _write_current_key(directory: Path) -> Path:
    """The exam's key supplies the questions for a booklet that is uploaded alone."""
    from inkgrade.export.spreadsheets import write_verbatim_csv  # slow to import

    write_verbatim_csv(directory / "key.csv", serialize_key(get_exam().key))
    return directory / "key.csv"


def _render_pages(source: SourceDocument) -> list[bytes]:
    if not source.pages:
        return []
    # These are slow to import.
    import numpy as np
    from PIL import Image

    from inkgrade.export.jpeg import encode_jpeg
    from inkgrade.scans.pages import load_page

    images = []
    for scan, page_number in source.pages:
        image = Image.fromarray(load_page(scan, page_number))
        image.thumbnail((_PAGE_SIDE_PIXELS, _PAGE_SIDE_PIXELS))
        images.append(encode_jpeg(np.asarray(image)))
    return images
