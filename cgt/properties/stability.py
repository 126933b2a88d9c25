"""Whether a payoff is in the core, and whether any is."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from cgt.core.allocation import Allocation
from cgt.core.check import Check
from cgt.core.display import show
from cgt.core.enumeration import subset_sums, tabulate
from cgt.core.game import Game, batch_size, require_game
from cgt.core.guarantees import implied_by
from cgt.core.limits import MAX_TABULATED, TooLargeError, require_at_most
from cgt.core.numbers import (
    Array,
    Number,
    as_numbers,
    holds_symbols,
    keeps_type,
    scalar,
    summable,
    to_result,
    without_symbols,
)
from cgt.core.players import Roster, numbers_by_player
from cgt.games.table import TableGame, to_table
from cgt.properties.worths import require_tolerance
from cgt.solutions.stability.programme import Programme
from cgt.solutions.stability.surplus import Surplus, gains_of, is_lopsided, stakes_of

# Past this, a simple game's core is judged by its veto players, whose proof is less telling.
_MOST_VOTERS_TO_TABULATE = 16
# That proof lists n coalitions of n - 1 players.
MAX_VOTERS = 5000
# The float solvers resolve this share of the largest gain.
_RESOLUTION = 4e-12


@dataclass(frozen=True, repr=False)
class Blocking:
    """A coalition that would not accept a payoff. It iterates over its members.

    Attributes
    ----------
    coalition : frozenset
        All players, if the payoff does not add up.
    worth : number
        Its worth, or its cost, less the empty coalition's.
    payoff : number
        Its members' total.

    Examples
    --------
    >>> import cgt
    >>> cgt.check_core(cgt.TableGame({"A": 1, "B": 2, "AB": 5}), [4, 1]).witness.coalition
    frozenset({'B'})
    """

    coalition: frozenset[Hashable]
    worth: Number
    payoff: Number
    _text: str

    def __iter__(self) -> Any:
        return iter(self.coalition)

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True, repr=False)
class BalancedCollection:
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

    weights: dict[frozenset[Hashable], Fraction]
    total: Number
    grand: Number
    players: tuple[Hashable, ...]

    def __repr__(self) -> str:
        shown, roster = list(self.weights.items())[:8], Roster(self.players)
        terms = [f"{w} " * (w != 1) + f"v({roster.name(roster.mask(s))})" for s, w in shown]
        more = [f"{len(self.weights) - len(shown):,} more"] * (len(self.weights) > len(shown))
        should, does = ("<=", ">") if self.total > self.grand else (">=", "<")
        numbers = f"{show(self.total, None)} {does} {show(self.grand, None)}"
        return f"{' + '.join(terms + more)} {should} v(all) fails: {numbers}"


def check_core(game: Game, payoff: Any, *, tolerance: float | None = None) -> Check:
    """Whether a payoff shares out v(N) - v(empty) so that no coalition would do better alone.

    In a cost game, no coalition may pay more than its own cost. The limit is 28 players.

    Parameters
    ----------
    game : Game
    payoff : Allocation, dict, Series or sequence
    tolerance : float, optional
        The largest shortfall to overlook. The default is 0 if the worths and the payoff are
        integers or Fractions. Otherwise it is 4e-12 of the largest gain from cooperation,
        or the rounding error if that is more.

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
    _, shares = numbers_by_player(given, game.players, "payoff", nonnegative=False, symbols=True)
    worths = tabulate(game._exact() if keeps_type(shares) else game, "a check of the core")
    worths, sign = summable(worths, 4), 1 if game.kind == "value" else -1
    if holds_symbols(worths) or holds_symbols(shares):
        from cgt.properties.symbolic_core import core_condition

        return core_condition(game, worths, shares)
    rounding = 0.0
    if np.float64 in (worths.dtype, shares.dtype):
        worths, shares = worths.astype(float, copy=False), shares.astype(float)
        stakes = np.r_[stakes_of(worths, game.kind), np.abs(shares).sum()]
        solved = (
            0 if is_lopsided(worths, game.kind) else _RESOLUTION * gains_of(worths, game.kind).max()
        )
        rounding = max(2 * game._rounding_error(stakes), solved)
    slack, paid = rounding if tolerance is None else tolerance, subset_sums(shares)
    shortfalls, grand = sign * (worths - worths[0] - paid), len(worths) - 1
    place = grand if abs(shortfalls[-1]) > slack else int(np.argmax(shortfalls))
    if abs(shortfalls[place]) <= slack:
        return Check("in the core", True, "by enumeration", tolerance=float(slack))
    worth, total = scalar(worths[place] - worths[0]), scalar(paid[place])
    verbs = ("gets", "is worth") if sign > 0 else ("pays", "would pay")
    has, due = show(total, None), show(worth, None)
    text = f"{game._roster.name(place)} {verbs[0]} {has}, but {verbs[1]} {due}"
    if place == grand:
        text = f"the payoff adds up to {has}, not {due}"
    witness = Blocking(frozenset(game._roster.coalition(place)), worth, total, text)
    return Check("in the core", False, "by enumeration", witness, float(slack))


def _in_core(game: Game, values: Array, baseline: Number) -> Allocation:
    return Allocation("Point of the core", game._roster, values, baseline)


def _along(game: Game, rows: Any) -> Array:
    """The worths of n + 1 coalitions, where ``rows(k)`` gives those at the positions k."""
    starts = range(0, game.n + 1, step := batch_size(game.n))
    parts = [game.evaluate(rows(np.arange(k, min(k + step, game.n + 1))[:, None])) for k in starts]
    return as_numbers(np.concatenate(parts), str)


def _by_marginal_vector(game: Game) -> Check:
    worths = _along(game, lambda k: np.arange(game.n) < k)
    return Check("balanced", True, "by construction", _in_core(game, np.diff(worths), worths[0]))


def _by_veto_players(game: Game) -> Check:
    vetoes = np.flatnonzero(_along(game, lambda k: np.arange(game.n) != k)[:-1] == 0)
    if len(vetoes):
        point = np.isin(np.arange(game.n), vetoes).astype(object) * Fraction(1, len(vetoes))
        return Check("balanced", True, "by its veto players", _in_core(game, point, 0))
    everyone, weight = frozenset(game.players), Fraction(1, game.n - 1)
    weights = {everyone - {player}: weight for player in game.players}
    witness = BalancedCollection(weights, game.n * weight, 1, game.players)
    return Check("balanced", False, "as nobody has a veto", witness)


def _by_least_core(table: TableGame, tolerance: float | None) -> Check:
    worths = without_symbols(table.values, "a check of the core")
    surplus = Surplus(table, worths.dtype != np.float64, "a check of the core")
    if tolerance is None:
        tolerance = float(surplus.resolution)
    first = next(Programme(surplus, floored=False).rounds(), None)
    if first is None or first.level <= tolerance:
        payoff = to_result(np.zeros(1, dtype=int), surplus.exact) if first is None else first.payoff
        point = _in_core(table, surplus.to_game(payoff), surplus.baseline)
        return Check("balanced", True, "by linear programming", point, tolerance)
    cover = sum(weight for place, weight in first.weights.items() if place & 1)
    weights = {place: Fraction(weight / cover) for place, weight in sorted(first.weights.items())}
    if not surplus.exact:  # They solve a system of 0s and 1s, so they are simple ratios.
        weights = {place: weight.limit_denominator(10**7) for place, weight in weights.items()}
    total = sum(weight * scalar(worths[place] - worths[0]) for place, weight in weights.items())
    named = {frozenset(table._roster.coalition(place)): w for place, w in weights.items()}
    witness = BalancedCollection(named, total, scalar(worths[-1] - worths[0]), table.players)
    return Check("balanced", False, "by linear programming", witness, tolerance)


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
        Fractions. For floats it is 1e-12 of the largest gain from cooperation, or the rounding
        error of the worths if that is more.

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
    if (point := game._core_point()) is not None:
        return Check("balanced", True, "by construction", _in_core(game, point, 0))
    known = implied_by(game._properties)
    if ("convex" if game.kind == "value" else "submodular") in known:
        return _by_marginal_vector(game)
    voters = "simple" in known and game.kind == "value" and not tolerance
    if voters and game.n > MAX_VOTERS:
        raise TooLargeError(
            f"a check of the core takes up to {MAX_VOTERS:,} voters, not {game.n:,}"
        )
    if voters and game.n > _MOST_VOTERS_TO_TABULATE:
        return _by_veto_players(game)
    require_at_most(game.n, MAX_TABULATED, "a check of the core", hint="")
    table = game if isinstance(game, TableGame) else to_table(game, n_jobs=1)
    if holds_symbols(table.values) and any(worth.free_symbols for worth in table.values):
        from cgt.properties.symbolic_core import balanced_condition

        return balanced_condition(table)
    return _by_least_core(table, tolerance)
