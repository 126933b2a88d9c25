"""Confirm that a game is simple while its worths stream past."""

from collections.abc import Iterable, Iterator

import numpy as np

from cgt._util.display import show
from cgt.base.game import Game, empty_and_grand
from cgt.base.lattice import bitmask_without, without_and_with
from cgt.base.numbers import Array

# For each of the three lowest players, the bits of a byte whose coalitions lack it.
_LACKING = (0b01010101, 0b00110011, 0b00001111)


def _not_simple(reason: str) -> ValueError:
    return ValueError(
        f"this index needs a simple game, but {reason}; cgt.shapley and cgt.banzhaf take any game"
    )


def require_simple_ends(game: Game) -> None:
    """Refuse a game in which nobody wins, or in which nobody is needed."""
    empty, grand = empty_and_grand(game).values
    if empty != 0:
        raise _not_simple(f"the empty coalition is worth {show(empty, None)}, not 0")
    if grand != 1:
        raise _not_simple(f"all players together are worth {show(grand, None)}, not 1")


def simple_blocks(game: Game, blocks: Iterable[Array]) -> Iterator[Array]:
    """Pass the worths on, and raise unless they are 0 or 1 and monotone. Keeps a bit for each."""
    wins, start = np.zeros(max((1 << game.n) // 8, 1), dtype=np.uint8), 0
    for block in blocks:
        won = block == 1
        for position in np.flatnonzero(~won & (block != 0))[:1]:
            coalition = game.players.name(start + position)
            raise _not_simple(f"{coalition} is worth {show(block[position], None)}, not 0 or 1")
        wins[start // 8 : (start + len(block) + 7) // 8] = np.packbits(won, bitorder="little")
        start += len(block)
        yield block
    for player in range(game.n):
        bitmask = _spoiled_by(wins, player)
        if bitmask is not None:
            winner, loser = (game.players.name(p) for p in (bitmask, bitmask | 1 << player))
            raise _not_simple(f"it is not monotone: {winner} wins and the larger {loser} loses")


def _spoiled_by(wins: Array, player: int) -> int | None:
    """A winning coalition that loses once the player joins it."""
    if player < 3:
        spoiled = wins & ~(wins >> (1 << player)) & _LACKING[player]
    else:
        without, joined = without_and_with(wins, player - 3)
        spoiled = (without & ~joined).ravel()
    if not spoiled.any():
        return None
    position = int(np.argmax(spoiled != 0))
    octet = position if player < 3 else bitmask_without(position, player - 3)
    return 8 * octet + int(spoiled[position]).bit_length() - 1
