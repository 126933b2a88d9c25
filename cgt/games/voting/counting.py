"""Count swings exactly, in Python integers, with voters of equal weights taken together.

Let F_s count the coalitions of size s by their tallies, and G_cs those that leave out one given
voter of type c, of which there are m_c. With x^c for adding that voter's weights,

    s F_s = sum over c of m_c x^c G_c(s-1)    and    G_cs = F_s - x^c G_c(s-1).

So each size follows from the one before. Only losing tallies are kept: no winning coalition
grows into a losing one.
"""

import math
from collections import Counter
from itertools import accumulate

import numpy as np

from cgt._util.progress import Progress
from cgt.base.numbers import INT_BOUND, Array
from cgt.games.voting.rule import Quota, Rule, passes, tallies_in

MAX_CELLS_AT_ONCE = 10**7


def _cost_of_adding(n: int) -> float:
    """Roughly the nanoseconds to add two n-bit integers in an object array."""
    return 30 + n / 25


def by_size_cost(rule: Rule) -> float:
    """Roughly the nanoseconds that `swings_by_size` takes; infinite if it would not fit."""
    tallies = tallies_in(rule)
    n, types = len(tallies[0]), Counter(zip(*tallies, strict=True))
    states = np.ones(n + 1)
    for weights in tallies:
        # A tally of s voters lies between the s lightest and the s heaviest, in equal steps.
        ordered = sorted(weights)
        step = math.gcd(*(weight - ordered[0] for weight in ordered)) or 1
        cap = rule.quota - 1 if isinstance(rule, Quota) else sum(weights)
        bounds = zip(
            accumulate(ordered, initial=0), accumulate(ordered[::-1], initial=0), strict=True
        )
        spans = [min(max((min(high, cap) - low) // step + 1, 0), 10**15) for low, high in bounds]
        states = np.minimum(states * spans, 1e15)
    if len(types) <= 64:  # There are also no more tallies than ways to pick from each type.
        picks = np.ones(1)
        for count in types.values():
            sums = np.cumsum(np.r_[picks, np.zeros(count)])
            picks = np.minimum(sums - np.r_[np.zeros(count + 1), sums[: -count - 1]], 1e15 / n)
        states = np.minimum(states, picks)
    if len(types) * states.max() * (1 + n / 300) > MAX_CELLS_AT_ONCE:
        return math.inf
    return len(types) * (states.sum() + n) * (50 + 4 * _cost_of_adding(n)) + 5e4 * n


def swings_by_size(rule: Rule) -> tuple[Array, Array]:
    """``swings[c, s]``, the coalitions of size s that a voter of type c swings, and the types."""
    tallies = tallies_in(rule)
    n = len(tallies[0])
    # All tallies of a coalition are packed into one integer, as digits of mixed radix.
    radices = [sum(weights) + 1 for weights in tallies]
    units = list(accumulate(radices, lambda a, b: a * b, initial=1))
    dtype = np.int64 if units[-1] < INT_BOUND else object
    packed = sum(np.array(w, dtype=dtype) * unit for w, unit in zip(tallies, units, strict=False))
    steps, types, counts = np.unique(packed, return_inverse=True, return_counts=True)

    swings = np.zeros((len(steps), n), dtype=object)
    states, without = np.zeros(1, dtype=dtype), np.ones((len(steps), 1), dtype=object)
    with Progress(n, "sizes") as progress:
        for size in range(n):
            kinds, columns = np.nonzero(without)
            if len(kinds) == 0:
                break
            states, places = np.unique(states[columns] + steps[kinds], return_inverse=True)
            digits = zip(tallies, units, radices, strict=False)
            wins = passes(
                rule, {weights: states // unit % radix for weights, unit, radix in digits}
            )
            ways, won = without[kinds, columns], wins[places]
            np.add.at(swings[:, size], kinds[won], ways[won])
            states = states[~wins]
            holding = np.zeros((len(steps), len(states)), dtype=object)
            holding[kinds[~won], (np.cumsum(~wins) - 1)[places[~won]]] = ways[~won]
            without = (counts.astype(object) @ holding) // (size + 1) - holding
            progress.advance()
    return swings, types


def total_cost(rule: Quota) -> float:
    """Roughly the nanoseconds that `total_swings` takes; infinite if it would not fit."""
    n = len(rule.weights)
    if rule.quota * (1 + n / 300) > 2 * MAX_CELLS_AT_ONCE:
        return math.inf
    cells = sum(min(reach, rule.quota) for reach in accumulate(sorted(rule.weights)))
    cells += sum(rule.quota // weight for weight in set(rule.weights) if weight) + rule.quota
    return cells * _cost_of_adding(n) + 5e3 * n


def total_swings(rule: Quota) -> Array:
    """How many coalitions each voter swings, whatever their size."""
    ways = np.zeros(rule.quota, dtype=object)
    ways[0], reach = 1, 1
    with Progress(len(rule.weights), "voters") as progress:
        for weight in sorted(rule.weights):
            reach = min(reach + weight, rule.quota)
            ways[weight:reach] += ways[: max(reach - weight, 0)]
            progress.advance()
    below = np.cumsum(ways)[::-1]
    swings = {0: 0}
    for weight in set(rule.weights) - {0}:
        # Dividing by 1 + x^weight alternates over windows of that width below the quota.
        windows = -np.diff(below[::weight], append=0)
        swings[weight] = windows[::2].sum() - windows[1::2].sum()
    return np.array([swings[weight] for weight in rule.weights], dtype=object)


def null_voters(rule: Quota) -> Array:
    """Who never swings: the lightest voters, if together they rescue no losing coalition."""
    reachable, losing = 1, (1 << rule.quota) - 1  # Bit k: heavier voters can total k.
    remaining = sum(rule.weights)
    for weight in sorted(rule.weights, reverse=True):
        if reachable.bit_length() - 1 + remaining < rule.quota:
            return np.array(rule.weights) <= weight
        reachable = (reachable | reachable << weight) & losing
        remaining -= weight
    return np.zeros(len(rule.weights), dtype=bool)


def totals_within(weights: list[int], low: int, high: int) -> dict[int, int] | None:
    """How many coalitions have each total in low..high - 1; None if there are too many totals."""
    ways, remaining, steps = {0: 1}, sum(weights), 0
    for weight in sorted(weights, reverse=True):
        remaining -= weight
        grown = Counter(ways)
        grown.update({total + weight: count for total, count in ways.items()})
        ways = {total: count for total, count in grown.items() if low - remaining <= total < high}
        if (steps := steps + len(grown)) > MAX_CELLS_AT_ONCE:
            return None
    return ways
