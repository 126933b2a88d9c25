"""Steps towards smaller, rounder numbers, for shrinking counterexamples."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from cgt.base.lattice import sweep
from cgt.base.numbers import Array, as_numbers, holds_symbols, summable

Case = TypeVar("Case")

MAX_SHRINK_TRIES = 5000


def _simpler_numbers(value: Any) -> list[Any]:
    if value == int(value):
        sign = 1 if value > 0 else -1
        options = [0, sign, sign * (abs(value) // 2), value - sign]
        return [option for option in dict.fromkeys(options) if abs(option) < abs(value)]
    return [
        option for option in (0, round(value), round(value, 1), round(value, 2)) if option != value
    ]


def simpler_arrays(array: Array) -> Iterator[Array]:
    """Copies with all numbers simpler at once, and then with one simpler."""
    if holds_symbols(array) or array.size == 0:
        return
    items = array.ravel().tolist()
    largest = max(map(abs, items))
    if largest > 0:
        scales = [1, 2, 4, 10, 100]
        for scale in scales if array.dtype == np.float64 else [s for s in scales if s < largest]:
            yield as_numbers([math.floor(x * scale / largest + 0.5) for x in items], str).reshape(
                array.shape
            )
    for k, value in enumerate(items):
        for option in _simpler_numbers(value):
            yield as_numbers([*items[:k], option, *items[k + 1 :]], str).reshape(array.shape)


def simpler_tables(table: Array) -> Iterator[Array]:
    """Tables with simpler worths, and then smaller tables that lack one dividend.

    Removing a dividend keeps null players null, which changing one worth does not.
    """
    yield from simpler_arrays(table)
    if table.dtype == np.int64:
        dividends = summable(table, len(table)).copy()
        sweep(dividends, np.subtract)
        bitmasks, size = np.arange(len(table)), np.abs(table).sum()
        for bitmask in np.flatnonzero(dividends):
            without = table - (bitmasks & bitmask == bitmask) * dividends[[bitmask]]
            if np.abs(without).sum() < size:
                yield without


def shrink(
    case: Case, simpler: Callable[[Case], Iterable[Case]], fails: Callable[[Case], bool]
) -> Case:
    """Take the first simpler case that still fails, until none does or the tries run out."""
    tries = MAX_SHRINK_TRIES
    while True:
        for candidate in simpler(case):
            tries -= 1
            if tries < 0:
                return case
            if fails(candidate):
                case = candidate
                break
        else:
            return case
