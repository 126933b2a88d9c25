"""How often 95% intervals cover the mean game's values: python -m benchmarks.noise."""

import numpy as np

import cgt
from benchmarks.harness import heading, row

PLAYERS, RUNS = 10, 100
WEIGHTS = np.arange(1, PLAYERS + 1) / PLAYERS
# The standard deviation of a coalition's noise.
SPREADS = {
    "everywhere": lambda masks: 1,
    "not at the ends": lambda masks: masks.any(axis=1) & ~masks.all(axis=1),
    "with one player": lambda masks: masks[:, 0],
    "at one size": lambda masks: masks.sum(axis=1) == 3,
}
BUDGETS = {"auto": 5000, "linear": 600, "kernel": 600, "permutation": 2000, "mc": 2000, "ops": 2000}


def noisy_game(spread, seed):
    normal = np.random.default_rng([seed, 1]).normal
    return cgt.FunctionGame(
        lambda masks: masks @ WEIGHTS + spread(masks) * normal(size=len(masks)), PLAYERS, True
    )


def coverage(spread, method):
    hits = []
    for seed in range(RUNS):
        low, high = cgt.estimate_shapley(
            noisy_game(spread, seed), BUDGETS[method], method, seed
        ).interval()
        hits.append((low <= WEIGHTS) & (high >= WEIGHTS))
    return np.mean(hits)


def main():
    heading("Noise", *(f"{method}, {budget:,}" for method, budget in BUDGETS.items()))
    for name, spread in SPREADS.items():
        row(name, *(f"{coverage(spread, method):.1%}" for method in BUDGETS))


if __name__ == "__main__":
    main()
