"""Exact inference in the conditional random field: marginals and the best path."""

from typing import NamedTuple

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.extraction.sequence.states import (
    BODY_ROLES,
    CONTINUING_ROLES,
    LABEL_ROLES,
    NON_ANSWER_ROLES,
    Order,
    Role,
)

# Constraints are finite, so contradictory ones still have a best path. Scores stay far above them.
_FORBIDDEN_FACTOR = 1e-60
_MAX_SCORE = 25.0


class Marginals(NamedTuple):
    roles: Array  # shaped (segments, states, roles)
    orders: Array  # the probability of entering a state, shaped (segments, states, orders)
    log_partition: float


class BestPath(NamedTuple):
    states: list[int]
    roles: list[Role]


class Lattice:
    """The weighted paths through a booklet. It must have at least one segment."""

    def __init__(
        self,
        scores: Array,
        orders: Array,
        allowed_roles: Array | None = None,
        allowed_transitions: Array | None = None,
    ) -> None:
        """`scores` is shaped (segments, states, roles + orders), and `orders` is from `classify_orders`.

        Masks `allowed_roles` (segments, states, roles) and `allowed_transitions` (from, to) are optional.
        """
        factors = np.exp(scores.clip(-_MAX_SCORE, _MAX_SCORE), dtype=np.float64)
        self._role_factors, self._order_factors = factors[..., : len(Role)], factors[..., len(Role) :]
        if allowed_roles is not None:
            self._role_factors = self._role_factors * np.where(allowed_roles, 1.0, _FORBIDDEN_FACTOR)
        self._orders = orders
        # The transitions of one Order share its weight, so that scores do not depend on the key's length.
        transitions = (orders[..., None] == np.arange(len(Order))).astype(np.float64)
        transitions[:, 0] = 0
        transitions /= transitions.sum(axis=1, keepdims=True).clip(min=1)
        if allowed_transitions is not None:
            transitions *= np.where(allowed_transitions, 1.0, _FORBIDDEN_FACTOR)[..., None]
        self._transitions = transitions
        self._label_factors = self._role_factors[..., LABEL_ROLES].sum(axis=2)
        self._entry_factors = self._order_factors * self._label_factors[..., None]

    def compute_marginals(self) -> Marginals:
        """Run the forward-backward algorithm, rescaling at each segment."""
        segment_count, state_count, _ = self._role_factors.shape
        transitions = self._transitions.reshape(state_count, -1)
        stay_factors = self._role_factors[..., CONTINUING_ROLES].sum(axis=2)
        forward, backward = np.zeros((segment_count + 1, state_count)), np.ones((segment_count, state_count))
        entries, scales = np.empty_like(self._entry_factors), np.empty(segment_count)
        forward[0, 0] = 1
        for index in range(segment_count):
            entries[index] = (forward[index] @ transitions).reshape(state_count, -1) * self._entry_factors[
                index
            ]
            weights = forward[index] * stay_factors[index] + entries[index].sum(axis=1)
            scales[index] = weights.sum()
            forward[index + 1] = weights / scales[index]
        for index in range(segment_count - 1, 0, -1):
            entering = transitions @ (self._entry_factors[index] * backward[index, :, None]).ravel()
            weights = (stay_factors[index] * backward[index] + entering) / scales[index]
            backward[index - 1] = np.minimum(weights, 1e200)  # larger only in an unreachable state
        backward /= scales[:, None]
        orders = entries * backward[..., None]
        roles = self._role_factors * (forward[:-1] * backward)[..., None]
        label_fractions = self._role_factors[..., LABEL_ROLES] / self._label_factors[..., None]
        roles[..., LABEL_ROLES] = orders.sum(axis=2, keepdims=True) * label_fractions
        return Marginals(roles, orders, float(np.log(scales).sum()))

    def find_best_path(self) -> BestPath:
        """Run the Viterbi algorithm over the states, and then choose each segment's role."""
        segment_count, state_count, _ = self._role_factors.shape
        states = np.arange(state_count)
        transition_scores = np.log(self._transitions.sum(axis=2).clip(min=1e-300))
        entry_scores = np.log(self._entry_factors)
        stay_scores = np.log(self._role_factors[..., CONTINUING_ROLES].sum(axis=2))
        scores = np.where(states == 0, 0.0, -np.inf)
        sources = np.empty((segment_count, state_count), int)  # -1 where the segment is no label
        for index in range(segment_count):
            entering = scores[:, None] + transition_scores + entry_scores[index][states, self._orders]
            best_entering, staying = entering.max(axis=0), scores + stay_scores[index]
            sources[index] = np.where(best_entering > staying, entering.argmax(axis=0), -1)
            scores = np.maximum(best_entering, staying)

        path, state = BestPath([], []), int(scores.argmax())
        for index in reversed(range(segment_count)):
            factors, source = self._role_factors[index, state], int(sources[index, state])
            is_body = factors[BODY_ROLES].sum() >= factors[NON_ANSWER_ROLES].sum()
            group = LABEL_ROLES if source >= 0 else BODY_ROLES if is_body else NON_ANSWER_ROLES
            path.states.append(state)
            path.roles.append(Role(group.start + int(factors[group].argmax())))
            state = source if source >= 0 else state
        return BestPath(path.states[::-1], path.roles[::-1])
