"""The default surrogate of OPS-CV: a kernel regression that is a sum of product games.

Pairs see only d(S) = v(S) - v(N - S), and are exact on its linear part, so what is fitted is
the rest of d: interactions of order three and up.
"""

import numpy as np

from cgt.base.draws import random_masks
from cgt.base.game import Game, batch_size
from cgt.base.numbers import Array, Masks
from cgt.base.products import product_game_values
from cgt.base.weighting import Shapley, Weighting
from cgt.estimators.run import Run

MOST_PAIRS = 1200
_LINEAR_VARIANCE = 10.0


class SmoothGame(Game):
    """The sum over centres c of coefficient * sinh(sum of scale * z * c), for z = +-1."""

    def __init__(self, like: Game, slopes: Array, coefficients: Array, linear: Array) -> None:
        super().__init__(like.players)
        self._slopes, self._coefficients, self._linear = slopes, coefficients, linear

    @property
    def _batch_size(self) -> int:
        return batch_size(8 * (self.n + len(self._slopes)))

    def _evaluate(self, masks: Masks) -> Array:
        signs = 2.0 * masks - 1
        grown = np.exp(signs @ self._slopes.T)
        return (grown - 1 / grown) @ (self._coefficients / 2) + signs @ self._linear

    def known_semivalue(self, weighting: Weighting) -> Array | None:
        """The Shapley value, in floats."""
        if not isinstance(weighting, Shapley) or weighting.exact:
            return None
        # exp(slopes . z) is a product game, and its mirror image has the opposite values.
        products = product_game_values(np.exp(self._slopes), np.exp(-self._slopes))
        return 2 * self._linear + self._coefficients @ products


def fit_smooth_game(run: Run, pairs: int) -> SmoothGame:
    """Fit to `pairs` random coalitions and their complements, choosing by leave-one-out error."""
    n, generator = run.n, run.generator
    masks = random_masks(generator, generator.integers(1, n, size=pairs), n)
    differences = np.subtract(*np.split(run.evaluate(np.vstack([masks, ~masks])), 2))
    unit = np.abs(differences).max() or 1.0
    signs, targets = 2.0 * masks - 1, differences / unit

    # Players with large effects tend to have large interactions.
    gram = signs @ signs.T / n
    effects = np.abs(signs.T @ np.linalg.solve(gram + 0.1 * np.eye(pairs), targets))
    shares = effects + 0.2 * effects.mean() + 1e-300
    shares /= shares.sum()

    best = np.inf, np.zeros(n), np.zeros(pairs), 1.0
    for reach in (1.0, 2.5, 6.0):
        kernel = (
            np.sinh((signs * shares * reach) @ signs.T) / np.sinh(reach) + _LINEAR_VARIANCE * gram
        )
        eigenvalues, vectors = np.linalg.eigh(kernel)
        rotated, squares = vectors.T @ targets, vectors**2
        for noise in 10.0 ** np.arange(-8, 1):
            weights = vectors @ (rotated / (eigenvalues + noise))
            error = np.mean((weights / (squares @ (1 / (eigenvalues + noise)))) ** 2)
            if error < best[0]:
                best = error, shares * reach, weights * unit / 2, np.sinh(reach)
    _, scales, weights, height = best
    linear = _LINEAR_VARIANCE / n * signs.T @ weights
    return SmoothGame(run.evaluate.game, signs * scales, weights / height, linear)
