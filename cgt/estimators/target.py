"""A symmetric semivalue as a sum over coalition sizes of means of v(S) - v(N - S).

With x the membership vector, the value is ``constant * (v(N) - v(empty))`` plus, for each size
s up to n/2, the mean over that size of ``scale[s] * (x - centre[s]) * (v(S) - v(N - S))``.
"""

from dataclasses import dataclass

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.weighting import Weighting
from cgt.estimators.quantity import size_chances


@dataclass(frozen=True)
class Target:
    """`scales` and `centres` cover the sizes 0..n. A stratum is a size with its complement."""

    n: int
    constant: float
    scales: Array
    centres: Array

    @property
    def sizes(self) -> Array:
        """The smaller size of each stratum."""
        return np.arange(1, self.n // 2 + 1)

    @property
    def stratum_scales(self) -> Array:
        """The scale of each stratum. The middle size is its own complement, and counts half."""
        return self.scales[self.sizes] / (1 + (2 * self.sizes == self.n))

    @property
    def spreads(self) -> Array:
        """The root mean square of a weight in each stratum."""
        share = self.sizes / self.n
        return self.stratum_scales * np.sqrt(
            share * (1 - share) + (share - self.centres[self.sizes]) ** 2
        )

    def weights(self, masks: Masks, strata: Array) -> Array:
        """What each pair's difference is multiplied by, for each player."""
        return self.stratum_scales[strata, None] * (masks - self.centres[strata + 1, None])


def target_for(semivalue: Weighting) -> Target:
    """The target of a semivalue for which `is_symmetric` holds."""
    n, chances = semivalue.n, size_chances(semivalue)
    sizes, scales, centres = np.arange(1, n), np.zeros(n + 1), np.full(n + 1, 0.5)
    # What all coalitions of a size weigh together, if the player is in them and if it is not.
    inside, outside = chances[:-1] * n / sizes, chances[1:] * n / (n - sizes)
    scales[1:-1] = inside + outside
    np.divide(outside, scales[1:-1], out=centres[1:-1], where=scales[1:-1] > 0)
    return Target(n, chances[0], scales, centres)
