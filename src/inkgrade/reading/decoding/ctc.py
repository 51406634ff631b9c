"""Decode a network's frame probabilities into labels."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.reading.decoding.alphabet import BLANK, CROSSED_OUT_LABEL, SPACE
from inkgrade.reading.decoding.language_model import LanguageModel

MIN_LANGUAGE_PROBABILITY = 2e-4  # limits the language model's penalty, so that clear ink always wins
_MIN_LABEL_PROBABILITY = 0.002
_MIN_EXTENSION_PROBABILITY = 2e-3
_MIN_BEAM_RATIO = 2e-3  # to the best beam
_MAX_BEAM_COUNT = 12
_RECOMBINATION_LENGTH = 16  # of beams that share this many last labels, only the best is kept
_CROSSED_OUT_PROBABILITY = 0.1  # corpora contain no crossed-out words
_MAX_CANDIDATE_COUNT = 6  # for each character of a prefix distribution
_PACKED_SPACE, _PACKED_CROSSED_OUT = chr(SPACE), chr(CROSSED_OUT_LABEL)

# For each packed label sequence: the probability that it ends in a blank, the probability that it ends in a
# label, its language model context, and the frame of each label.
_Beams: TypeAlias = dict[str, tuple[float, float, int, tuple[int, ...]]]


class CtcEmission(NamedTuple):
    label: int
    frame: int


class DecodingWeights(NamedTuple):
    language_weight: float  # of the language model's log-probability, relative to the network's
    label_bonus: float  # offsets the language model's bias towards short sequences
    word_penalty: float = 0.0  # for each word that is not in the vocabulary


class BeamSearchResult(NamedTuple):
    emissions: list[CtcEmission]
    beams: list[_Beams]  # before each frame, and after the last

    def get_final_hypotheses(self) -> list[tuple[float, list[CtcEmission]]]:
        """Return the score and the emissions of each beam after the last frame."""
        return [
            (p_blank + p_label, _unpack_emissions(prefix, frames))
            for prefix, (p_blank, p_label, _, frames) in self.beams[-1].items()
        ]

    def compute_word_posterior(self, word: Sequence[int], frame: int) -> float:
        """Return the fraction of the beams' probability at `frame` that belongs to beams ending in `word`."""
        expected = _delimit_words(pack_labels(word))
        total = matching = 0.0
        for prefix, (p_blank, p_label, _, _) in self.beams[frame].items():
            total += p_blank + p_label
            matching += (p_blank + p_label) * (expected in _delimit_words(prefix)[-len(expected) - 3 :])
        return matching / total


def pack_labels(labels: Iterable[int]) -> str:
    """Return a string with one code point for each label index, which is fast to hash, slice and search."""
    return "".join(map(chr, labels))


def decode_best_path(probabilities: Array) -> list[CtcEmission]:
    best = probabilities.argmax(axis=1)
    frames = np.flatnonzero((best != BLANK) & (np.diff(best, prepend=BLANK) != 0))
    return list(map(CtcEmission, best[frames].tolist(), frames.tolist()))


def decode_beam_search(
    probabilities: Array, language_model: LanguageModel, weights: DecodingWeights
) -> BeamSearchResult:
    """Run a CTC prefix beam search in which `language_model` weights each new label."""
    label_factor, unknown_word_factor = math.exp(weights.label_bonus), math.exp(-weights.word_penalty)
    symbols = language_model.label_symbols

    def score_label(prefix: str, context: int, label: int) -> float:
        if label == CROSSED_OUT_LABEL:
            return float(_CROSSED_OUT_PROBABILITY**weights.language_weight)
        probability = language_model.get_probability(context, symbols[label]) + MIN_LANGUAGE_PROBABILITY
        score: float = probability**weights.language_weight
        if label == SPACE and not language_model.contains_word(prefix.rpartition(_PACKED_SPACE)[2]):
            return score * unknown_word_factor
        return score

    def advance_context(context: int, label: int) -> int:
        return SPACE if label == CROSSED_OUT_LABEL else language_model.extend_context(context, symbols[label])

    beams: _Beams = {"": (1.0, 0.0, SPACE, ())}
    history, ends_in_blank = [], True
    steps = zip(probabilities[:, BLANK].tolist(), _list_frame_candidates(probabilities), strict=True)
    for frame, (blank, candidates) in enumerate(steps):
        history.append(beams)
        if not candidates:
            if not ends_in_blank:
                beams = {
                    prefix: (p_blank + p_label, 0.0, context, frames)
                    for prefix, (p_blank, p_label, context, frames) in beams.items()
                }
            ends_in_blank = True
            continue
        ends_in_blank = False
        if len(beams) == 1 == len(candidates) and blank < _MIN_BEAM_RATIO:
            # With one beam and one candidate, the language model cannot change the result.
            ((prefix, (p_blank, p_label, context, frames)),), (label,) = beams.items(), candidates
            if not prefix or label != ord(prefix[-1]) or not p_label:
                beams = {prefix + chr(label): (0.0, 1.0, advance_context(context, label), (*frames, frame))}
                continue
        extended: _Beams = {
            prefix: (
                (p_blank + p_label) * blank,
                p_label * candidates.get(ord(prefix[-1]), 0.0) if p_label else 0.0,
                context,
                frames,
            )
            for prefix, (p_blank, p_label, context, frames) in beams.items()
        }
        for prefix, (p_blank, p_label, context, frames) in beams.items():
            last_label = ord(prefix[-1]) if prefix else BLANK
            for label, probability in candidates.items():
                score = probability * (p_blank if label == last_label else p_blank + p_label)
                if score < _MIN_EXTENSION_PROBABILITY:
                    continue
                score *= label_factor * score_label(prefix, context, label)
                if existing := extended.get(longer := prefix + chr(label)):
                    extended[longer] = (existing[0], existing[1] + score, existing[2], existing[3])
                else:
                    extended[longer] = (0.0, score, advance_context(context, label), (*frames, frame))
        beams = _prune_beams(extended)

    scores = {
        prefix: (p_blank + p_label) * score_label(prefix, context, SPACE)
        for prefix, (p_blank, p_label, context, _) in beams.items()
    }
    best = max(scores, key=scores.__getitem__)
    final_beams = {prefix: (scores[prefix] + 1e-300, 0.0, beam[2], beam[3]) for prefix, beam in beams.items()}
    return BeamSearchResult(_unpack_emissions(best, beams[best][3]), [*history, final_beams])


def compute_prefix_distribution(
    probabilities: Array, alphabet: Sequence[str], max_length: int
) -> list[dict[str, float]]:
    """Return the candidates' probabilities for each of the first `max_length` characters.

    The candidate "" means that there is no character.
    """
    blank = probabilities[:, BLANK].tolist()
    active_frames = np.flatnonzero(probabilities[:, BLANK] < 0.98)
    best_labels = probabilities[active_frames, 1:].argmax(axis=1)
    runs: list[list[int]] = []  # the frames of each character
    previous_label = -1
    for frame, label in zip(active_frames.tolist(), best_labels.tolist(), strict=True):
        continues = runs and runs[-1][-1] == frame - 1 and label == previous_label
        # A doubled character appears as two peaks with a blank between them.
        if continues and not (
            blank[frame - 1] > 0.5 > blank[frame] and min(blank[f] for f in runs[-1]) < 0.5
        ):
            runs[-1].append(frame)
        elif len(runs) == max_length:
            break
        else:
            runs.append([frame])
        previous_label = label
    if not runs:
        return []
    rows, starts = probabilities[active_frames[: sum(map(len, runs))]], np.cumsum([0, *map(len, runs[:-1])])
    distributions = np.add.reduceat(rows, starts, dtype=float)
    absent = np.multiply.reduceat(rows[:, BLANK], starts)
    distributions *= ((1 - absent) / distributions[:, 1:].sum(axis=1))[:, None]
    distributions[:, BLANK] = absent
    top_labels = np.argsort(-distributions, axis=1)[:, :_MAX_CANDIDATE_COUNT]
    top_values = np.take_along_axis(distributions, top_labels, axis=1).round(4)
    return [
        {alphabet[label]: value for label, value in zip(labels, values, strict=True) if value > 1e-3}
        for labels, values in zip(top_labels.tolist(), top_values.tolist(), strict=True)
    ]


def _list_frame_candidates(probabilities: Array) -> list[dict[int, float]]:
    """Return the probability of each plausible non-blank label in each frame."""
    candidates: list[dict[int, float]] = [{} for _ in range(len(probabilities))]
    indexes = np.flatnonzero(probabilities[:, 1:] > _MIN_LABEL_PROBABILITY)
    frames, columns = np.divmod(indexes, probabilities.shape[1] - 1)
    values = probabilities[frames, columns + 1]
    for frame, label, value in zip(frames.tolist(), (columns + 1).tolist(), values.tolist(), strict=True):
        candidates[frame][label] = value
    return candidates


def _prune_beams(beams: _Beams) -> _Beams:
    """Keep the most probable beams, and rescale them so that a long line does not underflow."""
    ranked = sorted([(beam[0] + beam[1], prefix) for prefix, beam in beams.items()], reverse=True)
    best_score, suffixes = ranked[0][0] + 1e-300, set()
    kept: _Beams = {}
    for score, prefix in ranked[:_MAX_BEAM_COUNT]:
        if kept and score < _MIN_BEAM_RATIO * best_score:
            break
        if (suffix := prefix[-_RECOMBINATION_LENGTH:]) not in suffixes:
            suffixes.add(suffix)
            p_blank, p_label, context, frames = beams[prefix]
            kept[prefix] = (p_blank / best_score, p_label / best_score, context, frames)
    return kept


def _unpack_emissions(prefix: str, frames: Sequence[int]) -> list[CtcEmission]:
    return list(map(CtcEmission, map(ord, prefix), frames))


def _delimit_words(packed: str) -> str:
    return f"{_PACKED_SPACE}{packed}{_PACKED_SPACE}".replace(_PACKED_CROSSED_OUT, _PACKED_SPACE)
