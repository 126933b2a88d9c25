"""Shapley values from marketing journeys, beside a plain loop: python -m benchmarks.journeys."""

from collections import Counter

import numpy as np

import cgt
from benchmarks.harness import race, race_heading

CHANNELS = 300


def journeys(count):
    """Conversions by the channels touched, of which a few are far more common than the rest."""
    generator, found = np.random.default_rng(0), Counter()
    touches = generator.zipf(1.3, (count, 6)) % CHANNELS
    for row, length in zip(touches.tolist(), generator.integers(1, 7, count), strict=True):
        found[tuple(row[:length])] += 1
    return dict(found)


def built(count):
    game = cgt.games.DividendGame(journeys(count), CHANNELS)
    return lambda: cgt.shapley(game).values


def with_building(count):
    given = journeys(count)
    return lambda: cgt.shapley(cgt.games.DividendGame(given, CHANNELS)).values


def loop(count):
    given = journeys(count)

    def job():
        values = [0.0] * CHANNELS
        for path, conversions in given.items():
            for channel in (members := set(path)):
                values[channel] += conversions / len(members)
        return values

    return job


def main():
    race_heading()
    contenders = {"cgt": built, "cgt, with building the game": with_building, "Python loop": loop}
    race("A million journeys, 300 channels", contenders, 10**6)


if __name__ == "__main__":
    main()
