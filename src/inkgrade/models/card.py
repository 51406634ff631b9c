"""A model is a directory of plain files, and a card that describes them and holds their SHA-256 digests.

The keys in `to_dict` and `from_dict` are a stored format, so they do not follow renames of the fields.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

from inkgrade.models.card_values import CardValues

FORMAT_VERSION = 3
SCORER_FORMAT_VERSION = 1
SHIPPED_MODELS_DIRECTORY = Path(__file__).parent

CARD_FILE = "card.json"
NETWORK_FILE = "network.onnx"
WEIGHTS_FILE = "weights.safetensors"  # needed only for fine-tuning
LARGE_NETWORK_FILE = "large-network.onnx"  # rereads the lines that `NETWORK_FILE` is unsure of
LARGE_WEIGHTS_FILE = "large-weights.safetensors"
LANGUAGE_MODEL_FILE = "language.npz"
ARRAYS_FILE = "arrays.npz"
DECODER_FILE = "decoder.onnx"
VISUAL_BERT_FILE = "visual-bert.onnx"
SCORER_LEXICON_FILE = "words.npz"
SCORER_WEIGHTS_FILE = "weights.npz"

# The values of `architecture`.
LINE_CTC, QUAD_LSTM, FULL_QUAD_LSTM = "line-ctc", "quad-lstm", "quad-lstm-full"
CLASSICAL, GLYPH_NETWORKS = "classical", ("cnn", "lenet", "deep-cnn")
SCRIPT_STRIP, YAFNET = "script-strip", "yafnet"
PAGE_UNET = "page-unet"
SEGMENT_CRF = "segment-crf"
TEXT_SCORER = "marker"

CALIBRATION_SIZE = 10  # the number of features in `reading.line.confidence`
_MAX_WEIGHT = 100


@dataclass(frozen=True, kw_only=True)
class BaseCard:
    LATEST_FORMAT_VERSION: ClassVar[int] = FORMAT_VERSION
    FILE_NAMES: ClassVar[tuple[str, ...]] = (  # the files that a model of this kind may have
        NETWORK_FILE,
        WEIGHTS_FILE,
        LARGE_NETWORK_FILE,
        LARGE_WEIGHTS_FILE,
        LANGUAGE_MODEL_FILE,
        ARRAYS_FILE,
        DECODER_FILE,
        VISUAL_BERT_FILE,
    )

    architecture: str
    training_command: str
    data: list[str]  # each data set, with its authors and terms
    accuracy: dict[str, float] = field(default_factory=dict)
    sha256: dict[str, str] = field(default_factory=dict)  # by file name
    format_version: int = FORMAT_VERSION

    def to_dict(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture,
            "training_command": self.training_command,
            "data": self.data,
            "accuracy": self.accuracy,
            "sha256": self.sha256,
            "format_version": self.format_version,
        }


def _parse_base_fields(values: CardValues) -> dict[str, Any]:
    return dict(  # noqa: C408  # field names, as opposed to stored keys
        architecture=values.get_string("architecture"),
        training_command=values.get_string("training_command"),
        data=values.get_strings("data"),
        accuracy=values.get_object("accuracy", default={}),
        sha256=values.get_object("sha256"),
        format_version=values.get_integer("format_version", minimum=1),
    )


@dataclass(frozen=True, kw_only=True)
class LineCard(BaseCard):
    """The card of a line recognizer."""

    script: str
    alphabet: list[str]
    height: int  # of the network's input, in pixels
    recurrent_layers: int
    language_weight: float  # this and the next two are the beam search's DecodingWeights
    label_bonus: float
    word_penalty: float = 0.0
    calibration: list[float]  # the logistic regression weight of each word confidence feature
    zoom: float = 1.0  # scales normalized lines: Telugu fills the height less than Latin, and Pashto more
    reads_strips: bool = (
        False  # the network takes unmasked strips; before format 3, only a line's own strokes
    )
    # The large network rereads a line that has more expected errors than this for each character.
    reread_error_rate: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "script": self.script,
            "alphabet": self.alphabet,
            "height": self.height,
            "recurrent_layers": self.recurrent_layers,
            "language_weight": self.language_weight,
            "label_bonus": self.label_bonus,
            "word_penalty": self.word_penalty,
            "calibration": self.calibration,
            "zoom": self.zoom,
            "reads_strips": self.reads_strips,
            "reread_error_rate": self.reread_error_rate,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        values = CardValues(stored)
        return cls(
            **_parse_base_fields(values),
            script=values.get_script("script"),
            alphabet=values.get_strings("alphabet"),
            height=values.get_integer("height", minimum=1),
            recurrent_layers=values.get_integer("recurrent_layers", minimum=0),
            language_weight=values.get_number("language_weight", -_MAX_WEIGHT, _MAX_WEIGHT),
            label_bonus=values.get_number("label_bonus", -_MAX_WEIGHT, _MAX_WEIGHT),
            word_penalty=values.get_number("word_penalty", -_MAX_WEIGHT, _MAX_WEIGHT, default=0.0),
            calibration=values.get_numbers("calibration", -_MAX_WEIGHT, _MAX_WEIGHT, CALIBRATION_SIZE),
            zoom=values.get_number("zoom", 0.5, 2, default=1.0),
            reads_strips=stored.get("reads_strips") is True,
            reread_error_rate=values.get_number("reread_error_rate", 0, 1, default=0.0),
        )


@dataclass(frozen=True, kw_only=True)
class GlyphCard(BaseCard):
    """The card of a model that classifies single characters."""

    script: str
    alphabet: list[str]
    outlier_distance: float = 0.0  # classical models: from the nearest training example

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "script": self.script,
            "alphabet": self.alphabet,
            "far": self.outlier_distance,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        values = CardValues(stored)
        return cls(
            **_parse_base_fields(values),
            script=values.get_script("script"),
            alphabet=values.get_strings("alphabet"),
            outlier_distance=values.get_number("far", 0, 10**9, default=0.0),
        )


@dataclass(frozen=True, kw_only=True)
class IdentifierCard(BaseCard):
    """The card of a script identifier."""

    classes: list[str]
    height: int  # of the network's input, in pixels

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"classes": self.classes, "height": self.height}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        values = CardValues(stored)
        return cls(
            **_parse_base_fields(values),
            classes=values.get_strings("classes"),
            height=values.get_integer("height", minimum=8, maximum=256),
        )


@dataclass(frozen=True, kw_only=True)
class PageCard(BaseCard):
    """The card of a page network."""

    architecture: str = PAGE_UNET

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**_parse_base_fields(CardValues(stored)))


@dataclass(frozen=True, kw_only=True)
class ExtractorCard(BaseCard):
    """The card of the sequence model that extracts answers."""

    architecture: str = SEGMENT_CRF

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**_parse_base_fields(CardValues(stored)))


@dataclass(frozen=True, kw_only=True)
class ScorerCard(BaseCard):
    """The card of a text scorer."""

    LATEST_FORMAT_VERSION = SCORER_FORMAT_VERSION
    FILE_NAMES = (SCORER_LEXICON_FILE, SCORER_WEIGHTS_FILE)

    architecture: str = TEXT_SCORER
    format_version: int = SCORER_FORMAT_VERSION
    languages: list[str]
    inputs: dict[str, list[str]]  # for each network, the names of its input features in order

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"languages": self.languages, "inputs": self.inputs}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        values = CardValues(stored)
        inputs = values.get_object("inputs")
        return cls(
            **_parse_base_fields(values),
            languages=values.get_strings("languages"),
            inputs={network: CardValues(inputs).get_strings(network) for network in inputs},
        )


ModelCard: TypeAlias = LineCard | GlyphCard | IdentifierCard  # the kinds that `--model` accepts


def write_card(card: BaseCard, directory: Path) -> None:
    """Write `card` with the current digests of the model files in `directory`."""
    files = (directory / name for name in card.FILE_NAMES)
    digests = {file.name: compute_sha256(file) for file in files if file.exists()}
    _write_json(replace(card, sha256=digests, format_version=card.LATEST_FORMAT_VERSION).to_dict(), directory)


def record_accuracy(directory: Path, accuracy: dict[str, float]) -> None:
    """Replace `accuracy` in the card of `directory`, and leave its other keys unchanged."""
    rounded = {name: round(value, 4) for name, value in accuracy.items()}
    _write_json(json.loads((directory / CARD_FILE).read_bytes()) | {"accuracy": rounded}, directory)


def compute_sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _write_json(stored: dict[str, Any], directory: Path) -> None:
    text = json.dumps(stored, ensure_ascii=False, indent=1) + "\n"
    (directory / CARD_FILE).write_text(text, encoding="utf-8")
