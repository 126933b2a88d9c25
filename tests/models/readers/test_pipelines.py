import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as steps
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

import cgt
from tests.models.brute_force import assert_explains, data, frame

X, Y, CLASSES = data()


def forest():
    return RandomForestRegressor(3, random_state=0)


def check(model, X=X, structure="trees"):
    assert_explains(model.predict, model.predict, X[:2], X[10:18], structure)
    return assert_explains(model, model.predict, X[:2], X[10:18], structure)


@pytest.mark.parametrize(
    "step",
    [
        "passthrough",
        steps.StandardScaler(),
        steps.PowerTransformer(),
        steps.QuantileTransformer(n_quantiles=20),
        steps.KBinsDiscretizer(strategy="uniform"),
        steps.SplineTransformer(),
        steps.OneHotEncoder(min_frequency=9, drop="first"),
        steps.TargetEncoder(),
        steps.FunctionTransformer(np.tanh),
        steps.PolynomialFeatures(1),
        SelectKBest(f_regression, k=3),
        make_union(steps.MinMaxScaler(), steps.Binarizer()),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_that_act_on_each_column_alone(step):
    check(make_pipeline(step, forest()).fit(X, Y))
    check(make_pipeline(step, Ridge()).fit(X, Y), X, "coefficients")


@pytest.mark.parametrize("container", ["default", "pandas"])
def test_branches_find_their_columns_in_any_order(container):
    table, y, _ = frame()
    numbers = make_pipeline(SimpleImputer(add_indicator=True), steps.StandardScaler())
    columns = make_column_transformer(
        (steps.OneHotEncoder(sparse_output=False), ["size", "tree"]),
        (numbers, ["b", "a"]),
        remainder="passthrough",
    )
    model = make_pipeline(columns, make_pipeline(steps.MaxAbsScaler(), forest()))
    model.set_output(transform=container).fit(table, y)
    assert check(model, table).players == tuple(table.columns)
    check(model, table[table.columns[::-1]])


def test_sparse_columns_are_missing_to_xgboost():
    xgb = pytest.importorskip("xgboost")
    model = make_pipeline(steps.OneHotEncoder(), xgb.XGBRegressor(n_estimators=5, n_jobs=1))
    assert_explains(model.fit(X, Y), model.predict, X[:2], X[10:18], digits=6)


@pytest.mark.parametrize(
    "step",
    [
        PCA(3),
        steps.Normalizer(),
        steps.PolynomialFeatures(),
        KNNImputer(),
        steps.FunctionTransformer(lambda rows: rows[:, ::-1]),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_that_mix_columns_make_a_black_box(step):
    assert "combines the features" in check(make_pipeline(step, forest()).fit(X, Y), X, None).note


def test_columns_may_be_mixed_within_a_group():
    columns = make_column_transformer((PCA(1), [0, 2]), remainder="passthrough")
    model = make_pipeline(columns, forest()).fit(X, Y)
    found = cgt.explain(model, X[:5], X[10:30], groups=[[0, 2]])
    called = cgt.explain(lambda rows: model.predict(rows), X[:5], X[10:30], groups=[[0, 2]])
    assert (found.structure, found.players) == ("trees", called.players)
    np.testing.assert_allclose(found.values, called.values, atol=1e-12)


class Centred(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X - X.mean(axis=0)


def test_a_step_that_depends_on_its_batch_is_not_trusted():
    columns = make_column_transformer((Centred(), [0]), remainder="passthrough")
    found = cgt.explain(make_pipeline(columns, Ridge()).fit(X, Y), X[:2], X[10:18])
    assert found.structure is None
    assert "it predicts" in found.note


def test_a_step_that_works_in_place_leaves_the_rows_alone():
    model = make_pipeline(steps.StandardScaler(copy=False), forest()).fit(X.copy(), Y)
    rows = X.copy()
    assert cgt.explain(model, rows, rows).structure == "trees"
    np.testing.assert_array_equal(rows, X)


def test_a_search_is_its_best_model():
    model = make_pipeline(steps.StandardScaler(), LogisticRegression())
    search = GridSearchCV(model, {"logisticregression__C": [0.1, 1]}, cv=2).fit(X, CLASSES)
    assert_explains(search, search.decision_function, X[:2], X[10:18], "coefficients")


def test_a_step_that_reads_a_few_labels_is_not_trusted():
    def off_on_holidays(rows):
        return rows.mul(~rows.index.isin([5, 101]), axis=0)

    table = pd.DataFrame(X, columns=list("abcde"))
    for function, structure in [(off_on_holidays, None), (lambda rows: rows**2, "coefficients")]:
        columns = make_column_transformer((steps.FunctionTransformer(function), ["c"]))
        found = cgt.explain(make_pipeline(columns, Ridge()).fit(table, Y), table, table[10:15])
        assert (found.structure, found["c"][5] == 0) == (structure, structure is None)
