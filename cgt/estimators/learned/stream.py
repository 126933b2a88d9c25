"""Pairs past those that are kept: they measure the error of a model that is now fixed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cgt.base.draws import random_masks
from cgt.base.numbers import Array, Masks
from cgt.estimators.learned.crossfit import CrossFit
from cgt.estimators.learned.design import PAIRS_PER_STRATUM
from cgt.estimators.learned.pairs import Pairs
from cgt.estimators.run import Run
from cgt.estimators.sharing import apportion, cells_in_batches
from cgt.estimators.sizes import halves_at, numbers_of, with_complements
from cgt.estimators.target import Target

# Replacement costs under an eighth of the variance in a stratum this many times its sample.
_REPLACED_FROM = 8
_MOST_ROWS_AT_ONCE = 2048


class Sums(NamedTuple):
    """An estimate, its variance, and the sum of the squares of the variance's terms."""

    values: Array
    squares: Array
    fourths: Array

    def blend(self, other: "Sums", share: float) -> "Sums":
        """The weighted mean with an uncorrelated estimate, which gets this share."""
        parts = zip(self, other, (1, 2, 4), strict=True)
        return Sums(*((1 - share) ** k * ours + share**k * theirs for ours, theirs, k in parts))


class _Urn:
    """The pairs of one size that have not been drawn yet, at a byte each."""

    def __init__(self, population: int, seen: Array, generator: np.random.Generator) -> None:
        self._unseen, self._generator = np.ones(population, dtype=bool), generator
        self._unseen[seen] = False
        self._left = population - len(seen)
        self._shuffled: Array | None = None

    def draw(self, count: int) -> Array:
        """The numbers of some of them, at random."""
        if self._shuffled is None and _REPLACED_FROM * (self._left - count) < len(self._unseen):
            self._shuffled = self._generator.permutation(np.flatnonzero(self._unseen))
        self._left -= count
        if self._shuffled is not None:  # So few are left that most tries would miss.
            return self._shuffled[self._left : self._left + count]
        drawn = []
        while count:
            tries = np.unique(self._generator.integers(len(self._unseen), size=count))
            drawn.append(tries[self._unseen[tries]])
            self._unseen[tries], count = False, count - len(drawn[-1])
        return np.concatenate(drawn)


class Stream:
    """A second estimate, which is unbiased whatever the kept pairs were.

    In each stratum the kept pairs give their own part, and new ones stand for the rest. A vast
    stratum is sampled with replacement instead. So are all that are not exhausted if the noise
    is loud, since a pair then has as much to tell the second time.
    """

    def __init__(
        self, run: Run, target: Target, pairs: Pairs, fit: CrossFit, shares: Array, most: int
    ) -> None:
        self._run, self._target, self._pairs, self._fit = run, target, pairs, fit
        self._shares, self._left = shares, pairs.populations - pairs.counts
        unlimited = np.zeros(len(shares), dtype=np.int64)
        largest = pairs.counts + apportion(shares, most, unlimited, self._left)
        loud = bool(run.noisy) and run.noise.loudness == 1
        self.replaced = (self._left > 0) & (loud | (pairs.populations > _REPLACED_FROM * largest))
        self._room = np.where(self.replaced, np.inf, self._left)
        self._urns = {
            stratum: _Urn(
                int(pairs.populations[stratum]),
                numbers_of(pairs.masks[pairs.strata == stratum], stratum + 1),
                run.generator,
            )
            for stratum in np.flatnonzero(~self.replaced & (self._left > 0)).tolist()
        }
        own = ~self.replaced[pairs.strata]
        terms = self._terms(pairs.masks[own], pairs.differences[own])
        self._known = fit.mixture_value() + (1 / pairs.populations[pairs.strata[own]]) @ terms
        self._asked, self.counts = np.zeros((2, len(shares)), dtype=np.int64)
        self._sums = np.zeros((3, len(shares), run.n))

    @property
    def count(self) -> int:
        """The pairs drawn so far."""
        return int(self.counts.sum())

    @property
    def exhausted(self) -> bool:
        """Whether every pair has been drawn."""
        return bool(np.all(self.counts == self._room))

    def _terms(self, masks: Masks, differences: Array) -> Array:
        strata = masks.sum(axis=1) - 1
        residuals = differences / self._fit.unit - self._fit.predict(masks, strata)
        return residuals[:, None] * self._target.weights(masks, strata)

    def _draw(self, strata: Array) -> Masks:
        n, replaced = self._run.n, self.replaced[strata]
        masks = np.empty((len(strata), n), dtype=bool)
        masks[replaced] = random_masks(self._run.generator, strata[replaced] + 1, n)
        for stratum in np.unique(strata[~replaced]).tolist():
            rows = np.flatnonzero(strata == stratum)
            masks[rows] = halves_at(self._urns[stratum].draw(len(rows)), n, stratum + 1)
        return masks

    def requests(self, total: int) -> Iterator[tuple[Masks, Masks]]:
        """The pairs that bring the stream up to this many."""
        least = np.minimum(np.maximum(self._asked, PAIRS_PER_STRATUM), self._room)
        # Kept pairs that still count use up some of their stratum's share.
        kept = np.where(self.replaced, 0, self._pairs.counts)
        counts = apportion(self._shares, total + kept.sum(), least + kept, self._room + kept) - kept
        new, self._asked = counts - self._asked, counts
        step = min(self._run.evaluate.batch // 2, _MOST_ROWS_AT_ONCE) or 1
        for strata in cells_in_batches(new, step):
            masks = self._draw(strata)
            yield masks, with_complements(masks)

    def add(self, masks: Masks, worths: Array) -> None:
        """Take in the worths of some halves, in order of size, and of their complements."""
        worths = self._pairs.remainder(with_complements(masks), worths)
        terms = self._terms(masks, np.subtract(*np.split(worths, 2)))
        strata = masks.sum(axis=1) - 1
        present, starts, counts = np.unique(strata, return_index=True, return_counts=True)
        squares = terms * terms
        self._sums[:, present] += np.add.reduceat(
            [terms, squares, squares * squares], starts, axis=1
        )
        self.counts[present] += counts

    def _design(self) -> tuple[Array, Array]:
        """The share of each stratum that it stands for, and the finite population correction."""
        unseen = np.where(self.replaced, 1, self._left / self._pairs.populations)
        return unseen, 1 - self.counts / np.maximum(self._room, 1)

    def share(self) -> float:
        """Its weight beside the estimate from the kept pairs, by the variances of their designs."""
        unseen, finite = self._design()
        ours = self._shares**2 @ (unseen**2 * finite / np.maximum(self.counts, 1))
        theirs = self._shares**2 @ (self._left / self._pairs.populations / self._pairs.counts)
        return float(theirs / (ours + theirs)) if ours else 1.0

    def sums(self) -> Sums:
        """The estimate from the stream."""
        unseen, finite = (factor[:, None] for factor in self._design())
        counts, (plain, squares, fourths) = np.maximum(self.counts[:, None], 1.0), self._sums
        factors = unseen**2 * finite / counts
        variances = np.maximum(squares - plain**2 / counts, 0) / np.maximum(counts - 1, 1)
        return Sums(
            self._known + (unseen * plain / counts).sum(axis=0),
            (factors * variances).sum(axis=0),
            ((factors / counts) ** 2 * fourths).sum(axis=0),
        )
