"""The least core."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from cgt._util.display import show
from cgt.base.game import Game, require_game
from cgt.base.numbers import Number
from cgt.base.rounding import rounding_refusal
from cgt.results.allocation import Allocation
from cgt.results.table import Table
from cgt.solutions.stability.blocking import Payoff, shortfall_in_table
from cgt.solutions.stability.programme import Programme, Round
from cgt.solutions.stability.surplus import Surplus, surplus_of


class LeastExcess(NamedTuple):
    """A first round whose level has the right sign, and is 0 if only rounding says otherwise.

    `surplus` has its units. With `eased`, the core is empty for the worths as they stand, but not
    once their rounding errors are allowed for.
    """

    surplus: Surplus
    step: Round
    eased: bool = False


def first_round(surplus: Surplus) -> Round:
    """The round that finds the least core, as the solver gives it."""
    return next(Programme(surplus, individually_rational=False).rounds())


def least_excess(surplus: Surplus) -> LeastExcess:
    """The first round, in whatever arithmetic it takes to be sure of its sign."""
    first = first_round(surplus)
    if not surplus.exact:
        if not surplus.is_too_coarse(first.payoff):
            if abs(first.level) > surplus.resolution:
                rounding = surplus.rounding_in(first.weights) if first.level > 0 else 0
                if abs(first.level) > rounding:
                    return LeastExcess(surplus, first)
            if surplus.worths.rounded and first.level >= -surplus.rounding_in(first.weights):
                shares = Payoff(surplus.to_game(first.payoff))
                if shortfall_in_table(surplus.worths, shares, surplus.sign, None)[0] is None:
                    return LeastExcess(surplus, replace(first, level=0.0))
        return least_excess(surplus.in_fractions())
    if not surplus.worths.rounded or not 0 < first.level <= surplus.rounding_in(first.weights):
        return LeastExcess(surplus, first)
    # This collection proves nothing, but one of smaller worths may.
    easiest = surplus.at_its_easiest()
    second = first_round(easiest)
    if second.level > 0:
        return LeastExcess(surplus, replace(first, weights=second.weights))
    return LeastExcess(easiest, replace(second, level=Fraction(0)), eased=True)


@dataclass(repr=False, eq=False, kw_only=True)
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

    def _table(self) -> Table:
        table = super()._table()
        return replace(table, title=f"{table.title}, with epsilon {show(self.epsilon)}")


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
    surplus = surplus_of(game, exact, "the least core")
    found = least_excess(surplus)
    if found.eased and surplus.typed:
        raise rounding_refusal("whether the core is empty")
    values = found.surplus.to_game(found.step.payoff)
    level = found.step.level if surplus.typed else float(found.step.level)
    return LeastCore.of(game, "Point of the least core", values, surplus.baseline, epsilon=level)
