"""The variance that subsets of columns explain, by Gram-Schmidt on a factor of the Gram matrix."""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel

# The rounding that each squared share adds to a total of at most 1.
_SUMMING = 4 * float(np.finfo(np.float64).eps)


@Kernel
def explained_variance(
    masks: NDArray[np.bool_],
    starts: NDArray[np.int64],
    factor: NDArray[np.float64],
    blurs: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The squared length of the target projected on each coalition's columns, and its error.

    `factor` has a unit row for each column, and last for the target. Each may be off by its
    `blurs`. Feature i owns the rows ``starts[i]:starts[i + 1]``. A column is collinear, and adds
    nothing, if what is new in it is no more than the blur of the columns that it takes to cancel
    the rest. A mask reuses the basis of the features that it shares with the mask before it, so
    sorted masks are much quicker.
    """
    n, size, target = masks.shape[1], factor.shape[1], factor[-1]
    # Row r of `recipes` has basis vector r's coefficient on each kept column, times its blur.
    # Row r of `fits` has the same for the target's projection on the first r vectors.
    basis = np.zeros((size + 1, size))
    recipes, fits = np.zeros((size + 1, size + 1)), np.zeros((size + 1, size + 1))
    ranks, totals = np.zeros(n + 1, np.int64), np.zeros(size + 1)
    results, errors = np.zeros(len(masks)), np.zeros(len(masks))
    for k in range(len(masks)):
        shared = 0
        while k > 0 and shared < n and masks[k, shared] == masks[k - 1, shared]:
            shared += 1
        for i in range(shared, n):
            rank = ranks[i]
            for column in range(starts[i], starts[i + 1] if masks[k, i] else 0):
                new, recipe = basis[rank], recipes[rank]
                new[:] = factor[column]
                recipe[:] = 0.0
                length = 1.0
                if rank:
                    shares = basis[:rank] @ new
                    new -= shares @ basis[:rank]
                    for r in range(rank):
                        for c in range(r + 1):
                            recipe[c] -= shares[r] * recipes[r, c]
                    if new @ new < 0.5:  # A second pass restores what cancellation lost.
                        new -= (basis[:rank] @ new) @ basis[:rank]
                    length = np.sqrt(new @ new)
                recipe[rank] = blurs[column]
                if rank < size and length > np.sqrt(recipe @ recipe):
                    new /= length
                    recipe /= length
                    share = new @ target
                    totals[rank + 1] = totals[rank] + share**2
                    for c in range(rank + 1):
                        fits[rank + 1, c] = fits[rank, c] + share * recipe[c]
                    rank += 1
            ranks[i + 1] = rank
        rank = ranks[n]
        if rank:
            # R² is 1 less the residual's squared length, and this is how far the residual may move.
            moved = np.sqrt(fits[rank] @ fits[rank]) + 2 * blurs[-1]
            residual = np.sqrt(np.abs(1 - totals[rank]))
            results[k] = totals[rank]
            errors[k] = moved * (2 * residual + moved) + rank * _SUMMING
    return results, errors
