"""The layout of a collection sheet. It is a stored format: printed sheets outlive releases."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from inkgrade.common.pixels import Array
from inkgrade.errors import InkgradeError

FORMAT_VERSION = 1
ATTACHMENT_NAME = "inkgrade-sheet.json"

# Millimeters, on A4. Each row is a strip of prompts above a strip of boxes.
PAGE_SIZE = (210, 297)
GRID_LEFT, GRID_TOP, GRID_WIDTH = 12, 30, 186
ROW_COUNT = 9
PROMPT_HEIGHT, BOX_HEIGHT = 9.5, 17  # a prompt too near a ruling line would merge with the writing beyond it
ARUCO_SIZE = 12
ARUCO_POSITIONS = ((12, 12), (186, 12), (186, 274), (12, 274))  # clockwise from the top left
ARUCO_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_1000)
MAX_PAGE_COUNT = 250  # each corner has a quarter of the dictionary's ids


@dataclass(frozen=True)
class CollectionForm:
    prompts: list[str]
    column_count: int
    format_version: int = FORMAT_VERSION

    def paginate_prompts(self) -> list[list[str]]:
        page_length = ROW_COUNT * self.column_count
        return [
            self.prompts[start : start + page_length] for start in range(0, len(self.prompts), page_length)
        ]

    def get_ruling_positions(self) -> tuple[Array, Array]:
        """Return the y of each horizontal line and the x of each vertical line, in millimeters."""
        ys = np.cumsum([GRID_TOP, *(PROMPT_HEIGHT, BOX_HEIGHT) * ROW_COUNT])
        return ys, np.linspace(GRID_LEFT, GRID_LEFT + GRID_WIDTH, self.column_count + 1)

    def compute_aruco_ids(self, page_index: int) -> list[int]:
        """Return each corner's id. The first encodes `page_index`; the others add a checksum of the form.

        The checksum rejects a page of another form, whose cells would get the wrong labels.
        """
        checksum = int.from_bytes(hashlib.sha256(self.serialize_json()).digest()[:8])
        offsets = (0, *(checksum // MAX_PAGE_COUNT**digit for digit in range(3)))
        return [
            corner * MAX_PAGE_COUNT + (page_index + offset) % MAX_PAGE_COUNT
            for corner, offset in enumerate(offsets)
        ]

    def serialize_json(self) -> bytes:
        """The printed ArUco ids depend on these exact bytes, including the order of the keys."""
        stored = {
            "prompts": self.prompts,
            "columns": self.column_count,
            "format_version": self.format_version,
        }
        return json.dumps(stored).encode()


def read_form(pdf_path: Path) -> CollectionForm:
    """Read the form that `inkgrade sheet` attached to the PDF at `pdf_path`."""
    try:
        with pypdfium2.PdfDocument(pdf_path.read_bytes()) as document:
            attachments = map(document.get_attachment, range(document.count_attachments()))
            attachment = next(item for item in attachments if item.get_name() == ATTACHMENT_NAME)
            stored = json.loads(bytes(attachment.get_data()))
        if stored["format_version"] > FORMAT_VERSION:
            raise InkgradeError(f"{pdf_path} was made by a newer inkgrade. Upgrade to use it.")
        return CollectionForm(stored["prompts"], stored["columns"], stored["format_version"])
    except (pypdfium2.PdfiumError, StopIteration, ValueError, TypeError, KeyError) as error:
        raise InkgradeError(
            f"{pdf_path} has no {ATTACHMENT_NAME} attachment. Give the PDF that `inkgrade sheet` wrote."
        ) from error
