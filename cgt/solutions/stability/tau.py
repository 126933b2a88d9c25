"""Tijs's tau value."""

import numpy as np

from cgt._util.display import show
from cgt.base.game import Game, require_game
from cgt.base.lattice import subset_sums, without_and_with
from cgt.base.numbers import Array, Number, as_numbers, summable, to_result
from cgt.base.rounding import TableErrors, Worths, rounding_refusal
from cgt.results.allocation import Allocation
from cgt.solutions.stability.surplus import compared_table


def _rights(worths: Array, utopia: Array) -> Array:
    paid, players = subset_sums(utopia), range(len(utopia))
    kept = (without_and_with(worths, i)[1] - without_and_with(paid, i)[0] for i in players)
    return as_numbers([amounts.max() for amounts in kept], str)


def _all_but_one(n: int) -> Array:
    return (1 << n) - 1 - (1 << np.arange(n))


def _claims(worths: Array) -> tuple[Array, Array]:
    """The utopia payoffs and the minimal rights."""
    utopia = worths[-1] - worths[_all_but_one(len(worths).bit_length() - 1)]
    return utopia, _rights(worths, utopia)


def _easiest(worths: Array, table: Worths) -> tuple[Array, Array, float]:
    """The same, and the amount to share, with every rounding error in favour of a compromise."""
    errors = TableErrors(table).everywhere
    least = worths.astype(float) - errors - errors[0]
    total = float(worths[-1]) + errors[-1] + errors[0]
    utopia = total - least[_all_but_one(len(worths).bit_length() - 1)]
    return utopia, _rights(least, utopia), total


def _fault(game: Game, utopia: Array, rights: Array, total: Number, exact: bool) -> str | None:
    """Why there is no compromise."""
    for i in np.flatnonzero(rights > utopia)[:1]:
        right, best = to_result(
            (1 if game.kind == "value" else -1) * np.array([rights[i], utopia[i]]), exact
        )
        return (
            f"the minimal right of player {game.players[i]!r}, {show(right)}, is better than its "
            f"utopia payoff, {show(best)}"
        )
    return "the minimal rights cannot all be met" if rights.sum() > total else None


def tau_value(game: Game, exact: bool = False) -> Allocation:
    """The efficient compromise between each player's utopia payoff and minimal right.

    The utopia payoff is v(N) - v(N - i). The minimal right is the most that a player can keep of
    a coalition's worth after paying the other members theirs. A cost game is solved as its
    savings. The limit is 28 players.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions.

    Returns
    -------
    Allocation

    Raises
    ------
    ValueError
        If the game is not quasi-balanced, so that there is no such compromise.

    Examples
    --------
    >>> import cgt
    >>> cgt.tau_value(cgt.TableGame([0, 0, 0, 2, 2, 3, 5], order="size")).values
    array([1.25 , 1.875, 1.875])
    """
    require_game(game)
    table, exact = compared_table(game, exact, "the tau value")
    sign = 1 if game.kind == "value" else -1
    values = summable(table.values, 4 * game.n + 4)
    worths = sign * (values - values[0])
    utopia, rights = _claims(worths)
    if fault := _fault(game, utopia, rights, worths[-1], exact):
        if not table.rounded or _fault(game, *_easiest(worths, table), exact=False):
            raise ValueError(f"the game is not quasi-balanced, and so has no tau value: {fault}")
        if exact:
            raise rounding_refusal("whether the game is quasi-balanced")
    # Integers are rounded only at the end, so a large player takes no digits from a small one.
    whole = exact or values.dtype != np.float64
    low, high, (total,) = (to_result(x, whole) for x in (rights, utopia, worths[-1:]))
    room = high.sum() - low.sum()
    share = min(max((total - low.sum()) / room, 0), 1) if room > 0 else 0
    shares = to_result(sign * (low + (high - low) * share) + 0, exact)
    return Allocation.of(game, "Tau value", shares, to_result(values[:1], exact)[0])
