"""Build the character n-gram model that `inkgrade.reading.decoding.language_model` reads.

The names of the arrays are a stored format.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.reading.decoding.alphabet import PUNCTUATION, SPACE, split_labels
from inkgrade.reading.decoding.language_model import SymbolEncoding

_DISCOUNT = 0.85
_MIN_SYMBOLS_FOR_LONGEST_CONTEXT = 5_000_000  # in a smaller corpus, the highest order only adds file size


def write_language_model(
    lines: Iterable[str], alphabet: Sequence[str], path: Path, min_context_count: int
) -> None:
    """Use interpolated Kneser-Ney smoothing, and prune contexts seen fewer than `min_context_count` times."""
    encoding = SymbolEncoding.from_label_count(len(alphabet))
    index_by_label = {label: index for index, label in enumerate(alphabet)}
    label_symbols = np.array(_assign_symbols(alphabet), encoding.dtype)
    labels = split_labels(" " * encoding.context_length + " ".join(lines))
    symbols = label_symbols[[index_by_label[label] for label in labels]]
    punctuation = [index_by_label[label] for label in PUNCTUATION if label in index_by_label]
    np.savez_compressed(
        path,
        allow_pickle=False,
        symbol_bits=np.array(encoding.bits),
        symbol_of=label_symbols,
        words=_compute_word_checksums(symbols, punctuation, encoding),
        signs=np.array(punctuation, encoding.dtype),
        **_count_ngrams(symbols, encoding, min_context_count),
    )


def extend_language_model(source_path: Path, nearest_labels: Sequence[int], path: Path) -> None:
    """Copy a model for a longer alphabet. Each new label shares the symbol of its nearest label."""
    with np.load(source_path) as stored:
        arrays = dict(stored)
    label_symbols = arrays["symbol_of"]
    arrays["symbol_of"] = np.concatenate([label_symbols, label_symbols[list(nearest_labels)]])
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _assign_symbols(alphabet: Sequence[str]) -> list[int]:
    """Map each label to the index of the first label that equals it, ignoring case and digit value."""
    first_indices: dict[str, int] = {}
    return [
        first_indices.setdefault("0" if label.isdigit() else label.lower(), index)
        for index, label in enumerate(alphabet)
    ]


def _count_ngrams(symbols: Array, encoding: SymbolEncoding, min_context_count: int) -> dict[str, Array]:
    """Return the sorted contexts, with their backoff weights and the probabilities of their successors."""
    radix, max_length = 1 << encoding.bits, encoding.context_length
    packed = np.zeros(len(symbols) - max_length, np.int64)
    for offset in range(max_length + 1):
        packed = packed * radix + symbols[offset : offset + len(packed)]
    ngrams, counts = np.unique(packed, return_counts=True)
    raw_counts = counts

    tables = []
    for length in range(max_length, -1, -1):
        contexts, context_indices, sizes = np.unique(ngrams // radix, return_inverse=True, return_counts=True)
        totals = np.bincount(context_indices, counts)
        keep_context = np.bincount(context_indices, raw_counts) >= min_context_count
        keep_context &= length < max_length or len(symbols) > _MIN_SYMBOLS_FOR_LONGEST_CONTEXT
        keep_ngram = keep_context[context_indices]
        tables.append(
            {
                "contexts": contexts[keep_context],
                "sizes": sizes[keep_context].astype(encoding.dtype),
                "leftovers": (_DISCOUNT * sizes / totals)[keep_context].astype(np.float16),
                "symbols": (ngrams % radix)[keep_ngram].astype(encoding.dtype),
                "shares": ((counts - _DISCOUNT) / totals[context_indices])[keep_ngram].astype(np.float16),
            }
        )
        # Lower orders use continuation counts: the number of distinct symbols that precede the n-gram.
        ngrams, suffix_indices, counts = np.unique(
            ngrams % radix**length, return_inverse=True, return_counts=True
        )
        raw_counts = np.bincount(suffix_indices, raw_counts).astype(np.int64)
    return {name: np.concatenate([table[name] for table in reversed(tables)]) for name in tables[0]}


def _compute_word_checksums(symbols: Array, punctuation: Sequence[int], encoding: SymbolEncoding) -> Array:
    """Return the sorted CRC-32 of each distinct word, without its surrounding `punctuation`."""
    tokens = set(symbols.tobytes().decode(encoding.codec).split(chr(SPACE)))
    strip_characters = "".join(map(chr, punctuation))
    checksums = [crc32(token.strip(strip_characters).encode(encoding.codec)) for token in tokens]
    return np.unique(np.array(checksums, np.uint32))
