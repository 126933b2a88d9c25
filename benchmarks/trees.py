"""Explanations of trees beside their peers: python -m benchmarks.trees [part of a job's name].

Each contender goes from the fitted model to the values, on one thread unless its name says
otherwise. Woodelf asks for XGBoost's GPU build, so install it with
``pip install --no-deps woodelf_explainer``.
"""

import os
import sys
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd

import cgt
from benchmarks.harness import DATA, race, race_heading


@cache
def adult():
    data = pd.read_csv(DATA / "ml/adult.csv.gz")
    features = data.drop(columns=["income", "split"])
    codes = features.apply(lambda c: c if c.dtype.kind in "if" else c.astype("category").cat.codes)
    return codes.to_numpy(float), (data["income"] == ">50K").to_numpy(int)


@cache
def housing():
    data = pd.read_csv(DATA / "ml/california_housing.csv.gz").dropna().select_dtypes("number")
    return data.iloc[:, :8].to_numpy(np.float32).astype(float), data.iloc[:, 8].to_numpy(float)


@cache
def digits():
    data = np.load(DATA / "ml/mnist_5k.npz")
    images, labels = sorted((data[name] for name in data), key=np.size, reverse=True)[:2]
    order = np.random.default_rng(0).permutation(len(labels))
    return images.reshape(len(labels), -1)[order].astype(float), (labels[order] >= 5).astype(int)


@cache
def fitted(name):
    """A model and its data."""
    from catboost import CatBoostClassifier
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import RandomForestRegressor
    from xgboost import XGBClassifier

    boosted = partial(XGBClassifier, n_estimators=100, max_depth=6, n_jobs=1)
    model, data = {
        "xgboost": (boosted(), adult),
        "1,000 trees": (boosted(n_estimators=1000, learning_rate=0.05), adult),
        "784 features": (boosted(), digits),
        "lightgbm": (LGBMClassifier(verbose=-1, n_jobs=1), adult),
        "255 leaves": (LGBMClassifier(num_leaves=255, verbose=-1, n_jobs=1), adult),
        "catboost": (CatBoostClassifier(300, verbose=0, allow_writing_files=False), adult),
        "forest": (RandomForestRegressor(20, random_state=0), housing),
    }[name]
    return model.fit(*data()), data()[0]


def ours(model, X, background, order, n_jobs=1):
    return partial(ours_at, cgt.explain, order, model, X, background, order=order, n_jobs=n_jobs)


def ours_at(explain, wanted, *arguments, **options):
    found = explain(*arguments, **options)
    return found.values if wanted == 1 else off_diagonal(found.interactions)


def off_diagonal(pairs):
    return pairs[:, 0, 1:]


def game_of(background):
    return None if isinstance(background, str) else background


def woodelf(model, X, background, order):
    from woodelf import WoodelfExplainer

    names = [f"f{j}" for j in range(X.shape[1])]
    rows = pd.DataFrame(X, columns=names)
    others = None if game_of(background) is None else pd.DataFrame(background, columns=names)

    def job():
        explainer = WoodelfExplainer(model, others)
        if order == 1:
            return explainer.shap_values(rows, verbose=False)
        pairs = explainer.shap_interaction_values(rows, None, False, verbose=False)
        return 2 * off_diagonal(pairs)

    return job


def fasttreeshap(model, X, background, order):
    from fasttreeshap_fixed import TreeExplainer

    def job():
        found = TreeExplainer(model, algorithm="v2", n_jobs=1, shortcut=False)
        values = found.shap_values(X, check_additivity=False)
        return values[1] if isinstance(values, list) else values

    return job


def shap_explainer(model, background):
    import shap

    if game_of(background) is None:
        return shap.TreeExplainer(model)
    return shap.TreeExplainer(model, shap.maskers.Independent(background, len(background)))


def shap(model, X, background, order):
    if order == 2:
        return lambda: (
            2 * off_diagonal(shap_explainer(model, background).shap_interaction_values(X))
        )
    return lambda: shap_explainer(model, background).shap_values(X, check_additivity=False)


def shapiq_explainer(model, background):
    from shapiq import TreeExplainer

    mode = "pathdependent" if game_of(background) is None else "interventional"
    return TreeExplainer(model, mode=mode, reference_dataset=game_of(background), backend="shapiq")


def shapiq(model, X, background, order):
    def job():
        explainer = shapiq_explainer(model, background)
        return [explainer.explain(row).get_n_order_values(1) for row in X]

    return job


def ours_prepared(model, X, background, order):
    return partial(ours_at, cgt.Explainer(model, background), 1, X)


def shap_prepared(model, X, background, order):
    return partial(shap_explainer(model, background).shap_values, X, check_additivity=False)


def shapiq_prepared(model, X, background, order):
    explainer = shapiq_explainer(model, background)
    return lambda: explainer.explain(X[0]).get_n_order_values(1)


def catboost(model, X, background, order):
    from catboost import Pool

    return lambda: model.get_feature_importance(Pool(X), "ShapValues", thread_count=1)[:, :-1]


CONTENDERS = {
    "cgt": ours,
    "cgt, two cores": partial(ours, n_jobs=2),
    "Woodelf": woodelf,
    "FastTreeSHAP": fasttreeshap,
    "shap": shap,
    "shapiq": shapiq,
    "CatBoost": catboost,
}
PREPARED = {"cgt": ours_prepared, "shap": shap_prepared, "shapiq": shapiq_prepared}
# The model, the rows, the background's rows (0 for "paths"), the order, and the peers.
JOBS = {
    "XGBoost, background of 100": ("xgboost", 2000, 100, 1, ["Woodelf", "shap"]),
    "XGBoost, background of 10,000": ("xgboost", 2000, 10_000, 1, ["Woodelf"]),
    "XGBoost, paths": ("xgboost", 2000, 0, 1, ["FastTreeSHAP", "Woodelf", "shap"]),
    "XGBoost, pairs": ("xgboost", 2000, 100, 2, ["Woodelf"]),
    "XGBoost, pairs of paths": ("xgboost", 2000, 0, 2, ["Woodelf", "shap"]),
    "Forest, background of 100": ("forest", 200, 100, 1, ["shapiq", "shap"]),
    "Forest, paths": ("forest", 200, 0, 1, ["shapiq", "FastTreeSHAP"]),
    "One row, background of 100": ("xgboost", 1, 100, 1, ["shapiq", "shap"]),
    "One row, paths": ("xgboost", 1, 0, 1, ["shapiq", "shap"]),
    "LightGBM, background of 100": ("lightgbm", 2000, 100, 1, ["Woodelf", "shap"]),
    "LightGBM, paths": ("lightgbm", 2000, 0, 1, ["FastTreeSHAP", "Woodelf"]),
    "LightGBM, 255 leaves": ("255 leaves", 2000, 100, 1, ["Woodelf", "shap"]),
    "CatBoost, paths": ("catboost", 2000, 0, 1, ["CatBoost"]),
    "1,000 trees": ("1,000 trees", 2000, 100, 1, ["Woodelf"]),
    "784 features": ("784 features", 2000, 100, 1, ["Woodelf", "shap"]),
    "A million rows": ("xgboost", 10**6, 100, 1, ["Woodelf"]),
}


def inputs(job):
    name, rows, others, order, _ = JOBS[job]
    model, data = fitted(name)
    generator = np.random.default_rng(0)
    X, background = (data[generator.integers(len(data), size=k)] for k in (rows, others))
    return model, X, background if others else "paths", order


def quietly(contender, model, X, background, order):
    warnings.simplefilter("ignore")
    sys.stderr = sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    return contender(model, X, background, order)


def main():
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    race_heading()
    for job, (_, rows, _, _, peers) in JOBS.items():
        if any(part in job for part in sys.argv[1:] or [""]):
            known = PREPARED if rows == 1 else CONTENDERS
            names = [name for name in ["cgt", "cgt, two cores", *peers] if name in known]
            race(job, {name: partial(quietly, known[name]) for name in names}, *inputs(job))


if __name__ == "__main__":
    main()
