"""The page network: a small U-Net that finds text lines, ink classes and the page's rotation."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle

from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.training.networks.line import ResidualBlock, build_conv_block


class PageLogits(NamedTuple):
    center: Tensor  # (pages, rows / 2, columns / 2): the band along the middle of each line
    log_height: Tensor  # the same shape: ln(line height / TYPICAL_LINE_HEIGHT)
    classes: Tensor  # (pages, InkClass, rows / 2, columns / 2)
    rotation: Tensor  # (pages, 4, rows / 16, columns / 16): clockwise quarter turns to upright


class PageNetwork(nn.Module):
    """Takes darkness as (pages, 1, rows, columns) in 0..1, with sides that are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            [
                nn.Sequential(
                    build_conv_block(1, 16, (2, 2), (4, 4), (1, 1)),
                    build_conv_block(16, 32, (2, 2)),
                    ResidualBlock(32),
                ),
                nn.Sequential(build_conv_block(32, 48, (2, 2)), ResidualBlock(48)),
                nn.Sequential(build_conv_block(48, 80, (2, 2)), ResidualBlock(80), ResidualBlock(80)),
                nn.Sequential(
                    build_conv_block(80, 96, (2, 2)), ResidualBlock(96), _Context(96), ResidualBlock(96)
                ),
            ]
        )
        self.laterals = nn.ModuleList(
            build_conv_block(coarse, fine, (1, 1), (1, 1)) for coarse, fine in ((96, 80), (80, 48), (48, 32))
        )
        self.decoder = nn.ModuleList(ResidualBlock(channel_count) for channel_count in (80, 48, 32))
        self.pixel_head = nn.Conv2d(32, 4 * (2 + len(InkClass)), 1)
        self.rotation_head = nn.Conv2d(80, 4, 1)

    def forward(self, pages: Tensor) -> PageLogits:
        features, skips = pages, []
        for stage in self.encoder:
            features = stage(features)
            skips.append(features)
        decoded = []
        for lateral, stage, skip in zip(self.laterals, self.decoder, skips[-2::-1], strict=True):
            features = stage(skip + interpolate(lateral(features), scale_factor=2.0))
            decoded.append(features)
        maps = pixel_shuffle(self.pixel_head(features), 2)
        return PageLogits(maps[:, 0], maps[:, 1], maps[:, 2:], self.rotation_head(decoded[0]))


class _Context(nn.Module):
    """A wide view, which tells a table from ruled paper and faint writing from show-through."""

    def __init__(self, channel_count: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.Conv2d(channel_count, channel_count, 3, padding=3, dilation=3, bias=False),
            nn.BatchNorm2d(channel_count),
            nn.ReLU(True),
        )

    def forward(self, features: Tensor) -> Tensor:
        output: Tensor = features + self.branch(features)
        return output
