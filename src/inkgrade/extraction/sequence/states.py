"""The label space of the sequence model.

Each segment has a Role and a state. State 0 precedes the first answer, and state `i + 1` is question `i` of
the key. Only a label role changes the state, and each change has an Order.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.extraction.labels import LabelParts


class Role(IntEnum):
    WRITTEN_LABEL = 0  # starts an answer and is part of it; the number itself may be missing
    PRINTED_LABEL = 1  # starts a question on a printed paper, and is not part of the answer
    COPIED_QUESTION = 2
    ANSWER = 3
    LIST_ITEM = 4
    SECTION_HEADING = 5
    HEADER = 6  # also a footer, a logo, an examiner's mark or noise
    COVER = 7
    ROUGH_WORK = 8
    PRINTED_TEXT = 9


LABEL_ROLES = slice(Role.WRITTEN_LABEL, Role.COPIED_QUESTION)
BODY_ROLES = slice(Role.COPIED_QUESTION, Role.SECTION_HEADING)
NON_ANSWER_ROLES = slice(Role.SECTION_HEADING, len(Role))
CONTINUING_ROLES = slice(Role.COPIED_QUESTION, len(Role))
ANSWER_ROLES = [Role.WRITTEN_LABEL, Role.COPIED_QUESTION, Role.ANSWER, Role.LIST_ITEM]


class Order(IntEnum):
    """Where a question lies in the key, relative to the question before it in the booklet."""

    FIRST = 0  # the booklet starts with the first question
    OTHER_FIRST = 1
    SAME = 2
    NEXT = 3
    SIBLING = 4  # a later part of the same question
    NEAR = 5  # skips up to three questions
    FAR = 6
    EARLIER = 7


def classify_orders(labels: Sequence[LabelParts]) -> Array:
    """Return the Order of each transition between the states of a key with `labels`, shaped (from, to)."""
    states = np.arange(len(labels) + 1)
    distances = states - states[:, None]
    parents = [(), *(label[:-1] for label in labels)]
    parent_ids = np.array([parents.index(parent) for parent in parents])
    are_siblings = (parent_ids == parent_ids[:, None]) & (parent_ids > 0) & (distances > 0)
    orders: Array = np.select(
        [distances == 0, are_siblings, distances == 1, distances > 4, distances > 0],
        [Order.SAME, Order.SIBLING, Order.NEXT, Order.FAR, Order.NEAR],
        Order.EARLIER,
    )
    orders[0] = np.where(states == 1, Order.FIRST, Order.OTHER_FIRST)
    return orders
