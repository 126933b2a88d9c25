"""A cheap model of what is not additive in many duels at once.

A pair of complements sees only the odd part of a game, so the features are odd: cubic terms in
three weighted sums of the signs, and a wave along the first. Such a sum is an *index*. The first is
the duel's own linear fit, which serves a model that saturates. The second counts the members. The
third weighs each player by how its effect changes from the empty coalition to the full one.
"""

from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np

from cgt.base.numbers import Array
from cgt.kernels.designs import odd_features, shrunk_fits, sine_values
from cgt.models.rowwise.designs import Design

# Each cubic monomial, spread evenly over the orders of its three factors.
_FORMS = np.array(
    [
        [tuple(sorted(order)) == monomial for order in product(range(3), repeat=3)]
        for monomial in combinations_with_replacement(range(3), 3)
    ]
)
_FORMS = _FORMS / _FORMS.sum(axis=1, keepdims=True)
# So many sines follow a sigmoid closely. The first turns this far over half the index's range.
_WAVES, _FIRST_TURN = 5, 2.4
_FEATURES = len(_FORMS) + _WAVES
_TINY = 1e-300


@cache
def _legendre_rule(n: int) -> tuple[Array, Array]:
    """The positive half of an even rule, which leaves out 0, where a factor could vanish."""
    points, weights = np.polynomial.legendre.leggauss(2 * (half := n // 4 + 1))
    return points[half:], 2 * weights[half:]


def _unit(vectors: Array) -> Array:
    vectors = vectors / (np.abs(vectors).max(axis=-1, keepdims=True) + _TINY)
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + _TINY)


def _features(design: Design, directions: Array, turns: Array | None) -> tuple[Array, Array]:
    """By duel, feature and pair, and the turns of the sines."""
    duels, _, n = directions.shape
    indices = (directions.reshape(-1, n) @ design.signs.T).reshape(duels, 3, -1)
    if turns is None:
        turns = _FIRST_TURN / np.maximum(np.abs(indices[:, 0]).max(axis=1), 1e-9)
    features = np.empty((duels, _FEATURES, len(design.signs)))
    odd_features.for_work(features.size)(indices, turns, features)
    return features, turns


class Surrogate:
    """Fitted to the half `differences` of a design's pairs, by duel and pair.

    `straightened` are the same on a scale where the game is nearer to additive, and `changes` has
    the third index's weights.
    """

    def __init__(
        self, design: Design, differences: Array, straightened: Array, changes: Array
    ) -> None:
        self._design, slopes = design, straightened @ design.slopes.T
        self._directions = _unit(np.stack([slopes, np.ones_like(slopes), changes], axis=1))
        features, self._turns = _features(design, self._directions, None)
        # The linear part is the regression's to find, so fit only what it leaves.
        rest = differences - differences @ design.basis @ design.basis.T
        unit = np.abs(rest).max(axis=1, keepdims=True) + _TINY
        rest /= unit
        linear = (features.reshape(-1, len(design.basis)) @ design.basis).reshape(
            len(rest), _FEATURES, -1
        )
        gram = features @ features.mT - linear @ linear.mT
        fits = (features @ rest[:, :, None])[:, :, 0]
        job = gram, fits, (rest**2).sum(axis=1), len(design.drawn)
        self._coefficients = unit * shrunk_fits.for_work(gram.size * _FEATURES)(*job)

    def predict(self, columns: Array) -> Array:
        """The half differences when the design's column j is this fit's ``columns[duel, j]``."""
        directions = np.take_along_axis(self._directions, columns[:, None], axis=2)
        features = _features(self._design, directions, self._turns)[0]
        return (self._coefficients[:, None] @ features)[:, 0]

    def values(self) -> Array:
        """Its exact Shapley values, by duel and column."""
        directions, (duels, _, n) = self._directions, self._directions.shape
        # The cubic part as a symmetric form in the three indices.
        form = (self._coefficients[:, : len(_FORMS)] @ _FORMS).reshape(duels, 3, 9)
        products = directions[:, :, None] * directions[:, None]
        others, joint = (x.sum(axis=-1, keepdims=True) - x for x in (directions, products))
        # Thrice the mean product of two indices without a player, and then its own part.
        means = others[:, :, None] * others[:, None] + 2 * joint + products
        cubic = 2 * (directions * (form @ means.reshape(duels, 9, n))).sum(axis=1)
        steps = self._turns[:, None] * np.arange(1, _WAVES + 1)
        angles, rule = (steps[:, :, None] * directions[:, :1]).reshape(-1, n), _legendre_rule(n)
        waves = sine_values.for_work(angles.size * len(rule[0]))(
            np.sin(angles), np.cos(angles), *rule
        )
        return (
            cubic + (self._coefficients[:, None, len(_FORMS) :] @ waves.reshape(duels, -1, n))[:, 0]
        )
