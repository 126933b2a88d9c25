"""Coleman's measures: the power to act, to prevent action and to initiate it."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cgt.core.allocation import Allocation
from cgt.core.display import Tabular, show
from cgt.core.game import Game, require_game
from cgt.core.numbers import Array, Number, to_result
from cgt.core.weighting import Banzhaf, Weighting, binomials
from cgt.games.voting.weighted import WeightedVotingGame
from cgt.solutions.power import solve_simple
from cgt.solutions.semivalues import banzhaf, solve


@dataclass(frozen=True, repr=False, eq=False)
class Coleman(Tabular):
    """Coleman's three measures.

    Attributes
    ----------
    act : number
        The share of all coalitions that win.
    prevent : Allocation
        The share of the winning coalitions in which each player is critical.
    initiate : Allocation
        The share of the losing coalitions that each player would turn into winning ones.

    Examples
    --------
    >>> import cgt
    >>> cgt.coleman(cgt.games.voting_body("un-security-council")).prevent["France"]
    1.0
    """

    act: Number
    prevent: Allocation
    initiate: Allocation

    def __len__(self) -> int:
        return len(self.prevent)

    def _title(self) -> str:
        return f"Coleman's indices (power to act {show(self.act)})"

    def _header(self) -> list[str]:
        return ["player", "to prevent", "to initiate"]

    def _row(self, position: int) -> list[str]:
        return [*self.prevent._row(position), show(self.initiate.values[position])]


def _chances(game: Game, exact: bool) -> Array:
    """The shares of the coalitions that win and that lose."""
    if (rule := game._whole_weights()) is not None:
        # A new voter swings every winning coalition if it has a veto, and every losing one if it
        # can win alone.
        weights, quota = rule
        veto = sum(weights) - quota + 1
        games = (
            WeightedVotingGame([w, *weights], q) for w, q in ((veto, quota + veto), (quota, quota))
        )
        return np.array([banzhaf(extended, exact=exact)[0] for extended in games])
    # The share that wins grows with the size by the players' mean marginal contribution.
    larger = np.cumsum(binomials(game.n)[:0:-1])[::-1] * Fraction(2, game.n * 2**game.n)
    winning = solve(game, Weighting(game.n, True, larger)).values.sum() / 2
    return to_result(np.array([winning, 1 - winning]), exact)


def coleman(game: Game, exact: bool = False) -> Coleman:
    """Coleman's power of the body to act, and of each member to prevent and to initiate action.

    Parameters
    ----------
    game : Game
        A simple game, as for `shapley_shubik`.
    exact : bool
        Return Fractions.

    Returns
    -------
    Coleman

    Examples
    --------
    >>> import cgt
    >>> cgt.coleman(cgt.WeightedVotingGame({"A": 2, "B": 1, "C": 1}, 3), exact=True)
    Coleman's indices (power to act 3/8)
    player  to prevent  to initiate
    A                1          3/5
    B              1/3          1/5
    C              1/3          1/5
    """
    require_game(game)
    exact = exact or game._keeps_type
    swings, chances = solve_simple(game, Banzhaf(game.n, exact)).values, _chances(game, exact)
    if not exact and chances.min() < 1e-250:  # The floats underflowed.
        swings, chances = banzhaf(game, exact=True).values, _chances(game, True)
    prevent, initiate = (
        Allocation(name, game._roster, to_result(swings / (2 * chance), exact), 0, game._rule_note)
        for name, chance in zip(("Power to prevent", "Power to initiate"), chances, strict=True)
    )
    return Coleman(to_result(chances, exact).tolist()[0], prevent, initiate)
