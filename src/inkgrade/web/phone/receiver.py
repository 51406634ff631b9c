"""Check and store the photos of one pairing."""

import threading
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

from inkgrade.errors import UnreadableFileError
from inkgrade.exam.photos import PhotoId, add_photo, remove_photo
from inkgrade.exam.shelf import Shelf
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import Scan
from inkgrade.web.phone.pairing import Pairing

if TYPE_CHECKING:
    from inkgrade.scans.resemblance import PageInk

_MAX_COMPARED_PHOTOS = 8  # each keeps about 5 MB; the Pages screen finds older duplicates


class PhotoReceiver:
    def __init__(self, registry: Shelf, pairing: Pairing) -> None:
        self._registry, self._pairing = registry, pairing
        self._problems_by_photo: dict[PhotoId, list[Message]] = {}
        self._recent_photos: deque[tuple[PhotoId, PageInk]] = deque(maxlen=_MAX_COMPARED_PHOTOS)
        self._lock = threading.Lock()  # a retry can arrive while the first attempt is being checked

    @property
    def photo_count(self) -> int:
        return len(self._problems_by_photo)

    def add_photo(
        self, photo_id: PhotoId, path: Path, student: str, replaced_id: PhotoId | None
    ) -> list[Message]:
        """Return the photo's problems. It is stored in any case, unless it cannot be decoded."""
        # These are slow to import.
        from inkgrade.reading.photo_quality import find_photo_problems
        from inkgrade.scans.pages import count_pages, load_page
        from inkgrade.scans.resemblance import extract_ink

        with self._lock:
            if photo_id in self._problems_by_photo:
                return self._problems_by_photo[photo_id]
            if count_pages(Scan(path)) != 1:
                raise UnreadableFileError(Message("phone.not_one_page"))
            image = load_page(Scan(path), 1)
            with self._registry.open_exam(self._pairing.exam_name) as exam:
                add_photo(exam, photo_id, path, student, replaced_id, self._pairing.grader_name)
                options = ReadOptions(lang=exam.get_setting("lang"))
            self._forget_photo(replaced_id)
            try:
                problems = find_photo_problems(image, options)
                if ink := extract_ink(image):
                    problems += self._find_repetition(photo_id, ink)
                    self._recent_photos.append((photo_id, ink))
            finally:
                self._registry.get_background(self._pairing.exam_name).wake()
            self._problems_by_photo[photo_id] = problems
            return problems

    def remove_photo(self, photo_id: PhotoId) -> None:
        with self._lock, self._registry.open_exam(self._pairing.exam_name) as exam:
            remove_photo(exam, photo_id, self._pairing.grader_name)
            self._forget_photo(photo_id)
        self._registry.get_background(self._pairing.exam_name).wake()

    def _forget_photo(self, photo_id: PhotoId | None) -> None:
        if photo_id and self._problems_by_photo.pop(photo_id, None) is not None:
            others = (item for item in self._recent_photos if item[0] != photo_id)
            self._recent_photos = deque(others, _MAX_COMPARED_PHOTOS)

    def _find_repetition(self, photo_id: PhotoId, ink: "PageInk") -> list[Message]:
        from inkgrade.scans.resemblance import has_same_writing

        for other_id, other_ink in reversed(self._recent_photos):
            # Both directions, because an unused form is contained in every completed copy.
            if has_same_writing(other_ink, ink) and has_same_writing(ink, other_ink):
                is_same_student = other_id.series == photo_id.series
                return [
                    Message("phone.repeated") if is_same_student else Message("phone.repeated_from_other")
                ]
        return []
