"""The weighted Shapley value."""

from typing import Any

import numpy as np

from cgt._util.progress import Progress
from cgt.base.enumeration import tabulate
from cgt.base.game import Game, exact_twin, is_typed, require_game
from cgt.base.limits import MAX_TABULATED
from cgt.base.numbers import holds_symbols, keeps_type, to_exact, to_result
from cgt.base.players import numbers_by_player
from cgt.kernels.orderings import peel_by_weight
from cgt.results.allocation import Allocation

MAX_EXACT = 16
_BLOCK = 2**16


def weighted_shapley(game: Game, weights: Any, exact: bool = False) -> Allocation:
    """The weighted Shapley value: each Harsanyi dividend is shared in proportion to the weights.

    The limit is 28 players in floats and 16 in Fractions.

    Parameters
    ----------
    game : Game
    weights : sequence, dict or Series
        A positive number for each player. Equal weights give the Shapley value.
    exact : bool
        Return Fractions. A game of Fractions or sympy expressions keeps its type anyway.

    Returns
    -------
    Allocation

    Examples
    --------
    >>> import cgt
    >>> cgt.weighted_shapley(cgt.TableGame({"A": 1, "B": 2, "AB": 7}), {"A": 3, "B": 1}).to_dict()
    {'A': 4.0, 'B': 3.0}
    """
    require_game(game)
    _, weights = numbers_by_player(weights, game.players, "weight", nonnegative=True, symbols=True)
    for i in np.flatnonzero(weights == 0)[:1]:
        raise ValueError(f"the weight of player {game.players[i]!r} must be above 0")
    exact, job = exact or is_typed(game) or holds_symbols(weights), "the weighted Shapley value"
    table = (
        tabulate(exact_twin(game), job, MAX_EXACT) if exact else tabulate(game, job, MAX_TABULATED)
    )
    exact = exact or keeps_type(table)
    baseline, weights = to_result(table[:1], exact)[0], to_result(to_exact(weights), True)
    weights = weights if exact else np.maximum((weights / weights.max()).astype(float), 1e-290)
    table = to_result(table if table.dtype == np.float64 else table - table[0], exact)
    chances, values = np.zeros(len(table), weights.dtype), np.zeros(game.n, weights.dtype)
    chances[-1] = 1
    peel = peel_by_weight.python if exact else peel_by_weight.for_work(game.n * len(table))
    with Progress(len(table), "coalitions") as progress:
        for stop in range(len(table), 0, -_BLOCK):
            part = np.zeros_like(values)  # Short sums round less.
            peel(table, weights, chances, part, max(stop - _BLOCK, 1), stop)
            values += part
            progress.advance(min(stop, _BLOCK))
    values = to_result(values, exact)
    if holds_symbols(values):
        values = np.array([value.factor() for value in values], dtype=object)
    return Allocation.of(game, "Weighted Shapley value", values, baseline)
