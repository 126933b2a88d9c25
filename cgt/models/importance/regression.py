"""The R² of least squares on each subset of the features."""

from typing import Any

import numpy as np

from cgt.base.game import BATCH_CELLS, Game
from cgt.base.limits import TooLargeError
from cgt.base.numbers import Array, Masks
from cgt.base.players import Groups, Roster, owners_of
from cgt.base.rounding import EPSILON, Worths, relative_error
from cgt.kernels.regression import explained_variance
from cgt.models.importance.columns import Column, read_columns, read_numbers
from cgt.models.tabular import copy_table, copy_targets

MAX_COLUMNS = 5000
# Columns that are known at least this well may enter a fit in any order.
_SHARP = 1e-11
# Up to this many columns times coalitions, plain Python is done before the kernel has loaded.
_WORK_FOR_PYTHON = 10_000


class RegressionGame(Game):
    """A set of features is worth the R² of least squares on them, with an intercept.

    The data is read once, into a triangular factor of its Gram matrix, and nothing is refitted.
    Collinear columns are allowed: one that adds nothing new adds no worth. The Shapley value of
    this game is the LMG measure of relative importance.

    Integers, whole floats, Decimals and Fractions are exact, whatever their offset. Other floats
    may be off in their last digit, so a column that is constant or collinear but for that adds
    nothing.

    Parameters
    ----------
    X : array_like, DataFrame or sparse matrix
        A column of strings or categories is one player, with a dummy for each level; missing is
        a level too. A gap among numbers is an error. There may be 5,000 columns in all, dummies
        included.
    y : array_like
        Numbers or booleans.
    groups : dict or sequence of iterables, optional
        Features that act as one player, as for `group`.

    Examples
    --------
    >>> import cgt
    >>> game = cgt.RegressionGame([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4])
    >>> cgt.shapley(game).values.round(12)
    array([0.9, 0.1])
    """

    _steady = True

    def __init__(self, X: Any, y: Any, groups: Groups | None = None) -> None:
        table, features = copy_table(X)
        targets = copy_targets(y, table)
        if targets.ndim != 1:
            raise ValueError(f"y must be one column, but it has shape {targets.shape}")
        roster, blocks = features.partition(() if groups is None else groups)
        super().__init__(Roster(roster))
        columns = read_columns(table, features)
        widths = np.array([column.width for column in columns])
        if widths.sum() > MAX_COLUMNS:
            raise TooLargeError(
                f"X needs {widths.sum():,} columns with its dummies, and the limit is "
                f"{MAX_COLUMNS:,}; feature {features[widths.argmax()]!r} takes "
                f"{widths.max():,}"
            )
        response = read_numbers(targets, "y")
        if not response.width:
            raise ValueError("y is constant, or is so but for rounding, so R² is undefined")

        # Of two collinear columns the first is kept, so blurred ones go last. Wide players go
        # first, where sorted coalitions change least often.
        owners, blurs = owners_of(blocks), np.array([column.blur for column in columns])
        sizes = np.bincount(owners, widths)[owners]
        order = np.lexsort((owners, -sizes, np.maximum(blurs, _SHARP)))
        self._owners, self._starts = owners[order], np.r_[0, np.cumsum(widths[order])]
        self._factor, self._blurs = _gram_factor(
            [*(columns[j] for j in order), response], len(targets)
        )

    def _evaluate(self, masks: Masks) -> Array:
        return self._fit(masks).values

    def _evaluate_with_errors(self, masks: Masks) -> Worths:
        return self._fit(masks)

    def _fit(self, masks: Masks) -> Worths:
        masks, (worths, errors) = masks[:, self._owners], np.empty((2, len(masks)))
        order = np.lexsort(np.packbits(masks, axis=1).T[::-1])
        # The two may differ in the last digit, so a game always uses the same one.
        small = len(self._factor) << self.n <= _WORK_FOR_PYTHON
        kernel = explained_variance.python if small else explained_variance
        worths[order], errors[order] = kernel(masks[order], self._starts, self._factor, self._blurs)
        return Worths(np.minimum(worths, 1), relative_error(self.n), errors)

    @property
    def _batch_size(self) -> int:
        return min(super()._batch_size, 1 << max(38 - (len(self._factor) ** 3).bit_length(), 0))

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"monotone"})


def _gram_factor(columns: list[Column], rows: int) -> tuple[Array, Array]:
    """Unit rows with the inner products of the centred columns, and how far each may be off.

    QR gives the factor without forming the Gram matrix, which would square the condition number.
    """
    from scipy.linalg.lapack import dgeqrt

    widths = [column.width for column in columns]
    offsets = np.cumsum([1, *widths])
    size = int(offsets[-1])
    factor, step = np.zeros((0, size)), max(BATCH_CELLS // (4 * size), 4 * size)
    for start in range(0, rows, step):
        stacked = np.zeros((len(factor) + min(step, rows - start), size), order="F")
        stacked[: len(factor)] = factor
        part = stacked[len(factor) :]
        part[:, 0] = 1  # The intercept comes first, so that the rest of the factor is centred.
        for offset, column in zip(offsets, columns, strict=False):
            if column.width:
                column.write(part[:, offset : offset + column.width], start)
        factor = np.triu(dgeqrt(min(16, *stacked.shape), stacked, overwrite_a=True)[0][:size])
    vectors = np.ascontiguousarray(factor[1:, 1:].T)
    lengths = np.linalg.norm(vectors, axis=1)
    # QR's own error is a share of a column's length before centring, and grows like a random walk
    # over the rows. This is ten times the most that we saw, from 10 rows to a million.
    arithmetic = EPSILON * (32 + 4 * np.sqrt(rows)) * np.hypot(lengths, factor[0, 1:]) / lengths
    blurs = np.repeat([column.blur for column in columns], widths) + arithmetic
    return vectors / lengths[:, None], blurs
