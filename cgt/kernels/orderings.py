"""Marginal contributions under random orderings that favour some players."""

from typing import Any

from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def peel_by_weight(
    table: NDArray[Any],
    weights: NDArray[Any],
    chances: NDArray[Any],
    values: NDArray[Any],
    start: int,
    stop: int,
) -> None:
    """From each coalition in a range, last first, let one member leave with odds by its weight.

    ``chances[S]`` is the chance of passing through S, and flows on to its subsets. `values`
    gathers what each leaver takes away.
    """
    for bitmask in range(stop - 1, start - 1, -1):
        total = weights[0] - weights[0]
        for i in range(len(weights)):
            total += weights[i] * (bitmask >> i & 1)
        chance = chances[bitmask] / total
        for i in range(len(weights)):
            if bitmask >> i & 1:
                flow, rest = chance * weights[i], bitmask ^ (1 << i)
                chances[rest] += flow
                values[i] += flow * (table[bitmask] - table[rest])
