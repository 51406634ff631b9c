"""LSTMs in four directions over fused features, with a CTC head and a Bahdanau attention decoder."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from inkgrade.reading.decoding.alphabet import BLANK
from inkgrade.training.networks.backbones import CompactBackbones, FullBackbones
from inkgrade.training.networks.line import CtcNetwork, compute_ctc_loss

_ATTENTION_LOSS_WEIGHT = 0.3
_PADDING_INDEX = -100


class BahdanauDecoder(nn.Module):
    """Predicts one label per step. `BLANK` is both the start token and the end token."""

    def __init__(self, feature_size: int, label_count: int, hidden_size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(label_count, hidden_size // 2)
        self.keys = nn.Linear(feature_size, hidden_size // 2)
        self.query = nn.Linear(hidden_size, hidden_size // 2, bias=False)
        self.energy = nn.Linear(hidden_size // 2, 1, bias=False)
        self.cell = nn.GRUCell(hidden_size // 2 + feature_size, hidden_size)
        self.head = nn.Linear(hidden_size + feature_size, label_count)

    def forward(self, features: Tensor, previous: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Advance several hypotheses of one line. Return log-probabilities, next state and attention."""
        logits, state, attention = self._run_step(features[None], self.keys(features)[None], previous, state)
        return logits.log_softmax(-1), state, attention

    def compute_loss(self, features: Tensor, labels: list[list[int]]) -> Tensor:
        """Cross-entropy with teacher forcing. `features` is (batch, frames, feature size)."""
        sequences = [torch.tensor([BLANK, *line, BLANK], device=features.device) for line in labels]
        targets, keys = pad_sequence(sequences, padding_value=_PADDING_INDEX), self.keys(features)
        state, step_logits = features.new_zeros(len(features), self.cell.hidden_size), []
        for previous in targets[:-1].clamp(min=BLANK):
            logits, state, _ = self._run_step(features, keys, previous, state)
            step_logits.append(logits)
        return cross_entropy(
            torch.cat(step_logits).float(), targets[1:].flatten(), ignore_index=_PADDING_INDEX
        )

    def _run_step(
        self, features: Tensor, keys: Tensor, previous: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        attention = self.energy(torch.tanh(keys + self.query(state)[:, None]))[..., 0].softmax(-1)
        context = (attention[:, None] @ features)[:, 0]
        state = self.cell(torch.cat([self.embedding(previous), context], 1), state)
        return self.head(torch.cat([state, context], 1)), state, attention


class QuadLstm(CtcNetwork):
    def __init__(self, height: int, label_count: int, is_full_size: bool, pretrained: bool) -> None:
        super().__init__()
        self.backbones = FullBackbones(pretrained) if is_full_size else CompactBackbones()
        channels, row_count = self.backbones.channels, height // self.backbones.vertical_stride
        horizontal_size, vertical_size = (256, 256) if is_full_size else (128, 32)
        feature_size = 2 * (horizontal_size + vertical_size)
        self.columns = nn.Sequential(
            nn.Linear(channels * row_count, 2 * horizontal_size), nn.LayerNorm(2 * horizontal_size), nn.ReLU()
        )
        self.horizontal = nn.LSTM(2 * horizontal_size, horizontal_size, bidirectional=True)
        self.vertical = nn.LSTM(channels, vertical_size, bidirectional=True)
        self.norm = nn.LayerNorm(feature_size)
        self.head = nn.Linear(feature_size, label_count)
        self.decoder = BahdanauDecoder(feature_size, label_count, horizontal_size)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        feature_map = self.backbones(images).permute(3, 0, 2, 1)  # (frames, batch, rows, channels)
        columns = self.columns(feature_map.flatten(2))
        horizontal = columns + self.horizontal(columns)[0]
        # The final states of the top-down and the bottom-up pass each summarize a whole column.
        _, (final_states, _) = self.vertical(feature_map.flatten(0, 1).transpose(0, 1))
        vertical = final_states.transpose(0, 1).reshape(feature_map.shape[0], feature_map.shape[1], -1)
        features = self.norm(torch.cat([horizontal, vertical], 2))
        return self.head(features), features

    def compute_loss(self, images: Tensor, labels: list[list[int]]) -> Tensor:
        logits, features = self(images)
        attention_loss = self.decoder.compute_loss(features.transpose(0, 1).contiguous(), labels)
        return torch.lerp(compute_ctc_loss(logits, labels), attention_loss, _ATTENTION_LOSS_WEIGHT)
