"""Whether a payoff is in the core, and whether any is."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from cgt._util.display import show
from cgt.base.combination import times
from cgt.base.enumeration import along, measure_table
from cgt.base.game import Game, exact_twin, is_typed, require_game
from cgt.base.limits import MAX_TABULATED, TooLargeError, require_at_most
from cgt.base.numbers import (
    Array,
    Number,
    holds_symbols,
    keeps_type,
    scalar,
    to_result,
    without_symbols,
)
from cgt.base.players import Roster, by_player, numbers_by_player
from cgt.base.rounding import EPSILON, epsilon_of
from cgt.base.saving import Savable
from cgt.games.table import TableGame
from cgt.properties.worths import has_symbols, require_few_for_symbols, require_tolerance
from cgt.results.allocation import Allocation
from cgt.results.check import Check
from cgt.solutions.stability.blocking import (
    Payoff,
    Shortfall,
    shortfall_by_structure,
    shortfall_in_table,
)
from cgt.solutions.stability.least_core import LeastExcess, first_round, least_excess
from cgt.solutions.stability.surplus import surplus_of
from cgt.structure.affine import Affine, as_affine
from cgt.structure.core_point import core_point_of
from cgt.structure.rules import is_simple

# Up to here a table is quick, and its proofs are more telling than those from a game's structure.
_MOST_TO_TABULATE = 16
# The proof by veto players lists n coalitions of n - 1 players.
MAX_VOTERS = 5000


@dataclass(frozen=True, repr=False)
class Blocking(Savable):
    """A coalition that would not accept a payoff. It iterates over its members.

    Attributes
    ----------
    coalition : frozenset
        All players, if the payoff does not add up.
    worth : number
        Its worth, or its cost, less the empty coalition's.
    payoff : number
        Its members' total.
    text : str
        The same in words.

    Examples
    --------
    >>> import cgt
    >>> cgt.check_core(cgt.TableGame({"A": 1, "B": 2, "AB": 5}), [4, 1]).witness.coalition
    frozenset({'B'})
    """

    coalition: frozenset[Hashable]
    worth: Number
    payoff: Number
    text: str

    def __iter__(self) -> Any:
        return iter(self.coalition)

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class BalancedCollection(Savable):
    """Weighted coalitions in which each player's weights add up to 1, and that beat all together.

    Attributes
    ----------
    weights : dict
        The weight of each coalition, as a Fraction, by frozenset.
    total, grand : number
        The weighted sum of their worths, and the worth of all players, less the empty coalition's.

    Examples
    --------
    >>> import cgt
    >>> witness = cgt.check_balanced(cgt.WeightedVotingGame([1, 1, 1], 2)).witness
    >>> witness.weights[frozenset({0, 1})], witness.total
    (Fraction(1, 2), Fraction(3, 2))
    """

    players: tuple[Hashable, ...]
    weights: dict[frozenset[Hashable], Fraction]
    total: Number
    grand: Number

    def __repr__(self) -> str:
        shown, roster = list(self.weights.items())[:8], Roster(self.players)
        terms = [f"{'' if w == 1 else f'{w} '}v({roster.name(roster.mask(s))})" for s, w in shown]
        more = [f"{hidden:,} more"] if (hidden := len(self.weights) - len(shown)) else []
        should, does = ("<=", ">") if self.total > self.grand else (">=", "<")
        numbers = f"{show(self.total, None)} {does} {show(self.grand, None)}"
        return f"{' + '.join(terms + more)} {should} v(all) fails: {numbers}"


def check_core(game: Game, payoff: Any, *, tolerance: float | None = None) -> Check:
    """Whether a payoff shares out v(N) - v(empty) so that no coalition would do better alone.

    In a cost game, no coalition may pay more than its own cost. The limit is 28 players, unless
    the game knows its worst-off coalition.

    Parameters
    ----------
    game : Game
    payoff : Allocation, dict, Series or sequence
    tolerance : float, optional
        The largest shortfall to overlook. The default is 0 if the worths and the payoff are
        integers or Fractions. Otherwise it is the rounding error of each coalition's own worth
        and its own members' shares.

    Returns
    -------
    Check
        Its witness is the `Blocking` coalition that falls furthest short. With symbols, it has
        the `condition` instead.

    Examples
    --------
    >>> import cgt
    >>> game = cgt.games.GloveGame(["left"], ["right 1", "right 2"])
    >>> cgt.check_core(game, cgt.shapley(game, exact=True))
    in the core: no (by enumeration)
      {'left', 'right 1'} gets 5/6, but is worth 1
    """
    require_game(game)
    require_tolerance(tolerance)
    given = payoff.to_dict() if isinstance(payoff, Allocation) else payoff
    _, items = by_player(given, game.players, "payoffs")
    _, shares = numbers_by_player(items, game.players, "payoff", nonnegative=False, symbols=True)
    offer = Payoff(shares, max(epsilon_of(items), EPSILON))
    exact = keeps_type(shares) or is_typed(game)
    game, sign = exact_twin(game) if exact else game, 1 if game.kind == "value" else -1
    found, basis = None, "by its worst-off coalition"
    if game.n > _MOST_TO_TABULATE and not holds_symbols(shares) and not has_symbols(game):
        found = shortfall_by_structure(game, offer, sign, tolerance)
    if found is None:
        if holds_symbols(shares) or has_symbols(game):
            require_few_for_symbols(game.n)
        table, basis = measure_table(game, "a check of the core"), "by enumeration"
        if holds_symbols(table.values) or holds_symbols(shares):
            from cgt.properties.symbolic_core import core_condition

            return core_condition(game, table, shares)
        found = shortfall_in_table(table, offer, sign, tolerance)
    shortfall, slack = found
    if shortfall is None:
        return Check("in the core", True, basis, tolerance=slack)
    return Check("in the core", False, basis, _blocking(game, shortfall), slack)


def _blocking(game: Game, shortfall: Shortfall) -> Blocking:
    members, worth, paid, _ = shortfall
    verbs = ("gets", "is worth") if game.kind == "value" else ("pays", "would pay")
    has, due = show(paid, None), show(worth, None)
    text = f"{game.players.name(members)} {verbs[0]} {has}, but {verbs[1]} {due}"
    if members.all():
        text = f"the payoff adds up to {has}, not {due}"
    return Blocking(frozenset(game.players.coalition(members)), worth, paid, text)


def _in_core(game: Game, values: Array, baseline: Number) -> Allocation:
    return Allocation.of(game, "Point of the core", values, baseline)


def _in_other_units(game: Game, affine: Affine, check: Check) -> Check:
    """The verdict on a game from that on the game of which it is a change of units."""
    if check.holds:
        point = affine.from_term(check.witness.values)
        return replace(check, witness=_in_core(game, point, None))
    amounts = to_result(np.array([check.witness.total, check.witness.grand]), affine.exact)
    total, grand = (times(affine.term.factor, amounts, affine.exact) + affine.shifts.sum()).tolist()
    witness = BalancedCollection(game.players, check.witness.weights, total, grand)
    return replace(check, witness=witness)


def _by_veto_players(game: Game) -> Check:
    if game.n > MAX_VOTERS:
        raise TooLargeError(
            f"a check of the core takes up to {MAX_VOTERS:,} voters, not {game.n:,}"
        )
    vetoes = np.flatnonzero(along(game, lambda k: np.arange(game.n) != k).values[:-1] == 0)
    if len(vetoes):
        point = np.isin(np.arange(game.n), vetoes).astype(object) * Fraction(1, len(vetoes))
        return Check("balanced", True, "by its veto players", _in_core(game, point, 0))
    everyone, weight = frozenset(game.players), Fraction(1, game.n - 1)
    weights = {everyone - {player}: weight for player in game.players}
    witness = BalancedCollection(game.players, weights, game.n * weight, 1)
    return Check("balanced", False, "as nobody has a veto", witness)


def by_least_core(
    game: Game, table: TableGame, tolerance: float | None, found: LeastExcess | None = None
) -> Check:
    """Whether the core is not empty, from its least core, which may have been `found` already."""
    worths = without_symbols(table.values, "a check of the core")
    surplus = surplus_of(table, worths.dtype != np.float64, "a check of the core")
    if tolerance is None:
        found = found or least_excess(surplus)
        slack = surplus.rounding_in(found.step.weights)
        surplus, first = found.surplus, found.step
    else:
        first, slack = first_round(surplus), tolerance
    if first.level <= (tolerance or 0):
        point = _in_core(game, surplus.to_game(first.payoff), surplus.baseline)
        return Check("balanced", True, "by linear programming", point, slack)
    cover = sum(weight for bitmask, weight in first.weights.items() if bitmask & 1)
    weights = {
        bitmask: Fraction(weight / cover) for bitmask, weight in sorted(first.weights.items())
    }
    if not surplus.exact:  # They solve a system of 0s and 1s, so they are simple ratios.
        weights = {bitmask: weight.limit_denominator(10**7) for bitmask, weight in weights.items()}
    total = sum(weight * scalar(worths[bitmask] - worths[0]) for bitmask, weight in weights.items())
    named = {frozenset(table.players.coalition(bitmask)): w for bitmask, w in weights.items()}
    witness = BalancedCollection(table.players, named, total, scalar(worths[-1] - worths[0]))
    return Check("balanced", False, "by linear programming", witness, slack)


def check_balanced(game: Game, *, tolerance: float | None = None) -> Check:
    """Whether the core is not empty.

    Convex families (or concave costs), glove games and spanning trees are decided at any size,
    voting games up to 5,000 players, and other games up to 28.
    Symbols are allowed for up to 5 players, and one up to 10.

    Parameters
    ----------
    game : Game
    tolerance : float, optional
        The largest epsilon of the least core to overlook. The default is 0 for integers and
        Fractions. For floats, the core is empty only if it is so whichever way each worth was
        rounded.

    Returns
    -------
    Check
        Its witness is a point of the core, as an `Allocation`, or else the `BalancedCollection`
        that rules one out. With symbols, it has the `condition` instead.

    Examples
    --------
    >>> import cgt, sympy
    >>> cgt.check_balanced(cgt.WeightedVotingGame([1, 1, 1], 2))
    balanced: no (by linear programming)
      1/2 v({0, 1}) + 1/2 v({0, 2}) + 1/2 v({1, 2}) <= v(all) fails: 3/2 > 1
    >>> a = sympy.Symbol("a")
    >>> cgt.check_balanced(cgt.TableGame([0, 0, 0, a, a, a, 1], order="size"))
    balanced if and only if a <= 2/3
    """
    require_game(game)
    require_tolerance(tolerance)
    twin = exact_twin(game) if is_typed(game) else game
    if (point := core_point_of(twin, np.ones(game.n, dtype=bool))) is not None:
        baseline = twin.evaluate(np.zeros((1, game.n), dtype=bool))[0]
        return Check("balanced", True, "by construction", _in_core(game, point, baseline))
    if game.n > _MOST_TO_TABULATE and game.kind == "value" and not tolerance:
        if is_simple(game):
            return _by_veto_players(game)
        affine = None if has_symbols(game) else as_affine(twin, is_typed(game))
        if affine is not None and is_simple(affine.term.game):
            return _in_other_units(twin, affine, _by_veto_players(affine.term.game))
    require_at_most(game.n, MAX_TABULATED, "a check of the core", hint="")
    if has_symbols(game):
        require_few_for_symbols(game.n)
    table = TableGame.from_worths(
        measure_table(game, "a check of the core"), game.players, game.kind
    )
    if holds_symbols(table.values) and any(worth.free_symbols for worth in table.values):
        from cgt.properties.symbolic_core import balanced_condition

        return balanced_condition(table)
    return by_least_core(game, table, tolerance)
