"""Rows that take some features from an instance and the others from a background."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel


@Kernel
def mix_rows(
    keep: NDArray[np.bool_],
    which: NDArray[np.int64],
    instances: NDArray[Any],
    background: NDArray[Any],
    mixed: NDArray[Any],
) -> None:
    """Fill ``mixed[k]`` with the flat background, overwritten where ``keep[k]`` by its instance."""
    width = keep.shape[1]
    for k in range(len(keep)):
        rows = mixed[k]
        for cell in range(len(background)):
            rows[cell] = background[cell]
        for j in range(width):
            if keep[k, j]:
                value, column = instances[which[k], j], rows[j:]
                for row in range(len(background) // width):
                    column[np.uint64(row * width)] = value


@Kernel
def mix_pairs(
    keep: NDArray[np.bool_],
    which: NDArray[np.int64],
    others: NDArray[np.int64],
    instances: NDArray[Any],
    background: NDArray[Any],
    mixed: NDArray[Any],
) -> None:
    """Row k gets the kept features of instance ``which[k]``, and the rest of row ``others[k]``."""
    for k in range(len(keep)):
        own, other = np.uint64(which[k]), np.uint64(others[k])
        for j in range(keep.shape[1]):
            ours, theirs = instances[own, j], background[other, j]
            mixed[k, j] = ours if keep[k, j] else theirs
