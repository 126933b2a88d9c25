"""Meet in the middle: count the ways to complete half a coalition to a winning one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def count_completions(
    weights: NDArray[Any],
    members: NDArray[np.int32],
    starts: NDArray[np.int64],
    sizes: NDArray[np.int64],
    other_weights: NDArray[Any],
    other_starts: NDArray[np.int64],
    other_sizes: NDArray[np.int64],
    needed: NDArray[Any],
    wins: NDArray[np.int64],
) -> None:
    """Add to ``wins[i, s]`` the winning coalitions of size s that hold player i of this half.

    The last row of `wins` counts them all. Each half lists its subsets in groups of one size,
    lightest first. Subsets of groups a and b win together at a weight of ``needed[a, b]``.
    """
    players = wins.shape[0] - 1
    completions = np.zeros(other_sizes.max() + 1, np.int64)
    for a in range(len(sizes)):
        enough = other_starts[1:].copy()
        completions[:] = 0
        for subset in range(starts[a], starts[a + 1]):
            for b in range(len(other_sizes)):
                missing = needed[a, b] - weights[subset]
                position = enough[b]
                while position > other_starts[b] and other_weights[position - 1] >= missing:
                    position -= 1
                completions[other_sizes[b]] += enough[b] - position
                enough[b] = position
            bits = members[subset] | (1 << players)
            for i in range(players + 1):
                if bits >> i & 1:
                    row = wins[i, sizes[a] :]
                    for size in range(len(completions)):
                        row[size] += completions[size]
