"""Sums and multiples of games."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cgt.base.derived import DerivedGame
from cgt.base.game import Game, Reader, exact_twin, guarantees, unmeasured
from cgt.base.guarantees import OPPOSITES
from cgt.base.numbers import (
    FLOAT_INTEGERS,
    INT_BOUND,
    Array,
    Masks,
    Number,
    as_fraction,
    as_numbers,
    holds_symbols,
    is_symbolic,
    keeps_type,
    magnitude,
    objects,
    scalar,
    to_exact,
)
from cgt.base.rounding import Worths, relative_error, sizes_as_floats

# Factors over a denominator up to this are applied as whole numbers, and divided once.
_SMALL_WHOLE = 2**31


class Arithmetic(IntEnum):
    """The numbers that a combination was built with. The highest decides its worths' type."""

    WHOLE = 0
    FLOAT = 1
    TYPED = 2


class Term(NamedTuple):
    """A multiple of a game. ``masks[:, order]`` puts the sum's players in that game's order."""

    factor: Number
    game: Game
    order: slice | list[int]


class LinearCombination(DerivedGame):
    """A constant plus multiples of games. Players are matched by label.

    The factors are held as Fractions or symbols, so that folding one into another never rounds.
    """

    def __init__(
        self,
        games: Sequence[Game],
        factors: Sequence[Number],
        constant: Number,
        arithmetic: Arithmetic,
    ) -> None:
        super().__init__(games, games[0].players, games[0].kind)
        self.factors, self.constant, self.arithmetic = tuple(factors), constant, arithmetic

    @cached_property
    def _orders(self) -> list[slice | list[int]]:
        return [
            slice(None) if game.players == self.players else self.players.order_of(game.players)
            for game in self.inner
        ]

    @property
    def terms(self) -> list[Term]:
        """The multiples. Beside Fractions or symbols, every game is read exactly."""
        games = map(exact_twin, self.inner) if self._keeps_type else self.inner
        return list(map(Term, self.factors, games, self._orders))

    @property
    def _keeps_type(self) -> bool:
        return self.arithmetic == Arithmetic.TYPED or super()._keeps_type

    @cached_property
    def _float_factors(self) -> tuple[list[float], float]:
        """The constant and the factors, and what to divide the sum by: 49 * (1 / 49) is not 1."""
        numbers, divisor = (self.constant, *self.factors), 1
        for number in numbers:
            divisor = min(math.lcm(divisor, number.denominator), _SMALL_WHOLE)
        if divisor == _SMALL_WHOLE or max(map(abs, self.factors)) * divisor > _SMALL_WHOLE:
            divisor = 1
        return [float(number * divisor) for number in numbers], float(divisor)

    def _exact_sum(self, parts: list[Array], constant: Number) -> Array:
        scaled = (times(f, part, exact=True) for f, part in zip(self.factors, parts, strict=True))
        return sum(scaled, objects([constant]))

    def combined(self, parts: list[Array], shifted: bool = True) -> Array:
        """The multiples of one array for each term, plus the constant if `shifted`."""
        constant = self.constant if shifted else Fraction(0)
        if self._is_exact or self._keeps_type or any(map(keeps_type, parts)):
            return as_numbers(self._exact_sum(parts, constant), str)
        if self.arithmetic == Arithmetic.WHOLE and all(p.dtype != np.float64 for p in parts):
            constant, *factors = map(int, (constant, *self.factors))
            sizes = (max(magnitude(part), 1) for part in parts)
            reach = abs(constant) + sum(abs(f) * s for f, s in zip(factors, sizes, strict=True))
            if reach >= INT_BOUND:
                parts = [part.astype(object) for part in parts]
            return np.asarray(sum((f * p for f, p in zip(factors, parts, strict=True)), constant))
        if any(p.dtype != np.float64 and magnitude(p) > FLOAT_INTEGERS for p in parts):
            # Large integers may cancel, so they are rounded only after they are added.
            return self._exact_sum(parts, constant).astype(float)
        (start, *multiples), divisor = self._float_factors
        total = sum(
            (f * p.astype(float) for f, p in zip(multiples, parts, strict=True)),
            start if shifted else 0.0,
        )
        return np.asarray(total / divisor)

    def _derive(self, masks: Masks, read: Reader) -> Worths:
        parts = [read(game, masks[:, order]) for _, game, order in self.terms]
        values = self.combined([part.values for part in parts])
        own = relative_error(len(parts)) if values.dtype == np.float64 else 0.0
        if read is unmeasured or not (own or any(part.rounded for part in parts)):
            return Worths(values)
        relative = own + max(part.relative for part in parts)
        if holds_symbols(values):
            return Worths(values, relative)
        if len(parts) == 1 and self.constant == 0 and parts[0].absolute is None:
            return Worths(values, relative)
        # Terms may cancel, so the errors are theirs, and not a share of what is left.
        errors = own * abs(float(self.constant)) + sum(
            abs(float(factor)) * (part.errors() + own * sizes_as_floats(part.values))
            for factor, part in zip(self.factors, parts, strict=True)
        )
        return Worths(values, own, np.asarray(errors))

    @property
    def _properties(self) -> frozenset[str]:
        linear, each = {"additive", "constant-sum"}, []
        for factor, game in zip(self.factors, self.inner, strict=True):
            known, sign = guarantees(game), sign_of(factor)
            if "additive" in known:
                each.append(known & {*linear, *OPPOSITES, *(["monotone"] if sign == 1 else [])})
            elif sign == 1:
                each.append(known & {*linear, *OPPOSITES, "monotone"})
            elif sign == -1:
                each.append(known & linear | {OPPOSITES[name] for name in known & set(OPPOSITES)})
            else:
                each.append(known & linear)
        return frozenset.intersection(*each)

    def equivalent(self) -> Game | None:
        """The one game, if nothing was done to it."""
        return self.inner[0] if (*self.factors, self.constant) == (1, 0) else None

    def total(self, answer: Callable[[Term], Array | None], exact: bool) -> Array | None:
        """The same combination of a linear answer by player, if every term has one."""
        total = np.zeros(self.n, dtype=object if exact else float)
        for term in self.terms:
            if (values := answer(term)) is None:
                return None
            total[term.order] += times(term.factor, values, exact)
        return total


def sign_of(factor: Number) -> int | None:
    """1 for a factor of at least 0, -1 for a negative one, and None if symbols leave it open."""
    if is_symbolic(factor):
        return 1 if factor.is_nonnegative else -1 if factor.is_negative else None
    return 1 if factor >= 0 else -1


def times(factor: Number, values: Array, exact: bool) -> Array:
    """A multiple of some numbers, exactly or in floats."""
    if exact:
        return objects([factor]) * to_exact(values).astype(object)
    return float(factor) * values.astype(float)


def _exactly(number: Any, name: str) -> tuple[Number, Arithmetic]:
    """A number as a Fraction or an expression, and how it was given."""
    if isinstance(number, Game):
        raise TypeError("a game can be multiplied by a number, not by a game; rules combine with &")
    array = as_numbers([number], lambda _: name)
    if keeps_type(array):
        return array[0], Arithmetic.TYPED
    kind = Arithmetic.FLOAT if array.dtype == np.float64 else Arithmetic.WHOLE
    return as_fraction(scalar(array[0])), kind


def combine(terms: Iterable[tuple[Number, Game | Number]], divisor: Number = 1) -> Game:
    """The sum of multiples of games and numbers, over a divisor. It never nests sums in sums."""
    below, arithmetic = _exactly(divisor, "the divisor of a game")
    if below == 0:
        raise ValueError("a game cannot be divided by 0")
    kinds = [arithmetic, Arithmetic.WHOLE if below == 1 else Arithmetic.FLOAT]
    games: list[Game] = []
    factors: list[Number] = []
    constant: Number = Fraction(0)
    for given, item in terms:
        factor, kind = _exactly(given, "the factor of a game")
        factor = factor / below
        kinds.append(kind)
        if not isinstance(item, Game):
            number, kind = _exactly(item, "the term added")
            constant += factor * number
            kinds.append(kind)
            continue
        if games:
            _require_alike(games[0], item)
        if isinstance(item, LinearCombination):
            games += item.inner
            factors += item.factors if factor == 1 else [factor * f for f in item.factors]
            constant += factor * item.constant
            kinds.append(item.arithmetic)
        else:
            games.append(item)
            factors.append(factor)
    return LinearCombination(*_without_repeats(games, factors), constant, max(kinds))


def _require_alike(first: Game, second: Game) -> None:
    if first.kind != second.kind:
        raise ValueError("a value game and a cost game cannot be added")
    if first.players != second.players:
        first.players.order_of(second.players)  # Its error names a player who is in only one.


def _without_repeats(games: list[Game], factors: list[Number]) -> tuple[list[Game], list[Number]]:
    """A game that appears twice is evaluated once."""
    keys = [game.key if isinstance(game, DerivedGame) else id(game) for game in games]
    distinct = dict(zip(keys, games, strict=True))
    if len(distinct) == len(games):
        return games, factors
    totals: dict[Hashable, Number] = {}
    for key, factor in zip(keys, factors, strict=True):
        totals[key] = totals[key] + factor if key in totals else factor
    return list(distinct.values()), list(totals.values())
