"""Naive Monte Carlo: each player's contribution in independent random orderings of its own."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.estimators.marginals import Draw, cells_in_batches, draw, split_evenly
from cgt.estimators.moments import Moments
from cgt.estimators.run import RankRecorder, Run

LEAST_SAMPLES = 2


def monte_carlo(run: Run) -> None:
    """Spend the budget equally on the players."""
    players = len(run.players)
    run.baseline = run.evaluate(np.zeros((1, run.n), dtype=bool))[0]
    moments, recorder = Moments((players,), order=4), RankRecorder(players, run.n)

    def requests(before: int, after: int) -> Iterator[tuple[Draw, Masks]]:
        counts = split_evenly(after, players) - split_evenly(before, players)
        for slots in cells_in_batches(counts, max(run.evaluate.batch // 2, 1)):
            drawn = draw(run, slots, run.generator.integers(run.n, size=len(slots)), paired=False)
            yield drawn, drawn.masks

    def add(drawn: Draw, worths: Array) -> None:
        contributions = drawn.units(worths)
        moments.add(drawn.slots, contributions)
        recorder.add(drawn.slots, drawn.ranks, contributions)

    def report() -> tuple[Array, Array, Array]:
        stderr, weight = moments.spread / np.sqrt(moments.count), (run.n > 1) / moments.count
        return moments.mean, *run.guard(stderr, 1 / moments.instability, weight, recorder.step)

    stages = run.stages(run.evaluate.left // 2, first=players * (30 if run.precision else 2))
    run.sample((requests(*ends) for ends in pairwise([0, *stages])), add, report)
    run.ranks = recorder.diagnostics()
