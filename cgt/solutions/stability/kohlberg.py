"""Kohlberg's criterion, checked in exact arithmetic from the weights that the rounds supply."""

from collections.abc import Iterable

import numpy as np

from cgt.base.lattice import masks_at
from cgt.base.numbers import Array, objects
from cgt.solutions.stability.programme import Round
from cgt.solutions.stability.span import Span
from cgt.solutions.stability.surplus import Surplus


def meets_kohlberg(
    surplus: Surplus, payoff: Array, rounds: Iterable[Round], individually_rational: bool
) -> bool:
    """Whether at each level of excess, the coalitions at that level or above are balanced.

    A round must show coalitions that have the largest excess of those still open, and that are
    balanced with the help of settled ones. A coalition in the span of a balanced collection can
    join it, so once the span is everything, the criterion holds at every level.
    """
    if payoff.sum() != surplus.gain(surplus.grand) or (individually_rational and payoff.min() < 0):
        return False
    span = Span(surplus.n)
    for step in rounds:
        bitmasks = [*step.weights, *step.floors]
        members = masks_at(np.array(bitmasks), surplus.n).astype(np.int8)
        weights = objects([*step.weights.values(), *step.floors.values()])
        due = [surplus.gain(bitmask) - step.level for bitmask in step.weights] + [0] * len(
            step.floors
        )
        if not (
            step.weights
            and (individually_rational or not step.floors)
            and weights.min() > 0
            and (members @ payoff).tolist() == due
            and span.holds_vector(weights @ members)
            and surplus.worst_exactly(payoff, step.level, span) is None
        ):
            return False
        for bitmask in bitmasks:
            span.add(bitmask)
    return span.freedom == 0
