"""Semivalues, each as the chance of every coalition size that a player may join."""

import math
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from cgt.base.numbers import Array, as_numbers, holds_symbols, objects, to_exact, to_result

# A chance below the least float is given as that float, since only the impossible gets 0.
_LEAST_FLOAT_BITS = 1074


def binomials(n: int) -> Array:
    """Row n of Pascal's triangle, in Python integers."""
    return objects(accumulate(range(n), lambda last, k: last * (n - k) // (k + 1), initial=1))


class Weighting:
    """A player joins s of the other n - 1 with chance ``chances[s]``, all such sets alike.

    With `exact`, methods return Fractions or expressions, and otherwise floats.

    Examples
    --------
    >>> import cgt, fractions, numpy
    >>> half = fractions.Fraction(1, 2)
    >>> cgt.structure.Weighting(2, False, numpy.array([half, half])).all_absent([0, 1])
    array([1. , 0.5])
    """

    name = "Semivalue"

    def __init__(self, n: int, exact: bool, chances: Array | None = None) -> None:
        self.n, self.exact = n, exact
        if chances is not None:
            self.chances = chances

    @cached_property
    def chances(self) -> Array:
        """The exact chance of each size."""
        raise NotImplementedError

    def exactly(self) -> "Weighting":
        """The same semivalue with exact results."""
        return type(self)(self.n, True, self.__dict__.get("chances"))

    def mirrored(self) -> "Weighting":
        """The semivalue that swaps those who are present and those who are absent."""
        return Weighting(self.n, self.exact, self.chances[::-1])

    def average(self, sums: Array) -> Array:
        """The semivalue, from each player's marginal contributions summed by coalition size."""
        sets = binomials(self.n - 1)
        if sums.dtype == np.float64:
            return (sums / sets.astype(float)) @ self.chances.astype(float)
        weights = self.chances / sets
        if holds_symbols(weights):
            return sums.astype(object) @ weights
        # Over one denominator the products are integers, and floats are rounded only once.
        denominator = math.lcm(*(weight.denominator for weight in weights))
        numerators = objects(w.numerator * (denominator // w.denominator) for w in weights)
        totals = sums.astype(object) @ numerators
        return (
            totals * Fraction(1, denominator)
            if self.exact
            else (totals / denominator).astype(float)
        )

    def all_absent(self, counts: Array) -> Array:
        """For each count k, the chance that k given other players are all absent."""
        distinct, positions = np.unique(counts, return_inverse=True)
        chances = objects(self._all_absent(int(k)) for k in distinct)
        return (chances if self.exact else chances.astype(float))[positions]

    def present_and_absent(self, most: int) -> Array:
        """In floats, the chance that a given others are present and b absent, for a, b <= most."""
        chances, others, sizes = np.zeros((most + 1, most + 1)), self.n - 1, np.arange(self.n)
        present = self._float_chances
        for a in range(min(most, others) + 1):
            both = present
            for b in range(min(most, others - a) + 1):
                chances[a, b] = both.sum()
                both = both * np.maximum(others - sizes - b, 0) / max(others - a - b, 1)
            present = present * np.maximum(sizes - a, 0) / max(others - a, 1)
        return chances

    def fewer_present(self, count: int) -> Array:
        """For each r below n, the chance that fewer than `count` of r given others are present."""
        chances = self.chances if self.exact else self._float_chances
        sizes, found = objects(range(self.n)) if self.exact else np.arange(self.n), []
        for r in range(self.n - 1, -1, -1):
            # `chances` is by the number present among r. Leave one of them out, at random.
            found.append(chances[:count].sum())
            chances = (chances[:-1] * sizes[r:0:-1] + chances[1:] * sizes[1 : r + 1]) / max(r, 1)
        return objects(found[::-1]) if self.exact else np.array(found[::-1])

    @cached_property
    def _float_chances(self) -> Array:
        return self.chances.astype(float)

    def _all_absent(self, k: int) -> Any:
        others = self.n - 1
        if self.exact:
            # C(others - k, s) of the C(others, s) sets of size s avoid all k.
            avoiding = binomials(others - k)
            sizes = slice(len(avoiding))
            return (self.chances[sizes] * avoiding / binomials(others)[sizes]).sum()
        left = others - np.arange(others - k)
        return self._float_chances[: others - k + 1] @ np.cumprod(np.r_[1.0, (left - k) / left])


class Shapley(Weighting):
    """Every size is equally likely."""

    name = "Shapley value"

    @cached_property
    def chances(self) -> Array:
        """The exact chance of each size."""
        return np.full(self.n, Fraction(1, self.n), dtype=object)

    def mirrored(self) -> Weighting:
        """Itself."""
        return self

    def present_and_absent(self, most: int) -> Array:
        """A! b! / (a + b + 1)!, for a, b <= most."""
        a, b = np.ogrid[: most + 1, : most + 1]
        return np.cumprod(np.maximum(b, 1) / (a + b + 1), axis=1)

    def fewer_present(self, count: int) -> Array:
        """The player's place among the r and itself is uniform."""
        if self.exact:
            return objects(Fraction(min(count, r + 1), r + 1) for r in range(self.n))
        return np.minimum(count / np.arange(1, self.n + 1), 1)

    def _all_absent(self, k: int) -> Any:
        return Fraction(1, k + 1) if self.exact else 1 / (k + 1)


class Banzhaf(Weighting):
    """Every coalition is equally likely."""

    name = "Banzhaf value"

    @cached_property
    def chances(self) -> Array:
        """The exact chance of each size."""
        return binomials(self.n - 1) * Fraction(1, 2 ** (self.n - 1))

    def mirrored(self) -> Weighting:
        """Itself."""
        return self

    def present_and_absent(self, most: int) -> Array:
        """1 / 2^(a + b), for a, b <= most."""
        return np.ldexp(1.0, -np.add(*np.ogrid[: most + 1, : most + 1]))

    def fewer_present(self, count: int) -> Array:
        """The number present is binomial."""
        if self.exact:
            sets = (sum(math.comb(r, s) for s in range(min(count, r + 1))) for r in range(self.n))
            return objects(Fraction(some, 2**r) for r, some in enumerate(sets))
        from scipy.special import bdtr

        return bdtr(np.minimum(count - 1, np.arange(self.n)), np.arange(self.n), 0.5)

    def _all_absent(self, k: int) -> Any:
        return Fraction(1, 2**k) if self.exact else math.ldexp(1.0, -min(k, _LEAST_FLOAT_BITS))


INDICES: dict[str, type[Weighting]] = {"shapley": Shapley, "banzhaf": Banzhaf}


def from_weights(weights: Any, n: int, exact: bool) -> Weighting:
    """A user's weights, for each coalition of a size or for all coalitions of a size together.

    Weights that sum to 1 in both readings sit on the sizes 0 and n - 1, where the two agree.
    """
    if isinstance(weights, str | dict | set) or not hasattr(weights, "__len__"):
        raise TypeError(f"weights must be a sequence with one number for each size 0..{n - 1}")
    given = as_numbers(weights, lambda size: f"the weight of size {size}")
    if len(given) != n:
        raise ValueError(f"weights needs {n} numbers, for the sizes 0..{n - 1}, not {len(given)}")
    symbolic = holds_symbols(given)
    for size in () if symbolic else np.flatnonzero(given < 0)[:1]:
        raise ValueError(f"the weight of size {size} must not be negative: {given[size]}")
    by_size = to_result(to_exact(given), exact=True)
    by_coalition = by_size * binomials(n - 1)
    slack = Fraction(1, 10**9) if given.dtype == np.float64 else 0
    for chances in (by_coalition, by_size):
        excess = chances.sum() - 1
        if excess.simplify() == 0 if symbolic else abs(excess) <= slack:
            return Weighting(n, exact or symbolic, chances)
    total = by_coalition.sum()
    raise ValueError(
        f"weights must sum to 1 over the coalitions of the other {n - 1} players, counting "
        f"weights[s] C({n - 1}, s) times, or else over the sizes; their plain sum is {given.sum()}"
        + (
            f" and their sum over coalitions is {float(total):g}"
            if n < 500 and not symbolic
            else ""
        )
    )
