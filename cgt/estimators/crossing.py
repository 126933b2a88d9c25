"""Estimate a power curve from the first crossing of each threshold in random orderings."""

from typing import Any

import numpy as np

from cgt._util.arguments import require_count
from cgt._util.progress import Progress
from cgt.base.enumeration import counted
from cgt.base.game import Game, batch_size, empty_and_grand
from cgt.base.numbers import Array
from cgt.games.derived.threshold import bars_by_ends, highest, reaches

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
    ends = empty_and_grand(game)
    bars = bars_by_ends(thresholds, n, ends)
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
                worths = highest(counted(game, masks.reshape(-1, n), progress))
                parts.append(worths.reshape(len(orders), -1))
            paths = np.hstack([*parts, np.tile(highest(ends[1:]), (len(orders), 1))])
            for k, bar in enumerate(bars):
                places = reaches(paths, bar).argmax(axis=1)
                pivots[k] += np.bincount(orders[np.arange(len(orders)), places], minlength=n)
    return pivots, orderings, 2 + orderings * (n - 1)
