"""The speed and memory of the OPS paper's estimators: python -m benchmarks.sampling."""

import math
import random
from functools import partial

import numpy as np

import cgt
from benchmarks.harness import race, race_heading


def weights(n):
    return np.random.default_rng(0).random(n)


def cheap(method, n, samples):
    values = weights(n)
    game = cgt.FunctionGame(lambda masks: np.sqrt(np.einsum("ij,j", masks, values)), n, True)
    return lambda: cgt.estimate_shapley(game, 2 * n * samples + 1, method, rng=0).values


def plain_ops(with_numpy, n, samples):
    """Algorithm 3 over Python sets, drawing as the paper prints it or with the quicker `random`."""
    values = weights(n).tolist()

    def worth(coalition):
        return math.sqrt(sum(values[j] for j in coalition))

    def job():
        generator, estimates = np.random.default_rng(0), []
        sample = partial(generator.choice, replace=False) if with_numpy else random.Random(0).sample
        for i in range(n):
            others = [j for j in range(n) if j != i]
            everyone, total = set(others), 0.0
            for rank in range(n // 2):
                for _ in range(samples // n):
                    s = set(sample(others, rank))
                    t = everyone - s
                    total += worth(s | {i}) - worth(s) + worth(t | {i}) - worth(t)
            estimates.append(total / samples)
        return estimates

    return job


def network_game(n):
    from sklearn.datasets import make_classification
    from sklearn.neural_network import MLPClassifier

    rows, labels = make_classification(2000, n, n_informative=n // 2, random_state=0)
    model = MLPClassifier((128, 128), early_stopping=True, random_state=0).fit(rows, labels)
    return cgt.MaskedGame(model.predict_proba, rows[0], rows.mean(axis=0), output=1)


def real(method, n, samples):
    game = network_game(n)
    return lambda: cgt.estimate_shapley(game, samples=samples, method=method, rng=0).values


def main():
    race_heading()
    loops = {
        "Python loop, numpy's `choice`": partial(plain_ops, True),
        "Python loop, `random.sample`": partial(plain_ops, False),
    }
    ops = {"cgt, ops": partial(cheap, "ops")}
    race("Cheap game, 50 players, 500,000 evaluations", {**ops, **loops}, 50, 5000)
    both = {f"cgt, {method}": partial(real, method) for method in ("mc", "ops")}
    race("Neural network, 50 features, 100,000 evaluations", both, 50, 1000)
    methods = ("ops", "mc", "ps", "neyman", "ops-cv", "permutation", "kernel")
    every = {f"cgt, {method}": partial(cheap, method) for method in methods}
    race("Cheap game, 100 players, 1 million evaluations", every, 100, 5000)
    few = {name: every[name] for name in ("cgt, ops", "cgt, mc", "cgt, permutation")}
    race("Cheap game, 1,000 players, 4 million evaluations", few, 1000, 2000)
    print()
    print(cgt.compare_estimators(network_game(16), ["ops", "ops-cv"], [8000, 32_000], 20))


if __name__ == "__main__":
    main()
