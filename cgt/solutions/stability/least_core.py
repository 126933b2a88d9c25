"""The least core."""

import math

from cgt.core.allocation import Allocation
from cgt.core.display import show
from cgt.core.game import Game, require_game
from cgt.core.numbers import Number
from cgt.solutions.stability.nucleolus import lower_excesses
from cgt.solutions.stability.programme import Programme
from cgt.solutions.stability.surplus import Surplus


class LeastCore(Allocation):
    """A payoff in the least core.

    Attributes
    ----------
    epsilon : number
        The largest excess at this payoff, which no payoff can lower. The core is empty if and
        only if it is above 0. With one player it is minus infinity.

    Examples
    --------
    >>> import cgt
    >>> cgt.least_core(cgt.TableGame([0, 0, 0, 1])).epsilon
    -0.5
    """

    epsilon: Number

    def _title(self) -> str:
        return f"{super()._title()}, with epsilon {show(self.epsilon)}"


def least_core(game: Game, exact: bool = False) -> LeastCore:
    """The least epsilon such that some payoff leaves every coalition at most that much short.

    The payoff shares out v(N) - v(empty), and gives x(S) >= v(S) - epsilon to every coalition
    but those two. In a cost game, x(S) <= c(S) + epsilon. The limit is 28 players.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions.

    Returns
    -------
    LeastCore
        One such payoff, with `epsilon`. The `prenucleolus` is the most even one.

    Examples
    --------
    >>> import cgt
    >>> cgt.least_core(cgt.WeightedVotingGame([1, 1, 1], 2), exact=True)
    Point of the least core, with epsilon 1/3
    player  value
    0         1/3
    1         1/3
    2         1/3
    """
    require_game(game)
    surplus = Surplus(game, exact, "the least core")
    if game.n == 1:
        payoff, level = lower_excesses(surplus, False)[0], -math.inf
    else:
        first = next(Programme(surplus, floored=False).rounds())
        payoff, level = first.payoff, first.level if surplus.typed else float(first.level)
        if not surplus.typed and abs(level) <= surplus.resolution:
            # Its sign says whether the core is empty, so whole numbers get a second look.
            level = 0.0 if surplus.rounding else float(least_core(game, exact=True).epsilon)
    values = surplus.to_game(payoff)
    result = LeastCore(
        "Point of the least core", game._roster, values, surplus.baseline, game._rule_note
    )
    result.epsilon = level
    return result
