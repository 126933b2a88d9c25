"""Explanations and regressions beside their peers: python -m benchmarks.models."""

import numpy as np
import pandas as pd

import cgt
from benchmarks.harness import DATA, race, race_heading


def cheap_model():
    generator = np.random.default_rng(0)
    rows, slopes = generator.normal(size=(70, 12)), generator.normal(size=12)
    return (lambda X: X @ slopes + X[:, 0] * X[:, 1] * X[:, 2]), rows[:50], rows[50:]


def cgt_explain():
    predict, rows, background = cheap_model()
    return lambda: cgt.explain(predict, rows, background).values


def shap_explain():
    import shap

    predict, rows, background = cheap_model()
    explainer = shap.explainers.Exact(predict, background)
    return lambda: explainer(rows, silent=True).values


def adult():
    data = pd.read_csv(DATA / "ml/adult.csv.gz")
    return data.drop(columns=["income", "split"]), (data["income"] == ">50K").to_numpy(float)


def all_regressions():
    frame, y = adult()
    return lambda: cgt.to_table(cgt.RegressionGame(frame, y)).values[-1]


def one_fit():
    frame, y = adult()
    design = np.c_[np.ones(len(y)), pd.get_dummies(frame, drop_first=True).to_numpy(float)]
    design /= np.linalg.norm(design, axis=0)
    return lambda: 1 - np.var(y - design @ np.linalg.lstsq(design, y)[0]) / np.var(y)


def main():
    race_heading()
    race("Explain 50 rows exactly", {"cgt": cgt_explain, "shap": shap_explain})
    if DATA.is_dir():
        race("Adult", {"cgt, all 16,384 regressions": all_regressions, "one `lstsq`": one_fit})


if __name__ == "__main__":
    main()
