"""Read one page image: segment it and recognize its lines."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from inkgrade.common.pixels import ImageArray
from inkgrade.document import Line, Page, compute_mean_confidence
from inkgrade.models.card import IdentifierCard
from inkgrade.models.loader import load_card
from inkgrade.preprocessing.unread_areas import add_unread_areas
from inkgrade.reading.decoding.word_list import load_word_list
from inkgrade.reading.glyph.recognizer import GlyphRecognizer
from inkgrade.reading.identifier import load_identifier
from inkgrade.reading.line.recognizer import create_unread_line
from inkgrade.reading.line.visual_bert import load_visual_bert
from inkgrade.reading.merging import merge_into_one_word
from inkgrade.reading.options import LANGUAGE_BY_SCRIPT, ReadOptions
from inkgrade.reading.page_script import identify_page
from inkgrade.reading.routing import get_model_script, get_recognizer, load_recognizer
from inkgrade.reading.script.direction import is_right_to_left
from inkgrade.reading.script.text_script import detect_recognized_script
from inkgrade.reading.transcriber import PageTranscriber
from inkgrade.reading.units import DEFAULT_SEGMENTER, segment_unit
from inkgrade.segmentation.lines import Segmenter

# A page is blurred when its stroke edges are wider than this, in letter heights, and its confidence is lower.
_MAX_EDGE_WIDTH, _MIN_CONFIDENCE = 0.16, 0.7
_UNREAD_CONFIDENCE = 0.3


def validate_options(options: ReadOptions) -> None:
    """Load the user's model and word list, so that a bad one fails once and not on every page."""
    options.validate_models()
    if options.model and _is_identifier(options.model):
        load_identifier(options.model)
    elif options.model:
        get_recognizer(options.model, options)
    if options.words:
        load_word_list(options.words)


def read_page(
    image: ImageArray,
    source: str,
    page_number: int,
    options: ReadOptions,
    segmenter: Segmenter = DEFAULT_SEGMENTER,
) -> Page:
    """Transcribe the RGB `image`. Raises UnreadableFileError if it is too dark or noisy."""
    image = np.ascontiguousarray(np.rot90(image, -options.rotation))
    page = _transcribe_image(image, source, page_number, options, segmenter)
    return add_unread_areas(page, image) if options.unit == "page" else page


def _transcribe_image(
    image: ImageArray, source: str, page_number: int, options: ReadOptions, segmenter: Segmenter
) -> Page:
    create_page = partial(Page, source, page_number, image.shape[1], image.shape[0])
    if options.model and _is_identifier(options.model):
        identified = identify_page(image, source, page_number, options.unit, options.model, segmenter)
        if identified.script not in LANGUAGE_BY_SCRIPT:
            unread_lines = tuple(Line("", line.script, 0.0, line.polygon, ()) for line in identified.lines)
            return create_page(identified.script, 0.0, unread_lines)
        options = replace(options, model=None, lang=LANGUAGE_BY_SCRIPT[identified.script])
    primary_model = options.get_model_directories()[0]
    if options.unit == "glyph" and isinstance(
        recognizer := get_recognizer(primary_model, options), GlyphRecognizer
    ):
        return recognizer.recognize_glyph_page(image, source, page_number)

    transcriber = _create_transcriber(image, options, segmenter)
    segmentation = transcriber.segmentation
    figures = tuple(region.box for region in segmentation.regions if region.kind == "figure")
    create_page = partial(
        create_page, figures=figures, rotation=segmentation.rotation, regions=tuple(segmentation.regions)
    )
    has_soft_edges = segmentation.edge_width > _MAX_EDGE_WIDTH
    # Blur makes any script look like another.
    if (script := transcriber.unsupported_script) and not has_soft_edges:
        unread_lines = tuple(create_unread_line(line, script) for line in segmentation.lines)
        return create_page(script, 0.0, unread_lines)

    lines = _postprocess_lines(transcriber.recognize_lines(), options)
    confidence = compute_mean_confidence([word for line in lines for word in line.words])
    script = detect_recognized_script("".join(line.text for line in lines), get_model_script(primary_model))
    if is_right_to_left(script):
        lines = [lines[index] for index in segmentation.right_to_left_order]
    return create_page(
        script,
        confidence,
        tuple(lines),
        red_ink=tuple(transcriber.recognize_red_ink()),
        blurred=has_soft_edges and confidence < _MIN_CONFIDENCE,
    )


def clear_model_caches() -> None:
    for loader in (load_recognizer, load_identifier, load_visual_bert, get_model_script, _is_identifier):
        loader.cache_clear()


def _create_transcriber(image: ImageArray, options: ReadOptions, segmenter: Segmenter) -> PageTranscriber:
    """Lines that cannot be read at all may be upside down, the rotation that is easiest to mistake."""
    transcriber = PageTranscriber(segment_unit(image, options.unit, segmenter), options)
    segmentation = transcriber.segmentation
    is_unread = bool(segmentation.lines) and transcriber.sample_confidence < _UNREAD_CONFIDENCE
    if options.unit != "page" or not is_unread or transcriber.unsupported_script:
        return transcriber
    opposite = PageTranscriber(segmenter.segment_page(image, (segmentation.rotation + 2) % 4), options)
    return opposite if opposite.sample_confidence > 2 * _UNREAD_CONFIDENCE else transcriber


@cache
def _is_identifier(directory: Path) -> bool:
    return isinstance(load_card(directory), IdentifierCard)


def _postprocess_lines(lines: list[Line], options: ReadOptions) -> list[Line]:
    if options.unit in ("word", "glyph"):
        lines = list(map(merge_into_one_word, lines))
    return list(map(load_word_list(options.words).correct_line, lines)) if options.words else lines
