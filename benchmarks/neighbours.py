"""Data values for nearest neighbours beside plain numpy: python -m benchmarks.neighbours."""

import os

import numpy as np

import cgt
from benchmarks.harness import race, race_heading

K = 5


def data(rows, tests, features):
    generator = np.random.default_rng(0)
    y = generator.integers(0, 10, rows + tests)
    X = generator.normal(size=(10, features))[y] / 2 + generator.normal(size=(len(y), features))
    return X[:rows], y[:rows], X[rows:], y[rows:]


def ours(*sizes):
    given = data(*sizes)
    return lambda: cgt.shapley(cgt.games.NearestNeighbourGame(*given, K)).values


def plain_numpy(*sizes):
    X, y, X_test, y_test = data(*sizes)

    def job():
        order = np.argsort((X * X).sum(axis=1) - 2 * X_test @ X.T, axis=1)
        right, ranks = (y[order] == y_test[:, None]).astype(float), np.arange(1, len(y))
        steps = (right[:, :-1] - right[:, 1:]) * (np.minimum(K, ranks) / ranks / K)
        values = np.cumsum(np.c_[right[:, -1] / len(y), steps[:, ::-1]], axis=1)[:, ::-1]
        return np.bincount(order.ravel(), values.ravel()) / len(y_test)

    return job


def main():
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    race_heading()
    for sizes in [(10_000, 1000, 20), (10_000, 1000, 784), (100_000, 1000, 20)]:
        job = "{:,} by {:,} rows, {} features".format(*sizes)
        race(job, {"cgt": ours, "numpy": plain_numpy}, *sizes)


if __name__ == "__main__":
    main()
