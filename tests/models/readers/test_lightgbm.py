from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logit

import cgt
from tests.models.brute_force import assert_explains, data, frame

lgb = pytest.importorskip("lightgbm")
pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")
SMALL = {"n_estimators": 6, "min_child_samples": 3, "verbose": -1, "n_jobs": 1}
CATEGORIES = {"min_data_per_group": 1, "cat_smooth": 0}
X, Y, CLASSES = data(gaps=True)


def check(model, X=X, structure="trees"):
    return assert_explains(
        model, partial(model.predict, raw_score=True), X[:3], X[10:22], structure
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"num_leaves": 90},
        {"min_split_gain": 1e9},
    ],
    ids=str,
)
def test_ways_of_growing(options):
    assert check(lgb.LGBMRegressor(**SMALL | options).fit(X, Y)).scale == "prediction"
    assert check(lgb.LGBMClassifier(**SMALL | options).fit(X, CLASSES)).scale == "margin"


def test_gaps_that_training_never_saw_are_read_as_0():
    check(lgb.LGBMRegressor(**SMALL).fit(np.nan_to_num(X, nan=1), Y))


def test_a_forest_is_a_mean():
    options = SMALL | {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
    model = lgb.LGBMRegressor(**options).fit(X, Y)
    assert_explains(model, model.predict, X[:3], X[10:22])
    assert_explains(model.predict, model.predict, X[:3], X[10:22])
    model = lgb.LGBMClassifier(**options).fit(X, CLASSES > 0)
    assert_explains(model, lambda rows: logit(model.predict_proba(rows)[:, 1]), X[:3], X[10:22])


@pytest.mark.parametrize("options", [{"objective": "poisson"}, {"reg_sqrt": True}], ids=str)
def test_a_prediction_that_is_not_the_sum_is_a_black_box(options):
    model = lgb.LGBMRegressor(**SMALL | options).fit(X, CLASSES)
    assert check(model).scale == "margin"
    assert_explains(model.predict, model.predict, X[:3], X[10:22], None)


def test_linear_leaves_are_a_black_box_and_the_result_says_so():
    found = check(lgb.LGBMClassifier(**SMALL, linear_tree=True).fit(X, CLASSES), X, None)
    assert "black box, since its leaves are linear" in repr(found)
    assert found.scale == "margin"


def test_early_stopping_holds_in_a_booster_and_in_a_prepared_copy():
    train, stop = lgb.Dataset(X, Y), lgb.early_stopping(3, verbose=False)
    booster = lgb.train(
        {"verbose": -1, "num_threads": 1},
        train,
        valid_sets=[lgb.Dataset(X, Y / 3, reference=train)],
        callbacks=[stop],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    np.testing.assert_allclose(
        cgt.Explainer(booster, X[10:22], output="all")(X[:3]).values, check(booster).values
    )


def test_categories_as_numbers():
    model = lgb.LGBMRegressor(**SMALL, **CATEGORIES).fit(X, Y, categorical_feature=[3])
    odd = X.copy()
    odd[[0, 1, 2, 10, 11, 12], 3] = [-0.5, 2.7, 1e5, -3, np.nan, 8]
    check(model, odd)


def test_categories_by_name_in_any_order():
    table, y, _ = frame()
    model = lgb.LGBMRegressor(**SMALL, **CATEGORIES).fit(table, y)
    check(model, table)
    renamed = table["tree"].cat.rename_categories({"elm": "unseen"})
    check(model, table.assign(tree=renamed.cat.reorder_categories(renamed.cat.categories[::-1])))


def test_an_array_of_integers_is_rounded_as_lightgbm_rounds_it():
    whole = 2**26 + (10 * np.nan_to_num(X)).astype(int)
    check(lgb.LGBMRegressor(**SMALL).fit(whole.astype(float), Y), whole)


def test_absent_entries_are_0():
    dense = np.nan_to_num(X)
    model, rows = lgb.LGBMRegressor(**SMALL).fit(X, Y), sparse.csr_matrix(dense)
    found = cgt.explain(model, rows[:3], rows[10:22], output="all")
    assert found.structure == "trees"
    np.testing.assert_allclose(found.values, check(model, dense).values)


def test_paths_are_lightgbms_own_contributions():
    model = lgb.LGBMRegressor(**SMALL, num_leaves=90).fit(X, Y)
    found = cgt.explain(model, X, "paths")
    ours = np.c_[found.values, [found.baseline] * len(X)]
    np.testing.assert_allclose(ours, model.predict(X, pred_contrib=True), atol=1e-12)


def test_an_array_of_objects_is_rounded_by_a_booster_alone():
    times = 1.7e9 + 100 * np.nan_to_num(X)
    model = lgb.LGBMRegressor(**SMALL).fit(times, Y)
    check(model, times.astype(object))
    check(model.booster_, times.astype(object))


def test_a_game_follows_a_model_that_is_fitted_again():
    model = lgb.LGBMRegressor(**SMALL).fit(X, Y)
    game = cgt.MaskedGame(model, X[0], X[1:5])
    cgt.shapley(game)
    model.set_params(boosting_type="rf", subsample=0.5, subsample_freq=1).fit(X, Y)
    assert sum(cgt.shapley(game)) == pytest.approx(model.predict(X[:5]) @ [1, *[-0.25] * 4])


def test_two_classes_with_two_margins():
    model = lgb.LGBMClassifier(**SMALL, objective="multiclass", num_class=2).fit(X, CLASSES > 0)
    assert check(model).outputs == (0, 1)
