"""Condition draws of a normal vector on some of its coordinates."""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def spread_shifts(
    covariance: NDArray[np.float64],
    keep: NDArray[np.bool_],
    shifts: NDArray[np.float64],
    least_variance: float,
) -> NDArray[np.float64]:
    """For each row, with S its kept coordinates, ``C[:, S] @ inverse(C[S, S]) @ shifts[S]``.

    A kept coordinate is passed over if the earlier ones leave it less than `least_variance`. No
    row's result depends on the others, but a run of equal masks shares its Cholesky factor.
    """
    n = keep.shape[1]
    moves, factor, pivots = np.zeros(keep.shape), np.empty((n, n)), np.empty(n, np.int64)
    rank = 0
    for row in range(len(keep)):
        fresh = row == 0
        for j in range(0 if fresh else n):
            fresh |= keep[row, j] != keep[row - 1, j]
        if fresh:
            rank = 0
            for j in range(n):
                if not keep[row, j]:
                    continue
                column = factor[rank]
                for i in range(n):
                    column[i] = covariance[j, i]
                for earlier in range(rank):
                    other = factor[earlier]
                    loading = other[j]
                    for i in range(n):
                        column[i] -= loading * other[i]
                if column[j] > least_variance:
                    scale = 1 / np.sqrt(column[j])
                    for i in range(n):
                        column[i] *= scale
                    pivots[rank], rank = j, rank + 1
        move = moves[row]
        for k in range(rank):
            j, column = pivots[k], factor[k]
            surprise = (shifts[row, j] - move[j]) / column[j]
            for i in range(n):
                move[i] += surprise * column[i]
    return moves
