"""The OPS paper's six benchmarks, each as some games with their true Shapley values."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import cgt
from cgt._util.extras import optional
from cgt.base.numbers import Array
from cgt.base.products import product_game_values
from cgt.replication import datasets


@dataclass(frozen=True)
class Case:
    """A game, its Shapley values, and their mean squared error if they are not exact."""

    game: cgt.Game
    truth: Array
    truth_mse: float = 0.0


@dataclass(frozen=True)
class Setting:
    """Where the data is, and how much work to do."""

    folder: Path | None
    quick: bool

    @property
    def instances(self) -> int:
        """Rows explained for each benchmark."""
        return 1 if self.quick else 3

    @property
    def repetitions(self) -> int:
        """Runs on each of them."""
        return 4 if self.quick else 16

    @property
    def samples(self) -> int:
        """The paper's L."""
        return 300 if self.quick else 1000

    @property
    def trees(self) -> int:
        """The size of the ensembles."""
        return 10 if self.quick else 100


def exactly(game: cgt.Game) -> Case:
    """A small game as a table, which is quick to sample and to solve."""
    table = cgt.to_table(game)
    return Case(table, cgt.shapley(table).values)


def split(rows: Array, targets: Array, stratify: bool = True) -> list[Array]:
    """The paper's 80-20 split: training rows, test rows, and the training targets."""
    return train_test_split(
        rows, targets, test_size=0.2, random_state=0, stratify=targets if stratify else None
    )[:3]


def _masked(
    predict: Callable[[Any], Any],
    train: Array,
    test: Array,
    setting: Setting,
    output: int | None = None,
) -> list[Case]:
    baseline = train.mean(axis=0)
    return [
        exactly(cgt.MaskedGame(predict, x, baseline, output=output))
        for x in test[: setting.instances]
    ]


def iris(setting: Setting) -> list[Case]:
    """Logistic regression."""
    train, test, labels = split(*datasets.iris())
    return _masked(
        LogisticRegression(max_iter=1000).fit(train, labels).predict_proba, train, test, setting, 1
    )


def housing_model(setting: Setting) -> tuple[Any, Array, Array]:
    """The random forest, with its training and test rows."""
    train, test, prices = split(*datasets.california(setting.folder), stratify=False)
    return RandomForestRegressor(setting.trees, random_state=0).fit(train, prices), train, test


def california(setting: Setting) -> list[Case]:
    """A random forest."""
    model, train, test = housing_model(setting)
    return _masked(model.predict, train, test, setting)


def adult(setting: Setting) -> list[Case]:
    """XGBoost, on ordinal codes. The baseline has the median number and the commonest code."""
    frame, rich = datasets.adult(setting.folder)
    coded = [frame[name].dtype.kind not in "iuf" for name in frame]
    columns = [
        frame[name].factorize(sort=True)[0] if code else frame[name]
        for name, code in zip(frame, coded, strict=True)
    ]
    train, test, labels = split(np.column_stack(columns).astype(float), rich)
    model = (
        optional("xgboost", "replication")
        .XGBClassifier(n_estimators=setting.trees, random_state=0)
        .fit(train, labels)
    )
    modes = [np.bincount(column.astype(int)).argmax() for column in train.T]
    baseline = np.where(coded, modes, np.median(train, axis=0))
    return _masked(model.predict_proba, baseline[None], test, setting, 1)


def mnist(setting: Setting) -> list[Case]:
    """A 2x128 network on 50 components. No exact answer exists, so a long walk stands in."""
    train, test, digits = split(*datasets.mnist(setting.folder))
    components = PCA(50, random_state=0).fit(train)
    train, test = components.transform(train), components.transform(test)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = MLPClassifier((128, 128), max_iter=5 if setting.quick else 200, random_state=0).fit(
            train, digits
        )
    cases = []
    for x in test[: setting.instances]:
        game = cgt.MaskedGame(
            model.predict_proba, x, train.mean(axis=0), output=model.predict([x])[0]
        )
        reference = cgt.estimate_shapley(
            game, 10**5 if setting.quick else 5 * 10**6, "permutation", rng=1
        )
        cases.append(Case(game, reference.values, float(np.mean(reference.stderr**2))))
    return cases


def svm_cases(n: int, rows: int, instances: int) -> Iterator[Case]:
    """An RBF machine's decision function is a sum of product games, so its values are exact."""
    data = make_classification(rows, n, n_informative=max(n // 2, 2), n_redundant=0, random_state=0)
    train, test, labels = split(*data)
    gamma, baseline = 1 / (n * train.var()), train.mean(axis=0)
    model = SVC(gamma=gamma).fit(train, labels)
    for x in test[:instances]:
        inside, outside = (-gamma * (model.support_vectors_ - z) ** 2 for z in (x, baseline))
        slopes, heights = inside - outside, model.dual_coef_[0] * np.exp(outside.sum(axis=1))

        def decision(masks: Array, slopes: Array = slopes, heights: Array = heights) -> Array:
            parts = np.array_split(masks, len(masks) // 256 + 1)
            return (
                np.concatenate([np.exp(part @ slopes.T) @ heights for part in parts])
                + model.intercept_
            )

        truth = heights @ product_game_values(np.exp(slopes), np.ones_like(slopes))
        yield Case(cgt.FunctionGame(decision, n, vectorized=True), truth)


def svm(setting: Setting) -> list[Case]:
    """An RBF support vector machine on 100 synthetic features."""
    return list(svm_cases(100, 500 if setting.quick else 10_000, setting.instances))


def penalised_coverage(setting: Setting) -> list[Case]:
    """The paper calls coverage - 0.1 |S|² non-submodular, but it is submodular."""
    penalty = cgt.FunctionGame(lambda coalition: 0.1 * len(coalition) ** 2, 10)
    return [
        exactly(cgt.games.random_coverage(10, rng=k) - penalty) for k in range(setting.instances)
    ]


def coverage_with_synergy(setting: Setting) -> list[Case]:
    """Coverage plus unanimity games of up to four players, which really is not submodular."""
    games = (
        cgt.games.random_coverage(10, rng=k)
        + 2 * cgt.games.random_unanimity_sum(10, order=4, convex=True, rng=k)
        for k in range(setting.instances)
    )
    return list(map(exactly, games))


# Each benchmark, with the paper's variance reduction factors for PS, OPS, OPS-CV and KernelSHAP.
BENCHMARKS: dict[str, tuple[Callable[[Setting], list[Case]], tuple[float | None, ...]]] = {
    "Iris, logistic regression": (iris, (1.01, 1.02, 1.03, 0.94)),
    "California Housing, random forest": (california, (2.2, 5.9, 8.8, 1.9)),
    "Adult, XGBoost": (adult, (4.5, 17.5, 26.3, 3.8)),
    "MNIST, neural network": (mnist, (4.1, 17.3, 28.4, None)),
    "Synthetic, RBF SVM": (svm, (4.2, 14.4, 23.4, None)),
    "Penalised coverage": (penalised_coverage, (3.2, 6.8, 10.5, None)),
    "Coverage with synergy": (coverage_with_synergy, (None, None, None, None)),
}
