"""Workers, checkpoints and memory on long runs: python -m benchmarks.parallel."""

import tempfile
import time

import numpy as np

import cgt
from benchmarks.harness import duration, heading, measure, row


def busy(members):
    """20 ms of work in the interpreter, which threads could not share."""
    end = time.process_time() + 0.02
    while time.process_time() < end:
        pass
    return len(members) ** 0.5 + (0 in members)


JOBS = {
    "Exact, 10 players": lambda **how: cgt.shapley(cgt.FunctionGame(busy, 10), **how),
    "OPS, 15 players, 900 evaluations": lambda **how: cgt.estimate_shapley(
        cgt.FunctionGame(busy, 15), 900, "ops", 0, **how
    ),
    "Learned, 20 players, 800 evaluations": lambda **how: cgt.estimate_shapley(
        cgt.FunctionGame(busy, 20), 800, "learned", 0, **how
    ),
}


def seconds(job, n_jobs, stores=False):
    """One run, with the time that new workers take to start."""
    from joblib.externals.loky import get_reusable_executor

    with tempfile.TemporaryDirectory(dir=".") as folder:  # The system's may be in memory.
        start = time.perf_counter()
        job(n_jobs=n_jobs, checkpoint=f"{folder}/worths.db" if stores else None)
        taken = time.perf_counter() - start
    get_reusable_executor().shutdown()
    return taken


def streaming(method, budget):
    game = cgt.games.ConcaveGame(np.arange(1, 51))
    return lambda: cgt.estimate_shapley(game, budget, method, 0).evaluations


def main():
    for method in ("ops", "learned"):  # Compile first.
        cgt.estimate_shapley(cgt.games.random_coverage(20, rng=0), 20_000, method, 0)
    heading(
        "Job, at 20 ms a coalition", "One core", "Gain on two", "Checkpoint adds", "On two cores"
    )
    for name, job in JOBS.items():
        one, two, one_stored, two_stored = (
            seconds(job, n, s) for s in (False, True) for n in (1, 2)
        )
        row(
            name,
            duration(one),
            f"{one / two:.2f}x",
            f"{one_stored / one - 1:.1%}",
            f"{two_stored / two - 1:.1%}",
        )
    heading("Peak memory, 50 players", "Budget 300,000", "Budget 3,000,000")
    for method in ("ops", "permutation", "kernel", "linear"):
        row(
            method,
            *(f"{measure(streaming, method, b).megabytes:.0f} MB" for b in (300_000, 3_000_000)),
        )


if __name__ == "__main__":
    main()
