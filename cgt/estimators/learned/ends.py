"""The worths of nobody and of everyone, which also show whether the game has noise."""

from dataclasses import dataclass

import numpy as np

from cgt.base.game import end_masks
from cgt.base.numbers import Array
from cgt.estimators.evaluator import Evaluator

# A second look at both ends, a third if they moved, and two more pairs of singletons.
_NOISE_TEST = 8


@dataclass(frozen=True)
class Ends:
    """Their mean worths, the variance of the gain between them, and how often each was drawn."""

    worths: Array
    variance: float = 0.0
    draws: int = 1

    @property
    def noisy(self) -> bool:
        """Whether a coalition's worth differs from one evaluation to the next."""
        return self.draws > 1


def measure_ends(evaluate: Evaluator, spare: int, planned: int) -> Ends:
    """Evaluate the ends twice if `spare` allows. If they move, they get a share of `planned`."""
    first, n = evaluate.ends(), evaluate.game.n
    if spare < _NOISE_TEST:
        return Ends(first)
    second = evaluate.ends()
    if np.abs(first - second).max() <= 4 * evaluate.rounding:
        return Ends(first)
    more = int(np.clip(planned // (4 * n), 1, min(1 + (spare - _NOISE_TEST) // 4, 5000)))
    masks = np.tile(end_masks(n), (more, 1))
    draws = np.vstack([first, second, evaluate(masks).reshape(-1, 2)])
    return Ends(draws.mean(axis=0), float(np.diff(draws).var(ddof=1) / len(draws)), len(draws))
