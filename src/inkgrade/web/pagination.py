"""Pagination of long lists. The query parameter `screen` selects the slice, because `page` means a scan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from inkgrade.web import fields

T = TypeVar("T")


@dataclass(frozen=True)
class Pagination(Generic[T]):
    items: Sequence[T]
    number: int  # from 1
    last_number: int


def paginate_items(items: Sequence[T], size: int) -> Pagination[T]:
    """Return the requested slice of at most `size` items. A number out of range is clamped."""
    last_number = max(1, math.ceil(len(items) / size))
    number = min(max(1, fields.get_integer("screen", 1)), last_number)
    return Pagination(items[(number - 1) * size : number * size], number, last_number)
