"""Tijs's tau value."""

import numpy as np

from cgt.core.allocation import Allocation
from cgt.core.display import show
from cgt.core.enumeration import subset_sums
from cgt.core.game import Game, require_game
from cgt.core.lattice import without_and_with
from cgt.core.numbers import as_numbers, summable, to_result
from cgt.solutions.stability.surplus import Surplus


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
    surplus = Surplus(game, exact, "the tau value")
    gains, n, slack = summable(surplus.gains, 4 * game.n), game.n, game.n * surplus.rounding
    utopia = gains[-1] - gains[surplus.grand - (1 << np.arange(n))]
    paid = subset_sums(utopia)
    kept = (without_and_with(gains, i)[1] - without_and_with(paid, i)[0] for i in range(n))
    rights = as_numbers([amounts.max() for amounts in kept], str)

    def refuse(reason: str) -> ValueError:
        return ValueError(f"the game is not quasi-balanced, and so has no tau value: {reason}")

    for i in np.flatnonzero(rights > utopia + slack)[:1]:
        right, best = (
            show(surplus.to_game(to_result(x, surplus.exact))[i]) for x in (rights, utopia)
        )
        raise refuse(
            f"the minimal right of player {game.players[i]!r}, {right}, is better than its "
            f"utopia payoff, {best}"
        )
    low, high = (to_result(x, surplus.exact) for x in (rights, utopia))
    total, room = surplus.gain(surplus.grand), high.sum() - low.sum()
    if low.sum() > total + slack:
        raise refuse("the minimal rights cannot all be met")
    shares = low + (high - low) * ((total - low.sum()) / room if room > slack else 0)
    values = surplus.to_game(shares)
    return Allocation("Tau value", game._roster, values, surplus.baseline, game._rule_note)
