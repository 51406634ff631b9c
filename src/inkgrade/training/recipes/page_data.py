"""What the page network is trained on: GNHK's photographs, and pages composed from lines in many scripts."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.random import Generator

from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.training.data import corpora
from inkgrade.training.data.gnhk import GnhkPage
from inkgrade.training.data.page_augmentation import PageCrop, sample_page_crop
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samplers import (
    Sampler,
    make_choice_sampler,
    make_handwriting_sampler,
    make_print_sampler,
    make_rtl_text_generator,
)
from inkgrade.training.data.samples import TrainingSample, decode_grayscale
from inkgrade.training.synthesis.fonts import load_fonts
from inkgrade.training.synthesis.glyphs import GlyphBank
from inkgrade.training.synthesis.page.canvas import PageCanvas
from inkgrade.training.synthesis.page.composition import compose_page, sample_line_height
from inkgrade.training.synthesis.page.stationery import draw_examiner_marks
from inkgrade.training.synthesis.page.strips import ScriptStrips, StripPool
from inkgrade.training.synthesis.strokes import Strokes, render_strokes
from inkgrade.training.synthesis.texts import PASHTO_NUMBERING, TELUGU_NUMBERING, ExamTextGenerator
from inkgrade.training.synthesis.writer import GlyphResources
from inkgrade.training.tasks.page import PageSampler

_OTHER_SCRIPTS = ("Beng", "Deva", "Gujr", "Guru", "Jpan", "Knda", "Mlym", "Orya", "Taml", "Thai")


def make_photograph_sampler(pages: Sequence[GnhkPage]) -> PageSampler:
    def sample_crop(random: Random, rng: Generator) -> PageCrop:
        canvas, lines = random.choice(pages)
        line_height = float(np.median([line.height for line in lines]))
        if random.random() < 0.2:
            canvas = PageCanvas(canvas.darkness.copy(), canvas.classes.copy(), canvas.line_heights, True)
            draw_examiner_marks(canvas, random, line_height)
        return sample_page_crop(canvas, rng, min(1.6, sample_line_height(random) / line_height))

    return sample_crop


def build_composed_samplers(
    data_directory: Path, assets_directory: Path, booklet_lines: Sequence[TrainingSample]
) -> list[tuple[PageSampler, float]]:
    """Returns a sampler for each group of scripts, with its fraction of all training crops."""

    def load_rows(name: str) -> list[dict[str, Any]]:
        return list(read_parquet_rows(data_directory / name))

    def make_real_pool(name: str) -> StripPool:
        return StripPool(_make_crop_sampler(load_rows(f"{name}/train.parquet")))

    def make_pools(resources: GlyphResources, *generators: Callable[[Random], str]) -> list[StripPool]:
        return [StripPool(make_handwriting_sampler(resources, generate_text)) for generate_text in generators]

    formulas = StripPool(_make_formula_sampler(load_rows("maths-strokes/train.parquet")))
    latin_fonts = load_fonts(assets_directory / "latin-hand", "x")
    glyphs = GlyphBank(data_directory / name / "train.parquet" for name in ("en-glyphs", "en-digits"))
    english_words = corpora.load_english_words(data_directory)
    texts = ExamTextGenerator(corpora.load_wordnet_glosses(assets_directory / "wordnet"), english_words)
    prose = partial(texts.generate_prose, max_word_count=6)
    latin_prose, latin_answers = make_pools(
        GlyphResources(latin_fonts, glyphs=glyphs), prose, texts.generate_short_answer
    )
    iam = make_real_pool("en-lines")
    pupil_prose, pupil_answers = (
        StripPool(make_choice_sampler([line for line in booklet_lines if (len(line.text) > 8) == is_long]))
        for is_long in (True, False)
    )
    print_fonts = load_fonts(assets_directory / "latin-print", "x")
    latin_print = StripPool(make_print_sampler(print_fonts, prose))
    labels = StripPool(make_print_sampler(print_fonts, partial(_generate_printed_label, english_words)))
    english = ScriptStrips(
        [iam, iam, iam, pupil_prose, pupil_prose, latin_prose],
        [latin_answers, pupil_answers],
        [latin_print],
        formulas,
        labels,
    )

    sentences = corpora.load_telugu_lines(data_directory, "te-stories.txt")
    texts = ExamTextGenerator(sentences, " ".join(sentences).split(), english_words, TELUGU_NUMBERING)
    fonts = load_fonts(assets_directory / "telugu", "బ")
    symbols = GlyphBank([data_directory / "te-symbols/train.parquet"], column="symbol")
    prose = partial(texts.generate_prose, max_word_count=4)
    written, answers = make_pools(
        GlyphResources(latin_fonts, fonts, glyphs, symbols), prose, texts.generate_short_answer
    )
    printed = StripPool(make_print_sampler(fonts, prose))
    telugu = ScriptStrips(
        [written, written, written, make_real_pool("te-words")],
        [answers, pupil_answers],
        [printed, printed, latin_print],
        formulas,
        labels,
    )

    sentences = corpora.load_pashto_lines(data_directory, "ps-tico19.txt")
    texts = ExamTextGenerator(sentences, " ".join(sentences).split(), english_words, PASHTO_NUMBERING)
    fonts = load_fonts(assets_directory / "pashto", "د")
    prose = partial(texts.generate_prose, max_word_count=6)
    written, answers = make_pools(
        GlyphResources(latin_fonts, fonts, glyphs),
        make_rtl_text_generator(prose),
        make_rtl_text_generator(texts.generate_short_answer),
    )
    phti, printed = make_real_pool("phti"), StripPool(make_print_sampler(fonts, prose))
    handwriting = [phti, phti, make_real_pool("ps-lines"), make_real_pool("ar-lines"), written]
    pashto = ScriptStrips(
        handwriting, [answers], [printed, printed, latin_print], formulas, labels, is_right_to_left=True
    )

    words = [row for row in load_rows("script-words/real.parquet") if row["script"] in _OTHER_SCRIPTS]
    handwritten = [row for row in words if row["mode"] == "handwritten"]
    others = ScriptStrips(
        [
            StripPool(_make_crop_sampler([row for row in handwritten if row["script"] == script]))
            for script in ("Beng", "Deva", "Knda", "Mlym")
        ],
        [latin_answers],
        [_make_print_pool(data_directory, assets_directory, script) for script in _OTHER_SCRIPTS],
        formulas,
        labels,
    )
    groups = ((english, 0.38), (telugu, 0.19), (pashto, 0.16), (others, 0.07))
    return [(partial(_sample_composed_crop, strips), fraction) for strips, fraction in groups]


def _generate_printed_label(words: Sequence[str], random: Random) -> str:
    number, title = (
        random.randint(1, random.choice((9, 40))),
        " ".join(random.choices(words, k=random.randint(1, 3))),
    )
    numbers = (
        f"{number}",
        f"{number}",
        f"{number}.",
        f"Q{number}",
        f"({random.choice('abcd')})",
        f"Page No. {number}",
    )
    return random.choice(
        (*numbers, "Q.No.", title.upper(), title.upper(), title.title(), f"{title.title()}:")
    )


def _sample_composed_crop(strips: ScriptStrips, random: Random, rng: Generator) -> PageCrop:
    return sample_page_crop(compose_page(strips, random), rng)


def _make_crop_sampler(rows: Sequence[dict[str, Any]]) -> Sampler:
    """Decodes on demand: a run draws only a part of a large set."""
    return lambda random: TrainingSample(
        extract_crop_foreground(decode_grayscale(random.choice(rows)["image"]["bytes"])), ""
    )


def _make_formula_sampler(rows: Sequence[dict[str, Any]]) -> Sampler:
    def sample_formula(random: Random) -> TrainingSample:
        paths = [np.reshape(stroke, (-1, 2)) for stroke in random.choice(rows)["strokes"]]
        strokes = Strokes(np.concatenate(paths).astype(float), tuple(map(len, paths)))
        width, height = np.ptp(strokes.points, axis=0) + 1
        return TrainingSample(
            render_strokes(strokes, min(60 / height, 1500 / width), random.choice((1, 2))), ""
        )

    return sample_formula


def _make_print_pool(data_directory: Path, assets_directory: Path, script: str) -> StripPool:
    words = (data_directory / "text" / "words-by-script" / f"{script}.txt").read_text("utf-8").split()
    fonts = load_fonts(assets_directory / "scripts" / script, max(words[:50], key=str.isalpha)[0])
    return StripPool(make_print_sampler(fonts, lambda random: " ".join(random.choices(words, k=4))))
