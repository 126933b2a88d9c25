"""Decide how many pairs each size gets, from the singletons and a small pilot."""

import numpy as np

from cgt.base.numbers import Array
from cgt.estimators.learned.pairs import Pairs
from cgt.estimators.moments import TINY
from cgt.estimators.sharing import apportion, at_most
from cgt.estimators.target import Target
from cgt.estimators.unseen import giants

PAIRS_PER_STRATUM = 2
# The pilot's share of the pairs, and the fewest worth having.
_PILOT_SHARE, _LEAST_PILOT = 0.04, 15
# The guess from the ends counts as this many pairs of the pilot.
_PAIRS_IN_GUESS = 25
# Some of the sample is spread evenly, in case both mislead.
_EVEN_SHARE = 0.12
# How fast the guessed spread rises towards the middle sizes in a game like a vote, and falls
# with the size in one that saturates. Both were tuned on the benchmark games.
_RISE, _DECAY = 1.5, 0.7
# The pilot draws this many pairs at each size that it visits, to see a spread there.
_PILOT_GROUP = 3
# Above 1, the pilot visits more small sizes, where the spread changes fastest.
_PILOT_SKEW = 1.3
# The smoother's bandwidth is this over the root of the pilot's size, within the limits.
_BANDWIDTH, _BANDWIDTH_LIMITS = 1.2, (0.04, 0.3)


def least_pairs(n: int) -> int:
    """All singletons, and enough of every other size to show a variance."""
    return min(n + PAIRS_PER_STRATUM * (n // 2 - 1), 2 ** (n - 1) - 1)


def _guess_from_ends(pairs: Pairs) -> Array:
    """The spread of the differences in each stratum, judged by the first and last contributions.

    If those of one end add up to many times the whole gain, the game saturates, and varies at
    small sizes. If both fall far short of it, the gain is made in the middle.
    """
    n, sizes = pairs.n, np.arange(1, pairs.n // 2 + 1)
    flatter_end, steeper_end = np.sort(np.abs(pairs.first_and_last()).sum(axis=1))
    gain = abs(pairs.ends[1] - pairs.ends[0])
    steepness = steeper_end / max(gain, flatter_end, TINY)
    if steepness < 1:
        return (sizes / n) ** (_RISE * (1 - steepness))
    saturation = min(steepness - 1, n)
    return (1 + saturation * sizes / n) ** -_DECAY


def _pilot_spreads(pairs: Pairs, pilot: int) -> Array:
    """The spread of the differences in each stratum, by a kernel smoother over the sizes."""
    n, count, groups = pairs.n, len(pairs.counts), pilot // _PILOT_GROUP
    sizes = np.arange(1, count + 1)
    visited = 1 + (count - 1) * ((np.arange(groups) + 0.5) / groups) ** _PILOT_SKEW
    planned = _PILOT_GROUP * np.bincount(visited.astype(int), minlength=count)
    pairs.grow_to(np.minimum(pairs.counts + planned, pairs.populations).astype(np.int64))

    strata, differences = pairs.strata[n:], pairs.differences[n:]
    differences, counts = differences / (np.abs(differences).max() or 1), pairs.counts[strata]
    means = np.bincount(strata, differences)[strata] / counts
    squares = (differences - means) ** 2 * counts / (counts - 1)
    position = np.sqrt(sizes / count)
    bandwidth = np.clip(_BANDWIDTH / np.sqrt(len(strata)), *_BANDWIDTH_LIMITS)
    kernel = np.exp(-0.5 * ((position[:, None] - position[strata]) / bandwidth) ** 2) + 1e-12
    kernel /= kernel.sum(axis=1, keepdims=True) * (sizes * (n - sizes))[strata]
    return np.sqrt(kernel @ squares)


def draw_sample(pairs: Pairs, target: Target, total: int, wanted: Array) -> tuple[Array, int]:
    """Draw up to `total` pairs. Returns each stratum's variance, and the rows that only train.

    Those rows come first. They decide the allocation, so they are no random sample of it.
    Each stratum gets the pairs `wanted` of it, as far as the total allows.
    """
    n, sizes = pairs.n, target.sizes
    pairs.grow_to(np.where(sizes == 1, n, 0))
    pairs.put_aside(giants(*pairs.first_and_last()))
    spreads = _guess_from_ends(pairs)
    spreads /= spreads.mean()
    pilot = min(int(_PILOT_SHARE * total), total - least_pairs(n))
    if pilot >= _LEAST_PILOT and len(sizes) > 2:
        measured = _pilot_spreads(pairs, pilot)
        trust = pilot / (pilot + _PAIRS_IN_GUESS) if measured.any() else 0
        spreads = (1 - trust) * spreads + trust * measured / max(measured.mean(), TINY)
    spreads = (1 - _EVEN_SHARE) * spreads + _EVEN_SHARE
    fixed, variances = len(pairs.strata), spreads**2 * sizes * (n - sizes)
    least = np.minimum(pairs.counts + PAIRS_PER_STRATUM, pairs.populations).astype(np.int64)
    least += at_most(np.maximum(wanted - least, 0), total - least.sum())
    pairs.grow_to(apportion(target.spreads * np.sqrt(variances), total, least, pairs.populations))
    return variances / variances[pairs.strata].mean(), fixed
