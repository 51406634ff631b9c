"""Where the independent computations of a stage run: in this process, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class CallRunner(Protocol):
    def __call__(self, calls: Iterable[Callable[[], T]]) -> Iterator[T]:
        """Yield the result of each of `calls`, in order. They must be picklable and free of side effects."""


def run_calls_locally(calls: Iterable[Callable[[], T]]) -> Iterator[T]:
    return (call() for call in calls)
