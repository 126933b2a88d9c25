"""Shapley values of a loss beside SAGE: python -m benchmarks.importance.

Both get the same model, test rows and background. SAGE runs each of its three estimators, without
its check for convergence, and is credited with the best one in each case.
"""

import contextlib
import io
import os
import time
import warnings

import numpy as np
import pandas as pd

import cgt
from benchmarks.harness import DATA, heading, measure, row

ROWS, BACKGROUND, SEEDS = 256, 8, 10
# Budgets, as orderings of the features for each test row.
SHARES = (0.25, 1, 4)


class Counted:
    def __init__(self, predict):
        self.predict, self.predictions = predict, 0

    def __call__(self, rows):
        self.predictions += len(rows)
        return self.predict(rows)


def _case(model, X, y, loss):
    from sklearn.preprocessing import scale

    order = np.random.default_rng(0).permutation(len(y))[: ROWS + 4000]
    X, y = scale(np.asarray(X, float)[order]), np.asarray(y)[order]
    with warnings.catch_warnings(action="ignore"):
        model.fit(X[ROWS:], y[ROWS:])
    predict = model.predict_proba if loss == "log_loss" else model.predict
    return predict, X[:ROWS], y[:ROWS], X[ROWS : ROWS + BACKGROUND], loss


def cases():
    from sklearn import datasets
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.svm import SVR

    network = {"hidden_layer_sizes": 32, "max_iter": 60, "random_state": 0}
    network["learning_rate_init"] = 0.01
    cancer = datasets.load_breast_cancer(return_X_y=True)
    yield "Breast cancer, logistic", _case(LogisticRegression(), *cancer, "log_loss")
    digits = datasets.load_digits(return_X_y=True)
    pixels = digits[0].reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4)).reshape(-1, 16)
    yield "Digits 4x4, network", _case(MLPClassifier(**network), pixels, digits[1], "log_loss")
    friedman = datasets.make_friedman1(3000, 20, noise=1, random_state=0)
    yield "Friedman, network", _case(MLPRegressor(**network), *friedman, "squared_error")
    X, y = datasets.load_diabetes(return_X_y=True)
    yield "Diabetes, SVM", _case(SVR(), X, y / y.std(), "squared_error")
    if DATA.is_dir():
        homes = pd.read_csv(DATA / "ml/california_housing.csv.gz").select_dtypes("number").dropna()
        forest = RandomForestRegressor(10, min_samples_leaf=5, random_state=0)
        prices = homes.iloc[:, -1] / homes.iloc[:, -1].std()
        yield "Housing, forest", _case(forest, homes.iloc[:, :-1], prices, "squared_error")
        adult = pd.read_csv(DATA / "ml/adult.csv.gz").drop(columns="split")
        adult = adult.apply(lambda c: c if c.dtype.kind in "if" else c.factorize()[0])
        trees = GradientBoostingClassifier(n_estimators=40, random_state=0)
        yield (
            "Adult, boosting",
            _case(trees, adult.drop(columns="income"), adult.income, "log_loss"),
        )


def ours(predict, X, y, background, loss, budget, seed):
    return cgt.LossGame(predict, X, y, background, loss).importance(budget, rng=seed).values


def _sage(estimator, predict, background, loss, seed):
    import sage

    imputer = sage.MarginalImputer(predict, background)
    name = "cross entropy" if loss == "log_loss" else "mse"
    return getattr(sage, estimator)(imputer, name, random_state=seed)


def _batches(samples):
    """SAGE runs whole batches, so these add up to at least the samples, and hardly more."""
    count = -(-samples // 512)
    size = -(-samples // count)
    return size * count, {"batch_size": size, "detect_convergence": False, "bar": False}


def sage_permutation(predict, X, y, background, loss, budget, seed):
    samples, options = _batches(-(-budget // (X.shape[1] + 1)))
    estimator = _sage("PermutationEstimator", predict, background, loss, seed)
    return estimator(X, y, n_permutations=samples, **options).values


def sage_kernel(predict, X, y, background, loss, budget, seed):
    samples, options = _batches(budget // 2)  # Its two passes over the rows are not charged.
    estimator = _sage("KernelEstimator", predict, background, loss, seed)
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        return estimator(X, y, n_samples=samples, **options).values


def sage_iterated(predict, X, y, background, loss, budget, seed):
    samples, options = _batches(-(-budget // (2 * X.shape[1])))
    estimator = _sage("IteratedEstimator", predict, background, loss, seed)
    return estimator(X, y, n_samples=samples, optimize_ordering=False, **options).values


PEERS = {"permutation": sage_permutation, "kernel": sage_kernel, "iterated": sage_iterated}


def truth(predict, X, y, background, loss):
    """The game's values, by enumeration or else from 25 times the largest budget."""
    game = cgt.LossGame(predict, X, y, background, loss)
    return game.importance(25 * SHARES[-1] * X.size, rng=SEEDS)


def error(contender, case, budget, values):
    """The mean squared error, and the predictions that one run took."""
    counted = Counted(case[0])
    found = [contender(counted, *case[1:], budget, seed) for seed in range(SEEDS)]
    return np.mean(np.square(np.array(found) - values)), counted.predictions // SEEDS


def accuracy():
    heading(
        "Case", "Orderings a row", "Predictions, cgt", "SAGE", "MSE, cgt", "SAGE's best", "Ratio",
        "cgt's MSE over the test sample's variance",
    )  # fmt: skip
    for name, case in cases():
        known = truth(*case)
        for share in SHARES:
            budget = int(share * case[1].size)
            mine, used = error(ours, case, budget, known.values)
            peers = {key: error(peer, case, budget, known.values) for key, peer in PEERS.items()}
            best = min(peers, key=lambda key: peers[key][0])
            theirs, spent = peers[best]
            row(
                name, share, f"{used:,}", f"{spent:,}", f"{mine:.2g}", f"{theirs:.2g} ({best})",
                f"{theirs / mine:.1f}x", f"{mine / np.mean(known.stderr**2):.2g}",
            )  # fmt: skip
            name = ""


def timed(contender, background):
    """A job that returns its own nanoseconds for each prediction, the model's time left out."""
    generator = np.random.default_rng(0)
    X, slopes = generator.normal(size=(2000 + background, 30)), generator.normal(size=30) / 3
    y, least = (X @ slopes + generator.logistic(size=len(X)) > 0).astype(int), [np.inf]

    def job():
        spent = np.zeros(2)

        def predict(rows):
            start = time.perf_counter()
            chances = 1 / (1 + np.exp(-rows @ slopes))
            spent[:] += time.perf_counter() - start, len(rows)
            return chances

        start = time.perf_counter()
        contender(predict, X[:2000], y[:2000], X[2000:], "log_loss", 30_000, 0)
        least[0] = min(least[0], (time.perf_counter() - start - spent[0]) / spent[1] * 1e9)

    return lambda: job() or least  # The list holds the best run by the time that it is sent.


def own_time():
    heading("Background rows", "Contender", "Own time a prediction", "Peak memory")
    for background in (8, 128):
        for name, contender in {"cgt": ours, "SAGE, permutation": sage_permutation}.items():
            run = measure(timed, contender, background)
            if isinstance(run, str):
                row(background, name, run, "")
            else:
                row(background, name, f"{run.answer[0]:.0f} ns", f"{run.megabytes:.0f} MB")


def main():
    from threadpoolctl import threadpool_limits

    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with threadpool_limits(1):
        accuracy()
    own_time()


if __name__ == "__main__":
    main()
