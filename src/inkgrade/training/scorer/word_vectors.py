"""Distill word vectors: encode the most frequent words with a sentence encoder, and reduce them by PCA."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from inkgrade.marking.features.lexicon import FloatArray, find_known_stem, normalize_vectors, split_trigrams
from inkgrade.marking.language.tokens import normalize_word, split_words
from inkgrade.training.data.corpora import load_wordnet_glosses

CREDITS = (
    "Word vectors distilled from LaBSE (Feng, Yang, Cer, Arivazhagan, Wang, ACL 2022): Apache-2.0",
    "Word lists from Tesseract langdata: Apache-2.0; TICO-19: CC0; NTREX: CC BY-SA 4.0",
    "Word counts from WordNet 3.0 glosses (Princeton University): WordNet licence",
)
_DIMENSION_COUNT = 200
_WHITENING_EXPONENT = 0.25  # partial whitening, so that a few broad topics do not dominate the cosine
_BATCH_SIZE = 256
_UNLISTED_RANK, _MAX_RANK = 20_000, 60_000


class _VocabularyEntry(NamedTuple):
    spelling: str
    rank: int  # by frequency, from 1


def distill_word_vectors(
    data_directory: Path, wordnet_directory: Path, output_path: Path, encoder_name: str
) -> None:
    """Write the English, Telugu and Pashto lexicon to `output_path`, in the format that `Lexicon` reads."""
    vocabularies = _build_vocabularies(data_directory / "text", wordnet_directory)
    encoder = _quantize_encoder(SentenceTransformer(encoder_name, device="cpu"))
    vectors = _reduce_dimensions(
        [_encode_words(encoder, [entry.spelling for entry in entries.values()]) for entries in vocabularies]
    )
    ranks = {form: entry.rank for entries in vocabularies for form, entry in entries.items()}
    rarities = _compute_trigram_rarities(ranks)
    np.savez_compressed(
        output_path,
        words=np.frombuffer("\n".join(ranks).encode(), np.uint8),
        # Six bits a component lose no measurable accuracy, and compress a quarter better than eight.
        vectors=np.round(vectors * 31 / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8),
        trigrams=np.frombuffer("\n".join(rarities).encode(), np.uint8),
        rarities=np.array(list(rarities.values()), np.float16),
        ranks=np.array(list(ranks.values()), np.uint16),
    )


def _build_vocabularies(text_directory: Path, wordnet_directory: Path) -> list[dict[str, _VocabularyEntry]]:
    """Return one vocabulary for each language. Their alphabets, and so their keys, are disjoint."""

    def read_words(filename: str) -> list[str]:
        return split_words((text_directory / filename).read_text(encoding="utf-8").lower())

    glosses = " ".join(load_wordnet_glosses(wordnet_directory)).lower()
    english_lists = [
        read_words("words-by-script/Latn.txt"),
        _sort_by_frequency(re.findall("[a-z]+", glosses)),
    ]
    pashto_corpus = read_words("ps-tico19.txt") + read_words("ps-ntrex.txt")
    pashto_lists = [read_words("ps-words.txt"), _sort_by_frequency(pashto_corpus)]
    return [
        _select_vocabulary(english_lists, "[a-z]+", 26_000, 0),
        _select_vocabulary([read_words("te-words.txt")], "[\u0c00-\u0c63]+", 20_000, 3),
        _select_vocabulary(pashto_lists, "[\u0620-\u065f\u0670-\u06d3]+", 9_000, 0),
    ]


def _sort_by_frequency(words: Iterable[str]) -> list[str]:
    return [word for word, _ in Counter(words).most_common()]


def _select_vocabulary(
    word_lists: Sequence[Sequence[str]], word_pattern: str, max_size: int, max_suffix_length: int
) -> dict[str, _VocabularyEntry]:
    """Map the most frequent normalized forms to entries, omitting forms whose stem is already selected.

    Each of `word_lists` is sorted by frequency. An entry's rank is the geometric mean of its ranks in them.
    """
    spellings: dict[str, str] = {}
    list_ranks: defaultdict[str, list[int]] = defaultdict(list)
    for words in word_lists:
        forms = {normalize_word(word): word for word in reversed(words) if re.fullmatch(word_pattern, word)}
        for rank, form in enumerate(dict.fromkeys(filter(forms.__contains__, map(normalize_word, words))), 1):
            spellings.setdefault(form, forms[form])
            list_ranks[form].append(rank)
    vocabulary: dict[str, _VocabularyEntry] = {}
    for form, ranks in sorted(list_ranks.items(), key=lambda item: min(item[1])):
        stem = find_known_stem(form, vocabulary, max_suffix_length)
        if form and len(vocabulary) < max_size and not (stem and len(stem) > 5):
            all_ranks = ranks + [_UNLISTED_RANK] * (len(word_lists) - len(ranks))
            mean_rank = round(float(np.exp(np.mean(np.log(all_ranks)))))
            vocabulary[form] = _VocabularyEntry(spellings[form], min(_MAX_RANK, mean_rank))
    return vocabulary


def _quantize_encoder(encoder: Any) -> Any:
    """Convert the linear layers to int8 in place, which doubles the speed on a CPU."""
    quantization: Any = torch.ao.quantization
    with warnings.catch_warnings(action="ignore"):
        settings = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
        quantization.quantize_dynamic(encoder[0].auto_model.encoder, settings, inplace=True)
    return encoder


def _encode_words(encoder: Any, words: list[str]) -> FloatArray:
    """Batch by token count. The library batches by character count, which leaves half of a batch padding."""
    order = np.argsort([len(tokens) for tokens in encoder.tokenizer(words)["input_ids"]], kind="stable")
    ordered_words = [words[index] for index in order]
    batches = (ordered_words[start : start + _BATCH_SIZE] for start in range(0, len(words), _BATCH_SIZE))
    vectors: FloatArray = np.concatenate([encoder.encode(batch, batch_size=_BATCH_SIZE) for batch in batches])
    return vectors[np.argsort(order)]


def _reduce_dimensions(vectors_by_language: Sequence[FloatArray]) -> FloatArray:
    # Centering each language separately removes the direction that only encodes the language.
    vectors = np.concatenate([normalize_vectors(block - block.mean(axis=0)) for block in vectors_by_language])
    variances, components = np.linalg.eigh(vectors.T @ vectors)
    projection = (components * variances**-_WHITENING_EXPONENT)[:, -_DIMENSION_COUNT:]
    return normalize_vectors(vectors @ projection.astype(np.float32))


def _compute_trigram_rarities(ranks: Mapping[str, int]) -> dict[str, float]:
    """Return each character trigram's scaled negative log frequency, omitting values of 1 or more."""
    frequencies: defaultdict[str, float] = defaultdict(float)
    for form, rank in ranks.items():
        for trigram in split_trigrams(form):
            frequencies[trigram] += 1 / (rank + 50)  # Zipf's law
    rarities = {trigram: np.log(8 / frequency) / 10 for trigram, frequency in frequencies.items()}
    return {trigram: rarity for trigram, rarity in rarities.items() if rarity < 1}
