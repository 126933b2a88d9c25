"""An additive model of the masked predictions, which costs nothing to ask about any row.

It is fitted to how far each feature moved the prediction in the walks, as a function of that
feature's own value. The walks then only have to measure what it gets wrong.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.base.players import Groups, Roster, is_missing
from cgt.models.importance.row_losses import RowLosses
from cgt.models.importance.walks import Plan, by_player, walks_at_once
from cgt.models.kinds import is_frame, is_pandas, is_polars, is_series, is_sparse
from cgt.models.maskers.groups import partition
from cgt.models.tabular import copy_table, take

# A row's stand-in is fitted to the other folds, and so to nine tenths of the walks.
FOLDS = 10
# Straight pieces in a feature's curve. The penalty merges them where the walks are few.
_PIECES = 8
# The commonest levels of a category get an effect of their own.
_LEVELS = 16
# A group's further columns would cost more in fitting than they are likely to save.
_MOST_TERMS = 96
# Ridge penalties on terms of unit variance. Below the least, a piece that holds only a row or two
# gets a wild slope. The greatest drops the terms.
_PENALTIES = np.array([0.3, 1, 3, 10, 30, 100, 300, 1e3, 1e4, 1e9])
# A fitted step may pass those that were seen by this share of their range, and no more.
_REACH = 0.25
# Chances are kept this far from 0 and 1, where log odds swing without bound. From 0.001 to 0.05,
# the choice mattered little.
_FLOOR = 0.02
# Free walks for each real one. Their noise adds an eighth of what the stand-in takes away.
_FREE_WALKS = 8


@dataclass(frozen=True)
class Features:
    """A copy of the test rows, and the columns of each player."""

    table: Any
    blocks: list[list[int]]

    @classmethod
    def of(cls, X: Any, background: Any, groups: Groups | None) -> "Features | None":
        """None if the rows are not those of a table."""
        if len(np.shape(X)) != 2:
            return None
        table, names = copy_table(X)
        if not is_frame(X) and (is_frame(background) or is_series(background)):
            names = Roster(background.columns if is_frame(background) else background.index)
        blocks = partition(names, groups)[1]
        return cls(table, [list(block) for block in blocks])

    def terms(self, rows: Array) -> Iterator[Array]:
        """For each player in turn, functions of its columns on these rows, with unit variance."""
        table = take(self.table, rows)
        table = table.tocsc() if is_sparse(table) else table
        for block in self.blocks:
            parts = [_terms_of(_column(table, j)) for j in block[:_MOST_TERMS]]
            # Each column's first term is its most useful one, so those are the last to be cut.
            order = np.concatenate([np.arange(part.shape[1]) for part in parts])
            terms = np.hstack(parts)[:, np.argsort(order, kind="stable")[:_MOST_TERMS]]
            terms = terms[:, np.ptp(terms, axis=0) > 0]
            yield (terms - terms.mean(axis=0)) / terms.std(axis=0)


def _column(table: Any, j: int) -> Array:
    if is_sparse(table):
        return table[:, [j]].toarray().ravel()
    if is_polars(table):
        return table.to_series(j).to_numpy()
    return np.asarray(table.iloc[:, j] if is_pandas(table) else table[:, j])


def _terms_of(column: Array) -> Array:
    """A line and its bends for numbers, and a flag for each common level of anything else."""
    if column.dtype == object:
        cells = column.tolist()
        if all(is_missing(x) or isinstance(x, int | float | np.number) for x in cells):
            column = np.array([np.nan if is_missing(x) else x for x in cells], dtype=float)
    if column.dtype.kind not in "biuf":
        _, codes, counts = np.unique(
            [str(x) for x in column.tolist()], return_inverse=True, return_counts=True
        )
        return (codes[:, None] == np.argsort(-counts, kind="stable")[:_LEVELS]).astype(float)
    numbers = column.astype(float)
    gaps = ~np.isfinite(numbers)
    numbers[gaps] = 0 if gaps.all() else np.median(numbers[~gaps])
    numbers /= np.abs(numbers).max() or 1
    knots = np.unique(numbers)
    if len(knots) > _PIECES + 1:
        # Quantiles of the distinct values resolve a column that is mostly 0.
        knots = knots[np.linspace(0, len(knots) - 1, _PIECES + 1).round().astype(int)]
    ramps = np.clip(numbers[:, None], knots[:-1], knots[1:]) if len(knots) > 2 else gaps[:, None]
    return np.column_stack([numbers, gaps, ramps])


def _ridge(gram: Array, cross: Array, squares: float, count: int) -> Array:
    """Coefficients from centred sums, at the penalty that generalised cross-validation picks."""
    values, vectors = np.linalg.eigh(gram)
    values, shares = np.maximum(values, 0), vectors.T @ cross
    inverse = 1 / (values + _PENALTIES[:, None])
    explained = (inverse * (2 - values * inverse)) @ np.square(shares).sum(axis=1)
    freedom = count - 1 - inverse @ values
    # A fit with almost as many terms as rows can look good by luck.
    risks = np.maximum(squares - explained, 0) / np.maximum(freedom, 1) ** 2
    best = np.argmin(np.where(freedom > count / 2, risks, np.inf))
    return vectors @ (inverse[best, :, None] * shares)


def _cross_fitted(terms: Array, moves: Array) -> Array:
    """Each row's predicted move. `moves` are those of the first rows, and no fold sees its own."""
    unit = np.abs(moves).max() or 1
    seen = np.column_stack([np.ones(len(moves)), terms[: len(moves)], moves / unit])
    sums = np.array([seen[k::FOLDS].T @ seen[k::FOLDS] for k in range(FOLDS)])
    fitted, width = np.empty((len(terms), moves.shape[1])), terms.shape[1]
    for k in range(FOLDS):
        others = np.delete(sums, k, axis=0).sum(axis=0)
        count, means = others[0, 0], others[0, 1:] / others[0, 0]
        centred = others[1:, 1:] - count * np.outer(means, means)
        squares = np.trace(centred[width:, width:])
        slopes = _ridge(centred[:width, :width], centred[:width, width:], squares, count)
        known = np.delete(seen[:, 1 + width :], slice(k, None, FOLDS), axis=0)
        reach = _REACH * np.ptp(known, axis=0)
        steps = means[width:] + (terms[k::FOLDS] - means[:width]) @ slopes
        fitted[k::FOLDS] = np.clip(steps, known.min(axis=0) - reach, known.max(axis=0) + reach)
    return fitted * unit


def to_scale(losses: RowLosses, predictions: Array) -> Array:
    """Predictions on the scale where effects add up: for chances, their log odds."""
    if losses.loss != "log_loss":
        return predictions
    return np.log((predictions + _FLOOR) / (1 + _FLOOR - predictions))


class StandIn:
    """The games of some `rows`, if each player moved the prediction from `empty` by a fixed step.

    `moves` has the mean steps that the walks saw in the first rows, by row, player and output.
    """

    def __init__(
        self, losses: RowLosses, features: Features, rows: Array, empty: Array, moves: Array
    ) -> None:
        self._losses, self._rows, self._start = losses, rows, to_scale(losses, empty)
        self._steps = np.empty((len(rows), *moves.shape[1:]))
        for i, terms in enumerate(features.terms(rows)):
            self._steps[:, i] = _cross_fitted(terms, moves[:, i])

    def _contributions(self, part: Array, ranks: Array) -> Array:
        count, n = ranks.shape
        along = np.zeros((count, n + 1, len(self._start)))
        along[np.arange(count)[:, None], ranks + 1] = self._steps[part]
        along[:, 0] = self._start
        predictions = along.cumsum(axis=1).reshape(count * (n + 1), -1)
        if self._losses.loss == "log_loss":
            chances = (1 + np.tanh(predictions / 2)) * (0.5 + _FLOOR) - _FLOOR
            predictions = np.clip(chances, _FLOOR / 2, 1 - _FLOOR / 2)
        losses = self._losses.each(predictions, np.repeat(self._rows[part], n + 1))
        return by_player(-losses.reshape(count, n + 1), ranks)

    def on_walks(self, plan: Plan) -> Array:
        """The mean contributions on a plan's walks, by row and player."""
        sums = np.zeros((len(plan.counts), plan.n))
        for part, ranks in plan.batches(walks_at_once(plan.n, len(self._start))):
            sums[part] += self._contributions(part, ranks)
        return sums / plan.counts[:, None]

    def values(self, real_walks: int, seed: int) -> Array:
        """Each row's Shapley values, without bias, from walks of its own."""
        rows, n = self._steps.shape[:2]
        exact = self._losses.loss == "squared_error"
        walks = 2 * rows if exact else max(_FREE_WALKS * real_walks, 2 * rows)
        return self.on_walks(Plan.sharing(walks, rows, n, seed))
