"""Correct misreads from word embeddings before scoring (`--similarity visual-bert`).

The stored transcript never changes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from inkgrade.document import Answer, WordEmbedding
from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.marking.question import Question
from inkgrade.marking.scores import ClassContext, Decision, Leniency, ScoreResult
from inkgrade.marking.text.interface import TextScorer
from inkgrade.messages import Message
from inkgrade.reading.decoding.alphabet import PUNCTUATION
from inkgrade.reading.line.visual_bert import VisualBert, decode_embedding_vector, load_visual_bert

_MIN_WORD_LENGTH = 3
_MAX_MATCH_PROBABILITY = 0.7  # a word that matches its image with a greater probability is never corrected
_COSINE_THRESHOLD = 0.72
_MAX_DOUBTS = 3


@dataclass(frozen=True)
class VisualBertScorer:
    """A TextScorer that passes the results of `correct_misreads` to `base_scorer`."""

    base_scorer: TextScorer
    recognizer_directories: Sequence[Path]

    def score_answers(
        self, question: Question, answers: Sequence[Answer], context: ClassContext
    ) -> list[ScoreResult]:
        corrected = correct_misreads(question, answers, self.recognizer_directories)
        results = self.base_scorer.score_answers(question, corrected, context)
        return [
            result._replace(doubts=(*after.doubts[len(before.doubts) :], *result.doubts))
            for before, after, result in zip(answers, corrected, results, strict=True)
        ]

    def learn_leniency(self, decisions_by_question: Mapping[Question, Sequence[Decision]]) -> Leniency:
        return self.base_scorer.learn_leniency(decisions_by_question)


def correct_misreads(
    question: Question, answers: Sequence[Answer], recognizer_directories: Iterable[Path]
) -> list[Answer]:
    """Replace each doubtful word whose embedding is near a word of the key, and append a doubt for it."""
    models = {model.name: model for model in map(load_visual_bert, recognizer_directories) if model}
    words = {word.strip(PUNCTUATION) for text in question.reference_texts for word in text.split()}
    key_words = tuple(
        sorted(word for word in words if len(word) >= _MIN_WORD_LENGTH and not any(map(str.isdigit, word)))
    )
    if question.strict_spelling or not key_words:
        return list(answers)
    return [_correct_answer(answer, key_words, models) for answer in answers]


def _correct_answer(answer: Answer, key_words: tuple[str, ...], models: dict[str, VisualBert]) -> Answer:
    corrections = {}
    for token, embedding in answer.word_embeddings:
        model = models.get(embedding.model)
        if model and (word := _find_correction(token.strip(PUNCTUATION), embedding, key_words, model)):
            corrections[token] = word
    tokens = answer.text.split()
    doubts = [
        Message("marking.misread_corrected", recognized=token, corrected=word)
        for token, word in corrections.items()
        if token in tokens
    ]
    if not doubts:
        return answer
    replacements = {
        token: token.replace(token.strip(PUNCTUATION), word) for token, word in corrections.items()
    }
    lines = (
        " ".join(replacements.get(token, token) for token in line.split())
        for line in answer.text.splitlines()
    )
    return replace(answer, text="\n".join(lines), doubts=(*answer.doubts, *doubts[:_MAX_DOUBTS]))


def _find_correction(
    word: str, embedding: WordEmbedding, key_words: tuple[str, ...], model: VisualBert
) -> str | None:
    if (
        embedding.match_probability > _MAX_MATCH_PROBABILITY
        or len(word) < _MIN_WORD_LENGTH
        or not any(map(str.isalpha, word))
        or word.casefold() in map(str.casefold, key_words)
    ):
        return None
    cosines = _embed_key_words(key_words, model) @ decode_embedding_vector(embedding)
    return key_words[cosines.argmax()] if cosines.max() > _COSINE_THRESHOLD else None


@lru_cache(maxsize=64)
def _embed_key_words(words: tuple[str, ...], model: VisualBert) -> FloatArray:
    return model.embed_texts(words)
