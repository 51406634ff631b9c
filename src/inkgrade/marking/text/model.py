"""Load and save the default scorer's model: a lexicon and three small networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from inkgrade.marking.features.lexicon import FloatArray, Lexicon
from inkgrade.marking.text.input_names import deserialize_input_names, serialize_input_names
from inkgrade.models.card import (
    SCORER_LEXICON_FILE,
    SCORER_WEIGHTS_FILE,
    SHIPPED_MODELS_DIRECTORY,
    ScorerCard,
    write_card,
)
from inkgrade.models.loader import create_damaged_error, load_card_as

DEFAULT_SCORER_DIRECTORY = SHIPPED_MODELS_DIRECTORY / "marker"
DEFAULT_BERT_MODEL = "sentence-transformers/LaBSE"


class FeedForwardNetwork(NamedTuple):
    """One tanh hidden layer with a linear skip connection."""

    inputs: Sequence[str]  # feature names
    hidden_weights: FloatArray
    hidden_bias: FloatArray
    output_weights: FloatArray
    skip_weights: FloatArray
    output_bias: FloatArray

    def __call__(self, columns: Mapping[str, FloatArray]) -> FloatArray:
        """Return the log-odds for each row of `columns`."""
        rows = np.column_stack([columns[name] for name in self.inputs])
        hidden = np.tanh(rows @ self.hidden_weights + self.hidden_bias)
        log_odds: FloatArray = hidden @ self.output_weights + rows @ self.skip_weights + self.output_bias
        return log_odds


@dataclass(frozen=True, eq=False)
class ScorerModel:
    lexicon: Lexicon
    score_network: FeedForwardNetwork
    confidence_network: FeedForwardNetwork
    bert_network: FeedForwardNetwork  # combines the score's log-odds with a BERT cosine


@cache
def load_scorer_model(directory: Path = DEFAULT_SCORER_DIRECTORY) -> ScorerModel:
    card = load_card_as(directory, ScorerCard)
    try:
        with np.load(directory / SCORER_WEIGHTS_FILE) as arrays:
            return ScorerModel(
                lexicon=Lexicon(directory / SCORER_LEXICON_FILE),
                score_network=_deserialize_network("score", card, arrays),
                confidence_network=_deserialize_network("confidence", card, arrays),
                bert_network=_deserialize_network("with_bert", card, arrays),
            )
    except KeyError as error:
        raise create_damaged_error(directory, str(error)) from error


def save_scorer_networks(
    directory: Path,
    *,
    score_network: FeedForwardNetwork,
    confidence_network: FeedForwardNetwork,
    bert_network: FeedForwardNetwork,
    training_command: str,
    data_credits: Sequence[str],
) -> None:
    """Write the weights and the card into `directory`, which already holds `SCORER_LEXICON_FILE`."""
    networks = {"score": score_network, "confidence": confidence_network, "with_bert": bert_network}
    arrays: dict[str, Any] = {}
    for name, network in networks.items():
        arrays |= _serialize_network(name, network)
    np.savez(directory / SCORER_WEIGHTS_FILE, **arrays)
    card = ScorerCard(
        training_command=training_command,
        data=list(data_credits),
        languages=["te", "en", "ps"],
        inputs={name: serialize_input_names(network.inputs) for name, network in networks.items()},
    )
    write_card(card, directory)


def _serialize_network(name: str, network: FeedForwardNetwork) -> dict[str, FloatArray]:
    return {
        f"{name}.hidden": network.hidden_weights,
        f"{name}.hidden_bias": network.hidden_bias,
        f"{name}.output": network.output_weights,
        f"{name}.direct": network.skip_weights,
        f"{name}.bias": network.output_bias,
    }


def _deserialize_network(name: str, card: ScorerCard, arrays: Mapping[str, FloatArray]) -> FeedForwardNetwork:
    return FeedForwardNetwork(
        inputs=deserialize_input_names(card.inputs[name]),
        hidden_weights=arrays[f"{name}.hidden"],
        hidden_bias=arrays[f"{name}.hidden_bias"],
        output_weights=arrays[f"{name}.output"],
        skip_weights=arrays[f"{name}.direct"],
        output_bias=arrays[f"{name}.bias"],
    )
