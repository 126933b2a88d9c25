import numpy as np
import pytest
from scipy import sparse
from sklearn import cross_decomposition, discriminant_analysis, ensemble, linear_model, svm, tree

import cgt
from tests.models.brute_force import assert_explains, data, frame

X, Y, CLASSES = data()
GAPPY = data(gaps=True)[0]
FEW = {"n_estimators": 4, "random_state": 0}


def check(model, method, X=X, structure="trees"):
    """The model and its method are the same."""
    predict = getattr(model, method)
    assert_explains(predict, predict, X[:2], X[10:22], structure)
    return assert_explains(model, predict, X[:2], X[10:22], structure)


@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
@pytest.mark.parametrize("name", ["DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees"])
def test_forests(name, kind):
    single = hasattr(tree, name + kind)
    model = (
        getattr(tree, name + kind)(random_state=0)
        if single
        else getattr(ensemble, name + kind)(**FEW)
    )
    rows = X if "Extra" in name else GAPPY
    if kind == "Regressor":
        assert check(model.fit(rows, np.c_[Y, CLASSES]), "predict", rows).scale == "prediction"
    else:
        model.set_params(min_samples_leaf=2, class_weight="balanced").fit(rows, CLASSES)
        assert check(model, "predict_proba", rows).scale == "probability"


def test_thresholds_are_compared_with_float32():
    model = tree.DecisionTreeRegressor().fit([[0, 0], [1, 0]], [0, 1])
    assert cgt.explain(model, [[0.5 + 1e-9, 0], [0.5 + 1e-7, 0]], [1, 0])[0].tolist() == [-1, 0]


@pytest.mark.parametrize("y", [CLASSES, CLASSES > 0])
def test_boosted_classifiers(y):
    check(ensemble.GradientBoostingClassifier(**FEW).fit(X, y), "decision_function")
    model = ensemble.HistGradientBoostingClassifier(max_iter=4, min_samples_leaf=3).fit(GAPPY, y)
    assert check(model, "decision_function", GAPPY).scale == "margin"


@pytest.mark.parametrize("options", [{}, {"init": "zero"}, {"loss": "huber"}], ids=str)
def test_boosted_regressions(options):
    check(ensemble.GradientBoostingRegressor(**FEW, **options).fit(X, Y), "predict")


def test_boosting_from_another_model_is_a_black_box():
    model = ensemble.GradientBoostingRegressor(**FEW, init=linear_model.Ridge()).fit(X, Y)
    assert "starts from a Ridge" in check(model, "predict", X, None).note


def test_histogram_boosting_with_categories():
    table, y, _ = frame()
    model = ensemble.HistGradientBoostingRegressor(max_iter=9, categorical_features="from_dtype")
    check(model.fit(table, y), "predict", table)
    odd = GAPPY.copy()
    odd[[0, 11], 3] = 77
    check(model.set_params(categorical_features=[3]).fit(GAPPY, Y), "predict", odd)


@pytest.mark.parametrize(
    ("model", "structure"),
    [
        (ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=4), "trees"),
        (linear_model.PoissonRegressor(), "coefficients"),
        (linear_model.TweedieRegressor(power=1.5), "coefficients"),
    ],
    ids=repr,
)
def test_a_log_link_is_explained_by_its_margin(model, structure):
    model.fit(X, CLASSES)
    found = assert_explains(model, lambda r: np.log(model.predict(r)), X[:2], X[10:22], structure)
    assert found.scale == "margin"
    assert_explains(model.predict, model.predict, X[:2], X[10:22], None)


@pytest.mark.parametrize(
    "model",
    [
        linear_model.LinearRegression(),
        linear_model.Lasso(0.3),
        linear_model.Lasso(99),
        linear_model.RidgeCV(fit_intercept=False),
        linear_model.BayesianRidge(),
        linear_model.HuberRegressor(),
        linear_model.SGDRegressor(random_state=0),
        linear_model.TweedieRegressor(power=0),
        svm.LinearSVR(max_iter=10**5, random_state=0),
        svm.SVR(kernel="linear"),
        cross_decomposition.PLSRegression(),
    ],
    ids=repr,
)
def test_linear_regressions(model):
    assert check(model.fit(X, Y), "predict", X, "coefficients").scale == "prediction"


@pytest.mark.parametrize("y", [CLASSES, CLASSES > 0])
@pytest.mark.parametrize(
    "model",
    [
        linear_model.LogisticRegression(),
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(random_state=0),
        svm.LinearSVC(),
        discriminant_analysis.LinearDiscriminantAnalysis(),
    ],
    ids=repr,
)
def test_linear_classifiers(model, y):
    assert check(model.fit(X, y), "decision_function", X, "coefficients").scale == "margin"


def test_a_wide_sparse_linear_model():
    rows = sparse.random(400, 5000, 0.01, "csr", random_state=0)
    model = linear_model.Ridge().fit(rows, np.arange(400) % 7)
    found = cgt.explain(model, rows[:3], rows)
    wanted = model.coef_ * (rows[:3].toarray() - rows.toarray().mean(axis=0))
    assert found.structure == "coefficients"
    np.testing.assert_allclose(found.values, wanted, atol=1e-12)


def test_a_path_through_80_features():
    rows = np.r_[np.eye(80), np.zeros((1, 80))]
    model = tree.DecisionTreeRegressor(random_state=0).fit(rows, np.arange(81) == 80)
    found = cgt.explain(model, rows[80:], np.ones(80), order=2)
    np.testing.assert_allclose(found.interactions[0], np.where(np.eye(80), 1 / 80, 1 / 79))
    paths = cgt.explain(model, rows[80:], "paths")
    assert paths.values.sum() + paths.baseline == pytest.approx(1, abs=1e-12)


def test_rounding_is_not_taken_for_a_wrong_reading():
    counts = np.random.default_rng(0).poisson(np.exp(0.05 * X[:, 0]))
    single = X.astype(np.float32)
    assert cgt.explain(linear_model.PoissonRegressor().fit(X, counts), X, X).structure
    assert cgt.explain(linear_model.SGDRegressor().fit(single, Y), single, single).structure
