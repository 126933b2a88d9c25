import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import cgt
from cgt._util import ubjson
from tests.models.brute_force import assert_explains, data, frame

xgb = pytest.importorskip("xgboost")
SMALL = {"n_estimators": 6, "max_depth": 4, "n_jobs": 1}
X, Y, CLASSES = data(gaps=True)


def check(model, X=X, structure="trees"):
    margin = partial(model.predict, output_margin=True)
    return assert_explains(model, margin, X[:3], X[10:22], structure, digits=6)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"booster": "dart", "rate_drop": 0.5, "one_drop": 1},
        {"num_parallel_tree": 3, "subsample": 0.7},
        {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 80},
        {"tree_method": "exact", "gamma": 3, "max_depth": 8},  # Pruning leaves nodes unreached.
        {"gamma": 1e9},
    ],
    ids=str,
)
def test_ways_of_growing(options):
    assert check(xgb.XGBRegressor(**SMALL | options).fit(X, Y)).scale == "prediction"
    assert check(xgb.XGBClassifier(**SMALL | options).fit(X, CLASSES)).scale == "margin"


@pytest.mark.parametrize(
    "objective",
    [
        "reg:squaredlogerror",
        "reg:logistic",
        "reg:pseudohubererror",
        "reg:absoluteerror",
        "reg:gamma",
        "reg:tweedie",
        "count:poisson",
        "survival:cox",
        "binary:logitraw",
        "binary:hinge",
    ],
)
def test_each_objective_starts_from_its_own_base(objective):
    y = CLASSES > 0 if "binary" in objective else 0.1 + 0.3 * CLASSES
    model = xgb.XGBRegressor(**SMALL, objective=objective).fit(X, y)
    found = check(model)
    plain = cgt.explain(model.predict, X[:3], X[10:22])
    assert (plain.structure == "trees") == (found.scale == "prediction")
    totals = plain.values.sum(axis=1) + plain.baseline
    np.testing.assert_allclose(totals, model.predict(X[:3]), atol=1e-5)


@pytest.mark.parametrize("strategy", ["one_output_per_tree", "multi_output_tree"])
def test_several_targets(strategy):
    check(xgb.XGBRegressor(**SMALL, multi_strategy=strategy).fit(X, np.c_[Y, CLASSES]))


def test_forests_rankers_and_the_linear_booster():
    check(xgb.XGBRFClassifier(**SMALL).fit(X, CLASSES))
    check(xgb.XGBRanker(**SMALL).fit(X, CLASSES, qid=np.arange(len(X)) // 30))
    check(xgb.XGBClassifier(booster="gblinear", n_jobs=1).fit(X, CLASSES), X, "coefficients")


def test_a_wrapper_stops_at_its_best_round_and_a_booster_does_not():
    model = xgb.XGBClassifier(n_estimators=50, early_stopping_rounds=3, n_jobs=1)
    model.fit(X, CLASSES, eval_set=[(X, np.where(np.arange(300) % 3, CLASSES, 0))], verbose=False)
    booster = model.get_booster()
    assert model.best_iteration + 1 < booster.num_boosted_rounds()
    check(model)
    margin = partial(booster.inplace_predict, predict_type="margin")
    assert_explains(booster, margin, X[:3], X[10:22], digits=6)
    assert_explains(margin, margin, X[:3], X[10:22], digits=6)


def test_a_number_that_stands_for_missing():
    marked = np.nan_to_num(X, nan=-0.3)
    check(xgb.XGBRegressor(**SMALL, missing=-0.3).fit(marked, Y), marked)


def test_absent_entries_are_missing_and_not_0():
    rows = sparse.csr_matrix(np.nan_to_num(X))
    model = xgb.XGBRegressor(**SMALL).fit(rows, Y)
    found, dense = cgt.explain(model, rows[:9], rows[9:30]), np.where(X == 0, np.nan, X)
    assert found.structure == "trees"
    np.testing.assert_allclose(found.values, cgt.explain(model, dense[:9], dense[9:30]).values)


@pytest.mark.parametrize("one_hot", [1, 20])
def test_categories_in_any_order(one_hot):
    table, y, _ = frame()
    model = xgb.XGBRegressor(**SMALL, enable_categorical=True, max_cat_to_onehot=one_hot)
    check(model.fit(table, y), table)
    turned = table["tree"].cat.reorder_categories(table["tree"].cat.categories[::-1])
    check(model, table.assign(tree=turned))


def test_categories_that_are_not_ascii():
    table = pd.DataFrame({"city": pd.Categorical(["Zürich", "Ayr", "東京", "Évry"] * 8), "z": 0.0})
    check(xgb.XGBRegressor(**SMALL, enable_categorical=True).fit(table, [0, 6, 1, 8] * 8), table)


def test_paths_are_xgboosts_own_contributions():
    model = xgb.XGBRegressor(**SMALL).fit(X, Y)
    found, booster = cgt.explain(model, X, "paths", order=2), model.get_booster()
    theirs = booster.predict(xgb.DMatrix(X), pred_contribs=True)
    np.testing.assert_allclose(np.c_[found.values, [found.baseline] * len(X)], theirs, atol=1e-5)
    halves, off = booster.predict(xgb.DMatrix(X), pred_interactions=True), ~np.eye(5, dtype=bool)
    np.testing.assert_allclose(found.interactions[:, off], 2 * halves[:, :5, :5][:, off], atol=1e-5)


def test_the_binary_format_holds_what_the_text_does():
    table, y, _ = frame()
    booster = xgb.XGBRegressor(**SMALL, enable_categorical=True).fit(table, y).get_booster()

    def compare(ours, theirs):
        if isinstance(ours, np.ndarray):
            np.testing.assert_array_equal(ours, np.array(theirs, ours.dtype))
        elif isinstance(ours, dict | list):
            assert len(ours) == len(theirs)
            for key in ours if isinstance(ours, dict) else range(len(ours)):
                compare(ours[key], theirs[key])
        else:
            assert ours == theirs

    compare(ubjson.loads(bytes(booster.save_raw("ubj"))), json.loads(booster.save_raw("json")))
    assert ubjson.loads(b"[ZTi\xffSU\x01a[]]") == [None, True, -1, "a", []]


def test_a_base_score_near_1():
    check(xgb.XGBClassifier(**SMALL, base_score=0.9999).fit(X, CLASSES > 0))
