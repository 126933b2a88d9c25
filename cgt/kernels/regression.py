"""The variance that subsets of columns explain, by Gram-Schmidt on a factor of the Gram matrix."""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def explained_variance(
    masks: NDArray[np.bool_],
    starts: NDArray[np.int64],
    columns: NDArray[np.float64],
    target: NDArray[np.float64],
    negligible: float,
) -> tuple[NDArray[np.float64], float]:
    """The squared length of `target` projected on each coalition's columns, and the least pivot.

    Player i owns the rows ``starts[i]:starts[i + 1]`` of `columns`. A mask reuses the basis of
    the players that it shares with the mask before it, so sorted masks are much quicker. A
    column of which less than `negligible` is new is collinear, and adds nothing.
    """
    n, size = masks.shape[1], len(target)
    basis, results = np.zeros((size + 1, size)), np.zeros(len(masks))
    ranks, totals = np.zeros(n + 1, np.int64), np.zeros(n + 1)
    shortest = 1.0
    for k in range(len(masks)):
        shared = 0
        while k > 0 and shared < n and masks[k, shared] == masks[k - 1, shared]:
            shared += 1
        for i in range(shared, n):
            rank, total = ranks[i], totals[i]
            for column in range(starts[i], starts[i + 1] if masks[k, i] else 0):
                new = basis[rank]
                new[:] = columns[column]
                for _ in range(2 if rank else 0):  # Twice restores what cancellation loses.
                    new -= (basis[:rank] @ new) @ basis[:rank]
                length = np.sqrt(new @ new)
                if length > negligible and rank < size:
                    new /= length
                    shortest = min(shortest, length)
                    total += (new @ target) ** 2
                    rank += 1
            ranks[i + 1], totals[i + 1] = rank, total
        results[k] = totals[n]
    return results, shortest
