"""The antithetic permutation walk: add the players one by one, forwards and then backwards."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.estimators.moments import Moments
from cgt.estimators.run import RankRecorder, Run

LEAST_PAIRS = 2


def permutation_walk(run: Run) -> None:
    """An ordering and its reverse are the independent unit, and serve all players at once."""
    n, players, (empty, grand) = run.n, len(run.players), run.evaluate.ends()
    moments, recorder = Moments((players,), order=4), RankRecorder(players, n)
    rows_at_once, pieces = max(run.evaluate.batch // 2, 1), []
    run.baseline = empty

    def requests(count: int) -> Iterator[tuple[Array, Masks]]:
        step = max(rows_at_once // n, 1)
        for start in range(0, count, step):
            orders = np.tile(np.arange(n, dtype=np.int32), (min(step, count - start), 1))
            ranks = run.generator.permuted(orders, axis=1)
            for first in range(1, n, rows_at_once):  # One walk may be longer than a batch.
                sizes = np.arange(first, min(first + rows_at_once, n), dtype=np.int32)
                masks = (ranks[:, None, :] < sizes[:, None]).reshape(-1, n)
                yield ranks, np.concatenate([masks, ~masks])

    def add(ranks: Array, worths: Array) -> None:
        pieces.append(worths.reshape(2, len(ranks), -1))
        if sum(piece.shape[2] for piece in pieces) < n - 1:
            return
        growing, shrinking = np.concatenate(pieces, axis=2)
        pieces.clear()
        ranks = ranks[:, run.players].astype(np.int64)
        forwards = np.take_along_axis(np.diff(growing, prepend=empty, append=grand), ranks, 1)
        backwards = -np.take_along_axis(np.diff(shrinking, prepend=grand, append=empty), ranks, 1)
        slots = np.tile(np.arange(players), len(ranks))
        moments.add(slots, (forwards + backwards).ravel() / 2)
        recorder.add(slots, ranks.ravel(), forwards.ravel())
        recorder.add(slots, n - 1 - ranks.ravel(), backwards.ravel())

    def report() -> tuple[Array, Array, Array]:
        # A rare event tends to occur in both directions at once, so it weighs a whole unit.
        stderr, weight = moments.spread / np.sqrt(moments.count), (n > 2) / moments.count
        return moments.mean, *run.guard(stderr, 1 / moments.instability, weight, recorder.step)

    stages = run.stages(
        run.evaluate.left // (2 * n - 2), first=20 if run.precision else LEAST_PAIRS
    )
    run.sample((requests(after - before) for before, after in pairwise([0, *stages])), add, report)
    run.ranks = recorder.diagnostics()
