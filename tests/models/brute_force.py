"""Explanations from their definitions, as oracles."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

import cgt


def worths_on(predict, x, background):
    """The mean prediction for each bitmask of the features of one row."""
    n, m = x.shape[1], len(background)
    kept = (np.arange(2**n)[:, None] >> np.arange(n) & 1).repeat(m, axis=0) == 1
    if isinstance(x, pd.DataFrame):
        both, others = pd.concat([x, background]), np.tile(np.arange(1, m + 1), 2**n)
        picks = np.where(kept, 0, others[:, None])
        mixed = pd.DataFrame({c: both[c].array.take(picks[:, j]) for j, c in enumerate(x.columns)})
    else:
        mixed = np.where(kept, x, np.tile(background, (2**n, 1)))
    return np.asarray(predict(mixed), dtype=float).reshape(2**n, m, -1).mean(axis=1)


def indices_of(worths, index="shapley"):
    """A matrix with the values on its diagonal and the pairs off it, from worths by bitmask."""
    n = len(worths).bit_length() - 1
    found = np.zeros((n, n, *np.shape(worths)[1:]))
    for i, j in [*combinations(range(n), 2), *((i, i) for i in range(n))]:
        a, b, others = 1 << i, 1 << j, n - len({i, j})
        for s in (s for s in range(2**n) if not s & (a | b)):
            shapley = 1 / ((others + 1) * math.comb(others, s.bit_count()))
            step = worths[s | a] - worths[s]
            step = step if i == j else worths[s | a | b] - worths[s | b] - step
            found[i, j] += step * (shapley if index == "shapley" else 0.5**others)
        found[j, i] = found[i, j]
    return found


def assert_explains(model, predict, X, background, structure="trees", output="all", digits=11):
    """The model is read, and every value, pair and baseline is that of `predict`."""
    found = cgt.explain(model, X, background, output=output, order=2)
    assert found.structure == structure, found.note
    for row in range(len(X)):
        worths = worths_on(predict, X[row : row + 1], background)
        worths = worths if output == "all" else worths[:, 0]
        close = {"atol": 10.0**-digits * np.abs(worths).max(), "rtol": 0}
        np.testing.assert_allclose(found.interactions[row], indices_of(worths), **close)
        np.testing.assert_allclose(found.baseline, worths[0], **close)
    np.testing.assert_array_equal(found.values, np.einsum("rii...->ri...", found.interactions))
    return found


def data(rows=300, seed=0, gaps=False):
    """Five features with repeated values, a target with interactions, and three classes."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, 5)).round(1)
    X[:, 3] = generator.integers(0, 7, rows)
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] % 3 * (X[:, 4] > 0) + X[:, 0]
    if gaps:
        X[generator.random(X.shape) < 0.15] = np.nan
    return X, y, np.digitize(y, [0, 1.5])


def frame(rows=300, seed=0):
    """Categories of text and of numbers, with gaps, beside numbers."""
    X, y, classes = data(rows, seed, gaps=True)
    names = np.array(["ash", "birch", "cedar", "elm", "fir", "oak", "yew", None])
    table = pd.DataFrame(
        {
            "a": X[:, 0],
            "tree": pd.Categorical(names[np.nan_to_num(X[:, 3], nan=7).astype(int)]),
            "b": np.nan_to_num(10 * X[:, 1]).astype(int),
            "size": pd.Categorical(10 * np.digitize(X[:, 2], [-1, 0, 1])),
            "flag": X[:, 4] > 0,
        }
    )
    return table, y, classes
