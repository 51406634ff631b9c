"""Export a glyph network as a model directory."""

from pathlib import Path

import torch

from inkgrade.models.card import NETWORK_FILE, WEIGHTS_FILE, GlyphCard, write_card
from inkgrade.reading.glyph.images import GLYPH_SIZE
from inkgrade.training.data.config import GlyphTrainingConfig
from inkgrade.training.networks.glyph import GlyphNetwork
from inkgrade.training.packaging.network_files import write_onnx, write_weights


def write_glyph_model(
    network: GlyphNetwork, architecture: str, config: GlyphTrainingConfig, directory: Path, command: str
) -> None:
    write_weights(network, directory / WEIGHTS_FILE)
    batch_axis = {0: "glyphs"}
    inputs = {"glyphs": (torch.zeros(2, 1, GLYPH_SIZE, GLYPH_SIZE), batch_axis)}
    write_onnx(network, inputs, {"chances": batch_axis}, directory / NETWORK_FILE)
    card = GlyphCard(
        architecture=architecture,
        script=config.script,
        alphabet=config.alphabet,
        training_command=command,
        data=list(config.credits),
    )
    write_card(card, directory)
