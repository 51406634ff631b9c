"""The options of page reading, and the models that they select."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from inkgrade.errors import InkgradeError
from inkgrade.messages import Message
from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY, VISUAL_BERT_FILE, GlyphCard
from inkgrade.models.loader import load_card

Language: TypeAlias = Literal["te", "en", "ps"]
Unit: TypeAlias = Literal["page", "line", "word", "glyph"]
GlyphKind: TypeAlias = Literal["letters", "digits"]

LANGUAGE_BY_SCRIPT = {"Telu": "te", "Arab": "ps", "Latn": "en"}

# The primary recognizer, then its fallbacks. Booklets in any language contain some English.
_MODEL_NAMES_BY_LANGUAGE = {
    None: ("english", "telugu", "pashto"),
    "en": ("english",),
    "te": ("telugu", "english"),
    "ps": ("pashto", "english"),
}


@dataclass(frozen=True)
class ReadOptions:
    lang: str | None = None
    model: Path | None = None
    unit: str = "page"
    rotation: int = 0  # clockwise quarter turns applied before reading; coordinates refer to the result
    only: str | None = None  # "letters" or "digits", for a glyph model
    words: Path | None = None  # a word list that corrects low-confidence words
    embed_words: bool = False  # whether each word gets a visual-bert embedding

    @property
    def detects_script(self) -> bool:
        return not (self.lang or self.model)

    def get_model_directories(self) -> list[Path]:
        if self.lang not in _MODEL_NAMES_BY_LANGUAGE:
            choices = [language for language in _MODEL_NAMES_BY_LANGUAGE if language]
            raise InkgradeError(Message("reading.unknown_language", language=str(self.lang), choices=choices))
        if self.model:
            return [self.model]
        names = _MODEL_NAMES_BY_LANGUAGE[self.lang]
        if self.lang and self.unit == "glyph":
            return [SHIPPED_MODELS_DIRECTORY / f"{names[0]}-glyphs"]
        return [SHIPPED_MODELS_DIRECTORY / name for name in names]

    def validate_models(self) -> None:
        """Raise InkgradeError if a selected model is damaged or does not support these options."""
        for directory in self.get_model_directories():
            card = load_card(directory)
            if self.embed_words and VISUAL_BERT_FILE not in card.sha256:
                raise InkgradeError(Message("reading.no_visual_bert", directory=str(directory)))
            if self.only and not isinstance(card, GlyphCard):
                raise InkgradeError(Message("reading.only_needs_glyph_model"))
