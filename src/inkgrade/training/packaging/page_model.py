"""Export the page network as a model directory."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from inkgrade.common.pixels import ForegroundImage
from inkgrade.models.card import NETWORK_FILE, WEIGHTS_FILE, PageCard, write_card
from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.segmentation.page_network import INPUT_LEVELS
from inkgrade.training.networks.page import PageNetwork
from inkgrade.training.packaging.network_files import write_onnx, write_weights
from inkgrade.training.packaging.quantization import quantize_convolutions


class _SinglePageNetwork(nn.Module):
    """The inference signature: one page in, and its maps out with no batch axis."""

    def __init__(self, network: PageNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, page: Tensor) -> tuple[Tensor, ...]:
        center, log_height, classes, rotation = (output[0] for output in self.network(page))
        print_logit = classes[InkClass.PRINT] - classes[InkClass.HANDWRITING].maximum(
            classes[InkClass.FORMULA]
        )
        return center, log_height, classes.argmax(0).to(torch.uint8), print_logit, rotation.log_softmax(0)


def write_page_model(
    network: PageNetwork, card: PageCard, calibration_pages: Sequence[ForegroundImage], directory: Path
) -> None:
    """`calibration_pages` are darkness images that set the int8 ranges."""
    write_weights(network, directory / WEIGHTS_FILE)
    inputs = {"page": (torch.zeros(1, 1, 64, 64), {2: "rows", 3: "columns"})}
    outputs = {
        name: {0: "map_rows", 1: "map_columns"} for name in ("center", "log_height", "classes", "print")
    }
    outputs["rotation"] = {1: "rotation_rows", 2: "rotation_columns"}
    quantize = partial(_quantize_page_network, pages=calibration_pages)
    write_onnx(_SinglePageNetwork(network), inputs, outputs, directory / NETWORK_FILE, quantize)
    write_card(card, directory)


def _quantize_page_network(path: Path, pages: Sequence[ForegroundImage]) -> bool:
    """The heads stay in floating point, since their outputs have different ranges."""
    feeds = ({"page": INPUT_LEVELS[page][None, None]} for page in pages)
    quantize_convolutions(path, path, feeds, lambda name: "head" not in name)
    return True
