"""What is estimated. A method says which quantities it can estimate, and assumes none."""

from typing import Any, TypeAlias

import numpy as np

from cgt._util.arguments import require_choice
from cgt.base.numbers import Array, holds_symbols
from cgt.base.weighting import Banzhaf, Shapley, Weighting, from_weights

# Another kind, such as an interaction index, joins as a union. The tests below are false for it.
Quantity: TypeAlias = Weighting

_NAMED = {"shapley": Shapley, "banzhaf": Banzhaf}


def read_quantity(given: Any, n: int) -> Quantity:
    """The quantity for a name, a `Weighting`, or weights as `cgt.semivalue` takes them."""
    if isinstance(given, str):
        require_choice(given, "quantity", _NAMED)
        return _NAMED[given](n, False)
    weighting = given if isinstance(given, Weighting) else from_weights(given, n, False)
    if weighting.n != n:
        raise ValueError(f"quantity is for {weighting.n} players, and the game has {n}")
    if holds_symbols(weighting.chances):
        raise TypeError("sampling needs numbers: substitute values for the weights' symbols")
    return type(weighting)(n, False, weighting.chances)


def size_chances(semivalue: Weighting) -> Array:
    """The chance that a player joins 0, 1, ..., n - 1 others, in floats."""
    if isinstance(semivalue, Shapley):
        return np.full(semivalue.n, 1 / semivalue.n)
    return semivalue.chances.astype(float)


def is_semivalue(quantity: object) -> bool:
    """Whether it is a mean of marginal contributions, weighted by the size joined."""
    return isinstance(quantity, Weighting)


def is_symmetric(quantity: object) -> bool:
    """Whether it is a semivalue that weighs a coalition and its complement alike."""
    if isinstance(quantity, Shapley | Banzhaf):
        return True
    return isinstance(quantity, Weighting) and np.array_equal(
        quantity.chances, quantity.chances[::-1]
    )


def is_shapley(quantity: object) -> bool:
    """Whether it is the Shapley value, by name or by its weights."""
    if isinstance(quantity, Shapley):
        return True
    return isinstance(quantity, Weighting) and bool(np.all(quantity.chances == quantity.chances[0]))
