"""Passes over tables of 2^n numbers in bitmask order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel

LANE = 32


@Kernel
def add_block_by_size(
    block: NDArray[Any],
    centre: Any,
    first_row: int,
    sizes: NDArray[np.uint8],
    row_sums: NDArray[Any],
    column_sums: NDArray[Any],
) -> None:
    """Add ``block - centre`` to its row sums and column sums, kept apart by coalition size.

    Rows are the high bits of the index and columns the low bits. ``row_sums[r, k]`` gathers the
    columns of size k in row r, and ``column_sums[k, c]`` the rows of size k in column c.
    """
    # Columns go in lanes, so that the inner loop is a vector addition and not a scatter.
    lane = min(LANE, block.shape[1])
    parts = block.shape[1] // lane
    lanes = np.zeros((sizes[parts - 1] + 1, lane), row_sums.dtype)
    for r in range(block.shape[0]):
        lanes[:] = 0
        for part in range(parts):
            worths, gathered = block[r, part * lane :], lanes[sizes[part]]
            columns = column_sums[sizes[first_row + r], part * lane :]
            for c in range(lane):
                worth = worths[c] - centre
                columns[c] += worth
                gathered[c] += worth
        for k in range(lanes.shape[0]):
            for c in range(lane):
                row_sums[first_row + r, k + sizes[c]] += lanes[k, c]
