"""Test a user's allocation rule against the classical axioms."""

import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from cgt._util.arguments import require_choice, require_count
from cgt._util.display import show
from cgt.base.game import Kind
from cgt.base.lattice import masks_at, sizes_of, sweep, without_and_with
from cgt.base.numbers import Array, as_numbers
from cgt.base.players import by_player
from cgt.base.saving import Savable
from cgt.base.simpler import shrink, simpler_tables
from cgt.games.table import TableGame
from cgt.results.check import Check, Report

Tables: TypeAlias = list[Array]
_LABELS = string.ascii_uppercase
MAX_AXIOM_PLAYERS = 10


@dataclass(frozen=True, repr=False)
class AxiomWitness(Savable):
    """Games on which a rule breaks an axiom, the players concerned, and how."""

    games: tuple[TableGame, ...]
    players: tuple[str, ...]
    explanation: str

    def __repr__(self) -> str:
        named = (f"{name} = {game!r}" for name, game in zip("vw", self.games, strict=False))
        return "\n".join([self.explanation, *named])


class _OutsideDomainError(Exception):
    """The rule refused a game."""


class _Tester:
    """Finds the violation, if any, that some tables show. Each axiom states its own premise."""

    def __init__(self, rule: Callable[[TableGame], Any], kind: Kind, tolerance: float) -> None:
        self._rule, self._kind, self._tolerance = rule, kind, tolerance

    def _game(self, table: Array) -> TableGame:
        return TableGame(table, _LABELS[: len(table).bit_length() - 1], self._kind)

    def _payoffs(self, table: Array) -> Array:
        game = self._game(table)
        try:
            with np.errstate(divide="raise", invalid="raise"):
                result = self._rule(game)
        except (ValueError, ArithmeticError) as error:
            raise _OutsideDomainError from error
        named = result.to_dict() if hasattr(result, "to_dict") else result
        _, items = by_player(named, game.players, "the rule's result")
        return as_numbers(items, lambda i: f"the payoff of {_LABELS[i]} in {game!r}")

    def _exceeds(self, a: Any, b: Any, tables: Tables) -> bool:
        exact = not isinstance(a - b, float)
        return bool(a - b > (0 if exact else self._tolerance * max(1, np.abs(tables).max())))

    def _differ(self, a: Any, b: Any, tables: Tables) -> bool:
        return self._exceeds(a, b, tables) or self._exceeds(b, a, tables)

    def _witness(self, tables: Tables, players: list[int], explanation: str) -> AxiomWitness:
        labels = tuple(_LABELS[i] for i in players)
        return AxiomWitness(tuple(map(self._game, tables)), labels, explanation)

    def efficiency(self, v: Array) -> AxiomWitness | None:
        total = self._payoffs(v).sum()
        if not self._differ(total, v[-1], [v]):
            return None
        return self._witness([v], [], f"the payoffs sum to {show(total)}, but v(N) = {v[-1]}")

    def symmetry(self, v: Array) -> AxiomWitness | None:
        x = self._payoffs(v)
        for i, j in combinations(range(len(x)), 2):
            if self._differ(x[i], x[j], [v]) and np.array_equal(v, _swapped(v, i, j)):
                names, got = f"{_LABELS[i]} and {_LABELS[j]}", f"{show(x[i])} and {show(x[j])}"
                return self._witness([v], [i, j], f"{names} are symmetric, but get {got}")
        return None

    def null_player(self, v: Array) -> AxiomWitness | None:
        for i, payoff in enumerate(self._payoffs(v)):
            if self._differ(payoff, 0, [v]) and not _marginals(v, i).any():
                return self._witness([v], [i], f"{_LABELS[i]} is null, but gets {show(payoff)}")
        return None

    def additivity(self, v: Array, w: Array) -> AxiomWitness | None:
        for i, (x, y, z) in enumerate(zip(*map(self._payoffs, (v, w, v + w)), strict=True)):
            if self._differ(x + y, z, [v, w]):
                got = f"{show(x)} in v and {show(y)} in w, but {show(z)} in v + w"
                return self._witness([v, w], [i], f"{_LABELS[i]} gets {got}")
        return None

    def _falls(self, v: Array, w: Array, players: list[int], premise: str) -> AxiomWitness | None:
        if players:
            x, y = self._payoffs(v), self._payoffs(w)
        for i in players:
            if self._exceeds(x[i], y[i], [v, w]):
                fall = f"{_LABELS[i]} falls from {show(x[i])} in v to {show(y[i])} in w"
                return self._witness([v, w], [i], f"{fall}, although {premise}")
        return None

    def monotonicity(self, v: Array, w: Array) -> AxiomWitness | None:
        n = len(v).bit_length() - 1
        players = [i for i in range(n) if _marginals(w - v, i).min() >= 0]
        return self._falls(v, w, players, "none of its marginal contributions is smaller")

    def coalitional_monotonicity(self, v: Array, w: Array) -> AxiomWitness | None:
        changed, n = np.flatnonzero(w - v), len(v).bit_length() - 1
        raised = len(changed) == 1 and np.all(w >= v)
        players = np.flatnonzero(masks_at(changed, n)[0]).tolist() if raised else []
        return self._falls(v, w, players, "the only change is a rise for one of its coalitions")


def _marginals(table: Array, player: int) -> Array:
    without, joined = without_and_with(table, player)
    return joined - without


def _swapped(table: Array, i: int, j: int) -> Array:
    bitmasks = np.arange(len(table))
    return table[bitmasks ^ ((bitmasks >> i ^ bitmasks >> j) & 1) * (1 << i | 1 << j)]


def _random_table(n: int, generator: np.random.Generator) -> Array:
    """One of four kinds, so that rules with a narrow domain get games too."""
    sizes, style = sizes_of(n).astype(np.int64), generator.integers(4)
    table = generator.integers(0, 10, 1 << n) * (sizes > 0)
    if style == 1:  # Convex, hence with a core.
        table *= generator.random(1 << n) < 0.5
        sweep(table, np.add)
    elif style == 2:  # Simple.
        table = ((table >= 7) | (sizes == n)).astype(np.int64)
        sweep(table, np.maximum)
    elif style == 3:  # Monotone, with room to share.
        table *= sizes - 1
        sweep(table, np.maximum)
    return table


def _random_case(axiom: str, n: int, generator: np.random.Generator) -> Tables:
    v, bitmasks = _random_table(n, generator), np.arange(1 << n)
    i, j = generator.choice(n, 2, replace=False).tolist()
    if axiom == "symmetry":
        return [np.maximum(v, _swapped(v, i, j))]
    if axiom == "null_player":
        return [v[bitmasks & ~(1 << i)]]
    if axiom == "additivity":
        return [v, _random_table(n, generator)]
    if axiom == "monotonicity":
        # Any change that ignores the player, and a rise for some of its coalitions.
        v, w = (
            v + _random_table(n, generator)[bitmasks & ~(1 << i)] * k
            for k in generator.integers(2, size=2)
        )
        return [v, w + (bitmasks >> i & 1) * (generator.random(1 << n) < generator.random())]
    if axiom == "coalitional_monotonicity":
        return [v, v + (bitmasks == generator.integers(1, 1 << n)) * generator.integers(1, 4)]
    return [v]


def _simpler_cases(tables: Tables) -> Iterator[Tables]:
    n = len(tables[0]).bit_length() - 1
    for i in range(n if n > 1 else 0):
        yield [without_and_with(table, i)[0].ravel() for table in tables]
    if len(tables) == 2:  # Keeping the difference keeps the premise of monotonicity.
        v, w = tables
        yield from (
            [u, u + w - v] for u in simpler_tables(v) if np.abs(u + w - v).sum() <= np.abs(w).sum()
        )
    for k, table in enumerate(tables):
        yield from ([*tables[:k], u, *tables[k + 1 :]] for u in simpler_tables(table))


AXIOMS = (
    "efficiency",
    "symmetry",
    "null_player",
    "additivity",
    "monotonicity",
    "coalitional_monotonicity",
)


def _test(tester: _Tester, axiom: str, sizes: list[int], generator: np.random.Generator) -> Check:
    name, violation, refusal = axiom.replace("_", " "), getattr(tester, axiom), None

    def fails(tables: Tables) -> bool:
        try:
            return violation(*tables) is not None
        except _OutsideDomainError:
            return False

    passed = 0
    for n in sizes:
        case = _random_case(axiom, n, generator)
        try:
            if violation(*case) is not None:
                return Check(
                    name, False, "by search", violation(*shrink(case, _simpler_cases, fails))
                )
            passed += 1
        except _OutsideDomainError as error:
            refusal = error.__cause__
    if passed == 0 and axiom == "efficiency":
        raise ValueError(f"the rule refused every game, the last with: {refusal}") from refusal
    refused = f"; the rule refused {len(sizes) - passed:,} more" if refusal else ""
    return Check(name, None, f"no counterexample in {passed:,} tries{refused}")


def check_axioms(
    rule: Callable[[TableGame], Any],
    *,
    tries: int = 200,
    max_players: int = 5,
    kind: Kind = "value",
    rng: Any = 0,
    tolerance: float = 1e-6,
) -> Report:
    """Test an allocation rule on random games, and shrink any counterexample.

    A test can refute an axiom and never prove it, so each verdict is False or None.

    Parameters
    ----------
    rule : callable
        Takes a `TableGame` of integers on the players "A", "B", ... and returns their payoffs:
        an `Allocation`, a dict or a sequence. By raising ValueError or an arithmetic error, it
        says that a game is outside its domain.
    tries : int
        How many random cases each axiom gets, smallest first.
    max_players : int
        The games have from 2 to this many players, at most 10.
    kind : {"value", "cost"}
        The kind of the games.
    rng : int or numpy.random.Generator
    tolerance : float
        Float payoffs may be off by this share of the largest worth.

    Returns
    -------
    Report
        A `Check` under "efficiency", "symmetry", "null_player", "additivity", "monotonicity"
        (Young's: no marginal contribution falls, so the payoff must not) and
        "coalitional_monotonicity" (one worth rises, so no member's payoff may fall). A witness
        has the `games` and the `players` concerned.

    Examples
    --------
    >>> import cgt
    >>> def equal_split(game):
    ...     return [game(game.players) / game.n] * game.n
    >>> cgt.check_axioms(equal_split)["null_player"]
    null player: no (by search)
      ... is null, but gets 0.5
      v = TableGame({(): 0, ... ('A', 'B'): 1})
    """
    if not callable(rule):
        raise TypeError(f"rule must be a function of a game, not {type(rule).__name__}")
    require_choice(kind, "kind", ("value", "cost"))
    tries, most = require_count(tries, "tries"), require_count(max_players, "max_players", 2)
    if most > MAX_AXIOM_PLAYERS:
        raise ValueError(f"max_players must be at most {MAX_AXIOM_PLAYERS}, not {most}")
    sizes = [2 + k * (most - 1) // tries for k in range(tries)]
    tester, generator = _Tester(rule, kind, tolerance), np.random.default_rng(rng)
    return Report({axiom: _test(tester, axiom, sizes, generator) for axiom in AXIOMS})
