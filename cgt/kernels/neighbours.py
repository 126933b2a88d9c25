"""Training rows by distance. An *entry* is twice a row's position, plus 1 if it is right."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@Kernel
def to_keys(
    products: Floats, own: Floats, others: Floats, wanted: Integers, labels: Integers, bits: int
) -> None:
    """Turn inner products into squared distances, in place, with the entry as their last `bits`.

    `own` and `others` are the squared lengths. Sorting the keys as integers sorts by distance.
    """
    keys = products.view(np.int64)
    for test in range(len(own)):
        for row in range(len(others)):
            products[test, row] = max(own[test] + others[row] - 2 * products[test, row], 0.0)
        for row in range(len(others)):
            entry = 2 * row + (labels[row] == wanted[test])
            keys[test, row] = keys[test, row] >> bits << bits | entry


@Kernel
def settle_near_ties(
    keys: Integers, bits: int, slack: Floats, relative: float, tests: Floats, rows: Floats
) -> None:
    """Where sorted keys are within rounding of each other, order them by direct differences.

    A run in which all are right, or all wrong, has the same worths in any order.
    """
    distances, entries = keys.view(np.float64), (1 << bits) - 1
    for test in range(len(keys)):
        start = 0
        for stop in range(1, len(rows) + 1):
            if stop < len(rows):
                gap = distances[test, stop] - distances[test, stop - 1]
                if gap <= slack[test] + relative * distances[test, stop]:
                    continue
            if stop > start + 1 and 0 < (keys[test, start:stop] & 1).sum() < stop - start:
                run = np.sort(keys[test, start:stop] & entries)
                direct = np.zeros(len(run))
                for k, entry in enumerate(run):
                    for column in range(rows.shape[1]):
                        direct[k] += (rows[entry >> 1, column] - tests[test, column]) ** 2
                keys[test, start:stop] = run[np.argsort(direct, kind="mergesort")]
            start = stop


@Kernel
def add_values(entries: NDArray[np.int32], room: NDArray[Any], values: NDArray[Any]) -> None:
    """Add each row's expected change in the number of right neighbours.

    ``room[r]`` is the chance that the r nearest rows leave room among the neighbours. A row that
    enters adds itself, and pushes out whichever farther row was the last of them.
    """
    for test in range(len(entries)):
        pushed_out = room[0] - room[0]
        for place in range(entries.shape[1] - 1, -1, -1):
            row, right = entries[test, place] >> 1, int(entries[test, place] & 1)
            values[row] += right * room[place] - pushed_out
            pushed_out += right * (room[max(place - 1, 0)] - room[place])


@Kernel
def count_right(entries: NDArray[np.int32], masks: NDArray[np.bool_], k: int) -> Integers:
    """For each coalition, how many of its k nearest members are right, over all the test rows."""
    counts = np.zeros(len(masks), np.int64)
    for coalition in range(len(masks)):
        most = min(k, masks[coalition].sum())
        for test in range(len(entries)):
            found = place = 0
            while found < most:
                member = masks[coalition, entries[test, place] >> 1]
                counts[coalition] += member & entries[test, place]
                found, place = found + member, place + 1
    return counts
