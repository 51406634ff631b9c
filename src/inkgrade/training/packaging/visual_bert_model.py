"""Export a VisualBERT network, together with the recognizer whose features it was trained on."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from inkgrade.models.card import VISUAL_BERT_FILE, LineCard, write_card
from inkgrade.models.loader import load_card_as
from inkgrade.training.networks.visual_bert import WordEmbedder
from inkgrade.training.packaging.network_files import write_onnx


def write_visual_bert_model(
    network: WordEmbedder, base_directory: Path, directory: Path, command: str, credits: Sequence[str]
) -> None:
    """Copy the recognizer in `base_directory` to `directory`, and add `network` to it."""
    card = load_card_as(base_directory, LineCard)
    shutil.copytree(base_directory, directory, dirs_exist_ok=True)
    feature_size, batch_axis = network.bert.config.visual_embedding_dim, {0: "words"}
    inputs = {
        "labels": (torch.ones(2, 5, dtype=torch.long), batch_axis | {1: "positions"}),
        "ink": (torch.ones(2, 4, feature_size), batch_axis | {1: "labels"}),
    }
    write_onnx(network, inputs, {"vectors": batch_axis, "matches": batch_axis}, directory / VISUAL_BERT_FILE)
    command = f"{card.training_command}; then {command}"
    all_credits = list(dict.fromkeys([*card.data, *credits]))
    write_card(replace(card, training_command=command, data=all_credits), directory)
