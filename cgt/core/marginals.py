"""Sum each player's marginal contributions by coalition size, in one pass over the worths.

Seen as a matrix, a table has the high players on its rows and the low players on its columns.
A player's sums need only the row sums or the column sums, kept apart by size. Both sides of
each difference are added in the same order, so a null player gets exactly 0 even in floats.
"""

from collections.abc import Iterable
from functools import cache
from itertools import chain

import numpy as np

from cgt.core.enumeration import BLOCK_BITS, sizes_of
from cgt.core.numbers import INT_BOUND, Array, keeps_type, magnitude, read_only, summable, to_exact
from cgt.kernels.tables import add_block_by_size


def marginal_sums(blocks: Iterable[Array], n: int, exact: bool = True) -> tuple[Array, bool]:
    """``sums[i, s]``, the total of v(S + i) - v(S) over all S of size s without i.

    Fractions and symbols are summed exactly, and so are integers unless that is slow and not
    asked for. The flag tells whether any worth was a
    Fraction or a symbol.
    """
    blocks = iter(blocks) if exact or n <= BLOCK_BITS else (_quick(block, n) for block in blocks)
    first = next(blocks)
    if len(first) == 1 << n and (n <= 6 or (n <= BLOCK_BITS and first.dtype != object)):
        (table,) = chain(
            [first], blocks
        )  # Running the source to its end lets it finish its checks.
        return _differences(summable(table, 1 << n)[:, None]), keeps_type(table)

    low = (n + 1) // 2
    rows = np.zeros((1 << (n - low), low + 1), dtype=first.dtype)
    columns = np.zeros((n - low + 1, 1 << low), dtype=first.dtype)
    sizes, done, typed = sizes_of(low), 0, False
    # Without centring, a large offset in float worths would cancel the digits away.
    centre = first[:1] if first.dtype == np.float64 else np.zeros(1, dtype=np.int64)
    for block in chain([first], blocks):
        typed |= keeps_type(block)
        block = summable(block, 2 << n).reshape(-1, 1 << low)
        # A function may return integers at first, and floats or Fractions only later.
        dtype = np.result_type(rows, block)
        if dtype != rows.dtype:
            rows, columns = (to_exact(a).astype(dtype) for a in (rows, columns))
        if dtype == object:
            block = to_exact(block).astype(object)
            if centre[0] != 0:
                block -= to_exact(centre)
            rows[done : done + len(block)] = sum_by_size(block.T).T
            for r, row in enumerate(block, done):
                columns[sizes[r]] += row
        else:
            block = read_only(block.astype(dtype, copy=False))
            add_block_by_size(block, centre.astype(dtype)[0], done, sizes, rows, columns)
        done += len(block)
    return np.vstack([_differences(columns.T), _differences(rows)]), typed


def _quick(block: Array, n: int) -> Array:
    """Integers as floats, if floats hold them and their sums would outgrow int64."""
    if block.dtype == np.int64 and INT_BOUND >> (n + 1) <= magnitude(block) < 2**53:
        return block.astype(np.float64)
    return block


@cache
def _grouping(bits: int) -> tuple[Array, Array]:
    order = np.argsort(sizes_of(bits), kind="stable")
    return order, np.searchsorted(sizes_of(bits)[order], np.arange(bits + 1))


def sum_by_size(array: Array) -> Array:
    """Add up the rows, which are in bitmask order, by coalition size."""
    order, starts = _grouping(len(array).bit_length() - 1)
    return np.add.reduceat(array.take(order, axis=0), starts)


def marginal_sums_of_columns(tables: Array) -> Array:
    """``sums[i, s, k]``: the marginal sums of the table in column k, by direct subtraction."""
    players, count = len(tables).bit_length() - 1, tables.shape[1]
    tables = np.ascontiguousarray(tables)
    sums = np.empty((players, players, count), dtype=tables.dtype)
    for i in range(players):
        pairs = tables.reshape(-1, 2, count << i)
        sums[i] = sum_by_size((pairs[:, 1] - pairs[:, 0]).reshape(-1, count))
    return sums


def _differences(totals: Array) -> Array:
    """Marginal sums of the players on the rows; column k holds coalitions with k more members."""
    by_size = marginal_sums_of_columns(totals)
    players, _, extra = by_size.shape
    sums = np.zeros((players, players + extra - 1), dtype=totals.dtype)
    for k in range(extra):
        sums[:, k : k + players] += by_size[:, :, k]
    return sums
