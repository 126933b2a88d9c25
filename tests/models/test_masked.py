import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cgt


def row_sum(rows):
    return np.asarray(rows, dtype=float).sum(axis=1)


@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize(
    ("predict", "x", "background", "values", "baseline"),
    [
        (lambda r: r @ np.arange(1, 12), [1] * 11, [0] * 11, range(1, 12), 0),
        (row_sum, [1.7e9 + 3600, 1], [1.7e9, 0], [3600, 1], 1.7e9),
        (row_sum, [0.5, 1.5], np.zeros(2, dtype=int), [0.5, 1.5], 0),
        (row_sum, [300, -1], np.zeros(2, dtype=np.uint8), [300, -1], 0),
        (row_sum, [0.1, 1e40], np.zeros(2, dtype=np.float32), [0.05, 1e40], 0),
        (lambda r: np.asarray(r) ** 2, [1], [[-1], [1]], [0], 1),
        (row_sum, [0], np.arange(101)[:, None], [-50], 50),
    ],
)
def test_known_answers(predict, x, background, values, baseline, framed):
    background = pd.DataFrame(np.atleast_2d(background)) if framed else background
    result = cgt.shapley(cgt.MaskedGame(predict, x, background))
    assert_allclose(result, list(values), rtol=1e-13)
    assert result.baseline == baseline


@pytest.mark.parametrize(
    ("x", "values"),
    [
        (pd.Series({"b": 2, "a": 1}), {"b": 2, "a": 100}),
        (pd.DataFrame({"b": [2], "a": [1]}), {"b": 2, "a": 100}),
        ({"b": 2, "a": 1}, {"a": 1, "b": 200}),
    ],
)
def test_features_are_matched_by_name_and_come_in_the_order_of_x(x, values):
    game = cgt.MaskedGame(lambda r: r.to_numpy() @ [1, 100], x, pd.DataFrame({"a": [0], "b": [0]}))
    assert cgt.shapley(game).to_dict() == values


MIXED = pd.DataFrame(
    {
        "text": ["u", "v", None],
        "object": pd.Series(["u", "v", np.nan], dtype=object),
        "string": pd.array(["u", None, "w"], dtype="string"),
        "category": pd.Categorical(["lo", "hi", None], ["lo", "hi", "unused"], ordered=True),
        "nullable": pd.array([1, None, 2**60 + 1], dtype="Int64"),
        "flag": [True, False, True],
        "small": np.array([1, 2, 3], dtype=np.int8),
        "single": np.array([0.1, np.nan, 3], dtype=np.float32),
        "when": pd.to_datetime(["2020-01-01", None, "2021-01-01"], utc=True),
    }
)


def frame_seen(x, background, coalition):
    seen = []
    game = cgt.MaskedGame(lambda rows: seen.append(rows) or np.zeros(len(rows)), x, background)
    game(game.players if coalition == "all" else coalition)
    return seen[-1]


@pytest.mark.parametrize("row", range(3))
@pytest.mark.parametrize("as_series", [False, True])
def test_the_model_gets_the_original_dtypes(row, as_series):
    x = MIXED.iloc[row] if as_series else MIXED.iloc[[row]]
    pd.testing.assert_frame_equal(frame_seen(x, MIXED, []), MIXED.set_axis([row] * 3))
    pd.testing.assert_frame_equal(frame_seen(x, MIXED, "all"), MIXED.iloc[[row] * 3])


@pytest.mark.parametrize(
    ("column", "value", "dtype"),
    [
        ("small", 3.0, "int8"),
        ("small", 300, "int64"),
        ("small", 0.5, "float64"),
        ("nullable", None, "Int64"),
        ("single", 0.1, "float64"),
        ("category", "new", "category"),
        ("small", np.nan, "float64"),
        ("flag", 0.5, "float64"),
    ],
)
def test_a_column_widens_only_when_x_would_not_fit(column, value, dtype):
    seen = frame_seen(pd.Series({column: value}), MIXED[[column]], "all")[column]
    assert seen.dtype == dtype
    assert seen.isna().all() if pd.isna(value) else seen.tolist() == [value] * 3


def test_a_series_baseline_takes_the_dtypes_of_a_frame_x():
    seen = frame_seen(MIXED.iloc[[0]], MIXED.iloc[1], [])
    pd.testing.assert_frame_equal(seen, MIXED.iloc[[1]].reset_index(drop=True))


def test_mixed_lists_keep_their_numbers():
    assert frame_seen(["a", 1], [["b", 2]], [0]).tolist() == [["a", 2]]


def test_outputs():
    def predict(rows):
        return pd.DataFrame(rows.sum(axis=1)[:, None] * [1, 2, 3], columns=list("abc"))

    for output in (1, -2, "b"):
        assert list(cgt.shapley(cgt.MaskedGame(predict, [1], [0], output=output))) == [2]
    for output, message in [
        (None, "3 outputs: choose which"),
        (3, "output=3"),
        ("z", "output='z'"),
    ]:
        with pytest.raises(ValueError, match=message):
            cgt.shapley(cgt.MaskedGame(predict, [1], [0], output=output))


def test_groups():
    def build(groups):
        return cgt.MaskedGame(lambda rows: rows.prod(axis=1), [1, 1, 1], [0, 0, 0], groups)

    assert cgt.shapley(build([{0, 1}, {2}])).to_dict() == {(0, 1): 0.5, 2: 0.5}
    assert cgt.shapley(build({"pair": [1, 2]})).to_dict() == {"pair": 0.5, 0: 0.5}
    with pytest.raises(ValueError, match="feature 1 is in two groups"):
        build([[0, 1], [1, 2]])
    with pytest.raises(ValueError, match="unknown feature 7"):
        build([[0, 7]])


@pytest.mark.parametrize(
    ("predict", "x", "background", "message"),
    [
        (row_sum, [1, 2], [0, 0, 0], "x has 2 features, but background has 3"),
        (row_sum, [[1], [2]], [0], "x must be one row"),
        (row_sum, [1], np.zeros((0, 1)), "one or more rows"),
        (row_sum, pd.Series({"a": 1}), pd.DataFrame({"a": [0], "b": [0]}), "'b' is missing from x"),
        (lambda r: np.array(["yes"] * len(r)), [1], [0], "predict_proba"),
        (lambda r: 1.0, [1], [0], "one prediction for each row"),
        (row_sum, [np.nan], [0], r"\{0\} must be finite"),
        (object(), [1], [0], "model.predict"),
    ],
)
def test_bad_input_names_the_fault(predict, x, background, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cgt.shapley(cgt.MaskedGame(predict, x, background))


def test_memory_is_bounded_by_the_batch():
    background = np.random.default_rng(0).random((20_000, 345))
    game, masks = cgt.MaskedGame(row_sum, np.ones(345), background), np.eye(345, dtype=bool)[:20]
    tracemalloc.start()
    worths = game.evaluate(masks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    means = background.mean(axis=0)
    assert_allclose(worths, means.sum() + 1 - means[:20])
    assert peak < background.nbytes / 2
