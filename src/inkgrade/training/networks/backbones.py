"""Parallel residual and Inception backbones. Both variants output (batch, channels, rows, frames)."""

import logging
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad

from inkgrade.training.extras import require_extra
from inkgrade.training.networks.line import FRAME_STRIDE, ResidualBlock, build_conv_block

logger = logging.getLogger(__name__)

_RESNET_MODEL, _INCEPTION_MODEL = "resnet101.a1_in1k", "inception_v3.tv_in1k"
_UPSCALE_FACTOR = 2
_PRETRAINED_STRIDE = 32


class _InceptionBlock(nn.Module):
    """Parallel branches with different kernel sizes."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        branch_channels = channels // 4
        self.branches = nn.ModuleList(
            nn.Sequential(
                build_conv_block(channels, branch_channels, kernel_size=(1, 1)),
                *(build_conv_block(branch_channels, branch_channels, kernel_size=size) for size in sizes),
            )
            for sizes in ((), ((3, 3),), ((3, 3), (3, 3)), ((1, 7), (3, 1)))
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], 1)


class CompactBackbones(nn.Module):
    """One block of each kind on a shared stem, fused by addition as in the paper's equation 7."""

    channels, vertical_stride = 96, 8

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            build_conv_block(1, 16, (2, 2), kernel_size=(5, 5)),
            build_conv_block(16, 48, (2, 2)),
            build_conv_block(48, self.channels, (2, 1)),
        )
        self.residual, self.inception = ResidualBlock(self.channels), _InceptionBlock(self.channels)

    def forward(self, images: Tensor) -> Tensor:
        stem = self.stem(images)
        fused: Tensor = self.residual(stem) + self.inception(stem)
        return fused


class FullBackbones(nn.Module):
    """ResNet101 and InceptionV3, each with 2,048 channels, concatenated as in the paper's experiments."""

    channels, vertical_stride = 256, _PRETRAINED_STRIDE // _UPSCALE_FACTOR

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.residual = _create_timm_model(_RESNET_MODEL, pretrained)
        self.inception = _create_timm_model(_INCEPTION_MODEL, pretrained)
        # Upsample horizontally: one output cell is as wide as a letter, and CTC needs several frames for it.
        upsampling = (1, self.vertical_stride // FRAME_STRIDE)
        self.fuse = nn.Sequential(
            nn.ConvTranspose2d(4096, self.channels, upsampling, upsampling, bias=False),
            nn.BatchNorm2d(self.channels),
            nn.ReLU(True),
        )

    def forward(self, images: Tensor) -> Tensor:
        upscaled = interpolate(images, scale_factor=_UPSCALE_FACTOR, mode="bilinear").expand(-1, 3, -1, -1)
        # InceptionV3 uses unpadded convolutions. 37 pixels of padding align its output grid with ResNet's.
        feature_maps = self.residual(upscaled)[-1], self.inception(pad(upscaled, (37, 37, 37, 37)))[-1]
        fused: Tensor = self.fuse(torch.cat(feature_maps, 1))
        return fused


def _create_timm_model(name: str, pretrained: bool) -> Any:
    with require_extra("full-size", "--backbones full"):
        import timm
    try:
        return timm.create_model(name, pretrained, features_only=True)
    except OSError:
        logger.warning("The weights of timm/%s cannot be downloaded, so it is initialized randomly.", name)
        return timm.create_model(name, False, features_only=True)
