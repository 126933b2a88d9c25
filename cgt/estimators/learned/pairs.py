"""Complementary pairs of coalitions, drawn by size and without replacement."""

import numpy as np

from cgt.base.draws import random_masks
from cgt.base.numbers import Array, Masks
from cgt.base.weighting import binomials
from cgt.estimators.evaluator import Evaluator
from cgt.estimators.sizes import halves_at, with_complements

_ENDLESS = 1e300
# A size is listed once a quarter of it is wanted, since random draws would often come twice.
_LISTED_FROM = 4


class Pairs:
    """The pairs drawn so far. Stratum h has the coalitions of size h + 1 and their complements.

    Their worths are those of the game less an additive game, `set_aside`.
    """

    def __init__(self, evaluate: Evaluator, generator: np.random.Generator, ends: Array) -> None:
        self.n, self._evaluate, self._generator = evaluate.game.n, evaluate, generator
        sizes = np.arange(1, self.n // 2 + 1)
        counts = binomials(self.n)[sizes] // (1 + (2 * sizes == self.n)).astype(object)
        self.populations = np.minimum(counts, _ENDLESS).astype(float)
        self.counts = np.zeros(len(sizes), dtype=np.int64)
        self.masks, self.strata = np.zeros((0, self.n), dtype=bool), np.zeros(0, dtype=np.int64)
        self.ends, self.worths, self.set_aside = ends, np.zeros((2, 0)), np.zeros(self.n)
        self._seen: set[bytes] = set()

    def put_aside(self, amounts: Array) -> None:
        """From now on, leave out the additive game with these amounts. It is done only once."""
        self.set_aside, self.ends = amounts, self.ends - [0, amounts.sum()]
        self.worths = self.worths - [self.masks @ amounts, ~self.masks @ amounts]

    def remainder(self, masks: Masks, worths: Array) -> Array:
        """The game's worths less the additive game."""
        return worths - masks @ self.set_aside if self.set_aside.any() else worths

    def evaluate(self, masks: Masks) -> Array:
        """The remainder for some coalitions."""
        return self.remainder(masks, self._evaluate(masks))

    def _candidates(self, stratum: int, wanted: int) -> Masks:
        size, population = stratum + 1, self.populations[stratum]
        if population > _LISTED_FROM * (self.counts[stratum] + wanted):
            return random_masks(self._generator, np.full(wanted, size), self.n)
        return halves_at(self._generator.permutation(int(population)), self.n, size)

    def grow_to(self, counts: Array) -> None:
        """Draw and evaluate new pairs until each stratum has this many."""
        new = []
        for stratum, count in enumerate(counts.tolist()):
            while self.counts[stratum] < count:
                masks = self._candidates(stratum, count - self.counts[stratum])
                for mask, key in zip(masks, np.packbits(masks ^ masks[:, :1], axis=1), strict=True):
                    if self.counts[stratum] < count and key.tobytes() not in self._seen:
                        self._seen.add(key.tobytes())
                        self.counts[stratum] += 1
                        new.append(mask)
        if new:
            masks = np.array(new)
            worths = self.evaluate(with_complements(masks)).reshape(2, -1)
            self.worths, self.masks = (
                np.hstack([self.worths, worths]),
                np.vstack([self.masks, masks]),
            )
            self.strata = np.r_[self.strata, masks.sum(axis=1) - 1]

    @property
    def differences(self) -> Array:
        """v(S) - v(N - S) for each pair."""
        return self.worths[0] - self.worths[1]

    def first_and_last(self) -> Array:
        """Each player's contribution to nobody and to everyone else, from the first n pairs."""
        steps = self.worths[:, : self.n] - self.ends[:, None]
        return steps[:, np.argsort(self.masks[: self.n].argmax(axis=1))] * [[1], [-1]]
