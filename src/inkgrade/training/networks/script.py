"""Script identification networks. Each outputs class logits and a pooling weight for every frame."""

from torch import Tensor, nn
from torch.nn.functional import interpolate

from inkgrade.training.networks.line import build_conv_block

YAFNET_INPUT_SIZE = 112


class StripNetwork(nn.Module):
    """Fully convolutional over a line of any width, with one frame per 8 columns."""

    height, crop_width = 32, 96  # the size of a training sample

    def __init__(self, class_count: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            *build_conv_block(1, 16, (2, 2), (5, 5)),
            *build_conv_block(16, 48, (2, 2)),
            *build_conv_block(48, 48),
            *build_conv_block(48, 80, (2, 2)),
            *build_conv_block(80, 80),
            *build_conv_block(80, 112, (2, 1)),
            *build_conv_block(112, 144, kernel_size=(2, 3), padding=(0, 1)),
        )
        self.head = nn.Linear(144, class_count + 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits (batch, frames, classes) and weights (batch, frames).

        The weights let one distinctive letter determine the script of a word.
        """
        frames = self.head(self.convolutions(images)[:, :, 0].transpose(1, 2)).float()
        return frames[..., 1:], frames[..., 0].sigmoid() + 1e-4


class YafNet(nn.Module):
    """Convolution, batch normalization, ReLU and pooling, then dense layers, on a word resized to a square.

    The paper gives no layer sizes, so these are ours.
    """

    height, crop_width = 32, 0  # it is trained on uncropped words

    def __init__(self, class_count: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for in_channels, out_channels in ((1, 16), (16, 32), (32, 64), (64, 64), (64, 128)):
            layers += [*build_conv_block(in_channels, out_channels), nn.MaxPool2d(2)]
        self.features = nn.Sequential(*layers, nn.Flatten(), nn.Linear(128 * 3 * 3, 128), nn.ReLU(True))
        self.head = nn.Linear(128, class_count)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        resized = interpolate(images, (YAFNET_INPUT_SIZE, YAFNET_INPUT_SIZE), mode="bilinear")
        logits = self.head(self.features(resized)).float()[:, None]
        return logits, logits.new_ones(len(logits), 1)


ScriptNetwork = StripNetwork | YafNet


def pool_frames(logits: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted mean of `logits` over the frames."""
    return (logits * weights[..., None]).sum(1) / weights.sum(1, keepdim=True)
