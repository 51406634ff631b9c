"""Load the card of any model, verify its files, and upgrade older formats."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from inkgrade.errors import InkgradeError
from inkgrade.messages import Message
from inkgrade.models.card import (
    ARRAYS_FILE,
    CALIBRATION_SIZE,
    CARD_FILE,
    CLASSICAL,
    DECODER_FILE,
    FORMAT_VERSION,
    FULL_QUAD_LSTM,
    GLYPH_NETWORKS,
    LANGUAGE_MODEL_FILE,
    LARGE_WEIGHTS_FILE,
    LINE_CTC,
    NETWORK_FILE,
    PAGE_UNET,
    QUAD_LSTM,
    SCRIPT_STRIP,
    SEGMENT_CRF,
    TEXT_SCORER,
    WEIGHTS_FILE,
    YAFNET,
    BaseCard,
    ExtractorCard,
    GlyphCard,
    IdentifierCard,
    LineCard,
    ModelCard,
    PageCard,
    ScorerCard,
    compute_sha256,
)
from inkgrade.models.card_values import CardValues, InvalidCardError

CardT = TypeVar("CardT", bound=BaseCard)

# For each architecture, its card type and the files that inference requires.
_ARCHITECTURES: dict[str, tuple[type[ModelCard | ScorerCard | PageCard | ExtractorCard], tuple[str, ...]]] = {
    LINE_CTC: (LineCard, (NETWORK_FILE, LANGUAGE_MODEL_FILE)),
    QUAD_LSTM: (LineCard, (NETWORK_FILE, LANGUAGE_MODEL_FILE, DECODER_FILE)),
    FULL_QUAD_LSTM: (LineCard, (NETWORK_FILE, LANGUAGE_MODEL_FILE, DECODER_FILE)),
    CLASSICAL: (GlyphCard, (ARRAYS_FILE,)),
    **dict.fromkeys(GLYPH_NETWORKS, (GlyphCard, (NETWORK_FILE,))),
    SCRIPT_STRIP: (IdentifierCard, (NETWORK_FILE,)),
    YAFNET: (IdentifierCard, (NETWORK_FILE,)),
    PAGE_UNET: (PageCard, (NETWORK_FILE,)),
    SEGMENT_CRF: (ExtractorCard, (ARRAYS_FILE,)),
    TEXT_SCORER: (ScorerCard, ScorerCard.FILE_NAMES),
}


class DamagedModelError(InkgradeError):
    """A model's files are missing, changed or inconsistent with its card."""


def load_card(directory: Path) -> ModelCard:
    """Return the card of the recognizer or identifier in `directory`, after verifying its files."""
    card = _load_any_card(directory)
    if isinstance(card, ScorerCard | PageCard | ExtractorCard):
        raise _create_kind_error(directory, type(card), LineCard)
    return card


def load_card_as(directory: Path, card_type: type[CardT]) -> CardT:
    """Return the card of `directory`, which must be a `card_type`, after verifying its files."""
    card = _load_any_card(directory)
    if not isinstance(card, card_type):
        raise _create_kind_error(directory, type(card), card_type)
    return card


def verify_files(card: BaseCard, directory: Path, *names: str) -> None:
    """Raise DamagedModelError unless each file in `names` has the digest that `card` gives."""
    for name in names:
        try:
            status = (directory / name).stat()
            file_version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            is_intact = _has_digest(directory / name, file_version, str(card.sha256.get(name)))
        except OSError as error:
            raise create_damaged_error(directory, Message("reading.model_file_missing", name=name)) from error
        if not is_intact:
            raise create_damaged_error(directory, Message("reading.model_file_changed", name=name))


def verify_card_value(directory: Path, key: str, card_value: int, file_value: int) -> None:
    """Raise DamagedModelError if the card and the model's files disagree about the size that `key` gives."""
    if card_value != file_value:
        cause = Message("reading.card_mismatch", key=key, card_value=card_value, file_value=file_value)
        raise create_damaged_error(directory, cause)


def list_inference_files(directory: Path) -> list[str]:
    card = load_card(directory)
    return [
        CARD_FILE,
        *(
            name
            for name in card.sha256
            if name in card.FILE_NAMES and name not in (WEIGHTS_FILE, LARGE_WEIGHTS_FILE)
        ),
    ]


def has_feature_output(directory: Path) -> bool:
    """Return whether a line recognizer outputs frame features. Early networks output only probabilities."""
    from inkgrade.models.runtime import create_session  # Scoring needs no ONNX Runtime, which loads slowly.

    return len(create_session(directory / NETWORK_FILE).get_outputs()) > 1


def create_damaged_error(directory: Path, cause: str) -> DamagedModelError:
    return DamagedModelError(Message("reading.model_damaged", directory=str(directory), cause=cause))


def _load_any_card(directory: Path) -> ModelCard | ScorerCard | PageCard | ExtractorCard:
    stored = _read_card_json(directory)
    try:
        values = CardValues(stored)
        format_version = values.get_integer("format_version", minimum=1)
        _check_format_version(directory, format_version, FORMAT_VERSION)  # It may have a new architecture.
        card_type, required_files = _ARCHITECTURES[values.get_choice("architecture", _ARCHITECTURES)]
        _check_format_version(directory, format_version, card_type.LATEST_FORMAT_VERSION)
        card = card_type.from_dict(stored)
        if unknown_keys := stored.keys() - card.to_dict().keys():
            raise InvalidCardError(Message("reading.card_key_unknown", key=min(unknown_keys)))
    except InvalidCardError as error:
        raise create_damaged_error(directory, error.message) from error
    verify_files(card, directory, *required_files)
    return _pad_calibration(card) if isinstance(card, LineCard) else card


def _read_card_json(directory: Path) -> dict[str, Any]:
    if not (directory / CARD_FILE).is_file():
        raise InkgradeError(Message("reading.not_a_model", directory=str(directory)))
    try:
        return {**json.loads((directory / CARD_FILE).read_bytes())}
    except (OSError, ValueError, TypeError) as error:
        raise create_damaged_error(directory, Message("reading.card_not_json", error=str(error))) from error


def _check_format_version(directory: Path, format_version: int, latest_version: int) -> None:
    if format_version > latest_version:
        raise InkgradeError(Message("reading.model_too_new", directory=str(directory)))


def _pad_calibration(card: LineCard) -> LineCard:
    """Give zero weight to the confidence features that were added after `card` was written."""
    return replace(card, calibration=card.calibration + [0.0] * (CALIBRATION_SIZE - len(card.calibration)))


@lru_cache(maxsize=256)
def _has_digest(file: Path, file_version: tuple[int, ...], expected_digest: str) -> bool:
    """`file_version` is part of the cache key, so that a file is hashed again only after it changes."""
    return compute_sha256(file) == expected_digest


def _create_kind_error(directory: Path, actual: type[BaseCard], expected: type[BaseCard]) -> InkgradeError:
    kinds: dict[type[BaseCard], str] = {
        LineCard: Message("reading.kind_line_recognizer"),
        GlyphCard: Message("reading.kind_glyph_recognizer"),
        IdentifierCard: Message("reading.kind_script_identifier"),
        PageCard: Message("reading.kind_page_network"),
        ExtractorCard: Message("reading.kind_answer_extractor"),
        ScorerCard: Message("reading.kind_text_scorer"),
    }
    return InkgradeError(
        Message(
            "reading.model_wrong_kind",
            directory=str(directory),
            actual=kinds[actual],
            expected=kinds[expected],
        )
    )
