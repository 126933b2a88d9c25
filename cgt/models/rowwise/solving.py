"""Three ways to solve duels of k players: a table, a regression, or walks."""

import numpy as np

from cgt.base.lattice import masks_at
from cgt.base.numbers import Array
from cgt.base.weighting import Weighting
from cgt.models.enumeration import pairs_of_tables, values_of_tables
from cgt.models.rows import Rows
from cgt.models.rowwise.designs import Design
from cgt.models.rowwise.duels import Duels, Totals
from cgt.models.rowwise.surrogate import Surrogate

# Keeps the log-odds of a chance that was rounded to 0 or 1 finite.
_LEAST_CHANCE = 1e-9
# A spread below this share of the largest contribution may be only its rounding.
_ROUNDING = 1e-9


def by_tables(
    source: Rows, duels: Duels, k: int, weighting: type[Weighting], totals: Totals
) -> None:
    """Evaluate every coalition."""
    patterns = masks_at(np.arange(1, (1 << k) - 1), k)
    for some, players in duels.batches(source, len(patterns)):
        inner = some.predict(source, patterns, players)
        tables = np.concatenate([some.nobody[None], inner, some.everyone[None]]).transpose(1, 0, 2)
        totals.add(some, players, values_of_tables(tables, k, weighting))
        if k > 1 and totals.pairs is not None:
            pairs = some.weights[:, None, None, None] * pairs_of_tables(tables, k, weighting)
            np.add.at(
                totals.pairs,
                (some.rows[:, None, None], players[:, :, None], players[:, None]),
                pairs,
            )


def _by_game(predictions: Array) -> Array:
    """From side, pair, duel and output, to side, game and pair. Each output is a game."""
    return np.ascontiguousarray(predictions.reshape(2, predictions.shape[1], -1).mT)


def _straightened(worths: Array, chances: Array) -> Array:
    """The log-odds, in the games that look like chances."""
    if not chances.any():
        return worths
    inside = np.clip(worths, 0, 1)
    odds = np.log((inside + _LEAST_CHANCE) / (1 - inside + _LEAST_CHANCE))
    return odds if chances.all() else np.where(chances[:, None], odds, worths)


def by_regression(
    source: Rows, duels: Duels, design: Design, generator: np.random.Generator, totals: Totals
) -> None:
    """Evaluate the design twice, under independent relabellings.

    A surrogate that is fitted to one is subtracted from the other, whose regression then has only
    the rest to estimate. Neither half sees its own surrogate, so both are unbiased.
    """
    k, outputs = design.signs.shape[1], duels.nobody.shape[1]
    for some, players in duels.batches(source, 2 * k + 4 * len(design.drawn)):
        ends = np.stack([some.everyone, some.nobody])[:, None]
        alone = some.predict_pairs(source, np.eye(k, dtype=bool), players)
        known = _by_game(np.concatenate([ends, alone], axis=1))
        chances = (known.min(axis=(0, 2)) > 0) & (known.max(axis=(0, 2)) <= 1)
        edges = _straightened(known, chances)
        changes = edges[:, :, 1:].sum(axis=0) - edges[:, :, :1].sum(axis=0)

        halves = []
        for shuffle in generator.random((2, len(some), k)).argsort(axis=2):
            drawn = some.predict_pairs(
                source, design.drawn, np.take_along_axis(players, shuffle, 1)
            )
            order = shuffle.repeat(outputs, axis=0)
            singles = np.take_along_axis(known[:, :, 1:], order[None], axis=2)
            worths = np.concatenate([known[:, :, :1], singles, _by_game(drawn)], axis=2)
            differences = (worths[0] - worths[1]) / 2
            straightened = np.subtract(*_straightened(worths, chances))
            surrogate = Surrogate(
                design, differences, straightened, np.take_along_axis(changes, order, 1)
            )
            halves.append((order, differences, surrogate))

        found = np.zeros((3, len(known[0]), k))
        games = np.arange(len(known[0]))[:, None]
        for (order, differences, _), (other, _, surrogate) in zip(
            halves, halves[::-1], strict=True
        ):
            rest = differences - surrogate.predict(
                np.take_along_axis(other.argsort(axis=1), order, 1)
            )
            values = rest @ design.weights.T
            squares = (rest[:, k + 1 :] - values @ design.signs[k + 1 :].T / 2) ** 2
            found[0, games, other] += surrogate.values() / 2
            found[0, games, order] += values / 2
            found[1, games, order] += squares @ design.spreads.T / 4
            found[2, games, order] += squares**2 @ design.spreads.T**2 / 16
        # They add up already, but for the rounding of a surrogate whose terms cancel.
        found[0] += (known[0, :, :1] - known[1, :, :1] - found[0].sum(axis=1, keepdims=True)) / k
        values, variances, concentrations = found.reshape(3, len(some), outputs, k).mT
        jumps = np.ptp(known, axis=(0, 2)).reshape(len(some), outputs)
        totals.add(some, players, values)
        totals.add_errors(some, players, variances, concentrations, 2 * len(design.drawn), jumps)


def walk(
    source: Rows, duels: Duels, players: Array, count: int, generator: np.random.Generator
) -> Array:
    """By duel, walk, player and output, the mean contribution in a random order and its reverse."""
    k, again = players.shape[1], np.arange(len(duels)).repeat(count)
    duels, orders = duels[again], generator.random((len(again), k)).argsort(axis=1)
    inner = duels.predict_pairs(
        source, np.tri(k - 1, k, dtype=bool), np.take_along_axis(players[again], orders, 1)
    )
    gains = (duels.everyone - duels.nobody)[None]
    steps = np.diff(np.concatenate([-gains, inner[0] - inner[1], gains]), axis=0) / 2
    steps = np.take_along_axis(steps.transpose(1, 0, 2), orders.argsort(axis=1)[:, :, None], axis=1)
    return steps.reshape(len(players), count, k, -1)


def by_walks(
    source: Rows, duels: Duels, k: int, count: int, generator: np.random.Generator, totals: Totals
) -> None:
    """Add the players one by one, in at least two random orders and their reverses."""
    for some, players in duels.batches(source, 2 * (k - 1) * count):
        steps = walk(source, some, players, count, generator)
        terms = (steps - steps.mean(axis=1, keepdims=True)) ** 2 / (count * (count - 1))
        variances = terms.sum(axis=1)
        concentrations = np.maximum((terms**2).sum(axis=1), 2 * variances**2 / (count - 1))
        totals.add(some, players, steps.mean(axis=1))
        # What a player always adds says nothing of how far another may jump.
        jumps, fixed = np.ptp(steps, axis=1).max(axis=1), np.abs(steps).max(axis=(1, 2))
        jumps = np.where(jumps > _ROUNDING * fixed, jumps, fixed)
        totals.add_errors(some, players, variances, concentrations, count, jumps)
