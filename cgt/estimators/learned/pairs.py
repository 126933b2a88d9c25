"""Complementary pairs of coalitions, drawn by size and without replacement."""

from itertools import combinations, islice

import numpy as np

from cgt.base.draws import random_masks
from cgt.base.numbers import Array, Masks
from cgt.base.weighting import binomials
from cgt.estimators.evaluator import Evaluator

_ENDLESS = 1e300


class Pairs:
    """The pairs drawn so far. Stratum h has the coalitions of size h + 1 and their complements."""

    def __init__(self, evaluate: Evaluator, generator: np.random.Generator) -> None:
        self.n, self._evaluate, self._generator = evaluate.game.n, evaluate, generator
        sizes = np.arange(1, self.n // 2 + 1)
        counts = binomials(self.n)[sizes] // (1 + (2 * sizes == self.n)).astype(object)
        self.populations = np.minimum(counts, _ENDLESS).astype(float)
        self.counts = np.zeros(len(sizes), dtype=np.int64)
        self.masks, self.strata = np.zeros((0, self.n), dtype=bool), np.zeros(0, dtype=np.int64)
        self.worths = np.zeros((2, 0))
        self._seen: set[bytes] = set()
        self._repeats = False

    def allow_repeats(self) -> None:
        """From now on, draw with replacement: in a noisy game no size is ever used up."""
        self._repeats, self.populations = True, np.full(len(self.counts), _ENDLESS)

    def _candidates(self, stratum: int, wanted: int) -> Masks:
        size, population = stratum + 1, self.populations[stratum]
        if population > 4 * (self.counts[stratum] + wanted):
            return random_masks(self._generator, np.full(wanted, size), self.n)
        # The first half of the middle size holds one of each complementary pair.
        members = np.array(list(islice(combinations(range(self.n), size), int(population))))
        masks = np.zeros((len(members), self.n), dtype=bool)
        np.put_along_axis(masks, self._generator.permutation(members), True, axis=1)
        return masks

    def grow_to(self, counts: Array) -> None:
        """Draw and evaluate new pairs until each stratum has this many."""
        new = []
        for stratum, count in enumerate(counts.tolist()):
            while self.counts[stratum] < count:
                masks = self._candidates(stratum, count - self.counts[stratum])
                for mask, key in zip(masks, np.packbits(masks ^ masks[:, :1], axis=1), strict=True):
                    usable = self._repeats or key.tobytes() not in self._seen
                    if self.counts[stratum] < count and usable:
                        self._seen.add(key.tobytes())
                        self.counts[stratum] += 1
                        new.append(mask)
        if new:
            masks = np.array(new)
            self.worths = np.hstack(
                [self.worths, self._evaluate(np.vstack([masks, ~masks])).reshape(2, -1)]
            )
            self.masks, self.strata = (
                np.vstack([self.masks, masks]),
                np.r_[self.strata, masks.sum(axis=1) - 1],
            )

    @property
    def differences(self) -> Array:
        """v(S) - v(N - S) for each pair."""
        return self.worths[0] - self.worths[1]
