"""Scans of a table for violated inequalities.

Each returns how many are violated, and where the worst one is. A violation must exceed `slack`,
plus the `errors` of its worths. If that table is empty, the share `relative` of one of them stands
in, which is less.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def scan_squares(
    table: NDArray[Any],
    low: int,
    high: int,
    corners: NDArray[np.int64],
    slack: Any,
    relative: Any,
    errors: NDArray[np.float64],
) -> tuple[int, int]:
    """Scan ``v[S + a] - v[S + b] + v[S + c] - v[S + d] <= 0`` for the four `corners`.

    S runs over the coalitions without the players whose bits are ``low <= high``.
    """
    count, worst, bitmask = 0, slack, 0
    for outer in range(0, len(table), 2 * high):
        # Each run of consecutive S is one vector loop. Runs of 1 or 2 are better strided.
        if low >= 4 or low == high:
            runs, gap, length, stride = max(high // (2 * low), 1), 2 * low, low, 1
        else:
            runs, gap, length, stride = low, 1, high // (2 * low), 2 * low
        for start in range(outer, outer + runs * gap, gap):
            # Unsigned positions need no test for wrapping, and views would cost more than a run.
            a, b = np.uint64(start + corners[0]), np.uint64(start + corners[1])
            c, d = np.uint64(start + corners[2]), np.uint64(start + corners[3])
            found = 0
            if stride == 1:
                for step in range(length):
                    k = np.uint64(step)
                    excess = (table[a + k] - table[b + k]) + (table[c + k] - table[d + k])
                    found += excess > slack + relative * abs(table[a + k])
            else:
                for step in range(length):
                    k = np.uint64(step * stride)
                    excess = (table[a + k] - table[b + k]) + (table[c + k] - table[d + k])
                    found += excess > slack + relative * abs(table[a + k])
            for step in range(length if found else 0):
                k = np.uint64(step * stride)
                excess = (table[a + k] - table[b + k]) + (table[c + k] - table[d + k])
                broken = excess > slack + relative * abs(table[a + k])
                if broken and len(errors):
                    allowed = 0.0
                    for corner in corners[: 2 if corners[2] == corners[3] else 4]:
                        allowed += errors[start + step * stride + corner]
                    broken = excess > allowed
                count += broken
                if broken and excess > worst:
                    worst, bitmask = excess, start + step * stride
    return count, bitmask


@Kernel
def scan_disjoint_pairs(
    table: NDArray[Any],
    highs: NDArray[np.int64],
    lows: NDArray[np.uint16],
    sign: int,
    slack: Any,
    relative: Any,
    errors: NDArray[np.float64],
) -> tuple[int, int, int]:
    """Scan ``sign * (v[S] + v[T] - v[S + T] - v[0]) <= 0``, and stop after a violated block.

    S and T are the sums of a column of `highs` and a column of `lows`. A block of low parts
    stays in the cache.
    """
    ours, theirs, both = lows[0], lows[1], lows[0] | lows[1]
    empty = table[0]
    for h in range(highs.shape[1]):
        first, second = table[highs[0, h] :], table[highs[1, h] :]
        union = table[highs[0, h] + highs[1, h] :]
        found = 0
        if sign > 0:
            for k in range(len(both)):
                whole = union[both[k]]
                gap = (first[ours[k]] - whole) + (second[theirs[k]] - empty)
                found += gap > slack + relative * abs(whole)
        else:
            for k in range(len(both)):
                whole = union[both[k]]
                gap = (whole - first[ours[k]]) + (empty - second[theirs[k]])
                found += gap > slack + relative * abs(whole)
        count, worst, worst_s, worst_t = 0, slack, 0, 0
        for k in range(len(both) if found else 0):
            s, t = highs[0, h] + ours[k], highs[1, h] + theirs[k]
            gap = sign * ((table[s] - table[s + t]) + (table[t] - empty))
            broken = gap > slack + relative * abs(table[s + t])
            if broken and len(errors):
                broken = gap > errors[s] + errors[t] + errors[s + t] + errors[0]
            count += broken
            if broken and gap > worst:
                worst, worst_s, worst_t = gap, s, t
        if count:
            return count, worst_s, worst_t
    return 0, 0, 0
