"""Count confusions between reference labels and predictions."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

from inkgrade.reading.decoding.alphabet import split_labels

EMPTY_LABEL = "(none)"


def count_confusions(pairs: Sequence[tuple[str, str]], whole_labels: bool) -> Counter[tuple[str, str]]:
    """Count each (reference, prediction) in `pairs` of (prediction, reference).

    Unless `whole_labels`, the texts are aligned and their characters counted, with EMPTY_LABEL for a gap.
    """
    if whole_labels:
        return Counter((reference, prediction or EMPTY_LABEL) for prediction, reference in pairs)
    counts: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        prediction, reference = (split_labels(text.replace(" ", "␣")) for text in pair)
        for block in Levenshtein.opcodes(reference, prediction):
            expected = reference[block.src_start : block.src_end]
            actual = prediction[block.dest_start : block.dest_end]
            counts.update(zip_longest(expected, actual, fillvalue=EMPTY_LABEL))
    return counts
