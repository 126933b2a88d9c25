"""Exact values of a linear model, whose game is additive."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cgt.base.numbers import Array
from cgt.base.weighting import Weighting
from cgt.models.parts import Parts, Solver, UnreadableError, count_targets


@dataclass(frozen=True)
class Linear:
    """Coefficients by output and column, and the intercepts."""

    coefficients: Array
    base: Array
    name = "coefficients"

    @cached_property
    def used(self) -> Array:
        """The columns that it reads, in order."""
        return np.flatnonzero(self.coefficients.any(axis=0))

    def parts(self, owners: Array, outputs: Array, threads: int) -> Parts:
        """Give each used column its player, and choose outputs."""
        return _Terms(self.coefficients[np.ix_(outputs, self.used)], self.base[outputs], owners)


class _Terms:
    def __init__(self, coefficients: Array, base: Array, owners: Array) -> None:
        self._coefficients, self._base, self.terms = coefficients, base[:, None], len(owners)
        self._by_player = np.argsort(owners, kind="stable")
        self._starts = np.flatnonzero(np.diff(owners[self._by_player], prepend=-1))
        self._mean: Array | None = None

    def predict(self, columns: Array) -> tuple[Array, Array]:
        sizes = np.abs(self._base) + np.abs(self._coefficients) @ np.abs(columns)
        return self._base + self._coefficients @ columns, sizes

    def _mean_of(self, background: Iterable[Array] | None, weights: Array | None) -> Array:
        if background is None:
            raise UnreadableError("a linear model has no paths")
        if self._mean is None:
            # Measured from one row, a constant column's mean is that constant to the last digit.
            first, total, rows = next(iter(background))[:, :1], 0.0, 0
            for chunk in background:
                gaps, stop = chunk - first, rows + chunk.shape[1]
                sums = gaps.sum(axis=1) if weights is None else gaps @ weights[rows:stop]
                total, rows = total + sums[:, None], stop
            self._mean = first + total / rows
        return self._mean

    def baseline(self, background: Iterable[Array] | None, weights: Array | None = None) -> Array:
        return self.predict(self._mean_of(background, weights))[0][:, 0]

    def solver(
        self,
        background: Iterable[Array] | None,
        weighting: Weighting,
        order: int,
        rows: int | None,
        weights: Array | None = None,
    ) -> Solver:
        self._mean_of(background, weights)
        return self._values if order == 1 else self._pairs

    def _values(self, columns: Array) -> Array:
        terms = self._coefficients[:, :, None] * (columns - self._mean)
        if np.any(np.diff(self._by_player) < 0):
            terms = terms[:, self._by_player]
        single = len(self._starts) == self.terms
        return terms if single else np.add.reduceat(terms, self._starts, axis=1)

    def _pairs(self, columns: Array) -> Array:
        return np.zeros((len(self._base), count_targets(len(self._starts), 2), columns.shape[1]))
