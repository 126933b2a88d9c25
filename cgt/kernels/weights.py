"""The distribution of a random coalition's weight, and the chance that a voter swings it."""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def add_voters(
    mass: NDArray[np.float64],
    start: int,
    stop: int,
    weights: NDArray[np.int64],
    chances: NDArray[np.float64],
    negligible: float,
) -> tuple[int, int]:
    """Let each voter join with its chance, and return the new support ``start:stop``.

    ``mass[-1 - k]`` is the chance of weight k. Stored backwards, the update reads ahead of
    where it writes, so it vectorises in place. Weights past the array's end are dropped, and so
    is up to `negligible` mass from each tail for each voter.
    """
    for voter in range(len(weights)):
        if start >= stop:
            break
        weight, joins = weights[voter], chances[voter]
        stays = 1.0 - joins
        start = max(start - weight, 0)
        overlap = max(stop - weight, start)
        target, source = mass[start:overlap], mass[start + weight : overlap + weight]
        for k in range(len(target)):
            target[k] = stays * target[k] + joins * source[k]
        rest = mass[overlap:stop]
        for k in range(len(rest)):
            rest[k] *= stays

        dropped = 0.0
        while start < stop and dropped + mass[start] <= negligible:
            dropped += mass[start]
            mass[start] = 0.0
            start += 1
        dropped = 0.0
        while start < stop and dropped + mass[stop - 1] <= negligible:
            dropped += mass[stop - 1]
            mass[stop - 1] = 0.0
            stop -= 1
    return start, stop


@Kernel
def swing_mass(
    mass: NDArray[np.float64],
    lightest: int,
    weights: NDArray[np.int64],
    quotas: NDArray[np.int64],
    odds: float,
) -> NDArray[np.float64]:
    """Divide each weight out of a distribution, and sum the rest over [quota - weight, quota).

    ``mass[-1 - k]`` belongs to weight ``lightest + k``, and is overwritten. Dividing by
    1 + odds * x^weight is an alternating series, which is stable for odds up to 1.
    """
    size = len(mass)
    below = mass[::-1]
    total = lost = 0.0
    for k in range(size):  # Kahan's sum: a swing is a small difference of these totals.
        term = below[k] - lost
        following = total + term
        lost = (following - total) - term
        below[k] = total = following

    swings = np.zeros((len(quotas), len(weights)))
    for q in range(len(quotas)):
        for w in range(len(weights)):
            top, factor = quotas[q] - 1 - lightest, 1.0
            while top >= 0 and abs(factor) > 1e-20:
                bottom = top - weights[w]
                window = below[min(top, size - 1)]
                if bottom >= 0:
                    window -= below[min(bottom, size - 1)]
                swings[q, w] += factor * window
                top, factor = bottom, -odds * factor
    return swings
