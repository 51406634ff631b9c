"""Visualize the attention of a quad-LSTM model's decoder for each character."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.decoding.attention import AttentionDecoder
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.segmentation.lines import LineImage

_HIGHLIGHT_ATTENUATION = np.array([0, 0.45, 0.85])  # of red, green and blue, at the peak weight


# `inkgrade.explain` returns these classes, so their field names are public.
class CharacterAttention(NamedTuple):
    label: str
    place: float  # the x of the peak weight, as a fraction of the line's width
    picture: ImageArray  # the line in RGB, tinted by the weights


@dataclass(frozen=True)
class AttentionExplanation:
    text: str
    looks: list[CharacterAttention]  # from left to right


def explain_attention(
    grayscale: ImageArray, recognizer: LineRecognizer, decoder: AttentionDecoder
) -> AttentionExplanation | None:
    """Return None if no character is recognized in `grayscale`."""
    foreground = extract_crop_foreground(grayscale)
    normalized = recognizer.normalize_line(foreground).foreground
    if not normalized.size:
        return None
    frames = recognizer.run_network(normalized)
    labels = [emission.label for emission in recognizer.search_beams(frames).emissions]
    attention_matrix = decoder.score_sequences([labels], frames.features)[1][0]
    characters = [
        CharacterAttention(
            recognizer.card.alphabet[label],
            (float(weights.argmax()) + 0.5) / len(weights),
            _render_heat_map(normalized, weights),
        )
        for label, weights in zip(labels, attention_matrix, strict=False)
    ]
    if not characters:
        return None
    return AttentionExplanation(recognizer.recognize_line(LineImage.from_crop(foreground)).text, characters)


def _render_heat_map(foreground: ForegroundImage, weights: Array) -> ImageArray:
    heat = cv2.resize(weights[None] / weights.max(), foreground.shape[::-1])
    return np.asarray(
        (255 - foreground[..., None]) * (1 - heat[..., None] * _HIGHLIGHT_ATTENUATION), np.uint8
    )
