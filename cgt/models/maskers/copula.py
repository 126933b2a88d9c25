"""Fit a Gaussian copula: normal scores for a table's values, and their covariance."""

from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from cgt.base.numbers import Array

# Rounds of stochastic EM. On pairs of binary features, the correlation settles within about 30.
_SWEEPS = 60
# Keeps a share off 0 and 1, whose scores are infinite.
_EDGE = 1e-12


def scores_at(shares: Array) -> Array:
    """The standard normal quantiles."""
    return ndtri(np.clip(shares, _EDGE, 1 - _EDGE))


def covariance_of(scores: Array, weights: Array) -> Array:
    """The covariance of the columns, under weights that add up to 1."""
    centred = scores - weights @ scores
    return (centred.T * weights) @ centred


class Margin:
    """One feature's distribution in the background. Each value takes up a range of shares."""

    def __init__(self, column: Array, weights: Array) -> None:
        self._values, self._holders, self.ranks = np.unique(
            column, return_index=True, return_inverse=True
        )
        self._edges = np.r_[0, np.cumsum(np.bincount(self.ranks, weights))]
        self._cuts = scores_at(self._edges[1:-1])
        self.levels = len(self._values)

    def ranges(self, values: Array) -> tuple[Array, Array]:
        """The shares of the background below each value, and up to it.

        All values beyond the background's count alike, as a little further out than its last row.
        """
        low, high = (
            self._edges[np.searchsorted(self._values, values, s)] for s in ("left", "right")
        )
        beyond, tail = (
            (values < self._values[0]) | (values > self._values[-1]),
            0.25 / len(self.ranks),
        )
        outside = low.clip(min(tail, self._edges[1] / 4), 1 - min(tail, (1 - self._edges[-2]) / 4))
        return np.where(beyond, outside, low), np.where(beyond, outside, high)

    def rows_at(self, scores: Array) -> Array:
        """For each score, a background row that has the value at that quantile."""
        return self._holders[np.searchsorted(self._cuts, scores)]


def _twins(margins: list[Margin]) -> tuple[Array, Array]:
    """For each feature, the first that ranks the rows alike or in reverse, and if in reverse."""
    firsts: dict[bytes, tuple[int, bool]] = {}
    found = []
    for j, margin in enumerate(margins):
        found.append(firsts.setdefault(margin.ranks.tobytes(), (j, False)))
        firsts.setdefault((margin.levels - 1 - margin.ranks).tobytes(), (j, True))
    twins, reverse = zip(*found, strict=True)
    return np.array(twins), np.array(reverse)


def _between(low: Array, high: Array, uniform: Array) -> Array:
    """Standard normal draws within bounds, taken in the lower tail, where `ndtr` is accurate."""
    flip = low > -high
    a, b = ndtr(np.where(flip, -high, low)), ndtr(np.where(flip, -low, high))
    draws = ndtri(np.clip(a + uniform * (b - a), np.finfo(float).tiny, 1 - _EDGE))
    return np.clip(np.where(flip, -draws, draws), low, high)


def places_in_ranges(
    margins: list[Margin], low: Array, high: Array, weights: Array, rng: Any
) -> Array:
    """By row and feature, where its latent score lies in its value's range, from 0 to 1.

    Without ties that is the middle. A tied value says only that the score is in its range, and
    the middles would understate correlations. So those scores are drawn given the row's others,
    in turn with the covariance.
    """
    (twins, reverse), (rows, n) = _twins(margins), low.shape
    own = [j for j in range(n) if twins[j] == j and margins[j].levels > 1]
    tied = [k for k, j in enumerate(own) if margins[j].levels < rows]
    places = np.full(low.shape, 0.5)
    if not tied:
        return places
    generator: np.random.Generator = np.random.default_rng(rng)
    columns = np.array(own)[tied]
    places[:, columns] = generator.random((rows, len(tied)))
    scores = scores_at(low + places * (high - low))[:, own]
    floor, ceiling = scores_at(low[:, own]), scores_at(high[:, own])
    # With too few rows to regress a feature on the others, the first draws stand.
    for _ in range(_SWEEPS if rows > len(own) + 1 else 0):
        covariance = covariance_of(scores, weights)
        sizes = np.sqrt(np.diag(covariance))
        precision = np.linalg.pinv(covariance / np.outer(sizes, sizes), hermitian=True)
        for k in tied:
            mean = scores[:, k] - scores @ precision[k] / precision[k, k]
            size = precision[k, k] ** -0.5
            least, most = (floor[:, k] - mean) / size, (ceiling[:, k] - mean) / size
            scores[:, k] = mean + size * _between(least, most, generator.random((rows,)))
    widths = np.maximum(high - low, _EDGE)[:, columns]
    places[:, columns] = np.clip((ndtr(scores[:, tied]) - low[:, columns]) / widths, 0, 1)
    return np.where(reverse, 1 - places[:, twins], places[:, twins])
