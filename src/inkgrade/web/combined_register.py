"""One register over several exams. Its URL holds the weights, so it can be bookmarked."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.common.tables import parse_number
from inkgrade.errors import InkgradeError
from inkgrade.exam.analysis.combined import CombinedRegister, build_combined_rows, combine_registers
from inkgrade.export.spreadsheets import write_xlsx
from inkgrade.web.context import get_server
from inkgrade.web.results import send_download

blueprint = Blueprint("combined_register", __name__)

_MAX_DISPLAYED_ROWS = 200


@blueprint.get("/register")
def show_combined_register() -> ResponseReturnValue:
    listings = [listing for listing in get_server().registry.list_exams() if not listing.problem]
    weights = {listing.name: request.args.get(f"weight-{listing.name}", "").strip() for listing in listings}
    combined, problem = None, ""
    try:
        combined = _combine_exams({name: text for name, text in weights.items() if text not in ("", "0")})
    except InkgradeError as error:
        problem = error.message
    if combined and "download" in request.args:
        with TemporaryDirectory(prefix="inkgrade-") as directory:
            path = Path(directory, "register.xlsx")
            write_xlsx(path, "Marks", build_combined_rows(combined))
            return send_download(path, "combined")
    page = render_template(
        "combined_register.html",
        listings=listings,
        weights=weights,
        combined=combined,
        problem=problem,
        max_row_count=_MAX_DISPLAYED_ROWS,
    )
    return page, 400 if problem else 200


def _combine_exams(weight_texts: dict[str, str]) -> CombinedRegister | None:
    if not weight_texts:
        return None
    weights = [parse_number(text.rstrip("% ")) or 0 for text in weight_texts.values()]
    with ExitStack() as stack:
        exams = [stack.enter_context(get_server().registry.open_exam(name)) for name in weight_texts]
        return combine_registers(exams, weights, request.args.get("grades", ""))
