"""The three character classifiers of Rehman et al., Electronics 10:2508, 2021, with our layer sizes."""

import math
from itertools import pairwise

from torch import Tensor, nn

from inkgrade.reading.glyph.images import GLYPH_SIZE
from inkgrade.training.networks.line import build_conv_block

_PAPER_INPUT_SIZE = 28
# The paper describes its deep network with both four and seven blocks, but 28 pixels cannot be halved seven
# times. These are the channels of seven convolutions in four pooled blocks.
_DEEP_BLOCK_CHANNELS = ((1, 24), (24, 48, 48), (48, 80, 80), (80, 112, 112))


def _build_conv_layers(architecture: str) -> tuple[list[nn.Module], int, int, int]:
    """Return the layers, their output channels, their total stride, and the size of the dense layer."""
    if architecture == "cnn":
        return [nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)], 32, 2, 128
    layers: list[nn.Module] = []
    if architecture == "lenet":
        for in_channels, out_channels in ((1, 20), (20, 50)):
            layers += [nn.Conv2d(in_channels, out_channels, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)]
        return layers, 50, 4, 256
    for block in _DEEP_BLOCK_CHANNELS:
        layers += [build_conv_block(*channels) for channels in pairwise(block)]
        layers += [nn.MaxPool2d(2, ceil_mode=True), nn.Dropout2d(0.03)]
    return layers, _DEEP_BLOCK_CHANNELS[-1][-1], 16, 192


class GlyphNetwork(nn.Module):
    """With `use_paper_input`, glyphs are cropped to 28 by 28 pixels and binarized."""

    def __init__(self, architecture: str, class_count: int, use_paper_input: bool) -> None:
        super().__init__()
        self.use_paper_input = use_paper_input
        layers, channels, stride, dense_size = _build_conv_layers(architecture)
        map_size = math.ceil((_PAPER_INPUT_SIZE if use_paper_input else GLYPH_SIZE) / stride)
        self.features = nn.Sequential(
            *layers, nn.Flatten(), nn.Linear(channels * map_size**2, dense_size), nn.ReLU()
        )
        self.head = nn.Linear(dense_size, class_count)

    def compute_logits(self, glyphs: Tensor) -> Tensor:
        if self.use_paper_input:
            margin = (GLYPH_SIZE - _PAPER_INPUT_SIZE) // 2
            glyphs = (glyphs[..., margin:-margin, margin:-margin] > 0.4).float()
        logits: Tensor = self.head(self.features(glyphs)).float()
        return logits

    def forward(self, glyphs: Tensor) -> Tensor:
        return self.compute_logits(glyphs).softmax(-1)
