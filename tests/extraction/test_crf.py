"""The lattice's marginals and best path, against an enumeration of all paths."""

from itertools import product

import numpy as np
import pytest

from inkgrade.extraction.sequence.crf import Lattice
from inkgrade.extraction.sequence.states import Order, Role, classify_orders

LABELS = [("1",), ("2", "a"), ("2", "b")]
ORDERS = classify_orders(LABELS)


def enumerate_paths(scores):
    """Yield each path's states, whether each segment is a label, and the path's weight."""
    factors = np.exp(scores)
    for targets in product(range(len(LABELS) + 1), repeat=len(scores)):
        state, states, weight = 0, [], 1.0
        for index, target in enumerate(targets):
            if target:
                order = ORDERS[state, target]
                weight *= factors[index, target, :2].sum() * factors[index, target, len(Role) + order]
                weight /= (ORDERS[state, 1:] == order).sum()
                state = target
            else:
                weight *= factors[index, state, 2 : len(Role)].sum()
            states.append(state)
        yield states, list(map(bool, targets)), weight


@pytest.mark.parametrize("seed", range(4))
def test_inference_equals_enumeration(seed):
    scores = np.random.default_rng(seed).normal(0, 2, (4, len(LABELS) + 1, len(Role) + len(Order)))
    paths = list(enumerate_paths(scores))
    total = sum(weight for *_, weight in paths)
    expected = np.zeros((4, len(LABELS) + 1, 2))
    for states, are_labels, weight in paths:
        expected[range(4), states, list(map(int, are_labels))] += weight / total

    lattice = Lattice(scores, ORDERS)
    marginals = lattice.compute_marginals()
    assert marginals.log_partition == pytest.approx(np.log(total))
    assert marginals.roles[..., 2:].sum(axis=2) == pytest.approx(expected[..., 0])
    assert marginals.roles[..., :2].sum(axis=2) == pytest.approx(expected[..., 1])
    assert marginals.orders.sum(axis=2) == pytest.approx(expected[..., 1])
    assert lattice.find_best_path().states == max(paths, key=lambda path: path[2])[0]


def test_a_long_lattice_with_contradictory_constraints_stays_finite():
    scores = np.random.default_rng(0).normal(0, 40, (2000, len(LABELS) + 1, len(Role) + len(Order)))
    allowed = np.random.default_rng(1).random((*scores.shape[:2], len(Role))) < 0.03
    probabilities = Lattice(scores, ORDERS, allowed).compute_marginals().roles
    assert probabilities.sum(axis=(1, 2)) == pytest.approx(np.ones(len(scores)))


def test_orders_describe_the_distance_in_the_key():
    assert ORDERS[0, 1:].tolist() == [Order.FIRST, Order.OTHER_FIRST, Order.OTHER_FIRST]
    assert ORDERS[1, 1:].tolist() == [Order.SAME, Order.NEXT, Order.NEAR]
    assert ORDERS[2, 1:].tolist() == [Order.EARLIER, Order.SAME, Order.SIBLING]
