"""Muon (Jordan et al., 2024) for the hidden weight matrices, and AdamW for the other parameters.

Muon converges in fewer steps than Adam. `torch.optim.Muon` takes only 2-D weights and always computes in
bfloat16, which most laptop CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from inkgrade.training.device import has_bfloat16

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.05
_MAX_MUON_PARAMETERS = 10_000_000  # above this, a Muon step costs more than the forward and backward passes


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0})

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        with torch.no_grad():
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - _MOMENTUM)
                update = _orthogonalize_matrix(weight.grad.lerp(velocity, _MOMENTUM).reshape(len(weight), -1))
                # Match the magnitude of Adam's update, so that one learning rate serves both optimizers.
                scale = 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * scale)


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Return the nearest matrix with singular values of about 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize_matrix(matrix.T).T
    x: Tensor = matrix / (matrix.square().sum().sqrt() + 1e-7)
    if has_bfloat16(x.device):
        x = x.bfloat16()
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


def has_label_rows(parameter_name: str) -> bool:
    """Whether the parameter belongs to an output head or an embedding, which have one row per label."""
    return "head" in parameter_name or "embedding" in parameter_name


def build_optimizers(network: nn.Module) -> list[torch.optim.Optimizer]:
    muon_weights: list[Tensor] = []
    adam_weights: list[Tensor] = []
    is_small = sum(weight.numel() for weight in network.parameters()) < _MAX_MUON_PARAMETERS
    for name, weight in network.named_parameters():
        is_hidden_matrix = weight.ndim > 1 and min(weight.shape[:2]) > 1 and not has_label_rows(name)
        (muon_weights if is_hidden_matrix and is_small else adam_weights).append(weight)
    adam = torch.optim.AdamW(adam_weights, betas=(0.9, 0.98), weight_decay=0.0, fused=not is_small)
    return [Muon(muon_weights), adam] if muon_weights else [adam]
