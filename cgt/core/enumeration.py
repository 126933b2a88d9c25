"""Visit every coalition, in bitmask order and bounded memory."""

from collections.abc import Generator
from functools import cache
from itertools import combinations

import numpy as np

from cgt.core.game import Game
from cgt.core.limits import MAX_TABULATED, require_at_most
from cgt.core.numbers import Array, Masks, Number, as_numbers, read_only, to_exact
from cgt.core.progress import Progress

BLOCK_BITS = 16


def masks_at(indices: Array, n: int) -> Masks:
    """The coalitions at these places of a table."""
    octets = np.ascontiguousarray(indices, dtype="<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=n, bitorder="little").view(bool)


def places_of(masks: Masks) -> Array:
    """The places in a table of these coalitions."""
    padded = np.zeros((len(masks), 32), dtype=bool)
    padded[:, : masks.shape[1]] = masks
    return np.packbits(padded, bitorder="little").view("<u4")


@cache
def sizes_of(bits: int) -> Array:
    """The size of every coalition in a table of this many players."""
    return read_only(np.bitwise_count(np.arange(1 << bits, dtype=np.uint32)))


def subset_sums(amounts: Array, start: Number = 0) -> Array:
    """`start` plus the members' amounts, for every coalition in bitmask order."""
    sums = np.full(1 << len(amounts), start, dtype=amounts.dtype)
    for i in range(len(amounts)):
        np.add(sums[: 1 << i], amounts[i : i + 1], out=sums[1 << i : 2 << i])
    return sums


def size_order(n: int) -> Array:
    """The table places of all coalitions in textbook order: by size, then alphabetically."""
    bits = [1 << i for i in range(n)]
    places = (sum(chosen) for size in range(n + 1) for chosen in combinations(bits, size))
    return np.fromiter(places, dtype=np.uint32, count=1 << n)


def counted(game: Game, masks: Masks, progress: Progress) -> Array:
    """The worths of some coalitions, with progress after each of the game's batches."""
    parts = []
    for start in range(0, len(masks), game._batch_size):
        parts.append(game.evaluate(masks[start : start + game._batch_size]))
        progress.advance(len(parts[-1]))
    worths = np.concatenate(parts)
    return as_numbers(worths, str) if worths.dtype == object else worths


def worth_blocks(game: Game) -> Generator[Array, None, None]:
    """All worths in bitmask order, in equal blocks whose length is a power of two."""
    total = 1 << game.n
    stored = game._table()
    if stored is not None and stored.dtype != object and not game._worths_are_exact:
        block = min(total, 1 << 20)  # Views cost nothing, and long ones mean fewer calls.
    else:
        block = min(total, 1 << BLOCK_BITS)
    with Progress(total, "coalitions") as progress:
        for start in range(0, total, block):
            if stored is not None:
                worths = stored[start : start + block]
                yield to_exact(worths) if game._worths_are_exact else worths
                progress.advance(block)
                continue
            yield counted(game, masks_at(np.arange(start, start + block), game.n), progress)


def tabulate(game: Game, job: str, most: int = MAX_TABULATED) -> Array:
    """All worths in bitmask order. The array is read-only if the game owns it."""
    require_at_most(game.n, most, job, hint="")
    stored = game._table()
    if stored is not None and not (game._worths_are_exact and stored.dtype == np.float64):
        return stored
    table, filled = np.empty(0, dtype=np.int64), 0
    for block in worth_blocks(game):
        dtype = np.result_type(table, block)
        if filled == 0 or dtype != table.dtype:
            table, earlier = np.empty(1 << game.n, dtype), table[:filled]
            table[:filled] = earlier
        table[filled : filled + len(block)] = block
        filled += len(block)
    return as_numbers(table, str) if table.dtype == object else table
