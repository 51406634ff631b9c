"""Views that read uploaded pages outside any exam. Results are stored until they are deleted."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
from flask import Blueprint, Response, g, render_template, request, send_file
from flask.typing import ResponseReturnValue

import inkgrade
from inkgrade.common.geometry import rotate_box
from inkgrade.document import Page
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.exam.store import NotFoundError
from inkgrade.messages import Message, join_messages
from inkgrade.models.card import LANGUAGE_MODEL_FILE, SHIPPED_MODELS_DIRECTORY
from inkgrade.models.loader import load_card
from inkgrade.reading.options import Unit
from inkgrade.scans.files import Scan, find_scans
from inkgrade.web import fields
from inkgrade.web.context import get_grader_name, get_server, redirect_to
from inkgrade.web.pagination import paginate_items
from inkgrade.web.transcription_store import LINE_KEY, Correction, StoredTranscription, TranscriptionStore
from inkgrade.web.uploads import save_uploads
from inkgrade.web.zip_stream import stream_zip

if TYPE_CHECKING:
    from inkgrade.reading.executors.jobs import ReadFailure

blueprint = Blueprint("reading", __name__, url_prefix="/read")

MAX_PAGES_PER_REQUEST = 100  # the request blocks until they are read
_TRANSCRIPTIONS_PER_SCREEN = 20
_MAX_REPORTED_FAILURES = 3
_MIN_WORD_CONFIDENCE = 0.7  # words below it are highlighted


class ReadUploads(NamedTuple):
    scans: dict[str, Scan]  # by `Page.source`
    pages: list[Page]
    failures: list[str]


def find_models(models_directory: Path, model_directories: Sequence[Path]) -> dict[str, Path]:
    """Map names to the shipped models, those under `models_directory`, and `model_directories`.

    A request selects a model only by one of these names, never by a path.
    """
    for directory in model_directories:
        load_card(directory)
    installed_directories = [
        path.parent
        for root in (SHIPPED_MODELS_DIRECTORY, models_directory)
        for path in sorted(root.glob(f"*/{LANGUAGE_MODEL_FILE}"))
    ]
    models: dict[str, Path] = {}
    for path in map(Path.resolve, (*installed_directories, *model_directories)):
        models[path.name if path.name not in models else f"{path.name} ({len(models) + 1})"] = path
    return models


def get_unit() -> Any:
    return fields.get_choice("as", get_args(Unit)) or "page"


def save_uploaded_scans(directory: Path) -> tuple[list[Path], dict[str, Scan]]:
    """Save the field `files` in `directory`. Return the input paths, and their scans by source."""
    from inkgrade.scans.pages import count_pages  # slow to import

    inputs, page_count = save_uploads("files", directory), 0
    scans = find_scans(inputs)
    for scan in scans:
        try:
            page_count += count_pages(scan)
        except UnreadableFileError:
            page_count += 1  # the error is reported when the scan is read
        if page_count > MAX_PAGES_PER_REQUEST:
            raise InkgradeError(Message("web.too_many_pages", max_pages=MAX_PAGES_PER_REQUEST))
    return inputs, {scan.source: scan for scan in scans}


def format_failures(failures: Iterable["ReadFailure"], scans: dict[str, Scan]) -> list[str]:
    """Describe each failure with the uploaded file name, instead of the temporary path."""
    return [replace(failure, source=scans[failure.source].name).format_message() for failure in failures]


def rename_page_sources(pages: Iterable[Page], scans: Iterable[Scan]) -> list[Page]:
    """Return `pages` with the uploaded file name as `source`, instead of the path on the server."""
    name_by_source = {scan.source: scan.name for scan in scans}
    return [replace(page, source=name_by_source[page.source]) for page in pages]


def read_uploads(directory: Path) -> ReadUploads:
    server = get_server()
    model_name = fields.get_choice("model", server.models)
    options: dict[str, Any] = {
        "lang": fields.get_language_code(),
        "unit": get_unit(),
        "model": server.models[model_name] if model_name else None,
        "workers": server.registry.workers,
    }
    inputs, scans = save_uploaded_scans(directory)
    failures: list[ReadFailure] = []
    pages = list(inkgrade.read(*inputs, **options, on_failure=failures.append))
    return ReadUploads(scans, pages, format_failures(failures, scans))


@blueprint.get("/")
def show_upload_form() -> str:
    transcriptions = list(filter(_is_accessible, _get_store().list_transcriptions()))
    return render_template("read.html", pagination=paginate_items(transcriptions, _TRANSCRIPTIONS_PER_SCREEN))


@blueprint.post("/")
def create_transcription() -> ResponseReturnValue:
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        scans, pages, failures = read_uploads(Path(directory))
        if not pages:
            raise InkgradeError(join_messages(failures[:_MAX_REPORTED_FAILURES]))
        token = _get_store().add_transcription(Path(directory), scans, pages, failures, get_grader_name())
    return redirect_to(".show_transcription", token=token)


@blueprint.get("/<token>")
def show_transcription(token: str) -> str:
    transcription = _get_transcription(token)
    return render_template(
        "reading.html",
        transcription=transcription,
        pages=transcription.load_corrected_pages(),
        token=token,
        rotate_box=rotate_box,
        min_confidence=_MIN_WORD_CONFIDENCE,
    )


@blueprint.get("/<token>/<id:index>.jpg")
def get_page_image(token: str, index: int) -> Response:
    from inkgrade.export.jpeg import encode_jpeg
    from inkgrade.scans.pages import load_page  # slow to import

    transcription = _get_transcription(token)
    page = transcription.load_recognized_page(index)
    upright_image = np.rot90(load_page(transcription.scans[index], page.page), -page.rotation)
    return Response(encode_jpeg(np.ascontiguousarray(upright_image)), mimetype="image/jpeg")


@blueprint.post("/<token>")
def save_corrections(token: str) -> ResponseReturnValue:
    """Store the lines in the fields `PAGEINDEX-LINEINDEX`. With the field `format`, return the download.

    A line is not stored if its field `previous-PAGEINDEX-LINEINDEX` differs from the stored text.
    """
    from inkgrade.export.transcripts import FORMAT_SUFFIXES

    transcription, output_format = _get_transcription(token), fields.get_choice("format", FORMAT_SUFFIXES)
    corrections = {
        key: Correction(text, request.form.get(f"previous-{key}"))
        for key, text in request.form.items()
        if LINE_KEY.fullmatch(key)
    }
    conflicts = transcription.save_corrections(corrections) if corrections else {}
    return _send_transcription(transcription, output_format) if output_format else {"conflicts": conflicts}


@blueprint.post("/<token>/delete")
def delete_transcription(token: str) -> ResponseReturnValue:
    _get_transcription(token).delete()
    return redirect_to(".show_upload_form")


def _send_transcription(transcription: StoredTranscription, output_format: Any) -> Response:
    from inkgrade.export.transcript_files import write_transcripts
    from inkgrade.export.transcripts import FORMAT_SUFFIXES, transcript

    pages = transcription.load_corrected_pages()
    if output_format in ("text", "jsonl"):
        pages, separator = rename_page_sources(pages, transcription.scans), b"\n" * (output_format == "text")
        content = separator.join(transcript(page, output_format) for page in pages)
        download_name = Path(pages[0].source).stem + FORMAT_SUFFIXES[output_format]
        return send_file(io.BytesIO(content), as_attachment=True, download_name=download_name)
    directory = TemporaryDirectory(prefix="inkgrade-")
    list(write_transcripts(pages, transcription.scans, output_format, Path(directory.name)))
    paths = sorted(Path(directory.name).iterdir())  # includes the images that ALTO, PAGE and hOCR refer to
    if len(paths) == 1:
        with directory:
            return send_file(
                io.BytesIO(paths[0].read_bytes()), as_attachment=True, download_name=paths[0].name
            )

    def iterate_paths() -> Iterator[Path]:
        with directory:
            yield from paths

    return stream_zip(iterate_paths(), f"{output_format}.zip")


def _get_store() -> TranscriptionStore:
    return TranscriptionStore(get_server().registry.directory)


def _is_accessible(transcription: StoredTranscription) -> bool:
    """With sign-in, graders see only their own uploads."""
    return g.get("grader_name") in (None, transcription.grader_name)


def _get_transcription(token: str) -> StoredTranscription:
    transcription = _get_store().find_transcription(token)
    if transcription is None or not _is_accessible(transcription):
        raise NotFoundError(Message("web.transcription_expired"))
    return transcription
