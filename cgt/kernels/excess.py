"""Find the coalitions that complain most about a payoff."""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def worst_in_rows(
    table: NDArray[np.float64],
    row_pay: NDArray[np.float64],
    column_pay: NDArray[np.float64],
    row_keys: NDArray[np.int64],
    column_keys: NDArray[np.int64],
    floor: float,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Each row's largest worth less pay, and its column, or -1 if none is above `floor`.

    A cell whose two keys are equal is passed over.
    """
    excesses, columns = np.empty(len(table)), np.full(len(table), -1)
    for r in range(len(table)):
        row, key, best, above = table[r], row_keys[r], floor + row_pay[r], 0
        # Counting runs on vector instructions, and clears most rows.
        for c in range(len(row)):
            above += row[c] - column_pay[c] > best
        if above:
            for c in range(len(row)):
                if row[c] - column_pay[c] > best and column_keys[c] != key:
                    best, columns[r] = row[c] - column_pay[c], c
        excesses[r] = best - row_pay[r]
    return excesses, columns
