"""Build the TextScorer that an exam's settings select."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from inkgrade.marking.text.bert import load_encoder
from inkgrade.marking.text.interface import TextScorer
from inkgrade.marking.text.model import load_scorer_model
from inkgrade.marking.text.scoring import FeatureScorer


def load_scorer(bert_model: str = "", recognizer_directories: Sequence[Path] = ()) -> TextScorer:
    """Return the default scorer, with the optional evidence that the arguments select.

    `bert_model` is a hub model or a directory (`--similarity bert`); without it nothing is downloaded.
    `recognizer_directories` are the recognizers whose word embeddings correct misreads
    (`--similarity visual-bert`).
    """
    scorer = _load_feature_scorer(bert_model)
    if not recognizer_directories:
        return scorer
    from inkgrade.marking.text.visual_correction import VisualBertScorer  # It imports ONNX Runtime.

    return VisualBertScorer(scorer, recognizer_directories)


@cache
def _load_feature_scorer(bert_model: str) -> FeatureScorer:
    return FeatureScorer(load_scorer_model(), load_encoder(bert_model) if bert_model else None)
