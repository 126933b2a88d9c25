"""R² on hard columns, against least squares in rational arithmetic."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import cgt
from cgt.base.game import measure
from tests import oracles

A, B, C, NOISE = np.random.default_rng(0).normal(size=(4, 24))
STEPS = np.rint(9 * A).astype(np.int64)
Y = A + B - C + NOISE
WOBBLE = np.where(C > 0, 0.1 + 0.2, 0.3)


def exact_r_squared(columns, y):
    def residual(column, basis):
        column = np.array([Fraction(x) for x in np.asarray(column).tolist()])
        for vector in basis:
            column = column - vector * (column @ vector / (vector @ vector))
        return column

    basis = []
    for column in [[1] * len(y), *columns]:
        if (new := residual(column, basis)).any():
            basis.append(new)
    left, total = residual(y, basis), residual(y, basis[:1])
    return float(1 - left @ left / (total @ total))


def game_of(columns, y=Y):
    return cgt.RegressionGame(pd.DataFrame(dict(enumerate(columns))), y)


@pytest.mark.parametrize(
    ("columns", "y", "accuracy"),
    [
        ([1.7e9 + A, B, 1.7e12 + C], Y, 1e-13),
        ([1_700_000_000 * 10**9 + STEPS, 1e15 + (B > 0), C], Y, 1e-13),
        (
            [[10**30 + int(k) for k in STEPS], [Decimal(10**20) + Decimal(f"{b:.3f}") for b in B]],
            Y,
            1e-13,
        ),
        ([1e-300 * A, 1e300 * B, 1e-9 * C], 1e-200 * Y, 1e-13),
        ([A, A, -2 * A, B], Y, 1e-13),
        ([STEPS, STEPS**2, STEPS + 3 * STEPS**2, B], Y, 1e-13),
        ([A, A + 1e-11 * B, C], Y, 1e-4),
        ([1e13 + C, A, A + 1e-7 * B], Y, 1e-8),
        ([(3 + A) ** k for k in range(1, 6)], Y, 1e-10),
        ([A, B], 1_700_000_000 * 10**9 + STEPS, 1e-13),
    ],
)
def test_hard_columns(columns, y, accuracy):
    masks = oracles.all_masks(len(columns))
    worths = measure(game_of(columns, y), masks)
    right = [exact_r_squared([columns[j] for j in np.flatnonzero(mask)], y) for mask in masks]
    assert_allclose(worths.values, right, atol=accuracy, rtol=0)
    assert np.all(np.abs(worths.values - right) <= worths.errors())


@pytest.mark.parametrize("blurred", [WOBBLE, (A + 1 - A) * 7, 1e15 + A, np.float32(A)])
def test_a_blurred_column_spoils_no_other(blurred):
    game, masks = game_of([blurred, A, B]), oracles.all_masks(3)
    worths = measure(game, masks)
    right = [exact_r_squared([[A, B][j] for j in np.flatnonzero(mask[1:])], Y) for mask in masks]
    with_a = masks[:, 1] | ~masks[:, 0]
    assert_allclose(worths.values[with_a], np.array(right)[with_a], atol=1e-13)
    assert worths.errors()[with_a].max() < 1e-12
    assert cgt.check_monotone(cgt.to_table(game), method="enumerate")


def test_what_is_constant_up_to_rounding():
    assert cgt.shapley(game_of([WOBBLE, A]))[0] == 0
    with pytest.raises(ValueError, match="y is constant"):
        game_of([A], WOBBLE)


def test_a_worth_and_its_bound_depend_on_nothing_else():
    game, masks = game_of([A, A + 1e-9 * B, C, STEPS]), oracles.all_masks(4)
    alone = [measure(game, mask[None]) for mask in masks]
    together = measure(game, np.tile(masks, (200, 1)))[: len(masks)]
    assert_array_equal(together.values, [worths.values[0] for worths in alone])
    assert_array_equal(together.errors(), [worths.errors()[0] for worths in alone])


def test_every_kind_of_table_gives_the_same_game():
    thin, kinds = np.where(B > 0, B, 0), np.where(C > 0, "u", None).tolist()
    decimals = [Decimal(int(k)) / 4 for k in STEPS]
    right = exact_r_squared([STEPS, thin, C > 0], Y)
    for table in [
        sparse.coo_array(np.c_[STEPS, thin, C > 0]),
        pl.DataFrame({"a": decimals, "b": thin, "c": kinds}),
        pl.DataFrame({"a": STEPS, "b": thin, "c": pl.Series(kinds, dtype=pl.Categorical)}),
        pd.DataFrame({"a": STEPS, "b": thin, "c": kinds}).convert_dtypes(),
        list(zip(decimals, thin.tolist(), kinds, strict=True)),
    ]:
        game = cgt.RegressionGame(table, pl.Series(Y))
        assert game(game.players) == pytest.approx(right, abs=1e-13)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"a": pd.array([1, None, 3], "Int64")}),
        pd.DataFrame({"a": [Decimal(1), None, Decimal(3)]}),
        pd.DataFrame({"a": [Decimal(1), Decimal("NaN"), Decimal(3)]}),
        pd.DataFrame({"a": pd.Series([1.5, pd.NaT, 3], dtype=object)}),
        pd.DataFrame({"a": [1.5, "unknown", 3]}),
        pd.DataFrame({"a": ["1.5", "?", "3"]}),
        pl.DataFrame({"a": [1, None, 3]}),
        pl.DataFrame({"a": [1.5, None, 3]}),
    ],
)
def test_a_gap_among_numbers_is_an_error(table):
    with pytest.raises((ValueError, TypeError), match=r"feature 'a'.* row 1"):
        cgt.RegressionGame(table, [1, 5, 2])
