"""The recipes of the shipped line recognizers and their VisualBERT networks."""

import re
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL, LATIN, PASHTO, TELUGU
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.reading.script.direction import reorder_line
from inkgrade.training.data import corpora
from inkgrade.training.data.config import TrainingConfig
from inkgrade.training.data.gnhk import list_gnhk_lines, load_gnhk_pages, make_gnhk_sampler
from inkgrade.training.data.samplers import (
    TextGenerator,
    make_choice_sampler,
    make_concatenating_sampler,
    make_handwriting_sampler,
    make_print_sampler,
    make_rtl_text_generator,
    make_thinned_sampler,
    sample_blank,
    sample_noise,
)
from inkgrade.training.data.samples import TrainingSample, read_parquet_samples, read_parquet_strips
from inkgrade.training.extras import require_extra
from inkgrade.training.packaging.line_model import write_line_model
from inkgrade.training.recipes import credits
from inkgrade.training.recipes.booklet_lines import load_booklet_lines
from inkgrade.training.recipes.run import RecipeRun
from inkgrade.training.synthesis.fonts import load_fonts
from inkgrade.training.synthesis.glyphs import GlyphBank
from inkgrade.training.synthesis.texts import (
    PASHTO_NUMBERING,
    TELUGU_NUMBERING,
    ExamTextGenerator,
    get_training_label,
)
from inkgrade.training.synthesis.writer import GlyphResources
from inkgrade.training.tasks.job import resolve_base_directory
from inkgrade.training.tasks.line import build_line_task
from inkgrade.training.tasks.runner import run_task

_VALIDATION_STUDENTS = ("Student_15", "Student_41")
_MAX_SHORT_LINE_LENGTH = 8  # characters; shorter lines are mostly question labels and choices
_COMMON_CREDITS = (credits.MNIST, credits.PHOTOGRAPHED_GLYPHS, credits.FONTS, credits.WORD_LISTS)

ConfigBuilder = Callable[[Path, Path], TrainingConfig]  # (data directory, assets directory) -> config


def train_line_recognizer(
    build_config: ConfigBuilder,
    run: RecipeRun,
    *,
    minutes: float = 120,
    start: str | PathLike[str] | None = None,
) -> None:
    config = replace(build_config(run.data_directory, run.assets_directory), has_large_network=True)
    task = build_line_task(config, resolve_base_directory(start) if start else None)
    network = run_task(task, run.run_directory, minutes, run.progress)
    write_line_model(network, config, run.model_directory, run.command)


def train_visual_bert(
    build_config: ConfigBuilder, run: RecipeRun, *, start: str | PathLike[str], minutes: float = 3
) -> None:
    with require_extra("visual-bert", "This recipe"):
        from inkgrade.training.packaging.visual_bert_model import write_visual_bert_model
        from inkgrade.training.tasks.visual_bert import build_visual_bert_task
    base_directory = resolve_base_directory(start)
    config = build_config(run.data_directory, run.assets_directory)
    task = build_visual_bert_task(LineRecognizer(base_directory), config, minutes, run.progress)
    network = run_task(task, run.run_directory, minutes, run.progress)
    write_visual_bert_model(network, base_directory, run.model_directory, run.command, credits=())


def build_english_config(data_directory: Path, assets_directory: Path) -> TrainingConfig:
    glosses = corpora.load_wordnet_glosses(assets_directory / "wordnet")
    texts = ExamTextGenerator(glosses, corpora.load_english_words(data_directory))
    resources = GlyphResources(
        load_fonts(assets_directory / "latin-hand", "x"), glyphs=_load_glyph_bank(data_directory)
    )
    print_fonts = load_fonts(assets_directory / "latin-print", "x") + resources.latin_fonts
    iam_lines = _load_iam_lines(data_directory, "train")
    student_lines, validation_student_lines = _load_student_lines(data_directory)
    photographs = load_gnhk_pages(data_directory, "train")
    sources = [
        (make_choice_sampler(iam_lines), 0.27),
        (make_gnhk_sampler(photographs, LATIN), 0.27),
        (sample_noise, 0.008),
        (sample_blank, 0.012),
        (make_choice_sampler([line for line in student_lines if not _is_short_line(line)]), 0.06),
        (make_choice_sampler([line for line in student_lines if _is_short_line(line)]), 0.04),
        (make_handwriting_sampler(resources, _make_prose_generator(texts, 7)), 0.2),
        (make_handwriting_sampler(resources, texts.generate_short_answer), 0.17),
        (make_print_sampler(print_fonts, _make_prose_generator(texts, 6)), 0.07),
        (make_print_sampler(print_fonts, texts.generate_short_answer), 0.015),
    ]
    return TrainingConfig(
        script="Latn",
        alphabet=LATIN,
        height=32,
        recurrent_layers=2,
        sources=sources,
        validation={
            "IAM validation lines": _load_iam_lines(data_directory, "val")[::8],
            "GNHK validation lines": list_gnhk_lines(load_gnhk_pages(data_directory, "val"), LATIN)[::2],
            "two unseen students' lines": validation_student_lines,
        },
        corpus=glosses + [line.text for line in iam_lines + list_gnhk_lines(photographs, LATIN)] * 3,
        reads_strips=True,
        credits=(*credits.ENGLISH_HANDWRITING, credits.GNHK, *_COMMON_CREDITS, credits.WORDNET),
    )


def build_telugu_config(data_directory: Path, assets_directory: Path) -> TrainingConfig:
    sentences = corpora.load_telugu_lines(
        data_directory, "te-stories.txt", "te-common-voice.txt", "te-grammar-sentences.txt"
    )
    vocabulary = corpora.load_telugu_lines(data_directory, "te-words.txt")
    bigrams = corpora.load_telugu_lines(data_directory, "te-bigrams.txt")
    glosses = corpora.load_wordnet_glosses(assets_directory / "wordnet")
    english_words = corpora.load_english_words(data_directory)
    texts = ExamTextGenerator(sentences, vocabulary, english_words, TELUGU_NUMBERING)
    english_texts = ExamTextGenerator(glosses, english_words)
    resources = GlyphResources(
        load_fonts(assets_directory / "latin-hand", "x"),
        load_fonts(assets_directory / "telugu", "బ"),
        _load_glyph_bank(data_directory, "te-digits"),
        GlyphBank([data_directory / "te-symbols/train.parquet"], column="symbol"),
    )
    # The file has only two writers, so it is split by word and not by writer.
    words = list(read_parquet_strips(data_directory / "te-words/train.parquet"))
    training_words = [word for index, word in enumerate(words) if index % 4]
    student_lines, _ = _load_student_lines(data_directory)
    sources = [
        (make_handwriting_sampler(resources, _make_prose_generator(texts, 1)), 0.3),
        (make_handwriting_sampler(resources, _make_prose_generator(texts, 4)), 0.44),
        (make_handwriting_sampler(resources, texts.generate_short_answer), 0.09),
        (make_handwriting_sampler(resources, _make_prose_generator(english_texts, 2)), 0.03),
        (make_print_sampler(resources.native_fonts, _make_prose_generator(texts, 3)), 0.05),
        (make_choice_sampler(_load_iam_lines(data_directory, "train") + student_lines * 4), 0.02),
        (make_choice_sampler([line for line in student_lines if _is_short_line(line)]), 0.015),
        (make_concatenating_sampler(training_words, 2), 0.02),
        (make_thinned_sampler(training_words), 0.015),
        (sample_noise, 0.006),
        (sample_blank, 0.008),
    ]
    telugu_credits = (credits.HP_SYMBOLS, credits.IIIT_WORDS, credits.CMATER, credits.TELUGU_TEXT)
    return TrainingConfig(
        script="Telu",
        alphabet=TELUGU,
        height=48,
        recurrent_layers=1,
        sources=sources,
        validation={"other words by the two real training writers": words[::4]},
        corpus=sentences + vocabulary + bigrams + glosses[::40],
        credits=(*telugu_credits, *credits.ENGLISH_HANDWRITING, *_COMMON_CREDITS, credits.WORDNET),
        zoom=1.22,
        reads_strips=True,
    )


def build_pashto_config(data_directory: Path, assets_directory: Path) -> TrainingConfig:
    sentences = corpora.load_pashto_lines(data_directory, "ps-tico19.txt", "ps-ntrex.txt")
    vocabulary = corpora.load_pashto_lines(data_directory, "ps-words.txt")
    texts = ExamTextGenerator(
        sentences, vocabulary, corpora.load_english_words(data_directory), PASHTO_NUMBERING
    )
    resources = GlyphResources(
        load_fonts(assets_directory / "latin-hand", "x"),
        load_fonts(assets_directory / "pashto", "د"),
        _load_glyph_bank(data_directory, "fa-digits"),
    )
    lines = _load_pashto_lines(data_directory / "ps-lines/train.parquet")
    everyday_lines, everyday_validation_lines = (
        _load_pashto_lines(data_directory / "phti" / f"{split}.parquet", is_ruled=True)
        for split in ("train", "val")
    )
    # The file has only four scribes, so none is held out. The book by Kach is the smallest and the least
    # regular: it supplies the validation lines, and the rest of it is sampled twice as often.
    kach_lines = [line for line in lines if line.writer == "Kach"]
    kach_training_lines = [line for index, line in enumerate(kach_lines) if index % 6]
    training_lines = [line for line in lines if line.writer != "Kach"] + kach_training_lines
    print_sampler = make_print_sampler(
        resources.native_fonts,
        lambda random: " ".join(
            [
                *random.choices(vocabulary, k=4),
                texts.generate_year(random) if random.random() < 0.3 else random.choice(vocabulary),
            ]
        ),
        reorder_line,
    )
    sources = [
        (make_choice_sampler(everyday_lines), 0.47),
        (make_choice_sampler(training_lines + kach_training_lines), 0.24),
        (make_thinned_sampler(training_lines + kach_training_lines), 0.02),
        (sample_noise, 0.006),
        (sample_blank, 0.008),
        (make_handwriting_sampler(resources, make_rtl_text_generator(_make_prose_generator(texts, 7))), 0.09),
        # PHTI's margin lines resemble the digit ۱, so numbered answers must be frequent enough to keep it.
        (make_handwriting_sampler(resources, make_rtl_text_generator(texts.generate_short_answer)), 0.6),
        (print_sampler, 0.06),
    ]
    return TrainingConfig(
        script="Arab",
        alphabet=PASHTO,
        height=48,
        recurrent_layers=1,
        sources=sources,
        validation={
            "other lines of a training book": kach_lines[::6],
            "PHTI validation lines": everyday_validation_lines[::6],
        },
        corpus=[reorder_line(line) for line in sentences + vocabulary]
        + [line.text for line in training_lines + everyday_lines],
        credits=(credits.KPTI, credits.PHTI, credits.HODA, credits.PASHTO_TEXT, *_COMMON_CREDITS),
        zoom=0.9,
        reads_strips=True,
    )


def _make_prose_generator(texts: ExamTextGenerator, max_words: int) -> TextGenerator:
    return lambda random: texts.generate_prose(random, max_words)


def _is_short_line(line: TrainingSample) -> bool:
    return len(line.text) <= _MAX_SHORT_LINE_LENGTH


def _load_glyph_bank(data_directory: Path, *extra_datasets: str) -> GlyphBank:
    names = ("en-glyphs", "en-digits", *extra_datasets)
    return GlyphBank(data_directory / name / "train.parquet" for name in names)


def _load_pashto_lines(path: Path, is_ruled: bool = False) -> list[TrainingSample]:
    lines = (
        line._replace(text=reorder_line(corpora.normalize_pashto(line.text)))
        for line in read_parquet_strips(path, use_network=is_ruled)
    )
    return [line for line in lines if set(line.text) <= set(PASHTO)]


def _load_iam_lines(data_directory: Path, split: str) -> list[TrainingSample]:
    # IAM transcribes a crossed-out word as #.
    return [
        line._replace(text=get_training_label(re.sub("#+", CROSSED_OUT_SYMBOL, line.text)))
        for line in read_parquet_samples(data_directory / "en-lines" / f"{split}.parquet")
    ]


def _load_student_lines(data_directory: Path) -> tuple[list[TrainingSample], list[TrainingSample]]:
    """Return the training lines, and the validation lines of other students."""
    lines = load_booklet_lines(data_directory)
    validation = [line for line in lines if line.writer in _VALIDATION_STUDENTS]
    return [line for line in lines if line.writer not in _VALIDATION_STUDENTS], validation
