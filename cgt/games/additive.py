"""Additive games, and games that bend a weighted sum."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cgt.core.game import Game, Kind
from cgt.core.numbers import (
    Array,
    Masks,
    Number,
    as_parameters,
    common_type,
    holds_symbols,
    read_only,
    scalar,
    to_result,
    weighted_sums,
)
from cgt.core.players import Players, Roster, numbers_by_player
from cgt.core.weighting import Weighting


class AdditiveGame(Game):
    """A coalition is worth the sum of its members' weights.

    Parameters
    ----------
    weights : sequence, dict or Series
        Each player's worth: any numbers or sympy expressions.
    players : sequence of hashable, optional
        The labels, if `weights` has none.
    kind : {"value", "cost"}
        Whether the worths are gains or costs.

    Examples
    --------
    >>> import cgt
    >>> cgt.games.AdditiveGame({"A": 1, "B": 2, "C": 4})({"A", "C"})
    5
    """

    _parameters = ("_weights",)

    def __init__(self, weights: Any, players: Players | None = None, kind: Kind = "value") -> None:
        roster, self._weights = numbers_by_player(
            weights, players, "weight", nonnegative=False, symbols=True
        )
        super().__init__(roster, kind)

    def _evaluate(self, masks: Masks) -> Array:
        return weighted_sums(masks, self._weights)

    @property
    def _properties(self) -> frozenset[str]:
        rising = not holds_symbols(self._weights) and self._weights.min() >= 0
        return frozenset({"additive", "monotone"} if rising else {"additive"})

    def _semivalue(self, weighting: Weighting) -> Array:
        return self._weights.copy()

    def _merged(self, roster: Roster, blocks: list[list[int]]) -> Game:
        exact = self._exact()._weights
        sums = [exact[block].sum() for block in blocks]
        floats = self._weights.dtype == np.float64
        return AdditiveGame(list(map(float, sums)) if floats else sums, roster.labels, self.kind)


class ConcaveGame(Game):
    """A coalition is worth a concave function of its members' total weight.

    Parameters
    ----------
    weights : sequence, dict or Series
        Each player's weight, not negative.
    function : callable
        Maps an array of floats to their worths. The game is submodular if it is concave, which
        cgt takes on trust only for ``numpy.sqrt``, ``numpy.log1p`` and ``numpy.tanh``.
    players : sequence of hashable, optional
        The labels, if `weights` has none.

    Examples
    --------
    >>> import cgt
    >>> cgt.games.ConcaveGame([9, 16, 11])({0, 1})
    5.0
    """

    def __init__(
        self,
        weights: Any,
        function: Callable[[Array], Any] = np.sqrt,
        players: Players | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"function must be callable, such as numpy.sqrt, not {function!r}")
        roster, listed = numbers_by_player(weights, players, "weight", nonnegative=True)
        super().__init__(roster)
        self._weights, self._function = listed.astype(float), function

    def _evaluate(self, masks: Masks) -> Any:
        return self._function(masks @ self._weights)

    @property
    def _properties(self) -> frozenset[str]:
        known = self._function in (np.sqrt, np.log1p, np.tanh)
        return frozenset({"monotone", "submodular"} if known else ())


class BudgetAdditiveGame(Game):
    """A coalition is worth its members' total weight, up to a budget.

    Parameters
    ----------
    weights : sequence, dict or Series
        Each player's weight, not negative.
    budget : number
        The most that a coalition is worth.
    players : sequence of hashable, optional
        The labels, if `weights` has none.

    Examples
    --------
    >>> import cgt
    >>> game = cgt.games.BudgetAdditiveGame([3, 4, 5], budget=8)
    >>> game({0, 1}), game({1, 2})
    (7, 8)
    """

    _parameters = ("_weights", "_budget")

    def __init__(self, weights: Any, budget: Number, players: Players | None = None) -> None:
        roster, listed = numbers_by_player(weights, players, "weight", nonnegative=True)
        super().__init__(roster)
        cap = as_parameters([budget], lambda _: "budget", nonnegative=True)
        self._weights, self._budget = common_type(listed, cap)

    def _evaluate(self, masks: Masks) -> Array:
        return np.minimum(masks @ self._weights, self._budget)

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"monotone", "submodular"})


class BankruptcyGame(Game):
    """A coalition is worth what is left of an estate once all other claims are paid in full.

    Parameters
    ----------
    estate : number
        The amount to divide, from 0 to the sum of the claims.
    claims : sequence, dict or Series
        Each player's claim, not negative.
    players : sequence of hashable, optional
        The labels, if `claims` has none.

    Examples
    --------
    >>> import cgt
    >>> cgt.games.BankruptcyGame(200, [100, 200, 300])({1, 2})
    100
    """

    _parameters = ("_claims", "_estate")

    def __init__(self, estate: Number, claims: Any, players: Players | None = None) -> None:
        roster, listed = numbers_by_player(claims, players, "claim", nonnegative=True)
        super().__init__(roster)
        amount = as_parameters([estate], lambda _: "estate", nonnegative=True)
        self._claims, self._estate = common_type(listed, amount)
        exact = self._exact()
        if exact.estate > sum(exact.claims.tolist()):
            raise ValueError(f"estate {estate} exceeds the sum of the claims, {listed.sum()}")

    @property
    def estate(self) -> Number:
        """The amount to divide."""
        return scalar(self._estate[0])

    @property
    def claims(self) -> Array:
        """Each player's claim, read-only."""
        return read_only(self._claims)

    def _evaluate(self, masks: Masks) -> Array:
        left = np.maximum(self._estate - ~masks @ self._claims, 0)
        return np.where(masks.any(axis=1), left, 0)  # Rounding must not leave the empty set a rest.

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"monotone", "convex"})

    def _nucleolus(self, exact: bool) -> Array:
        # The Talmud rule (Aumann and Maschler): equal awards up to half of each claim, and past
        # that equal losses down to half.
        game = self._exact() if exact else self
        claims, (estate,) = to_result(game._claims, exact), to_result(game._estate, exact)
        shortfall, halves = claims.sum() - estate, np.sort(claims) / 2
        amount = max(min(estate, shortfall), 0 * estate)
        level = (
            (amount - np.cumsum(halves) + halves) / np.arange(self.n, 0, -1).astype(claims.dtype)
        ).max()
        capped = np.minimum(claims / 2, level)
        return capped if estate <= shortfall else claims - capped
