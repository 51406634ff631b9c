"""A training example: an encoded booklet, and the paths through it that its labels allow."""

from typing import NamedTuple

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.extraction.sequence.booklet import EncodedBooklet


class Example(NamedTuple):
    segment_features: Array
    state_features: Array  # float16, because they take most of the memory
    orders: Array
    allowed_roles: Array
    allowed_transitions: Array | None


def create_example(
    booklet: EncodedBooklet, allowed_roles: Array, allowed_transitions: Array | None = None
) -> Example:
    state_features = booklet.state_features.astype(np.float16)
    return Example(
        booklet.segment_features, state_features, booklet.orders, allowed_roles, allowed_transitions
    )
