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
    keys: Integers,
    bits: int,
    relative: float,
    slack: Floats,
    blurs: Floats,
    tests: Floats,
    rows: Floats,
) -> None:
    """Where sorted keys are within rounding of each other, order them by direct differences.

    Keys are off by a `relative` part and each test row's `slack`. A column's numbers are off by
    their share in `blurs`, and distances that differ by no more than that explains are equal. A
    run in which all are right, or all wrong, has the same worths in any order.
    """
    distances, entries, epsilon = keys.view(np.float64), (1 << bits) - 1, np.finfo(np.float64).eps
    for test in range(len(keys)):
        start, blur = 0, 8 * np.sqrt(np.sum((blurs * tests[test]) ** 2))
        for stop in range(1, len(rows) + 1):
            if stop < len(rows):
                distance = distances[test, stop]
                gap = distance - distances[test, stop - 1] - slack[test] - relative * distance
                if gap <= blur * np.sqrt(distance):
                    continue
            if stop > start + 1 and 0 < (keys[test, start:stop] & 1).sum() < stop - start:
                run = keys[test, start:stop] & entries
                direct, errors = np.zeros(len(run)), np.zeros(len(run))
                for k, entry in enumerate(run):
                    for column in range(rows.shape[1]):
                        ours, theirs = tests[test, column], rows[entry >> 1, column]
                        direct[k] += (ours - theirs) ** 2
                        errors[k] += abs(ours - theirs) * (abs(ours) + abs(theirs)) * blurs[column]
                order = np.argsort(direct)
                errors = (errors + direct * epsilon * (rows.shape[1] + 2) / 2)[order]
                apart = np.diff(direct[order]) > errors[1:] + errors[:-1]
                ranks = np.concatenate((np.zeros(1, np.int64), np.cumsum(apart)))
                keys[test, start:stop] = np.sort(ranks << bits | run[order])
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
