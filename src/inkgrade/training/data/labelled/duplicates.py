"""Find duplicate images, including copies that were resized or saved in another format."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ImageArray
from inkgrade.training.data.labelled.items import LabelledImage

_THUMBNAIL_SIZE = 16
_MAX_THUMBNAIL_DISTANCE = 0.03  # Euclidean; even two writers' plain "1" are further apart
_MIN_THUMBNAIL_COSINE = 1 - _MAX_THUMBNAIL_DISTANCE**2 / 2
_BATCH_SIZE = 512


class Fingerprint(NamedTuple):
    digest: str  # of the pixels; stored in a model's training.json
    thumbnail: Array  # zero-mean and of unit length, so that resizing and re-encoding barely change it


def compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def compute_fingerprint(grayscale: ImageArray) -> Fingerprint:
    size = (_THUMBNAIL_SIZE, _THUMBNAIL_SIZE)
    thumbnail: Array = cv2.resize(grayscale.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    thumbnail = cv2.GaussianBlur(thumbnail, (3, 3), 0).ravel()
    thumbnail -= thumbnail.mean()
    digest = compute_digest(str(grayscale.shape).encode() + grayscale.tobytes())
    return Fingerprint(digest, thumbnail / (np.linalg.norm(thumbnail) + 1e-6))


def find_duplicates(
    items: Iterable[LabelledImage],
    candidates: Iterable[LabelledImage],
    fingerprints: Mapping[LabelledImage, Fingerprint],
) -> dict[LabelledImage, LabelledImage]:
    """Map `items` to their duplicates in `candidates`: equal pixels, or equal label and near thumbnail."""
    candidates_by_digest: dict[str, LabelledImage] = {}
    candidates_by_text: defaultdict[str, list[LabelledImage]] = defaultdict(list)
    for candidate in candidates:
        candidates_by_digest.setdefault(fingerprints[candidate].digest, candidate)
        candidates_by_text[candidate.text].append(candidate)
    duplicates = {}
    unmatched_by_text: defaultdict[str, list[LabelledImage]] = defaultdict(list)
    for item in items:
        if duplicate := candidates_by_digest.get(fingerprints[item].digest):
            duplicates[item] = duplicate
        elif item.text in candidates_by_text:
            unmatched_by_text[item.text].append(item)
    for text, unmatched in unmatched_by_text.items():
        duplicates.update(_match_thumbnails(unmatched, candidates_by_text[text], fingerprints))
    return duplicates


def _match_thumbnails(
    items: Sequence[LabelledImage],
    candidates: Sequence[LabelledImage],
    fingerprints: Mapping[LabelledImage, Fingerprint],
) -> Iterator[tuple[LabelledImage, LabelledImage]]:
    candidate_thumbnails = np.array([fingerprints[candidate].thumbnail for candidate in candidates])
    for start in range(0, len(items), _BATCH_SIZE):
        batch = items[start : start + _BATCH_SIZE]
        cosines = np.array([fingerprints[item].thumbnail for item in batch]) @ candidate_thumbnails.T
        for item, row in zip(batch, cosines, strict=True):
            if row.max() > _MIN_THUMBNAIL_COSINE:
                yield item, candidates[row.argmax()]
