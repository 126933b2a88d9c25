"""Log-determinant games."""

from typing import Any

import numpy as np

from cgt.core.game import Game, batch_size
from cgt.core.numbers import Array, Masks
from cgt.core.players import Players, Roster, matrix_by_player


class LogDetGame(Game):
    """A coalition is worth the log-determinant of its rows and columns of a matrix.

    With the matrix I + K for a kernel K, this is the monotone measure of diversity that sensor
    placement uses. Nothing is added to the diagonal for you.

    Parameters
    ----------
    matrix : array_like or DataFrame, shape (n, n)
        Symmetric and positive definite.
    players : sequence of hashable, optional
        The labels, if `matrix` has none.

    Examples
    --------
    >>> import cgt, math
    >>> game = cgt.games.LogDetGame([[2, 1], [1, 2]])
    >>> math.isclose(game({0, 1}), math.log(3))
    True
    """

    def __init__(self, matrix: Any, players: Players | None = None) -> None:
        roster, cells = matrix_by_player(matrix, players, "matrix", nonnegative=False)
        super().__init__(roster)
        if cells.shape != (self.n, self.n):
            raise ValueError(f"matrix must be square, not of shape {cells.shape}")
        if hasattr(matrix, "columns") and set(matrix.columns) == set(self.players):
            cells = cells[:, Roster(matrix.columns).order_of(roster)]
        self._matrix = cells.astype(float)
        scale = np.sqrt(np.abs(np.diag(self._matrix)))
        skewed = np.abs(self._matrix - self._matrix.T) > 1e-12 * np.outer(scale, scale)
        for i, j in np.argwhere(skewed)[:1]:
            raise ValueError(
                f"matrix must be symmetric, but its two entries for players "
                f"{self.players[i]!r} and {self.players[j]!r} differ"
            )
        try:
            np.linalg.cholesky(self._matrix)
        except np.linalg.LinAlgError:
            raise ValueError(
                "matrix must be positive definite; for a kernel K, pass numpy.eye(n) + K"
            ) from None

    def _evaluate(self, masks: Masks) -> Array:
        sizes, worths = masks.sum(axis=1), np.zeros(len(masks))
        for size in np.unique(sizes[sizes > 0]).tolist():
            rows, step = np.flatnonzero(sizes == size), batch_size(size * size)
            for start in range(0, len(rows), step):
                chosen = rows[start : start + step]
                members = np.nonzero(masks[chosen])[1].reshape(-1, size)
                minors = self._matrix[members[:, :, None], members[:, None, :]]
                worths[chosen] = np.linalg.slogdet(minors).logabsdet
        return worths

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"submodular"})
