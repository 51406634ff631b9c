"""A character n-gram model and a vocabulary, stored as plain arrays."""

from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np

_MAX_CONTEXT_LENGTH = 6  # in symbols
MAX_ALPHABET_SIZE = 2**15  # keeps every symbol below the surrogates of UTF-16
_MAX_CACHE_SIZE = 200_000


@dataclass(frozen=True)
class SymbolEncoding:
    """How a language model packs symbols into integers and bytes. A file stores `bits` as `symbol_bits`."""

    bits: int = 8

    @classmethod
    def from_label_count(cls, label_count: int) -> Self:
        if label_count > MAX_ALPHABET_SIZE:
            raise ValueError(f"An alphabet has at most {MAX_ALPHABET_SIZE} labels, got {label_count}.")
        return cls(max(8, (label_count - 1).bit_length()))

    @property
    def context_length(self) -> int:
        """The longest context that fits an int64 together with the next symbol."""
        return min(_MAX_CONTEXT_LENGTH, 63 // self.bits - 1)

    @property
    def dtype(self) -> str:
        return "u1" if self.bits == 8 else "<u2"

    @property
    def codec(self) -> str:
        """Converts between the bytes of a `dtype` array and a string with one code point for each symbol."""
        return "latin-1" if self.bits == 8 else "utf-16-le"


class LanguageModel:
    """A context is an integer that packs the preceding symbols, the latest in the lowest bits.

    No symbol is zero. Labels that differ only in case share a symbol, and so do all digits, so that the model
    has no preference among them.
    """

    def __init__(self, file: Path) -> None:
        # Python indexes a memoryview several times faster than an array.
        with np.load(file) as arrays:
            encoding = SymbolEncoding(int(arrays.get("symbol_bits", 8)))
            self.label_symbols: list[int] = arrays["symbol_of"].tolist()
            self._contexts = arrays["contexts"].data  # sorted
            self._starts = np.concatenate([[0], np.cumsum(arrays["sizes"], dtype=np.int64)]).data
            self._symbols: str = arrays["symbols"].tobytes().decode(encoding.codec)
            self._probabilities = arrays["shares"].astype(np.float32).data
            self._backoff_weights = arrays["leftovers"].astype(np.float32).data
            self._word_checksums = arrays.get("words", np.zeros(0, np.uint32)).data  # sorted
            self._punctuation = "".join(map(chr, arrays.get("signs", ())))
        self._bits, self._codec = encoding.bits, encoding.codec
        self._context_mask = (1 << encoding.bits * encoding.context_length) - 1
        self._cache: dict[int, float] = {}

    def extend_context(self, context: int, symbol: int) -> int:
        return (context << self._bits | symbol) & self._context_mask

    def get_probability(self, context: int, symbol: int) -> float:
        """Return the probability that `symbol` follows `context`."""
        return self._cache.get(context << self._bits | symbol) or self._compute_probability(context, symbol)

    def contains_word(self, labels: str) -> bool:
        """`labels` has one code point for each label index. Case and surrounding punctuation are ignored."""
        checksum = crc32(labels.strip(self._punctuation).translate(self.label_symbols).encode(self._codec))
        index = bisect_left(self._word_checksums, checksum)
        return index < len(self._word_checksums) and self._word_checksums[index] == checksum

    def _compute_probability(self, context: int, symbol: int) -> float:
        if context:
            shorter_bit_count = (context.bit_length() - 1) // self._bits * self._bits
            probability = self.get_probability(context & (1 << shorter_bit_count) - 1, symbol)
        else:
            probability = 1 / len(self.label_symbols)
        index = bisect_left(self._contexts, context)
        if index < len(self._contexts) and self._contexts[index] == context:
            entry = self._symbols.find(chr(symbol), self._starts[index], self._starts[index + 1])
            probability *= self._backoff_weights[index]
            probability += self._probabilities[entry] if entry >= 0 else 0
        if len(self._cache) > _MAX_CACHE_SIZE:
            self._cache.clear()
        self._cache[context << self._bits | symbol] = probability
        return probability
