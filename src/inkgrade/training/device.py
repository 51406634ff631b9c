"""The device, floating-point precision and thread count of a training run."""

import os
from functools import cache

import torch

from inkgrade.common.pixels import Array

_MAX_DEFAULT_THREADS = 8


@cache
def get_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Whether `device` has bfloat16 in hardware, which doubles its speed. Emulated bfloat16 is slower."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def create_autocast_context(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def set_thread_count(thread_count: int | None) -> None:
    """Set torch's CPU threads. None means one per core, up to `_MAX_DEFAULT_THREADS`."""
    torch.set_num_threads(thread_count or min(os.cpu_count() or 1, _MAX_DEFAULT_THREADS))


def to_input_tensor(images: Array) -> torch.Tensor:
    """Convert uint8 `images` to floats in [0, 1] on the training device."""
    return torch.from_numpy(images).to(get_device()) / 255
