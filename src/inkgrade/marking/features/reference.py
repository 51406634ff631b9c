"""Analyze a text question's reference answers once, and analyze student answers against them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from inkgrade.marking.features.lexicon import FloatArray, Lexicon, normalize_vectors
from inkgrade.marking.features.word_matching import WordFeatures, WordMatcher
from inkgrade.marking.language.grammar import ParsedText, parse_text
from inkgrade.marking.language.quantities import Quantity, find_quantities
from inkgrade.marking.language.tokens import compute_signature, split_normalized_words
from inkgrade.marking.question import Question
from inkgrade.marking.rubric import find_required_item_count, split_model_answer, trim_part

_PROMPT_WORD_FACTOR = 0.12  # scales the weight of a word that the prompt contains
_MIN_COPIED_PROMPT_LENGTH = 12  # characters
_COPIED_PROMPT_RATIO = 86.0  # a prefix whose `fuzz.ratio` with the prompt exceeds this is a copy
_ANSWER_LABEL = re.compile(r"(?i)^\W*(?:ans(?:wer)?|జవాబు|జ|ځواب)\s*[:.)-]")


class ReferenceAnswer(NamedTuple):
    """A model answer, or one wording of a rubric point."""

    text: str
    parsed: ParsedText
    words: WordFeatures
    columns: NDArray[np.intp]  # each word's index among the matcher's targets
    term_weights: FloatArray  # `words.weights`, reduced for words that the prompt contains
    mean_embeddings: FloatArray  # see `_compute_mean_embeddings`
    trigram_rarities: dict[str, float]
    quantities: list[Quantity]
    parts: list[tuple[str, slice]]  # its sentences or list items, each with its word indices


class AnalyzedAnswer(NamedTuple):
    """A student's answer, without any leading copy of the prompt. Fields are as in ReferenceAnswer."""

    text: str
    parsed: ParsedText
    words: WordFeatures
    term_weights: FloatArray
    mean_embeddings: FloatArray
    trigram_rarities: dict[str, float]
    is_prompt_only: bool


class ReferenceSet:
    """The reference answers of one question, and a matcher for their words and the prompt's."""

    def __init__(self, question: Question, lexicon: Lexicon) -> None:
        self.question, self.lexicon = question, lexicon
        answer_texts = question.answers or ("; ".join(point.wordings[0] for point in question.points),)
        point_texts = [wording for point in question.points for wording in point.wordings]
        self._normalized_prompt = " ".join(split_normalized_words(question.prompt))
        prompt_forms = parse_text(question.prompt).forms
        forms = [form for text in (*answer_texts, *point_texts) for form in _parse_nonempty(text).forms]
        self._matcher = WordMatcher(list(dict.fromkeys(forms + prompt_forms)), lexicon)
        self._columns = {form: column for column, form in enumerate(self._matcher.targets)}
        self._prompt_columns = [self._columns[form] for form in dict.fromkeys(prompt_forms)]
        self._key_repeats_prompt = any(self._strip_prompt(text) != text for text in answer_texts)

        self.signatures = {compute_signature(text) for text in question.answers}
        self.get_reference = lru_cache(maxsize=64)(self._build_reference)
        self.answers = [self._build_reference(text) for text in answer_texts]
        self.points = [[self._build_reference(text) for text in point.wordings] for point in question.points]
        self.target_weights = np.zeros(len(self._columns), np.float32)  # the maximum over `answers`
        for reference in self.answers:
            np.maximum.at(self.target_weights, reference.columns, reference.term_weights)
        self.required_item_count = question.required_point_count or find_required_item_count(question.prompt)

    def analyze_answers(self, texts: Sequence[str]) -> list[AnalyzedAnswer]:
        bodies = [
            text if self._key_repeats_prompt else self._strip_prompt(self._strip_prompt(text))
            for text in texts
        ]
        parses = [self._merge_compounds(_parse_nonempty(body)) for body in bodies]
        self._matcher.cache_words([form for parsed in parses for form in parsed.forms])
        answers = []
        for text, body, parsed in zip(texts, bodies, parses, strict=True):
            words = self._matcher.match_words(parsed.forms)
            term_weights = self._compute_term_weights(words)
            has_content = len("".join(parsed.forms)) >= 2 or parsed.forms[0].isalnum()
            answers.append(
                AnalyzedAnswer(
                    text=body,
                    parsed=parsed,
                    words=words,
                    term_weights=term_weights,
                    mean_embeddings=_compute_mean_embeddings(words, term_weights),
                    trigram_rarities=self.lexicon.get_trigram_rarities(parsed.forms),
                    is_prompt_only=body != text and not has_content,
                )
            )
        return answers

    def _compute_term_weights(self, words: WordFeatures) -> FloatArray:
        if not self._prompt_columns:
            return words.weights
        in_prompt = np.clip(words.spelling_scores[:, self._prompt_columns].max(axis=1) * 2 - 0.8, 0, 1)
        term_weights: FloatArray = words.weights * (1 - (1 - _PROMPT_WORD_FACTOR) * in_prompt)
        return term_weights

    def _build_reference(self, text: str) -> ReferenceAnswer:
        """Every word of `text` must occur in the key."""
        parsed = _parse_nonempty(text)
        words = self._matcher.match_words(parsed.forms)
        term_weights = self._compute_term_weights(words)
        return ReferenceAnswer(
            text=text,
            parsed=parsed,
            words=words,
            columns=np.array([self._columns[form] for form in parsed.forms]),
            term_weights=term_weights,
            mean_embeddings=_compute_mean_embeddings(words, term_weights),
            trigram_rarities=self.lexicon.get_trigram_rarities(parsed.forms),
            quantities=find_quantities(text),
            parts=_split_parts(text),
        )

    def _strip_prompt(self, text: str) -> str:
        """Remove an approximate copy of the prompt from the start of `text`. Students often write one."""
        prompt = self._normalized_prompt
        if len(prompt) < _MIN_COPIED_PROMPT_LENGTH:
            return text
        prefix, best_ratio, end = "", _COPIED_PROMPT_RATIO, 0
        for word in re.finditer(r"\S+", text[: 2 * len(prompt) + 20]):
            prefix = " ".join([prefix, *split_normalized_words(word[0])]).strip()
            if len(prefix) > 0.7 * len(prompt) and (ratio := fuzz.ratio(prefix, prompt)) > best_ratio:
                best_ratio, end = ratio, word.end()
        return _ANSWER_LABEL.sub("", text[end:]) if end else text

    def _merge_compounds(self, parsed: ParsedText) -> ParsedText:
        """Merge, in place, adjacent words that together form one word of the key."""
        for index in range(len(parsed.forms) - 2, -1, -1):
            compound = parsed.forms[index] + parsed.forms[index + 1]
            if len(compound) > 5 and compound in self._columns and parsed.forms[index] not in self._columns:
                parsed.merge_words(index)
        return parsed


@lru_cache(maxsize=32)
def get_reference_set(question: Question, lexicon: Lexicon) -> ReferenceSet:
    return ReferenceSet(question, lexicon)


def _parse_nonempty(text: str) -> ParsedText:
    """Parse `text`. A text without words, such as "+", becomes a single word."""
    parsed = parse_text(text)
    if parsed.forms:
        return parsed
    symbols = "".join(text.split())[:40] or "…"
    return ParsedText([symbols], [symbols], [0], [False], [False], [])


def _compute_mean_embeddings(words: WordFeatures, term_weights: FloatArray) -> FloatArray:
    """Return two rows, weighted by `words.weights` and by `term_weights`.

    Each row is the unit mean of the word vectors, followed by the unit mean of the trigram vectors.
    """
    weights = np.array([words.weights, term_weights])
    means = [normalize_vectors(weights @ vectors) for vectors in (words.vectors, words.trigram_vectors)]
    return np.concatenate(means, axis=1)


def _split_parts(text: str) -> list[tuple[str, slice]]:
    segments = split_model_answer(text)
    offsets = np.cumsum([0] + [len(parse_text(segment).forms) for segment in segments]).tolist()
    parts = [
        (trim_part(segment), slice(*span)) for segment, span in zip(segments, pairwise(offsets), strict=True)
    ]
    return parts or [(text, slice(0, 1))]
