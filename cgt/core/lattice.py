"""Sweeps over a table that pair each coalition with the same one plus a player."""

from collections.abc import Iterator

import numpy as np

from cgt.core.numbers import Array

_CACHED_BITS = 16


def without_and_with(table: Array, player: int) -> tuple[Array, Array]:
    """Views of the worths without a player, and of the matching worths with it."""
    pairs = table.reshape(-1, 2, 1 << player)
    return pairs[:, 0], pairs[:, 1]


def place_without(position: int, player: int) -> int:
    """The table place of a flat position in the views of `without_and_with`."""
    return (position >> player << (player + 1)) | (position & ((1 << player) - 1))


def _steps(table: Array, players: range) -> Iterator[tuple[Array, Array]]:
    for player in players:
        without, joined = without_and_with(table, player)
        if player < 3:  # numpy is slow on very short rows, so take them as columns.
            yield from zip(without.T, joined.T, strict=True)
        else:
            yield without, joined


def sweep(table: Array, operation: np.ufunc) -> None:
    """For each player in turn, set v(S + i) to ``operation(v(S + i), v(S))``, in place.

    Subtraction gives the Möbius transform, and the maximum gives the monotone cover.
    """
    n = len(table).bit_length() - 1
    low = min(n, _CACHED_BITS)
    pieces = [(piece, range(low)) for piece in table.reshape(-1, 1 << low)]
    for piece, players in [*pieces, (table, range(low, n))]:
        for without, joined in _steps(piece, players):
            operation(joined, without, out=joined)
