from functools import partial

import numpy as np
import pytest

import cgt
from tests.models.brute_force import assert_explains, data, frame

catboost = pytest.importorskip("catboost")
SMALL = {"iterations": 8, "depth": 4, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
X, Y, CLASSES = data(gaps=True)


def check(model, X=X, structure="trees"):
    margin = partial(model.predict, prediction_type="RawFormulaVal")
    return assert_explains(model, margin, X[:3], X[10:22], structure)


def words():
    table, y, classes = frame()
    table["tree"] = table["tree"].astype(object).fillna("none")
    return table.astype({"flag": str, "size": int}), y, classes


@pytest.mark.parametrize(
    "options",
    [{}, {"nan_mode": "Max"}, {"grow_policy": "Depthwise"}, {"grow_policy": "Lossguide"}],
    ids=str,
)
def test_ways_of_growing(options):
    assert check(catboost.CatBoostRegressor(**SMALL | options).fit(X, Y)).scale == "prediction"
    assert check(catboost.CatBoostClassifier(**SMALL | options).fit(X, CLASSES)).scale == "margin"


def test_other_losses_and_a_rescaled_model():
    check(catboost.CatBoostClassifier(**SMALL).fit(X, CLASSES > 0))
    check(catboost.CatBoostRegressor(**SMALL, loss_function="MultiRMSE").fit(X, np.c_[Y, CLASSES]))
    model = catboost.CatBoostRegressor(**SMALL, loss_function="Poisson").fit(X, CLASSES)
    assert_explains(model.predict, model.predict, X[:3], X[10:22], None)
    model = catboost.CatBoost(SMALL).fit(np.nan_to_num(X), Y)
    model.set_scale_and_bias(2.5, [7.0])
    check(model)


def test_categories_in_any_order_of_columns():
    table, y, _ = words()
    options = SMALL | {"iterations": 30, "cat_features": ["tree", "size", "flag"]}
    model = catboost.CatBoostRegressor(**options, max_ctr_complexity=1).fit(table, y)
    found = check(model, table)
    assert np.all(found["tree"] != 0)
    check(model, table[["b", "flag", "a", "tree", "size"]])


def test_combined_categories_are_a_black_box_unless_they_are_one_player():
    table, y, _ = words()
    options = SMALL | {"iterations": 30, "cat_features": ["tree", "size", "flag"]}
    model = catboost.CatBoostRegressor(**options, max_ctr_complexity=3).fit(table, y)
    assert "it combines the features" in check(model, table, None).note
    groups = {"kinds": ["tree", "size", "flag"]}
    found = cgt.explain(model, table[:3], table[10:22], groups=groups)
    called = cgt.explain(lambda rows: model.predict(rows), table[:3], table[10:22], groups=groups)
    np.testing.assert_allclose(found.values, called.values, atol=1e-12)


def test_paths_are_catboosts_own_values():
    model = catboost.CatBoostRegressor(**SMALL | {"depth": 3}).fit(X, Y)
    found = cgt.explain(model, X, "paths")
    theirs = model.get_feature_importance(catboost.Pool(X), type="ShapValues")
    np.testing.assert_allclose(np.c_[found.values, [found.baseline] * len(X)], theirs, atol=1e-12)


def test_a_ranker_and_a_sum_of_models():
    ranker = catboost.CatBoostRanker(**SMALL).fit(X, CLASSES, group_id=np.arange(len(X)) // 30)
    assert_explains(ranker, ranker.predict, X[:3], X[10:22])
    model = catboost.CatBoostRegressor(**SMALL).fit(X, Y)
    check(catboost.sum_models([model, model], [0.3, 2]))
