"""The line recognizer's network: convolutions, bidirectional LSTMs and a CTC head."""

import torch
from torch import Tensor, nn
from torch.nn.functional import ctc_loss, kl_div

FRAME_STRIDE = 4  # image columns per output frame; one Telugu akshara can need six labels
_CHANNELS, _FEATURE_SIZE = (16, 48, 80, 128), 256
_LARGE_CHANNELS, _LARGE_FEATURE_SIZE = (24, 64, 128, 192), 384
_DISTILLATION_WEIGHT = 2.0
_SHORTCUT_LOSS_WEIGHT = 0.1


def build_conv_block(
    in_channels: int,
    out_channels: int,
    stride: tuple[int, int] = (1, 1),
    kernel_size: tuple[int, int] = (3, 3),
    padding: tuple[int, int] | None = None,
) -> nn.Sequential:
    """Convolution, batch normalization and ReLU. `padding` defaults to half of `kernel_size`."""
    padding = padding or (kernel_size[0] // 2, kernel_size[1] // 2)
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(True),
    )


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = build_conv_block(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = x + self.branch(x)
        return output


def compute_ctc_loss(logits: Tensor, labels: list[list[int]]) -> Tensor:
    """Return the mean loss per target label. `logits` is (frames, batch, alphabet size)."""
    targets = torch.tensor(
        [label for line in labels for label in line], dtype=torch.long, device=logits.device
    )
    target_lengths = torch.tensor([len(line) for line in labels])
    frame_counts, log_probabilities = (
        torch.full_like(target_lengths, len(logits)),
        logits.float().log_softmax(-1),
    )
    total = ctc_loss(
        log_probabilities, targets, frame_counts, target_lengths, reduction="sum", zero_infinity=True
    )
    return total / max(1, len(targets))


class CtcNetwork(nn.Module):
    """The interface of line networks. `images` is (batch, 1, height, width), with values in [0, 1]."""

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits and the features that they are computed from, each (frames, batch, n)."""
        raise NotImplementedError

    def compute_loss(self, images: Tensor, labels: list[list[int]]) -> Tensor:
        raise NotImplementedError


class LineNetwork(CtcNetwork):
    def __init__(self, height: int, label_count: int, recurrent_layers: int, is_large: bool = False) -> None:
        super().__init__()
        first, second, third, fourth = _LARGE_CHANNELS if is_large else _CHANNELS
        feature_size = _LARGE_FEATURE_SIZE if is_large else _FEATURE_SIZE
        self.convolutions = nn.Sequential(
            build_conv_block(1, first, (2, 2), kernel_size=(5, 5)),
            build_conv_block(first, second, (2, 2)),
            ResidualBlock(second),
            build_conv_block(second, third, (2, 1)),
            ResidualBlock(third),
            build_conv_block(third, fourth, (2, 1)),
        )
        self.project = nn.Sequential(
            nn.Linear(fourth * (height // 16), feature_size), nn.LayerNorm(feature_size), nn.ReLU()
        )
        self.recurrent = nn.ModuleList(
            nn.LSTM(feature_size, feature_size // 2, bidirectional=True) for _ in range(recurrent_layers)
        )
        self.dropout = nn.Dropout(0.1)
        self.norm = nn.LayerNorm(feature_size)
        self.head = nn.Linear(feature_size, label_count)
        # An auxiliary head gives the convolutions a gradient that bypasses the LSTMs.
        self.shortcut_head = nn.Linear(feature_size, label_count)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self._apply_recurrent_layers(self._extract_conv_features(images))
        return self.head(features), features

    def compute_loss(self, images: Tensor, labels: list[list[int]]) -> Tensor:
        return self.compute_loss_and_logits(images, labels)[0]

    def compute_loss_and_logits(self, images: Tensor, labels: list[list[int]]) -> tuple[Tensor, Tensor]:
        conv_features = self._extract_conv_features(images)
        logits = self.head(self._apply_recurrent_layers(conv_features))
        shortcut_loss = compute_ctc_loss(self.shortcut_head(conv_features), labels)
        return compute_ctc_loss(logits, labels) + _SHORTCUT_LOSS_WEIGHT * shortcut_loss, logits

    def _extract_conv_features(self, images: Tensor) -> Tensor:
        features: Tensor = self.project(self.convolutions(images).permute(3, 0, 2, 1).flatten(2))
        return features

    def _apply_recurrent_layers(self, x: Tensor) -> Tensor:
        for layer in self.recurrent:
            x = x + layer(self.dropout(x))[0]
        features: Tensor = self.norm(x)
        return features


class CascadeNetwork(CtcNetwork):
    """A fast network and the large one that rereads its doubtful lines, trained on the same batches."""

    def __init__(self, fast: LineNetwork, large: LineNetwork) -> None:
        super().__init__()
        self.fast, self.large = fast, large

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.large.forward(images)

    def compute_loss(self, images: Tensor, labels: list[list[int]]) -> Tensor:
        fast_loss, fast_logits = self.fast.compute_loss_and_logits(images, labels)
        large_loss, large_logits = self.large.compute_loss_and_logits(images, labels)
        # Mutual distillation also aligns the two networks' frames, so that their outputs can be averaged.
        fast, large = fast_logits.float().log_softmax(-1), large_logits.float().log_softmax(-1)
        divergences = kl_div(fast, large.detach(), reduction="none", log_target=True) + 0.25 * kl_div(
            large, fast.detach(), reduction="none", log_target=True
        )
        return fast_loss + large_loss + _DISTILLATION_WEIGHT * divergences.sum(-1).mean()
