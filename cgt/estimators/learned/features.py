"""Blocks of features of v(S) - v(N - S) whose part in the target is known exactly."""

from typing import Protocol

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.estimators.target import Target
from cgt.kernels.products import membership_means
from cgt.surrogates.interface import ProductTerms


class Block(Protocol):
    """Features. Those of one group have coefficients of about the same size."""

    groups: Array

    def values(self, masks: Masks, strata: Array) -> Array:
        """The features of each pair."""

    def moments(self, coefficients: Array, target: Target) -> Array:
        """The target's value, if stratum h has the coefficients ``coefficients[:, h]``."""


def _position(n: int) -> Array:
    """Each stratum's place from the middle size (0) to the singletons (1), stretched near those."""
    angles = np.arcsin(1 - 2 * np.arange(1, n // 2 + 1) / n)
    return angles / (angles[0] or 1)


def _by_player(effects: Array, target: Target) -> Array:
    """The target's value of ``(x - s/n) . effects[:, h]`` in each stratum h."""
    n, sizes = target.n, target.sizes
    total = effects @ (target.stratum_scales * sizes * (n - sizes) / (n * (n - 1)))
    return total - total.mean()


class BySize:
    """Smooth functions of the size alone, which vanish in the middle as any difference must."""

    def __init__(self, n: int, most_waves: int = 12) -> None:
        count = max(min(most_waves, (n - 1) // 2 - 1), 0)
        waves = np.sin(np.pi * np.outer(_position(n), np.arange(count) + 0.5))
        self._profiles = np.c_[1 - 2 * np.arange(1, n // 2 + 1) / n, waves]
        self.groups = np.log2(np.arange(count + 1) + 1).astype(int)

    def values(self, masks: Masks, strata: Array) -> Array:
        """The features of each pair."""
        return self._profiles[strata]

    def moments(self, coefficients: Array, target: Target) -> Array:
        """The same for every player, and 0 for the Shapley value."""
        offsets = target.sizes / target.n - target.centres[target.sizes]
        return np.full(
            target.n,
            (self._profiles * coefficients.T).sum(axis=1) @ (target.stratum_scales * offsets),
        )


def _cosines(n: int, count: int) -> Array:
    """Ever faster waves over the strata. The first is flat."""
    return np.cos(np.pi * np.outer(_position(n), np.arange(max(min(count, n // 2 - 1), 1))))


def less_mean(masks: Masks, strata: Array) -> Array:
    """The memberships of each coalition, less their mean."""
    return masks - (strata[:, None] + 1) / masks.shape[1]


def _contrast(effects: Array) -> Array:
    contrast = effects - np.median(effects)
    return contrast / (np.sqrt(np.mean(contrast**2)) + 1e-300)


class ByPlayer:
    """An effect for each player, which varies with the size in up to `waves` smooth ways.

    Players with strong rough `effects` are allowed to vary more.
    """

    def __init__(self, waves: int, effects: Array) -> None:
        n = len(effects)
        self._profiles = _cosines(n, waves)
        waves = self._profiles.shape[1]
        self._sizes = np.vstack(
            [np.ones(n), *[np.sqrt(_contrast(effects) ** 2 + 0.3)] * (waves - 1)]
        )
        self.groups = np.repeat(np.arange(waves), n)

    def values(self, masks: Masks, strata: Array) -> Array:
        """The features of each pair."""
        centred, profiles = less_mean(masks, strata), self._profiles[strata]
        return np.hstack(
            [centred * sizes * profiles[:, [k]] for k, sizes in enumerate(self._sizes)]
        )

    def moments(self, coefficients: Array, target: Target) -> Array:
        """The target's value."""
        by_wave = coefficients.reshape(*self._sizes.shape, -1)
        return _by_player(np.einsum("kih,ki,hk->ih", by_wave, self._sizes, self._profiles), target)


class Along:
    """Given effects of the players, scaled as a whole by some of the waves over the sizes."""

    def __init__(self, effects: Array, waves: slice) -> None:
        self._effects, self._profiles = _contrast(effects), _cosines(len(effects), 8)[:, waves]
        self.groups = np.zeros(self._profiles.shape[1], dtype=int)

    def values(self, masks: Masks, strata: Array) -> Array:
        """The features of each pair."""
        return (less_mean(masks, strata) @ self._effects)[:, None] * self._profiles[strata]

    def moments(self, coefficients: Array, target: Target) -> Array:
        """The target's value."""
        scales = (coefficients.T * self._profiles).sum(axis=1)
        return _by_player(np.outer(self._effects, scales), target)


class Products:
    """A surrogate's features."""

    def __init__(self, terms: ProductTerms) -> None:
        self._terms, self.groups = terms, np.unique(terms.groups, return_inverse=True)[1]

    def values(self, masks: Masks, strata: Array) -> Array:
        """The features of each pair."""
        return self._terms.differences(masks)

    def moments(self, coefficients: Array, target: Target) -> Array:
        """The target's value. A size and its complement share their stratum's coefficients."""
        terms, sizes = self._terms, np.arange(target.n + 1)
        weights = (terms.loadings @ coefficients)[
            :, np.minimum(sizes, target.n - sizes) - 1
        ] * target.scales
        dtype = np.result_type(terms.inside, weights)
        factors = (np.ascontiguousarray(a, dtype) for a in (terms.inside, terms.outside, weights))
        return membership_means(*factors, target.centres)
