"""Sentence embeddings from a BERT model, as extra evidence for the default scorer."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from inkgrade.errors import InkgradeError
from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.messages import Message

SentenceEncoder: TypeAlias = Callable[[Sequence[str]], FloatArray]  # returns a unit vector for each text

_MAX_CACHED_TEXTS = 20_000


def load_sentence_transformer(name: str) -> Any:
    """`name` is a hub model or a directory."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InkgradeError(Message("marking.bert_extra_missing")) from error
    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InkgradeError(Message("marking.bert_model_unavailable", name=name, cause=cause)) from error


def load_encoder(name: str) -> SentenceEncoder:
    """The encoder caches its vectors, because each decision causes the class to be scored again."""
    model = load_sentence_transformer(name)
    cache: dict[str, FloatArray] = {}

    def encode_texts(texts: Sequence[str]) -> FloatArray:
        by_text = {text: cache.get(text) for text in texts}
        if uncached := [text for text, vector in by_text.items() if vector is None]:
            if len(cache) > _MAX_CACHED_TEXTS:
                cache.clear()
            vectors = dict(zip(uncached, model.encode(uncached, normalize_embeddings=True), strict=True))
            by_text |= vectors
            cache.update(vectors)
        return np.array([by_text[text] for text in texts], np.float32)

    return encode_texts
