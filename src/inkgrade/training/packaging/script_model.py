"""Export a script identification network as a model directory."""

from collections.abc import Sequence
from pathlib import Path

import torch

from inkgrade.models.card import NETWORK_FILE, SCRIPT_STRIP, WEIGHTS_FILE, YAFNET, IdentifierCard, write_card
from inkgrade.training.networks.script import ScriptNetwork, YafNet
from inkgrade.training.packaging.network_files import write_onnx, write_weights


def write_script_model(
    network: ScriptNetwork, classes: Sequence[str], directory: Path, command: str, credits: Sequence[str]
) -> None:
    write_weights(network, directory / WEIGHTS_FILE)
    inputs = {"line": (torch.zeros(1, 1, network.height, 64), {3: "width"})}
    write_onnx(network, inputs, {"scores": {1: "frames"}, "weights": {1: "frames"}}, directory / NETWORK_FILE)
    card = IdentifierCard(
        architecture=YAFNET if isinstance(network, YafNet) else SCRIPT_STRIP,
        classes=list(classes),
        height=network.height,
        training_command=command,
        data=list(credits),
    )
    write_card(card, directory)
