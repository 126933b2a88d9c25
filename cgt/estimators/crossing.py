"""Estimate a power curve from the first crossing of each threshold in random orderings."""

from typing import Any

import numpy as np

from cgt.core.arguments import require_count
from cgt.core.enumeration import counted
from cgt.core.game import Game, batch_size
from cgt.core.numbers import Array, without_symbols
from cgt.core.progress import Progress
from cgt.games.threshold import bars_for, reaches

RULE = "first crossing: the pivot is whoever first lifts an ordering to the threshold"


def first_crossings(
    game: Game, thresholds: list[Any], budget: int, rng: Any
) -> tuple[Array, int, int]:
    """How often each player is the pivot at each threshold, the orderings, and the evaluations.

    Every ordering has one pivot, so the shares sum to 1. In a monotone game their expectation is
    the Shapley-Shubik index.
    """
    n, generator = game.n, np.random.default_rng(rng)
    orderings = (require_count(budget, "budget", 2 + 2 * (n - 1)) - 2) // max(n - 1, 1)
    ends = without_symbols(game._empty_and_grand(), "a threshold")
    bars = bars_for(game, thresholds, ends, ends[1], "that of all players")
    pivots, rows = np.zeros((len(bars), n), dtype=np.int64), batch_size(n)
    step = max(rows // n, 1)
    with Progress(orderings * (n - 1), "evaluations") as progress:
        for start in range(0, orderings, step):
            orders = generator.permuted(
                np.tile(np.arange(n), (min(step, orderings - start), 1)), axis=1
            )
            ranks, parts = np.argsort(orders, axis=1), []
            for first in range(1, n, rows):
                masks = ranks[:, None, :] < np.arange(first, min(first + rows, n))[:, None]
                parts.append(counted(game, masks.reshape(-1, n), progress).reshape(len(orders), -1))
            paths = np.hstack([*parts, np.tile(ends[1:], (len(orders), 1))])
            for k, bar in enumerate(bars):
                places = reaches(paths, bar).argmax(axis=1)
                pivots[k] += np.bincount(orders[np.arange(len(orders)), places], minlength=n)
    return pivots, orderings, 2 + orderings * (n - 1)
