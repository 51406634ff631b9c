"""The weighted word sources of the shipped script identifier. Each is generated once and cached on disk."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from inkgrade.common.pixels import ForegroundImage
from inkgrade.document import COMMON_SCRIPT
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.identifier import NOT_UPRIGHT, SCRIPT_NAMES
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.training.data.augmentation import OVERSAMPLING
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale, read_parquet_samples
from inkgrade.training.networks.script import StripNetwork
from inkgrade.training.recipes.booklet_lines import load_booklet_lines
from inkgrade.training.synthesis.script_words import ScriptWordGenerator, add_redrawn_copies, split_line_image
from inkgrade.training.tasks.script import ScriptSource

SCRIPT_CLASSES = [*SCRIPT_NAMES, COMMON_SCRIPT, NOT_UPRIGHT]
# Scripts with a recognizer must never be rejected, and Kannada is the hardest to tell from Telugu.
SCRIPT_WEIGHTS = {
    "Telu": 2,
    "Knda": 1.8,
    "Latn": 2,
    "Beng": 1.6,
    "Deva": 1.6,
    "Jpan": 0.6,
    COMMON_SCRIPT: 0.4,
}
# Their pages measure how often real handwriting is rejected.
HELD_OUT_STUDENTS = ("Student_15", "Student_41", "Student_43", "Student_45", "Student_47")

_WORD_HEIGHT = OVERSAMPLING * StripNetwork.height
# Synthetic cursive, for the scripts with few or no real lines.
_CURSIVE_WEIGHTS = {
    **{"Beng": 3.0, "Deva": 2.2, "Knda": 2.0, "Gujr": 1.5, "Guru": 1.5},
    **dict.fromkeys(("Mlym", "Orya", "Taml", "Telu", "Thai"), 0.8),
}

_WordFactory: TypeAlias = Callable[[Random], Iterable[ForegroundImage]]


class RealWord(NamedTuple):
    foreground: ForegroundImage
    script: str
    mode: str  # "handwritten" or "printed"
    source: str


def load_real_words(data_directory: Path) -> Iterator[RealWord]:
    """Yield handwritten and printed words from many sources. Each Telugu writer counts as a source."""
    for row in read_parquet_rows(data_directory / "script-words/real.parquet"):
        foreground = extract_crop_foreground(decode_grayscale(row["image"]["bytes"]))
        yield RealWord(foreground, row["script"], row["mode"], row["source"])
    for sample in read_parquet_samples(data_directory / "te-words/train.parquet"):
        yield RealWord(sample.foreground, "Telu", "handwritten", sample.writer)


def build_base_sources(
    data_directory: Path, assets_directory: Path, cache_directory: Path
) -> list[ScriptSource]:
    """Return every source except `load_real_words`, which can therefore test a network trained on these."""
    generator = ScriptWordGenerator(data_directory, assets_directory, _WORD_HEIGHT)
    factories: list[tuple[str, str, float, _WordFactory]] = [
        *(
            (script, "printed", 3 if script == "Latn" else 1.2, partial(generator.generate_printed, script))
            for script in SCRIPT_NAMES
        ),
        *((script, "discrete", 1.3, partial(generator.generate_discrete, script)) for script in SCRIPT_NAMES),
        *(
            (script, "cursive", weight, partial(generator.generate_cursive, script, round(1200 * weight)))
            for script, weight in _CURSIVE_WEIGHTS.items()
        ),
        *(
            (script, "glyphs", 0.4, partial(generator.generate_glyph_sequences, script))
            for script in ("Orya", "Taml")
        ),
        ("Telu", "composed", 1.5, generator.generate_composed_telugu),
        ("Arab", "kpti", 0.8, partial(_split_dataset_lines, data_directory / "ps-lines/train.parquet", 40)),
        ("Latn", "iam", 1.8, partial(_split_dataset_lines, data_directory / "en-lines/train.parquet", 13)),
        ("Latn", "booklets", 1.8, lambda _: _split_booklet_lines(data_directory)),
        (COMMON_SCRIPT, "numbers", 1, generator.generate_numbers),
    ]
    return [
        ScriptSource(
            script, name, weight, _load_cached_words(cache_directory / f"{script}-{name}.npz", factory)
        )
        for script, name, weight, factory in factories
    ]


def build_real_word_sources(words: Iterable[RealWord], cache_directory: Path) -> list[ScriptSource]:
    foregrounds_by_source = defaultdict(list)
    for word in words:
        foregrounds_by_source[word.script, word.source, word.mode].append(word.foreground)
    sources = []
    for (script, name, mode), foregrounds in foregrounds_by_source.items():
        factory = partial(add_redrawn_copies, foregrounds, _WORD_HEIGHT)
        images = _load_cached_words(cache_directory / f"{script}-{name}.npz", factory)
        # Many of the narrowest images are commas, digits and fragments.
        images = [image for image in images if image.shape[1] > 1.2 * _WORD_HEIGHT]
        weight = min(1.0, len(foregrounds) / 250) * (1.6 if mode == "handwritten" else 0.4)
        sources.append(ScriptSource(script, name, weight, images))
    return sources


def _load_cached_words(cache_path: Path, factory: _WordFactory) -> list[ForegroundImage]:
    """On a cache miss, call `factory` with the file's stem as the random seed."""
    if not cache_path.exists():
        normalized = (
            normalize_line(word, _WORD_HEIGHT).foreground for word in factory(Random(cache_path.stem))
        )
        words = [word for word in normalized if word.size]
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(cache_path, columns=np.hstack(words).T, widths=[word.shape[1] for word in words])
    with np.load(cache_path) as stored:
        return [word.T for word in np.split(stored["columns"], np.cumsum(stored["widths"])[:-1])]


def _split_dataset_lines(parquet_path: Path, stride: int, random: Random) -> Iterator[ForegroundImage]:
    for line in islice(read_parquet_samples(parquet_path), 0, None, stride):
        yield from add_redrawn_copies(split_line_image(line.foreground, _WORD_HEIGHT), _WORD_HEIGHT, random)


def _split_booklet_lines(data_directory: Path) -> Iterator[ForegroundImage]:
    for line in load_booklet_lines(data_directory):
        if line.writer not in HELD_OUT_STUDENTS and any(map(str.isalpha, line.text)):
            is_one_word = len(line.text) <= 8
            yield from [line.foreground] if is_one_word else split_line_image(line.foreground, _WORD_HEIGHT)
