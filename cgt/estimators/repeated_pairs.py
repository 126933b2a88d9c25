"""The noise in complementary pairs that a method takes at their word.

A sample's variance falls to 0 as it exhausts a size, and the ends are not sampled at all. In a
noisy game both keep an error, which only repeats can measure and reduce.
"""

from collections.abc import Callable

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.estimators.repeats import Error, Repeats, spread_over
from cgt.estimators.run import Run
from cgt.estimators.sharing import at_most
from cgt.estimators.sizes import with_complements
from cgt.estimators.target import Target

# The share of the pairs that is repeated just to measure the noise.
_MEASURING_SHARE = 0.04


def plan_repeats(target: Target, populations: Array, total: int, loudness: float) -> Array:
    """How many of `total` pairs should be repeats: of the ends, and then of each stratum.

    Neyman's allocation for noise alone follows the weights. What it would give a stratum beyond
    its population are repeats.
    """
    weights, populations = np.r_[target.constant, target.spreads], np.r_[1, populations]
    beyond = np.maximum(loudness * total * weights / weights.sum() - populations, 0)
    stakes = weights / np.sqrt(populations)
    measuring = _MEASURING_SHARE * total * stakes / stakes.sum()
    return np.maximum(beyond, measuring).astype(np.int64)


class RepeatedPairs:
    """Repeats of the ends and of some pairs, with what they change in the target's value."""

    def __init__(
        self,
        run: Run,
        evaluate: Callable[[Masks], Array],
        target: Target,
        ends: Array,
        halves: Masks,
        worths: Array,
        populations: Array,
    ) -> None:
        # Here the ends are the pair of size 0, so a pair's group is its size.
        halves = np.vstack([np.zeros(run.n, dtype=bool), halves])
        masks, self._sizes = with_complements(halves), halves.sum(axis=1)
        first = np.c_[ends, worths].ravel()
        self._repeats = Repeats(evaluate, masks.__getitem__, masks.sum(axis=1), first, run.noise)
        self._populations = np.r_[1, populations]
        self._groups = [np.flatnonzero(self._sizes == s) for s in range(len(self._populations))]
        self._counts = np.array([len(rows) for rows in self._groups])
        self._weights = target.weights(halves, self._sizes - 1)
        self._weights[0] = -target.constant
        self.drawn = np.zeros(len(self._groups), dtype=np.int64)

    @property
    def exhausted(self) -> Masks:
        """For the ends and each stratum, whether all of its pairs are here."""
        return self._counts == self._populations

    @property
    def worths(self) -> Array:
        """The mean worths of the halves and of their complements, with the ends in column 0."""
        return self._repeats.means.reshape(2, -1)

    def grow_within(self, repeats: Array, most: int) -> None:
        """Repeat pairs towards these totals for the ends and each stratum, `most` times at most."""
        repeats = self.drawn + at_most(np.maximum(repeats - self.drawn, 0), most)
        new = spread_over(self._groups, repeats) - spread_over(self._groups, self.drawn)
        self._repeats.draw(np.tile(new, 2))
        self.drawn = repeats

    def part(self) -> Array:
        """These pairs' part in the target's value, if each stands only for itself."""
        return (np.subtract(*self.worths) / self._populations[self._sizes]) @ self._weights

    def error(self, reliance: Array | float = 1.0) -> Error:
        """The error that a variance for sampling without replacement leaves out.

        With m of N pairs drawn, that is m/N of the noise in their mean. `reliance` is how much
        of the estimate rests on these pairs, for the ends and each stratum.
        """
        scales = reliance / np.sqrt(self._populations) / np.sqrt(np.maximum(self._counts, 1))

        def weights(rows: Array) -> Array:
            pairs = rows % len(self._sizes)
            return self._weights[pairs] * scales[self._sizes[pairs], None]

        return self._repeats.error(weights)
