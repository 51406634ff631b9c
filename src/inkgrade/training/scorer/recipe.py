"""Train the shipped text scorer from the public data sets."""

from pathlib import Path

from inkgrade.marking.features.lexicon import Lexicon
from inkgrade.marking.text.bert import load_encoder
from inkgrade.marking.text.model import DEFAULT_BERT_MODEL, save_scorer_networks
from inkgrade.models.card import SCORER_LEXICON_FILE
from inkgrade.training.scorer import graded_answers, word_vectors
from inkgrade.training.scorer.fitting import (
    fit_bert_network,
    fit_confidence_network,
    fit_score_network,
    prepare_examples,
)


def train_text_scorer(
    data_directory: Path, wordnet_directory: Path, output_directory: Path, command: str
) -> None:
    """Write a scorer whose card records `command`. Word vectors already in `output_directory` are reused."""
    output_directory.mkdir(parents=True, exist_ok=True)
    lexicon_path = output_directory / SCORER_LEXICON_FILE
    if not lexicon_path.exists():
        word_vectors.distill_word_vectors(data_directory, wordnet_directory, lexicon_path, DEFAULT_BERT_MODEL)
    examples = prepare_examples(graded_answers.load_training_sets(data_directory), Lexicon(lexicon_path))
    score_network = fit_score_network(examples)
    save_scorer_networks(
        output_directory,
        score_network=score_network,
        confidence_network=fit_confidence_network(examples, score_network),
        bert_network=fit_bert_network(examples, score_network, load_encoder(DEFAULT_BERT_MODEL)),
        training_command=command,
        data_credits=[*word_vectors.CREDITS, *graded_answers.CREDITS],
    )
