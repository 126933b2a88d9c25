"""Means of independent samples, with their errors."""

from typing import NamedTuple

import numpy as np

from cgt.base.numbers import Array

# By Edgeworth's expansion, a squared skewness of g costs a 95% interval as much coverage as
# Student's t restores when the reciprocal of its degrees grows by this times g over the count.
_PER_SKEWNESS = 0.89


class Mean(NamedTuple):
    """An estimate for each player, its standard error, and that error's degrees of freedom."""

    values: Array
    stderr: Array
    dof: Array

    def with_error_of(self, other: "Mean") -> "Mean":
        """The same with another, independent error on top, by Satterthwaite's rule."""
        stderr = np.hypot(self.stderr, other.stderr)
        unit = np.where(stderr > 0, stderr, 1)
        doubt = sum((part.stderr / unit) ** 4 / part.dof for part in (self, other))
        return Mean(self.values, stderr, 1 / np.where(stderr > 0, doubt, 1 / self.dof))


def mean_of(samples: Array) -> Mean:
    """The mean of each column. Skew and outliers lower its error's degrees of freedom."""
    count, values = len(samples), samples.mean(axis=0)
    deviations = samples - values
    unit = np.abs(deviations).max(axis=0)  # It keeps fourth powers within a float's range.
    scaled = deviations / np.where(unit > 0, unit, 1)
    squares = np.square(scaled)
    second = squares.mean(axis=0)
    kurtosis = np.square(squares).mean(axis=0) / np.where(second > 0, second**2, 1)
    squared_skew = (squares * scaled).mean(axis=0) ** 2 / np.where(second > 0, second**3, 1)
    doubt = np.clip(((kurtosis - 1) / 2 + _PER_SKEWNESS * squared_skew) / count, 1 / (count - 1), 1)
    # A sample that missed its tail looks tame, so no column is trusted more than the typical one.
    if (varies := second > 0).any():
        doubt = np.maximum(doubt, np.median(doubt[varies]))
    return Mean(values, unit * np.sqrt(second / (count - 1)), 1 / doubt)


def jackknifed(values: Array, without: Array) -> Mean:
    """Some values, with errors from what they become without each part of the data in turn."""
    spread = mean_of(without)
    return Mean(values, spread.stderr * (len(without) - 1), spread.dof)
