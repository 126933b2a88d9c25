"""A model gets what the user would give it."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.tree import DecisionTreeRegressor

import cgt
from tests import oracles

ROWS = np.random.default_rng(0).normal(size=(60, 3))
FRAME = pd.DataFrame(ROWS, columns=["c", "a", "b"])
KINDS = {"pandas": FRAME, "polars": pl.DataFrame(ROWS, schema=["c", "a", "b"]), "array": ROWS}


def inputs_seen(x, background, coalition):
    seen = []
    cgt.MaskedGame(lambda r: seen.append(r) or np.zeros(r.shape[0]), x, background)(coalition)
    return seen[-1]


def test_a_shuffled_background_changes_nothing():
    model = LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1).fit(FRAME, ROWS @ [5, 1, 0])
    straight, shuffled = (
        cgt.explain(model.predict, FRAME[:4], FRAME[order]) for order in (list("cab"), list("bca"))
    )
    assert shuffled.players == ("c", "a", "b")
    assert_array_equal(shuffled.values, straight.values)
    assert_allclose(shuffled.values.sum(1) + shuffled.baseline, model.predict(FRAME[:4]))


@pytest.mark.parametrize("of_background", KINDS)
@pytest.mark.parametrize("of_x", KINDS)
def test_every_pair_of_kinds(of_x, of_background):
    X, background, kinds = KINDS[of_x][:2], KINDS[of_background], set()
    if "array" not in (of_x, of_background):
        background = background[["a", "b", "c"]]

    def predict(rows):
        kinds.add(type(rows))
        return np.asarray(rows) @ [1, 10, 100]

    found = cgt.explain(predict, X, background)
    assert_allclose(found.values, (ROWS[:2] - ROWS.mean(axis=0)) * [1, 10, 100])
    assert_array_equal(found.data, ROWS[:2])
    assert kinds == {type(background if of_x == "array" else X)}


@pytest.mark.parametrize("options", [{}, {"method": "permutation", "budget": 200, "rng": 0}])
@pytest.mark.parametrize(
    ("index", "read"),
    [
        (pd.RangeIndex(3), lambda index: index + 1),
        (pd.Index([7, 3, 7]), lambda index: index),
        (pd.date_range("2020-01-01", periods=3, freq="MS", tz="UTC"), lambda index: index.month),
        (
            pd.MultiIndex.from_arrays([list("uuv"), [2, 5, 2]], names=["shop", "week"]),
            lambda index: index.get_level_values("week"),
        ),
    ],
)
def test_the_model_may_read_the_index(index, read, options):
    def predict(rows):
        return (rows["a"] + 2 * rows["b"]) * read(rows.index).to_numpy()

    X = FRAME[:3].set_axis(index)
    found = cgt.explain(predict, X, FRAME[3:9], **options)
    slopes = np.outer(read(index), [0, 1, 2])
    assert_allclose(found.values, (ROWS[:3] - ROWS[3:9].mean(axis=0)) * slopes, atol=1e-12)
    assert_allclose(found.values.sum(axis=1) + found.baseline, predict(X))
    assert found.row(1).baseline == pytest.approx(slopes[1] @ ROWS[3:9].mean(axis=0))
    assert cgt.MaskedGame(predict, X.iloc[1], X)("abc") == pytest.approx(predict(X).iloc[1])
    assert cgt.LossGame(predict, X, predict(X), FRAME)("ab") == pytest.approx(0)


@pytest.mark.parametrize("background", [1, 6])
@pytest.mark.parametrize(
    "predict",
    [
        lambda rows: rows.join(2 * rows["a"].rename("twice"))["twice"],
        lambda rows: rows.assign(twice=pd.Series(2 * rows["a"].to_numpy()))["twice"],
    ],
)
def test_a_model_that_aligns_on_the_index_is_not_tripped_by_repeats(predict, background):
    found = cgt.explain(predict, FRAME[:3], FRAME[-background:])
    expected = (ROWS[:3] - ROWS[-background:].mean(axis=0)) * [0, 2, 0]
    assert_allclose(found.values, expected, atol=1e-12)
    assert isinstance(found.baseline, float)


def test_the_dtypes_of_x_lead():
    x = pd.DataFrame({"k": pd.Categorical(["u"], ["v", "u"]), "f": np.float32([1]), "s": ["p"]})
    background = pd.DataFrame(
        {"k": pd.Categorical(["v"], ["u", "v"]), "f": [0.5], "s": pd.Categorical(["q"], ["p", "q"])}
    )
    seen = inputs_seen(x, background, ["s"])
    assert seen.iloc[0].tolist() == ["v", 0.5, "p"]
    assert (list(seen["k"].cat.categories), seen["f"].dtype) == (["v", "u"], np.float32)
    assert seen["s"].dtype == background["s"].dtype
    assert inputs_seen(np.float32([1, 2]), np.zeros(2), []).dtype == np.float32


def test_polars_keeps_its_dtypes_and_widens_only_to_fit():
    frame = pl.DataFrame(
        {
            "level": pl.Series(["lo", "hi", None], dtype=pl.Enum(["lo", "hi"])),
            "kind": pl.Series(["u", None, "w"], dtype=pl.Categorical),
            "big": [2**60 + 1, None, 3],
            "small": pl.Series([1, 2, 3], dtype=pl.Int8),
            "real": pl.Series([float("nan"), None, 0.5], dtype=pl.Float32),
            "day": [date(2020, 1, 1), None, date(2021, 1, 1)],
        }
    )
    assert_frame_equal(inputs_seen(frame[0], frame, []), frame)
    assert_frame_equal(inputs_seen(frame[0], frame, frame.columns), frame[[0, 0, 0]])
    assert_frame_equal(inputs_seen(frame.row(2, named=True), frame[0], frame.columns), frame[2])
    wider = inputs_seen(frame[0], frame.with_columns(small=0.5), [])
    assert wider["small"].to_list() == [0.5] * 3
    assert inputs_seen(frame[0, ["kind", "small"]], [["u", 1], ["w", 0.5]], []).rows() == [
        ("u", 1),
        ("w", 0.5),
    ]
    with pytest.raises(TypeError, match=r"'small' is Int8 in x and String"):
        inputs_seen(frame[0], frame.with_columns(small=pl.lit("1")), [])
    with pytest.raises(TypeError, match="x is a LazyFrame"):
        inputs_seen(frame.lazy(), frame, [])


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize(
    "kind",
    [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.bsr_array, sparse.lil_matrix],
)
def test_sparse_rows_keep_their_type_and_their_gaps(kind):
    dense = np.where(ROWS[:6] > 0, ROWS[:6], 0)

    def worth(row):
        return np.count_nonzero(row) ** 2 + row @ [1, 2, 3]

    def predict(rows):
        assert type(rows) is kind
        return np.diff(rows.tocsr().indptr) ** 2 + rows @ np.array([1, 2, 3])

    stored = [
        kind(part, blocksize=(1, 1)) if kind is sparse.bsr_array else kind(part)
        for part in (dense[:2], dense[2:])
    ]
    for x, values in zip(dense, cgt.explain(predict, *stored).values, strict=False):

        def mean(coalition, x=x):
            keep = np.isin(range(3), list(coalition))
            return np.mean([worth(np.where(keep, x, row)) for row in dense[2:]])

        assert_allclose(values, oracles.shapley_by_orderings(mean, range(3)), atol=1e-12)


def test_a_stored_zero_is_not_an_absent_entry():
    x = sparse.csr_array(([0.0], [1], [0, 1]), shape=(1, 2))
    assert cgt.explain(lambda r: np.diff(r.indptr), x, np.zeros(2)).values.tolist() == [[0, 1]]
    with pytest.raises(TypeError, match="background is sparse and x is not"):
        cgt.explain(len, np.ones((1, 2)), x)
    with pytest.raises(TypeError, match="x is sparse"):
        cgt.explain(len, x, pd.DataFrame([[0, 0]]))


def test_wide_sparse_rows_cost_only_their_entries():
    X = sparse.csr_array(sparse.random(30, 20_000, density=2e-4, random_state=0))
    model = DecisionTreeRegressor(random_state=0).fit(X, np.arange(30))
    found = cgt.explain(lambda rows: model.predict(rows), X[:3], sparse.csr_array((1, 20_000)))
    assert (found.exact, found.evaluations) == (True, (2 ** np.diff(X[:3].indptr)).sum())
    assert_allclose(found.values.sum(axis=1) + found.baseline, [0, 1, 2], atol=1e-12)


class FirstColumn(RegressorMixin, BaseEstimator):
    """Predicts the first column, and refuses any other kind of table."""

    def __init__(self, kind=None):
        self.kind = kind

    def fit(self, X, y):
        assert type(X) is self.kind
        return self

    def predict(self, X):
        assert type(X) is self.kind
        return (X.toarray() if sparse.issparse(X) else np.asarray(X))[:, 0]


@pytest.mark.parametrize("X", [*KINDS.values(), sparse.coo_matrix(ROWS), sparse.csc_array(ROWS)])
def test_refitting_keeps_the_kind_and_the_order(X):
    model, y = FirstColumn(type(X)), ROWS[:, 0]
    game = cgt.RefitGame(model, X, y, cv=2)
    assert game.evaluate([[1, 0, 1], [0, 1, 1]])[0] == 1 > game(game.players[1:])
    test = X[["a", "b", "c"]] if hasattr(X, "columns") else X
    assert cgt.DataGame(model, X, y, test, y)(range(9)) == 1
    assert cgt.RegressionGame(X, ROWS @ [1, 0, 2]).evaluate([[1, 0, 1]]) == pytest.approx(1)


def test_test_data_with_other_columns_is_refused():
    with pytest.raises(ValueError, match="feature 'b' is missing from X_test"):
        cgt.DataGame(FirstColumn(), FRAME, ROWS[:, 0], FRAME[["a", "c"]], ROWS[:, 0])
