"""Cross-fitted control variates: an unbiased estimate from one sample that also trains them.

Take a random row j of a stratum of N pairs, of which m were drawn, and a fit g that did not use
j. The stratum's mean of w * d is that of w * g, which is known, plus that of w * (d - g). The
other m - 1 rows give their part of the latter exactly, and row j is a uniform draw from the
remaining N - m + 1. So each row gives an unbiased estimate, and their mean is one too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.estimators.learned.features import Along, Block, ByPlayer, BySize, Products, less_mean
from cgt.estimators.learned.mixing import mixing_weights
from cgt.estimators.learned.pairs import Pairs
from cgt.estimators.learned.ridge import Fit, fit_ridge
from cgt.estimators.target import Target
from cgt.surrogates.interface import ProductTerms, Surrogate, Training

_MOST_LINEAR_FEATURES = 200
# The share of a player's variance that is borrowed from the others' residuals.
_POOLING = 0.2
# How much a row's variance grows with its leverage. Tuned for coverage on the benchmark games.
_CORRELATION = 0.3
# In units of the worths' spread: a residual that counts as an exact fit, and a miss that still
# lets the game pass for additive.
_EXACT_FIT, _NEARLY_ADDITIVE = 1e-10, 1e-9
# A surrogate that leaves this share of the linear model's misses has recovered the game.
_RECOVERED = 1e-5


@dataclass(frozen=True)
class Model:
    """A surrogate's features beside the linear ones, fitted for one fold."""

    name: str
    blocks: list[Block]
    fit: Fit
    features: Array

    def moments(self, coefficients: Array, target: Target) -> Array:
        """The target's value of the model with these coefficients for each stratum."""
        parts = np.split(coefficients, np.cumsum([len(block.groups) for block in self.blocks])[:-1])
        return np.sum(
            [b.moments(part, target) for b, part in zip(self.blocks, parts, strict=True)], axis=0
        )

    def predict(self, masks: Masks, strata: Array) -> Array:
        """The differences of new pairs, by the fit on all rows."""
        return (
            np.hstack([block.values(masks, strata) for block in self.blocks])
            @ self.fit.coefficients
        )


def _coarse(values: Array, bits: int) -> Array:
    """What surrogates choose their features from. The estimate itself uses every digit.

    Their optimisers would magnify a worth's last digit, which can depend on the batch it was in.
    """
    return np.rint(values * 2.0**bits) / 2.0**bits


class CrossFit:
    """The estimate and its variance, in units in which the worths have a spread of 1."""

    def __init__(
        self, pairs: Pairs, target: Target, noise: Array, fixed: int, generator: np.random.Generator
    ) -> None:
        self._pairs, self._target, self._generator = pairs, target, generator
        strata, self._noise = pairs.strata, np.exp(_coarse(np.log(noise), 16))[pairs.strata]
        # Only rows that are never held out may set the scale, or it would leak into their fits.
        known = pairs.worths[:, :fixed]
        centre = known.mean()
        self.unit = float(np.abs(known - centre).max()) or 1.0
        self._worths = _coarse((pairs.worths - centre) / self.unit, 30)
        self._differences = pairs.differences / self.unit
        self._weights = target.weights(pairs.masks, strata)
        self._unseen = 1 - pairs.counts / pairs.populations
        random = np.flatnonzero((self._unseen[strata] > 0) & (np.arange(len(strata)) >= fixed))
        self._random = random[np.argsort(strata[random], kind="stable")]
        self._tested = np.maximum(np.bincount(strata[random], minlength=len(pairs.counts)), 1)
        self._residuals, self._leverages = np.zeros((2, len(strata)))
        # A residual below this counts as an exact fit.
        self.negligible = _EXACT_FIT
        self.values = self._seen_part(self._differences)
        self.mixture: list[tuple[Model, float]] = []
        self.shares: dict[str, float] = {}

    def _seen_part(self, differences: Array) -> Array:
        return (differences / self._pairs.populations[self._pairs.strata]) @ self._weights

    @cached_property
    def _variance_factors(self) -> Array:
        """What a row's squared residual and weight add to the variance."""
        left = np.maximum(self._pairs.populations - self._pairs.counts, 1)
        return (self._unseen**2 * (1 / self._tested + 1 / left) / self._tested)[self._pairs.strata]

    def _training(self, rows: Array) -> Training:
        masks, worths, noise = self._pairs.masks[rows], self._worths[:, rows], self._noise[rows]
        worths = (worths - worths.mean()) / (worths.std() or 1)
        n, strata = self._pairs.n, self._pairs.strata[rows]
        design = (
            np.c_[less_mean(masks, strata), BySize(n).values(masks, strata)]
            / np.sqrt(noise)[:, None]
        )
        gram = design.T @ design
        gram[np.diag_indices_from(gram)] += 1e-3 * gram.diagonal()[:n].mean()
        slopes = np.linalg.solve(gram, (worths[0] - worths[1]) / np.sqrt(noise) @ design)
        gain = -(worths[0] - worths[1])[strata == 0].mean()
        return Training(masks, worths, noise, slopes[:n] / 2 + gain / n)

    def _model(self, name: str, blocks: list[Block], held_out: Array) -> Model:
        pairs, scale = self._pairs, np.sqrt(self._noise)
        features = np.hstack([block.values(pairs.masks, pairs.strata) for block in blocks])
        starts = np.cumsum([0, *(block.groups.max(initial=-1) + 1 for block in blocks)])
        groups = np.concatenate(
            [b.groups + start for b, start in zip(blocks, starts, strict=False)]
        )
        fit = fit_ridge(features / scale[:, None], self._differences / scale, groups, held_out)
        return Model(name, blocks, fit, features)

    def _additive(self, rows: Array) -> list[Block] | None:
        """The model that the singletons imply, if it leaves nothing in these rows to learn."""
        n, masks = self._pairs.n, self._pairs.masks
        effects = self._differences[:n] @ masks[:n]
        implied = masks[rows] @ effects - self._pairs.strata[rows] * effects.sum() / (n - 2)
        if np.abs(implied - self._differences[rows]).max() > _NEARLY_ADDITIVE:
            return None
        return [BySize(n, 0), Along(effects, slice(1))]

    def _models(self, held_out: Array, surrogates: Mapping[str, Surrogate]) -> list[Model]:
        n, rows = self._pairs.n, np.delete(np.arange(len(self._noise)), held_out)
        if additive := self._additive(rows):
            return [self._model("linear", additive, held_out)]
        training = self._training(rows)

        def linear(waves: int) -> list[Block]:
            own = ByPlayer(min(waves, _MOST_LINEAR_FEATURES // n), training.effects)
            return [BySize(n), own, Along(training.effects, slice(1, None))]

        models = [self._model("linear", linear(3 if len(rows) < 10 * n else 5), held_out)]
        for name, surrogate in surrogates.items():
            terms = surrogate(training, self._generator.spawn(1)[0])
            if terms is None:
                continue
            if not isinstance(terms, ProductTerms) or terms.inside.shape[1] != n:
                raise TypeError(
                    f"surrogate {name!r} must return None, or ProductTerms on {n} players"
                )
            models.append(
                self._model(name, [*linear(2 if n < 80 else 1), Products(terms)], held_out)
            )
        return models

    def run(self, surrogates: Mapping[str, Surrogate], folds: int) -> None:
        """Add each fold's part to `values`."""
        for first in range(min(folds, len(self._random))):
            rows = self._random[first::folds]
            strata, scale = self._pairs.strata[rows], np.sqrt(self._noise[rows])
            models = self._models(rows, surrogates)
            self.negligible = max(self.negligible, _RECOVERED * models[0].fit.blind.std())
            # What a squared miss in each row adds to the variance, over all players.
            costs = self._variance_factors[rows] * (self._weights[rows] ** 2).sum(axis=1) * scale**2
            mixing = mixing_weights(np.array([m.fit.blind for m in models]) * np.sqrt(costs))
            # Row j's share in the mean of its stratum.
            averaging = (strata[:, None] == np.arange(len(self._tested))) / self._tested
            for model, weights in zip(models, mixing, strict=True):
                self.shares[model.name] = self.shares.get(model.name, 0) + float(
                    weights.sum()
                ) / len(self._random)
                if weights.any():
                    fit, shares = model.fit, averaging * weights[:, None]
                    coefficients = (
                        np.outer(fit.coefficients, shares.sum(axis=0)) - fit.downdates @ shares
                    )
                    fitted = np.einsum(
                        "ij,ji->i", model.features, coefficients[:, self._pairs.strata]
                    )
                    self.values += model.moments(coefficients, self._target) - self._seen_part(
                        fitted
                    )
                    self._residuals[rows] += weights * fit.residuals * scale
                    self._leverages[rows] += weights * fit.leverages
            self.mixture = [(m, w) for m, w in zip(models, mixing.mean(axis=1), strict=True) if w]
        self.values += (
            self._residuals * (self._unseen / self._tested)[self._pairs.strata]
        ) @ self._weights

    def variance_terms(self) -> Array:
        """Each random row's part in each player's variance."""
        rows = self._random
        squares = self._weights[rows] ** 2
        # A player is in few of the small coalitions, so it borrows from the others' residuals.
        squares = (1 - _POOLING) * squares + _POOLING * squares.mean(axis=1, keepdims=True)
        # Rows train each other's fits, which correlates their errors as leverage grows.
        growth = 1 + _CORRELATION * self._leverages[rows]
        return (self._residuals[rows] ** 2 * self._variance_factors[rows] * growth)[
            :, None
        ] * squares

    def predict(self, masks: Masks, strata: Array) -> Array:
        """The differences of any pairs, by the last fold's mixture."""
        return np.sum([w * model.predict(masks, strata) for model, w in self.mixture], axis=0)

    def mixture_value(self) -> Array:
        """The target's value of `predict`."""
        everywhere = np.ones(len(self._tested))
        parts = [
            weight * model.moments(np.outer(model.fit.coefficients, everywhere), self._target)
            for model, weight in self.mixture
        ]
        return np.sum(parts, axis=0)

    @property
    def largest_residual(self) -> float:
        """The worst miss of a held-out pair, in the game's own units."""
        return self.unit * float(np.abs(self._residuals).max())

    @property
    def random_counts(self) -> Array:
        """How many pairs of each stratum were held out in turn."""
        return np.bincount(self._pairs.strata[self._random], minlength=len(self._tested))
