"""Sums and multiples of games."""

from fractions import Fraction
from typing import Any

import numpy as np

from cgt.core.game import Game
from cgt.core.guarantees import OPPOSITES, implied_by
from cgt.core.numbers import (
    Array,
    Masks,
    Number,
    as_numbers,
    as_parameters,
    common_type,
    holds_symbols,
    keeps_type,
    magnitude,
    summable,
    to_exact,
)
from cgt.core.weighting import Weighting


class LinearCombination(Game):
    """A constant plus multiples of games, over a divisor. Players are matched by label."""

    _parameters = ("_games", "_factors", "_constant", "_divisor")

    def __init__(
        self, games: list[Game], factors: list[Number], constant: Number, divisor: Number = 1
    ) -> None:
        first = games[0]
        if any(game.kind != first.kind for game in games):
            raise ValueError("a value game and a cost game cannot be added")
        super().__init__(first._roster, first.kind)
        self._games = tuple(games)
        self._orders = [
            slice(None) if game.players == self.players else self._roster.order_of(game._roster)
            for game in games
        ]
        self._factors = as_parameters(factors, lambda _: "the factor of a game", symbols=True)
        self._constant = as_parameters([constant], lambda _: "the term added", symbols=True)
        # Kept apart from the factors, because 49 * (1 / 49) is not 1 in floats.
        self._divisor = as_parameters([divisor], lambda _: "the divisor of a game", symbols=True)
        if divisor == 0:
            raise ValueError("a game cannot be divided by 0")

    def _divided(self, values: Array, exact: bool) -> Array:
        if self._divisor[0] == 1:
            return values
        if exact or keeps_type(values) or keeps_type(self._divisor):
            return (
                to_exact(values).astype(object)
                * Fraction(1)
                / to_exact(self._divisor).astype(object)
            )
        return values.astype(float) / self._divisor.astype(float)

    @property
    def _batch_size(self) -> int:
        return min(game._batch_size for game in self._games)

    def _evaluate(self, masks: Masks) -> Array:
        worths = [g.evaluate(masks[:, o]) for g, o in zip(self._games, self._orders, strict=True)]
        constant, factors, *worths = common_type(self._constant, self._factors, *worths)
        if factors.dtype == np.int64:
            worths = [summable(w, magnitude(factors) * len(factors)) for w in worths]
        total = sum((factors[[k]] * w for k, w in enumerate(worths)), constant)
        return self._divided(total, self._worths_are_exact)

    @property
    def _properties(self) -> frozenset[str]:
        if holds_symbols(self._factors) or holds_symbols(self._divisor):
            return frozenset()
        linear, each = {"additive", "constant-sum"}, []
        for game, factor in zip(self._games, self._factors, strict=True):
            known = implied_by(game._properties)
            if (factor >= 0) == (self._divisor[0] > 0):
                each.append(known & {*linear, *OPPOSITES, "monotone"})
            else:
                each.append(known & linear | {OPPOSITES[name] for name in known & set(OPPOSITES)})
        return frozenset.intersection(*each)

    def _semivalue(self, weighting: Weighting) -> Array | None:
        total = np.zeros(self.n, dtype=object if weighting.exact else float)
        for k, (game, order) in enumerate(zip(self._games, self._orders, strict=True)):
            values = game._semivalue(weighting)
            if values is None:
                return None
            total[order] += self._factors[[k]].astype(total.dtype) * values.astype(total.dtype)
        return self._divided(total, weighting.exact)


def combine(game: Game, factor: Number, other: Any, other_factor: int) -> Game:
    """``factor * game + other_factor * other``, flattened so that long sums do not nest."""
    if isinstance(factor, Game):
        raise TypeError("a game can be multiplied by a number, not by a game; rules combine with &")
    games: list[Game] = []
    factors: list[Number] = []
    constants: list[Number] = []
    for term, multiple in ((game, factor), (other, other_factor)):
        if (
            isinstance(term, LinearCombination)
            and term._divisor[0] == 1
            and type(multiple) is int
            and multiple == 1
        ):
            games += term._games
            factors += term._factors.tolist()
            constants += term._constant.tolist()
        elif isinstance(term, Game):
            games.append(term)
            factors.append(multiple)
        else:
            constants.append(multiple * as_numbers([term], lambda _: "the term added").tolist()[0])
    constants = [constant for constant in constants if constant != 0]
    if len(constants) > 1:  # Adding them here would round: 0.1 + 0.2 must stay 3/10 when exact.
        inner = LinearCombination(games, factors, constants[0])
        return LinearCombination([inner], [1], constants[1])
    return LinearCombination(games, factors, constants[0] if constants else 0)
