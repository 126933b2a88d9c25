"""Exact counts of a weighted vote's coalitions, by size and by weight."""

from collections.abc import Iterable

import numpy as np

from cgt.base.numbers import Array

MAX_CELLS = 20_000_000
MAX_STEPS = 1_000_000_000


def steps_for(voters: int, width: int) -> float:
    """The additions in a pass over some voters; infinite if their counts would not fit."""
    cells = (voters + 1) * width * (1 + voters / 300)
    return voters * cells if cells <= MAX_CELLS and voters * cells <= MAX_STEPS else np.inf


class Tally:
    """``counts[s, w]`` is the number of coalitions of size s and weight w, for w below `width`."""

    def __init__(self, weights: Iterable[int], width: int) -> None:
        weights = list(weights)
        self.counts = np.zeros((len(weights) + 1, width), np.int64 if len(weights) < 63 else object)
        self.counts[0, 0], self._voters = 1, 0
        for weight in weights:
            self.add(weight)

    def add(self, weight: int) -> None:
        """Count with one more voter."""
        self._voters += 1
        if (room := self.counts.shape[1] - weight) > 0:
            self.counts[1 : self._voters + 1, weight:] += self.counts[: self._voters, :room]

    def remove(self, weight: int) -> None:
        """Count without one of the voters."""
        if (room := self.counts.shape[1] - weight) > 0:
            for size in range(self._voters):
                self.counts[size + 1, weight:] -= self.counts[size, :room]
        self._voters -= 1

    def without(self, weight: int) -> Array:
        """The counts among all voters but one of this weight, for each size that they can have."""
        self.remove(weight)
        counts = self.counts[: self._voters + 1].copy()
        self.add(weight)
        return counts
