"""The R² of least squares on each subset of the features."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np

from cgt.base.game import BATCH_CELLS, Game
from cgt.base.limits import TooLargeError
from cgt.base.numbers import Array, Masks, as_numbers
from cgt.base.players import Groups, Roster, owners_of
from cgt.base.rounding import Worths, relative_error
from cgt.kernels.regression import explained_variance
from cgt.models.tabular import copy_table, copy_targets

MAX_COLUMNS = 5000


class RegressionGame(Game):
    """A set of features is worth the R² of least squares on them, with an intercept.

    The data is read once, into a triangular factor of its Gram matrix, and nothing is refitted.
    Collinear columns are allowed: one that adds nothing new adds no worth. The Shapley value of
    this game is the LMG measure of relative importance.

    Parameters
    ----------
    X : array_like or DataFrame
        A column of strings or categories is one player, with a dummy for each level; missing is
        a level too. There may be 5,000 columns in all, dummies included.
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
        columns = [
            _read(table.iloc[:, j] if hasattr(table, "iloc") else table[:, j], name)
            for j, name in enumerate(features)
        ]
        widths = np.array([_width(column) for column in columns])
        if widths.sum() > MAX_COLUMNS:
            raise TooLargeError(
                f"X needs {widths.sum():,} columns with its dummies, and the limit is "
                f"{MAX_COLUMNS:,}; feature {features[widths.argmax()]!r} takes "
                f"{widths.max():,}"
            )
        response = as_numbers(targets, lambda row: f"y in row {row}").astype(float)
        if np.ptp(response) == 0:
            raise ValueError("y is constant, so R² is undefined")

        # Wide players go first, where sorted coalitions change least often.
        owners = owners_of(blocks)
        sizes = np.bincount(owners, widths).astype(np.int64)
        self._order = np.argsort(-sizes, kind="stable")
        self._starts = np.r_[0, np.cumsum(sizes[self._order])]
        ordered = [columns[j] for player in self._order for j in blocks[player]]
        factor, self._negligible = _gram_factor([*ordered, response])
        self._columns, self._target = factor[:-1], factor[-1]

    def _evaluate(self, masks: Masks) -> Array:
        return self._fit(masks).values

    def _evaluate_with_errors(self, masks: Masks) -> Worths:
        return self._fit(masks)

    def _fit(self, masks: Masks) -> Worths:
        masks = masks[:, self._order]
        order, worths = np.lexsort(np.packbits(masks, axis=1).T[::-1]), np.empty(len(masks))
        kernel = explained_variance.for_work(20 * len(masks) * len(self._columns))
        worths[order], shortest = kernel(
            masks[order], self._starts, self._columns, self._target, self._negligible
        )
        # Nearly collinear columns magnify rounding.
        epsilon = (len(self._target) + 1 / shortest) * relative_error(self.n)
        return Worths(np.minimum(worths, 1), relative_error(self.n), np.full(len(masks), epsilon))

    @property
    def _batch_size(self) -> int:
        return min(super()._batch_size, 1 << max(38 - (len(self._target) ** 3).bit_length(), 0))

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"monotone"})


def _read(column: Any, name: Hashable) -> Array:
    """Floats for a numeric column, and integer codes for a categorical one."""
    kind = getattr(column.dtype, "kind", "O")
    if kind in "mM":
        raise TypeError(f"feature {name!r} holds times: convert them to numbers or categories")
    numeric = kind in "iuf" or (
        column.dtype == object and all(isinstance(x, Real) or x is None for x in column)
    )
    if numeric:
        values = np.asarray(
            column.to_numpy(float, na_value=np.nan) if hasattr(column, "iloc") else column, float
        )
        return as_numbers(values, lambda row: f"feature {name!r} in row {row}")
    if hasattr(column, "factorize"):
        return np.asarray(column.factorize(use_na_sentinel=False)[0], dtype=np.int64)
    levels: dict[Any, int] = {}
    return np.array([levels.setdefault(x if x == x else None, len(levels)) for x in column])


def _width(column: Array) -> int:
    return 1 if column.dtype == np.float64 else int(column.max())


def _gram_factor(columns: list[Array]) -> tuple[Array, float]:
    """Unit rows with the inner products of the centred columns, and the size of their rounding.

    QR gives the factor without forming the Gram matrix, which would square the condition number.
    """
    from scipy.linalg.lapack import dgeqrt

    rows, offsets = len(columns[0]), np.cumsum([1, *map(_width, columns)])
    size, blur = int(offsets[-1]), 1.0
    for j, column in enumerate(columns):
        if column.dtype == np.float64:
            spread = np.ptp(column)
            columns[j] = (column - column.mean()) / spread if spread else np.zeros(rows)
            blur = max(blur, np.abs(column).max() / spread if spread else 0)
    factor, step = np.zeros((0, size)), max(BATCH_CELLS // (4 * size), 4 * size)
    for start in range(0, rows, step):
        stacked = np.zeros((len(factor) + min(step, rows - start), size), order="F")
        stacked[: len(factor)] = factor
        part = stacked[len(factor) :]
        part[:, 0] = 1  # The intercept comes first, so that the rest of the factor is centred.
        for offset, column in zip(offsets, columns, strict=False):
            values = column[start : start + step]
            if values.dtype == np.float64:
                part[:, offset] = values
            else:
                part[np.flatnonzero(values), offset - 1 + values[values > 0]] = 1
        factor = np.triu(dgeqrt(min(16, *stacked.shape), stacked, overwrite_a=True)[0][:size])
    vectors = np.ascontiguousarray(factor[1:, 1:].T)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1), max(
        1e-11, 30 * blur * float(np.finfo(float).eps)
    )
