"""Find what identifies a booklet's student, and remove it from images and text."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw
from rapidfuzz import fuzz, process

from inkgrade.common.geometry import Box, rotate_box
from inkgrade.document import Page, StoredRegion
from inkgrade.errors import InkgradeError
from inkgrade.exam import booklets, pages, review
from inkgrade.exam.readings import reading_of
from inkgrade.exam.repositories.pages import list_active_page_ids
from inkgrade.exam.store import Exam
from inkgrade.messages import Message

REDACTION = "▇▇▇"
_SETTING = "anonymity"
_MASK_COLOR = "#8a8f98"
_IMAGE_SIDE_PIXELS = 1800  # as on the review screen, whose cached image is reused
_CROP_MARGIN_FRACTION = 0.012  # of the page's longer side
_MASK_MARGIN_FRACTION = 0.005
_HEADER_FRACTION = 0.1  # of the page's height
_JPEG_QUALITY = 82
_MIN_TOKEN_LENGTH = 3  # an initial or a two-digit roll number is also an ordinary word of an answer
_MIN_FUZZY_LENGTH = 6
_MIN_FUZZY_RATIO = 80
# `\w` excludes combining marks, so the Telugu block and the Arabic marks are listed.
_TOKEN = re.compile(r"(?:[^\W_]|[\u0c00-\u0c7f\u064b-\u065f\u200c\u200d])+")
_IDENTITY_LABEL = re.compile(
    r"^\W*(?:(?:student|candidate|pupil|father|full)\S*\s+)?name(?:\s+of\s+(?:the\s+)?(?:student|candidate))?\s*:"
    r"|\b(?:roll|reg(?:d|ister|istration)?|hall\s*ticket|h\.?t|seat|admission|enrol+ment)\W*(?:no|number)\b"
    r"|\b(?:usn|roll|signature)\s*:|^\W*(?:విద్యార్థి\s*)?పేరు\s*:|హాల్\s*టికెట్|రోల్\s*నం|^\W*(?:د\s+\S+\s+)?نوم\s*:",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class AnonymitySettings:
    is_enabled: bool = True
    # The top of the page that is always masked, besides what is detected.
    first_page_percent: int = 0
    other_pages_percent: int = 0


def get_settings(exam: Exam) -> AnonymitySettings:
    stored = exam.get_setting(_SETTING)
    if stored is None:
        return AnonymitySettings()
    return AnonymitySettings(stored["enabled"], stored["first_page"], stored["other_pages"])


def save_settings(exam: Exam, settings: AnonymitySettings, actor_name: str = "") -> None:
    if not (0 <= settings.first_page_percent <= 100 and 0 <= settings.other_pages_percent <= 100):
        raise InkgradeError(Message("team.percent_out_of_range"))
    stored = {
        "enabled": settings.is_enabled,
        "first_page": settings.first_page_percent,
        "other_pages": settings.other_pages_percent,
    }
    with exam.write_transaction(), exam.suspend_publication():
        exam.record_change(actor_name, "anonymity", exam.get_setting(_SETTING), stored)
        exam.set_setting(_SETTING, stored)


class BookletMask:
    """The identity of one booklet's student. With anonymity off, it masks nothing."""

    def __init__(self, exam: Exam, booklet_id: int) -> None:
        self._exam, self._booklet = exam, booklets.booklet(exam, booklet_id)
        self._settings = get_settings(exam)
        self.page_ids = list_active_page_ids(exam.database, booklet_id)
        member = self._booklet.member
        contact = (member.name, member.roll, member.email.partition("@")[0]) if member else ()
        tokens = _split_tokens([self._booklet.student, self._booklet.written_roll, *contact])
        # A student called Ganga must still be able to name the river.
        self._key_tokens = _split_tokens(
            text
            for question in exam.key.rows
            for text in (
                question.prompt,
                *question.answers,
                *(w for p in question.points for w in p.wordings),
            )
        )
        self._tokens = {token for token in tokens - self._key_tokens if len(token) >= _MIN_TOKEN_LENGTH}

    def find_masked_tokens(self, regions: Sequence[StoredRegion]) -> set[str]:
        """Return the recognized words that lie both in `regions` and under the mask."""
        texts = []
        for page_id in {region.page for region in regions} if self._settings.is_enabled else ():
            if (reading := reading_of(self._exam, page_id)) is None:
                continue
            masks = self._find_boxes(page_id, reading)
            boxes = [region.box for region in regions if region.page == page_id]
            texts += [
                word.text
                for line in reading.lines
                for word in line.words
                if _is_centered_in(word.box, boxes)
                and _is_centered_in(_rotate_upright(word.box, reading), masks)
            ]
        return _split_tokens(texts)

    def redact_text(self, text: str, masked_tokens: set[str]) -> str:
        """Replace `masked_tokens` and the student's name and numbers. A Message stays translatable."""

        def redact_value(value: Any) -> Any:
            if isinstance(value, Message):
                return Message(value.code, **{name: redact_value(v) for name, v in value.parameters.items()})
            if isinstance(value, list | tuple):
                return [redact_value(item) for item in value]
            return _TOKEN.sub(redact_token, value) if isinstance(value, str) else value

        def redact_token(match: re.Match[str]) -> str:
            token = match[0].casefold()
            return REDACTION if token in masked_tokens or self._is_identifying(token) else match[0]

        return redact_value(text) if self._settings.is_enabled else text

    def render_image(self, page_id: int, box: Box | None = None) -> bytes:
        """Return an upright JPEG of the page, or of the stored `box` on it, with the mask applied."""
        jpeg = pages.page_image(self._exam, page_id, _IMAGE_SIDE_PIXELS, upright=True)
        image = Image.open(io.BytesIO(jpeg)).convert("RGB")
        if reading := reading_of(self._exam, page_id):
            scale = max(image.size) / max(reading.width, reading.height)

            def scale_box(upright_box: Box, margin_fraction: float) -> Box:
                margin = round(margin_fraction * max(image.size)) + 1
                left, top, right, bottom = (round(edge * scale) for edge in upright_box)
                return (
                    min(max(0, left - margin), image.width - 1),
                    min(max(0, top - margin), image.height - 1),
                    max(1, min(image.width, right + margin)),
                    max(1, min(image.height, bottom + margin)),
                )

            for mask in self._find_boxes(page_id, reading) if self._settings.is_enabled else ():
                ImageDraw.Draw(image).rectangle(scale_box(mask, _MASK_MARGIN_FRACTION), _MASK_COLOR)
            if box:
                image = image.crop(scale_box(_rotate_upright(box, reading), _CROP_MARGIN_FRACTION))
        elif self._settings.is_enabled:  # nothing is known about the content of a page that is not read
            image = Image.new("RGB", image.size, _MASK_COLOR)
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=_JPEG_QUALITY)
        return buffer.getvalue()

    def _is_identifying(self, token: str) -> bool:
        if token in self._tokens:
            return True
        if len(token) < _MIN_FUZZY_LENGTH or token in self._key_tokens:
            return False
        return bool(process.extractOne(token, self._tokens, scorer=fuzz.ratio, score_cutoff=_MIN_FUZZY_RATIO))

    def _find_boxes(self, page_id: int, reading: Page) -> list[Box]:
        """Return the boxes to mask, in upright coordinates."""
        _, _, width, height = _rotate_upright((0, 0, reading.width, reading.height), reading)
        answer_boxes = [
            (_rotate_upright(region.box, reading), answer.placed)
            for answer in review.booklet_answers(self._exam, self._booklet.id)
            for region in answer.regions
            if region.page == page_id
        ]
        # The extractor may have attached a header to an answer, in which case it doubts that answer.
        answer_tops = [
            box[1] for box, is_placed in answer_boxes if is_placed or box[3] > _HEADER_FRACTION * height
        ]
        # The margin that is added to a mask must not reach into the first answer.
        header_bottom = min(answer_tops, default=height) - round(
            2 * _MASK_MARGIN_FRACTION * max(width, height)
        )
        is_first_page = self.page_ids[:1] == [page_id]
        percent = self._settings.first_page_percent if is_first_page else self._settings.other_pages_percent
        band_bottom = max(height * percent // 100, header_bottom if is_first_page else 0)
        boxes: list[Box] = [(0, 0, width, band_bottom)] if band_bottom > 0 else []
        for unassigned in pages.page(self._exam, page_id).leftovers:
            box = _rotate_upright(unassigned.region.box, reading)
            if unassigned.kind == "furniture" and box[1] < header_bottom:
                boxes.append(box)
        for line in (*reading.lines, *reading.red_ink):
            if _IDENTITY_LABEL.search(line.text):
                _, top, _, bottom = _rotate_upright(line.box, reading)
                boxes.append((0, top, width, bottom))  # the value may be a separate line beside its label
            boxes += [
                _rotate_upright(word.box, reading)
                for word in line.words
                if any(map(self._is_identifying, _split_tokens([word.text])))
            ]
        if (roll_region := self._booklet.roll_region) and roll_region.page == page_id:
            boxes.append(_rotate_upright(roll_region.box, reading))
        return boxes


def _split_tokens(texts: Iterable[str]) -> set[str]:
    return {token for text in texts for token in _TOKEN.findall(text.casefold())}


def _rotate_upright(box: Box, reading: Page) -> Box:
    return rotate_box(box, (reading.width, reading.height), reading.rotation)


def _is_centered_in(box: Box, containers: Iterable[Box]) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in containers)
