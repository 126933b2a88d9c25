"""Draw a regression's data again, and turn the spread of its values into errors."""

from dataclasses import dataclass

import numpy as np

from cgt.base.numbers import Array
from cgt.models.importance.columns import Column
from cgt.models.importance.factors import Factor, factor_of_columns


@dataclass(frozen=True)
class ObservedRows:
    """The data itself, the target's column last."""

    columns: list[Column]
    rows: int
    weights: Array | None
    method = "bootstrap"

    @property
    def effective_rows(self) -> float:
        """How many rows of equal weight would give a mean as precisely (Kish's formula)."""
        if self.weights is None:
            return self.rows
        return float(self.weights.sum() ** 2 / np.square(self.weights).sum())

    def redraw(self, generator: np.random.Generator) -> Factor:
        """The factor of as many rows, drawn with replacement. Each keeps its weight."""
        counts = np.bincount(generator.integers(self.rows, size=self.rows), minlength=self.rows)
        weights = counts if self.weights is None else counts * self.weights
        return factor_of_columns(self.columns, self.rows, weights / weights.mean())


@dataclass(frozen=True)
class NormalRows:
    """Rows that are known only by their covariance, and are taken to be normal."""

    factor: Factor
    effective_rows: int
    method = "normal bootstrap"

    def redraw(self, generator: np.random.Generator) -> Factor:
        """The factor of a Wishart matrix, by Bartlett's decomposition."""
        size = self.factor.vectors.shape[1]
        mixing = np.tril(generator.normal(size=(size, size)), -1)
        freedom = self.effective_rows - 1
        np.fill_diagonal(mixing, np.sqrt(generator.chisquare(freedom - np.arange(size))))
        return Factor.scaled(self.factor.vectors @ mixing / np.sqrt(freedom), self.factor.blurs)


def spread_of(resampled: Array, rows: float, coefficients: int) -> tuple[Array, Array]:
    """Standard errors and their degrees of freedom, from a row of values for each resample.

    Residuals are smaller than true errors, by the coefficients that were fitted to them. So the
    variance is scaled up as in the HC1 estimator.
    """
    freedom = max(rows - coefficients, 1)
    stderr = resampled.std(axis=0, ddof=1) * np.sqrt(max(rows / freedom, 1))
    return stderr, np.full(len(stderr), 1 / (1 / freedom + 1 / (len(resampled) - 1)))
