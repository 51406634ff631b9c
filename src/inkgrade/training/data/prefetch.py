"""Generate batches in worker processes, so that a GPU does not wait for them."""

import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

_SEEDS_FOR_EACH_STEP = 1024  # more than any worker count, so that a resumed run repeats no stream


class _BatchStream(IterableDataset[Any]):
    def __init__(self, generate_batches: Callable[[int], Iterator[Any]], seed: int) -> None:
        self._generate_batches, self._seed = generate_batches, seed

    def __iter__(self) -> Iterator[Any]:
        worker = get_worker_info()
        return self._generate_batches(self._seed * _SEEDS_FOR_EACH_STEP + (worker.id if worker else 0))


def prefetch_batches(generate_batches: Callable[[int], Iterator[Any]], seed: int) -> Iterator[Any]:
    """Use one process for each of torch's threads. Samplers are closures, so that needs `fork`."""
    if "fork" not in multiprocessing.get_all_start_methods():
        return generate_batches(seed)
    cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork
    loader = DataLoader(
        _BatchStream(generate_batches, seed),
        batch_size=None,
        num_workers=torch.get_num_threads(),
        collate_fn=lambda batch: batch,
        multiprocessing_context="fork",
        prefetch_factor=16,
        in_order=False,
    )
    return iter(loader)
