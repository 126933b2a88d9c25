"""Sets of sampled rows as bits, for finding conjunctions of players."""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def overlaps(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> NDArray[np.float64]:
    """How many bits each row of `first` shares with each row of `second`."""
    counts = np.empty((len(first), len(second)))
    one, two, four = np.uint64(1), np.uint64(2), np.uint64(4)
    for a in range(len(first)):
        for b in range(len(second)):
            count = np.uint64(0)
            for word in range(first.shape[1]):
                # The compiler recognises this as a population count.
                x = first[a, word] & second[b, word]
                x -= (x >> one) & np.uint64(0x5555555555555555)
                x = (x & np.uint64(0x3333333333333333)) + (
                    (x >> two) & np.uint64(0x3333333333333333)
                )
                x = (x + (x >> four)) & np.uint64(0x0F0F0F0F0F0F0F0F)
                count += (x * np.uint64(0x0101010101010101)) >> np.uint64(56)
            counts[a, b] = count
    return counts


@Kernel
def greedy_columns(
    gram: NDArray[np.float64],
    fits: NDArray[np.float64],
    error: float,
    penalties: NDArray[np.float64],
) -> NDArray[np.int64]:
    """Pick columns by how much squared error each removes, given those picked before it.

    `gram` and `fits` are the columns' inner products with each other and with the residual. A
    pick must remove more than its penalty times the error that is left.
    """
    size = len(fits)
    fits, lengths = fits.copy(), np.diag(gram).copy()
    factors, picks = np.zeros((size, size)), np.zeros(size, np.int64)
    for k in range(size):
        gains = np.where(lengths > 1e-3, fits * fits / np.maximum(lengths, 1e-3) / penalties, 0.0)
        # Of equally good columns the first wins, which is the shortest conjunction.
        best = np.argmax(gains >= gains.max() * (1 - 1e-9))
        if gains[best] <= max(error, 1e-8):
            return picks[:k]
        column = gram[best].copy()
        for earlier in range(k):
            for c in range(size):
                column[c] -= factors[earlier, best] * factors[earlier, c]
        factors[k] = column / np.sqrt(lengths[best])
        fits -= factors[k] * (fits[best] / np.sqrt(lengths[best]))
        lengths -= factors[k] ** 2
        error, picks[k] = max(error - gains[best] * penalties[best], 0.0), best
    return picks
