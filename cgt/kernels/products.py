"""Means of product games over the coalitions of each size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def membership_means(
    inside: NDArray[Any], outside: NDArray[Any], weights: NDArray[Any], centres: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The sum over games k and sizes s of ``weights[k, s] * E[(x - centres[s]) f_k | size s]``.

    x is the membership vector, and f_k the product of `inside` over members and `outside` over
    the rest. Means by size grow one player at a time, and a backward pass gives each player's
    share. Players whose two factors are 1 cost nothing.
    """
    n = inside.shape[1]
    result = np.zeros(n)
    # Column s + 1 holds size s, so that size -1 reads as 0.
    means, back = np.zeros((n + 1, n + 2), inside.dtype), np.zeros(n + 2, inside.dtype)
    for k in range(len(inside)):
        active = np.flatnonzero((inside[k] != 1) | (outside[k] != 1))
        idle = n - len(active)
        means[idle, 1 : idle + 2] = 1
        for j in range(idle, n):
            a, b = inside[k, active[j - idle]] / (j + 1), outside[k, active[j - idle]] / (j + 1)
            before, after = means[j], means[j + 1]
            for s in range(j + 2):
                after[s + 1] = s * (a * before[s]) + (j + 1 - s) * (b * before[s + 1])
        members = centred = 0.0
        for s in range(n + 1):
            term = (weights[k, s] * means[n, s + 1]).real
            members, centred = members + s * term, centred + centres[s] * term
        back[: n + 1] = weights[k]
        shares = np.zeros(n)
        for j in range(n - 1, idle - 1, -1):
            player = active[j - idle]
            a, b = inside[k, player] / (j + 1), outside[k, player] / (j + 1)
            before, share = means[j], 0.0
            for s in range(j + 1):
                joined = (s + 1) * (a * back[s + 1])
                share += (joined * before[s + 1]).real
                back[s] = joined + (j + 1 - s) * (b * back[s])
            shares[player] = share
        rest = (members - shares.sum()) / max(idle, 1)
        result += rest - centred
        result[active] += shares[active] - rest
    return result
