"""Decide how many pairs each size gets, from the singletons and a small pilot."""

import numpy as np

from cgt.base.numbers import Array
from cgt.estimators.learned.pairs import Pairs
from cgt.estimators.learned.target import Target

PAIRS_PER_STRATUM = 2
# The pilot's share of the pairs, the fewest worth having, and how many the first guess counts as.
_PILOT, _LEAST_PILOT, _GUESS_WORTH = 0.04, 15, 25
# Some of the sample is spread evenly, in case both mislead.
_EVEN = 0.12


def least_pairs(n: int) -> int:
    """All singletons, and enough of every other size to show a variance."""
    return min(n + PAIRS_PER_STRATUM * (n // 2 - 1), 2 ** (n - 1) - 1)


def apportion(shares: Array, total: int, least: Array, most: Array) -> Array:
    """Whole counts in proportion to `shares` within their bounds, with a sum up to `total`."""
    total, shares = int(min(total, most.sum())), shares / shares.max() + 1e-12
    low, high = 0.0, 1e12 * total
    for _ in range(100):
        middle = (low + high) / 2
        fits = np.floor(np.clip(middle * shares, least, most)).sum() <= total
        low, high = (middle, high) if fits else (low, middle)
    counts = np.floor(np.clip(low * shares, least, most)).astype(np.int64)
    counts[np.flatnonzero(counts < most)[: total - counts.sum()]] += 1
    return counts


def _guess_from_ends(pairs: Pairs, ends: Array) -> Array:
    """Where the game varies, judged by the first and the last marginal contributions.

    If those of one end add up to many times the whole gain, the game saturates, and varies at
    small sizes. If both fall far short of it, the gain is made in the middle.
    """
    n, sizes = pairs.n, np.arange(1, pairs.n // 2 + 1)
    first, last = np.abs(pairs.worths[:, :n] - ends[:, None]).sum(axis=1)
    steepness = max(first, last) / max(abs(ends[1] - ends[0]), min(first, last), 1e-300)
    if steepness < 1:
        return (sizes / n) ** (1.5 * (1 - steepness))
    return (1 + min(steepness - 1, n) * sizes / n) ** -0.7


def _pilot_spreads(pairs: Pairs, pilot: int) -> Array:
    """The spread of the differences in each stratum, smoothed over its neighbours."""
    n, count = pairs.n, len(pairs.counts)
    sizes = np.arange(1, count + 1)
    places = 1 + (count - 1) * ((np.arange(pilot // 3) + 0.5) / (pilot // 3)) ** 1.3
    planned = 3 * np.bincount(places.astype(int), minlength=count)
    pairs.grow_to(np.minimum(pairs.counts + planned, pairs.populations).astype(np.int64))
    strata, differences = pairs.strata[n:], pairs.differences[n:]
    differences, counts = differences / (np.abs(differences).max() or 1), pairs.counts[strata]
    means = np.bincount(strata, differences)[strata] / counts
    squares = (differences - means) ** 2 * counts / (counts - 1)
    position = np.sqrt(sizes / count)
    width = np.clip(1.2 / np.sqrt(len(strata)), 0.04, 0.3)
    near = np.exp(-0.5 * ((position[:, None] - position[strata]) / width) ** 2) + 1e-12
    near /= near.sum(axis=1, keepdims=True) * (sizes * (n - sizes))[strata]
    return np.sqrt(near @ squares)


def draw_sample(
    pairs: Pairs, target: Target, ends: Array, total: int, noisy: bool
) -> tuple[Array, int]:
    """Draw up to `total` pairs. Returns each stratum's noise level, and the rows that only train.

    Those rows come first. They decide the allocation, so they are no random sample of it.
    """
    n, sizes = pairs.n, target.sizes
    pairs.grow_to(np.where(sizes == 1, pairs.populations[0], 0).astype(np.int64))
    level = _guess_from_ends(pairs, ends) if len(sizes) > 1 else np.ones(1)
    level /= level.mean()
    if noisy:
        pairs.allow_repeats()
    pilot = min(int(_PILOT * total), total - least_pairs(n) - PAIRS_PER_STRATUM * noisy)
    if pilot >= _LEAST_PILOT and len(sizes) > 2:
        measured = _pilot_spreads(pairs, pilot)
        trust = pilot / (pilot + _GUESS_WORTH) if measured.any() else 0
        level = (1 - trust) * level + trust * measured / max(measured.mean(), 1e-300)
    level = (1 - _EVEN) * level + _EVEN
    fixed, noise = len(pairs.strata), level**2 * sizes * (n - sizes)
    least = np.minimum(pairs.counts + PAIRS_PER_STRATUM, pairs.populations)
    pairs.grow_to(apportion(target.spreads * np.sqrt(noise), total, least, pairs.populations))
    return noise / noise[pairs.strata].mean(), fixed
