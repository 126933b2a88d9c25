"""Benchmark games from fitted models, as (n, a function of masks, the Shapley values).

The seed sets the model and the row that is explained.
"""

import numpy as np
from sklearn import datasets
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from benchmarks.truths import conjunctions, product_values, ridge_values, tabulated

_MOST_TABULATED = 16
# A network's steps are rounded to this, so that each unit is a function of whole weights.
_GRID = 0.02


def _data(name, n, seed):
    """Standardised rows, their labels, a positive row to explain and a negative baseline."""
    generator = np.random.default_rng(seed)
    if name == "synthetic":
        rows, labels = datasets.make_classification(600, n, n_informative=n // 3, random_state=seed)
    elif name == "digits":
        rows, labels = datasets.load_digits(return_X_y=True)
        rows, labels = rows[:, np.sort(np.argsort(-rows.std(axis=0))[:n])], labels >= 5
    else:
        rows, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
        rows, labels = rows[:, :n], labels == 1
    rows, labels = (rows - rows.mean(axis=0)) / rows.std(axis=0), labels.astype(int)
    row, baseline = (rows[generator.choice(np.flatnonzero(labels == k))] for k in (1, 0))
    return rows, labels, row, baseline


def _masked(predict, row, baseline):
    return tabulated(lambda masks: predict(np.where(masks, row, baseline)), len(row))


def _leaves(tree, worths, row, baseline):
    """The leaves that a mix of the row and the baseline can reach, as product games."""
    waiting = [(0, np.ones(len(row)), np.ones(len(row)))]
    while waiting:
        node, inside, outside = waiting.pop()
        if tree.children_left[node] < 0:
            yield worths[node], inside, outside
            continue
        feature, cut = tree.feature[node], tree.threshold[node]
        for child, left in ((tree.children_left[node], True), (tree.children_right[node], False)):
            if_in, if_out = inside.copy(), outside.copy()
            if_in[feature] *= (float(np.float32(row[feature])) <= cut) == left
            if_out[feature] *= (float(np.float32(baseline[feature])) <= cut) == left
            if if_in[feature] or if_out[feature]:
                waiting.append((child, if_in, if_out))


def _of_trees(trees, worths_of, row, baseline):
    leaves = [leaf for tree in trees for leaf in _leaves(tree, worths_of(tree), row, baseline)]
    return conjunctions(*map(np.array, zip(*leaves, strict=True)))


def gbm(n, seed):
    rows, labels, row, baseline = _data("breast_cancer", n, seed)
    model = GradientBoostingClassifier(max_depth=4, subsample=0.7, random_state=seed)
    model.fit(rows, labels)
    if n <= _MOST_TABULATED:
        return _masked(model.decision_function, row, baseline)
    trees = [tree.tree_ for (tree,) in model.estimators_]
    return _of_trees(trees, lambda tree: model.learning_rate * tree.value[:, 0, 0], row, baseline)


def forest(n, seed):
    rows, labels, row, baseline = _data("wine" if n <= 13 else "digits", n, seed)
    model = RandomForestClassifier(50, max_depth=8, random_state=seed).fit(rows, labels)
    if n <= _MOST_TABULATED:
        return _masked(lambda mixed: model.predict_proba(mixed)[:, 1], row, baseline)
    trees = [tree.tree_ for tree in model.estimators_]
    return _of_trees(trees, lambda tree: tree.value[:, 0, 1] / len(trees), row, baseline)


def mlp(n, seed):
    """The class probability of a ReLU network with two hidden layers."""
    rows, labels, row, baseline = _data("breast_cancer", n, seed)
    model = MLPClassifier((32, 16), max_iter=150, random_state=seed).fit(rows, labels)
    return _masked(lambda mixed: model.predict_proba(mixed)[:, 1], row, baseline)


def relu(n, seed):
    """The logit of a network with one hidden layer."""
    rows, labels, row, baseline = _data("digits", n, seed)
    model = MLPClassifier((32,), max_iter=100, random_state=seed).fit(rows, labels)
    steps = np.rint((row - baseline)[:, None] * model.coefs_[0] / _GRID).astype(int)
    biases, heights = baseline @ model.coefs_[0] + model.intercepts_[0], model.coefs_[1][:, 0]
    truth = sum(
        height * ridge_values(weights, lambda total, bias=bias: np.maximum(bias + _GRID * total, 0))
        for weights, bias, height in zip(steps.T, biases, heights, strict=True)
    )
    return n, lambda masks: np.maximum(biases + masks @ (_GRID * steps), 0) @ heights, truth


def svm(n, seed):
    rows, labels, row, baseline = _data("breast_cancer" if n <= 30 else "synthetic", n, seed)
    model = SVC(C=10, gamma=1 / n).fit(rows, labels)
    inside, outside = (-((model.support_vectors_ - end) ** 2) / n for end in (row, baseline))
    duals = model.dual_coef_[0]

    def value(masks):
        return np.exp(masks @ (inside - outside).T + outside.sum(axis=1)) @ duals

    return n, value, product_values(duals, np.exp(inside), np.exp(outside))


def r2(n, seed):
    """The in-sample R^2 of least squares on a coalition's columns."""
    columns = np.random.default_rng(seed).permutation(30)[: n + 1]
    correlations = np.corrcoef(datasets.load_breast_cancer().data[:, columns].T)

    def value(masks):
        systems = np.where(masks[:, :, None] & masks[:, None, :], correlations[:n, :n], np.eye(n))
        targets = masks * correlations[n, :n]
        return (targets * np.linalg.solve(systems, targets[..., None])[..., 0]).sum(axis=1)

    return tabulated(value, n)
