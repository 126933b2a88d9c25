"""Games of global feature importance and of data value, and thresholds on them."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeRegressor

import cgt
from tests import oracles
from tests.shared_data import DATA, needs_data


def r_squared(frame, y):
    dummies = pd.get_dummies(frame, dummy_na=True) if frame.shape[1] else frame
    design = np.c_[np.ones(len(y)), dummies.to_numpy(float)]
    design /= np.maximum(np.linalg.norm(design, axis=0), 1)
    residuals = y - design @ np.linalg.lstsq(design, y, rcond=1e-12)[0]
    return 1 - residuals.var() / y.var()


@pytest.mark.parametrize("rows", [5, 200])
def test_regression_agrees_with_refitting(rows):
    generator = np.random.default_rng(0)
    a, b = generator.normal(size=(2, rows))
    kind = generator.choice(["u", "v", "w", None], rows)
    frame = pd.DataFrame(
        {
            "a": a,
            "b": 1e6 * b,
            "sum": 0.3 * a + b,
            "constant": 0.1,
            "kind": kind,
            "code": pd.Categorical(generator.integers(3, size=rows)),
            "flag": kind == "u",
            "close": a + 1e-6 * (wiggle := generator.normal(size=rows)),
        }
    )
    y = a + b**2 + (kind == "v") + wiggle
    game = cgt.RegressionGame(frame, y)
    masks = generator.permutation(oracles.all_masks(8))
    expected = [r_squared(frame.loc[:, mask], y) for mask in masks]
    assert_allclose(game.evaluate(masks), expected, atol=1e-8)
    assert cgt.check_monotone(game, method="enumerate")
    assert cgt.shapley(game)["constant"] == 0
    assert cgt.RegressionGame(frame, y, {"ab": ["a", "b"]})({"ab", "kind"}) == pytest.approx(
        game({"a", "b", "kind"})
    )


def test_an_offset_neither_hides_nor_fakes_a_column():
    generator = np.random.default_rng(0)
    a, b, y = generator.normal(size=(3, 50))
    game = cgt.RegressionGame(np.c_[a + 1e9, b, a + 1e9 + b], y + a)
    assert game([0, 1, 2]) == pytest.approx(
        r_squared(pd.DataFrame({"a": a, "b": b}), y + a), abs=1e-6
    )


@needs_data
def test_all_regressions_on_adult():
    data = pd.read_csv(DATA / "ml/adult.csv.gz")
    frame, y = data.drop(columns=["income", "split"]), (data["income"] == ">50K").to_numpy(float)
    game = cgt.to_table(cgt.RegressionGame(frame, y))
    for chosen in (list(frame), ["education", "education_num", "sex"], ["workclass", "occupation"]):
        assert game(chosen) == pytest.approx(r_squared(frame[chosen], y), abs=1e-10)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame({"a": [1, np.nan]}), [0, 1], "feature 'a' in row 1"),
        ([[1], [2]], [1, 1], "constant"),
        ([[1], [2]], ["no", "yes"], "y in row 0 must be a number"),
        ([[1], [2]], [1, 2, 3], "2 rows"),
        (pd.DataFrame({"a": [1, 2]}), pd.Series([1, 2], index=[1, 0]), "another order"),
        (pd.DataFrame({"id": np.arange(6000).astype(str)}), np.arange(6000), "feature 'id' takes"),
    ],
)
def test_bad_regression_data(X, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cgt.RegressionGame(X, y)


def test_refitting_agrees_with_cross_validation():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    folds = KFold(3, shuffle=True, random_state=0)
    game = cgt.RefitGame(LinearRegression(), X, y, scoring="neg_mean_absolute_error", cv=folds)
    expected = cross_val_score(
        LinearRegression(), X[["bmi", "s5"]], y, scoring="neg_mean_absolute_error", cv=folds
    )
    assert game({"s5", "bmi"}) == pytest.approx(expected.mean())
    blind = [np.abs(y[test] - y[train].mean()).mean() for train, test in folds.split(X)]
    assert game([]) == pytest.approx(-np.mean(blind))
    unseeded = cgt.RefitGame(ExtraTreeRegressor(), X, y, cv=KFold(2, shuffle=True))
    assert unseeded(["age", "bp"]) == unseeded(["age", "bp"])


def test_the_loss_of_a_fixed_model():
    X, y = load_iris(return_X_y=True)
    model, background = LogisticRegression(max_iter=500).fit(X, y), X[::30]
    mixed = [np.c_[np.tile(row, (150, 1))[:, :2], X[:, 2:]] for row in background]
    expected = -log_loss(y, np.mean([model.predict_proba(rows) for rows in mixed], axis=0))
    for loss, labels in [("log_loss", y), ("log_loss", np.array(list("abc"))[y]), (log_loss, y)]:
        assert cgt.LossGame(model.predict_proba, X, labels, background, loss)(
            {2, 3}
        ) == pytest.approx(expected)
    with pytest.raises(ValueError, match="log_loss"):
        cgt.LossGame(model.predict_proba, X, y, background)([])


def test_a_mislabelled_source_is_worth_least():
    X, y = load_iris(return_X_y=True)
    sources = np.arange(75) % 4
    noisy = np.where(sources == 2, (y[::2] + 1) % 3, y[::2])
    game = cgt.DataGame(KNeighborsClassifier(1), X[::2], noisy, X[1::2], y[1::2], sources)
    values = cgt.shapley(game)
    assert values[2] < 0 < min(values[0], values[1], values[3])
    rows = cgt.DataGame(KNeighborsClassifier(3), X[::2], y[::2], X[1::2], y[1::2], min_rows=3)
    assert rows.n == 75
    assert rows([]) == rows([0, 74]) == rows(range(9)) == pytest.approx(1 / 3)


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_game_is_the_monotone_cover(seed):
    calls, table = [], cgt.games.random_table(5, rng=seed)
    game = cgt.FunctionGame(lambda s: calls.append(s) or table(s), 5)
    threshold = float(np.sort(table.values)[-4])
    simple = cgt.ThresholdGame(game, threshold)
    index = cgt.shapley_shubik(simple, exact=True)

    def wins(coalition):
        return int(any(table(part) >= threshold for part in oracles.subsets(coalition)))

    assert list(index) == oracles.shapley_by_orderings(wins, range(5))
    assert "monotone cover" in index.rule
    assert cgt.check_simple(simple, method="enumerate")
    assert len(calls) == 2 + 32
    assert_allclose(cgt.power_curve(table, [threshold]).values[0], index.values.astype(float))
    signed = cgt.shapley(cgt.ThresholdGame(table, threshold, cover=False), exact=True)
    assert list(signed) == oracles.shapley_by_orderings(
        lambda s: int(table(s) >= threshold), range(5)
    )
    assert "raw rule" in repr(signed)


def test_thresholds_out_of_reach_give_the_range():
    game = cgt.TableGame([0.25, 0.75, 0.3, 0.5])
    for threshold in (0.25, 0.8):
        with pytest.raises(ValueError, match=r"0\.25, and at most the largest worth, 0\.75"):
            cgt.ThresholdGame(game, threshold)
    assert (
        cgt.shapley_shubik(cgt.ThresholdGame(cgt.TableGame([0, 0.1, 0.7, 0.1 + 0.7]), 0.8)).rule
        is None
    )


def test_sampling_a_threshold_game_keeps_to_its_budget_and_names_the_rule():
    calls = []
    game = cgt.FunctionGame(lambda masks: calls.append(len(masks)) or masks.sum(1), 24, True)
    result = cgt.estimate_shapley(cgt.ThresholdGame(game, 12), 2000, "permutation", rng=0)
    assert sum(calls) <= 2002
    assert "raw rule" in result.rule


def test_an_estimated_curve_covers_the_index():
    weights = np.arange(1, 41)
    quotas = np.linspace(100, 800, 30).round()
    curve = cgt.power_curve(cgt.games.AdditiveGame(weights), quotas, budget=40_000, rng=0)
    truth = cgt.power_curve(cgt.WeightedVotingGame(weights, 1), quotas).values
    low, high = curve.interval()
    assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.97
    assert_allclose(curve.values.sum(axis=1), 1)
    assert (curve.evaluations <= 40_000, curve.stderr.min() > 0) == (True, True)
    assert "first crossing" in repr(curve)


def test_first_crossing_in_a_game_that_is_not_monotone():
    small = cgt.TableGame([0, 5, 1, 2, 1, 1, 6, 7])
    padded = cgt.FunctionGame(lambda masks: small.evaluate(masks[:, :3]), 30, vectorized=True)
    pivots = [
        next(o[k] for k in range(3) if small(o[: k + 1]) >= 4) for o in permutations(range(3))
    ]
    curve = cgt.power_curve(padded, [4], budget=100_000, rng=0)
    assert_allclose(curve.values[0], np.bincount(pivots, minlength=30) / 6, atol=0.03)
