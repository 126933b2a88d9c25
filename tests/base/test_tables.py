import pickle
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
import sympy

import cgt
from cgt.base.numbers import as_fraction

BITMASK = [0, 1, 2, 5, 3, 6, 7, 9]
SPELLED = {"A": 1, "B": 2, "C": 3, "AB": 5, "AC": 6, "BC": 7, "ABC": 9}


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (BITMASK, {"players": "ABC"}),
        (BITMASK[1:], {"players": ["A", "B", "C"], "order": "bitmask"}),
        (iter(BITMASK), {"players": "ABC"}),
        (pd.Series(BITMASK), {"players": "ABC"}),
        ([0, 1, 2, 3, 5, 6, 7, 9], {"players": "ABC", "order": "size"}),
        (np.array([1, 2, 3, 5, 6, 7, 9]), {"players": "ABC", "order": "size"}),
        (SPELLED, {}),
        (pd.Series(SPELLED), {}),
        ({"": 0, **SPELLED}, {}),
        ({tuple(key): worth for key, worth in SPELLED.items()}, {}),
        ({frozenset(key): worth for key, worth in reversed(SPELLED.items())}, {"players": "ABC"}),
    ],
)
def test_every_way_to_write_a_table(values, options):
    game = cgt.TableGame(values, **options)
    assert game.players == ("A", "B", "C")
    assert game.values.tolist() == BITMASK


def test_textbook_order_is_alphabetical_within_a_size():
    game = cgt.TableGame(range(16), order="size")
    assert [game(s) for s in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]] == [
        5,
        6,
        7,
        8,
        9,
        10,
    ]


def test_words_are_labels_and_integers_are_sorted():
    assert cgt.TableGame({"Ann": 1, "Bo": 2, ("Ann", "Bo"): 4})("Bo") == 2
    assert cgt.TableGame({"A": 1, "AB": 2, ("A", "AB"): 4}).players == ("A", "AB")
    assert cgt.TableGame({2: 1, 1: 5, (2, 1): 4}).players == (1, 2)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ({"A": 1, "AB": 3}, {}, r"\{'B'\} is missing"),
        ({"A": 1, "B": 1}, {}, r"\{'A', 'B'\} is missing"),
        ({"A": 1, "B": 1, "AB": 2, ("B", "A"): 2}, {}, r"\{'A', 'B'\} is given twice"),
        ({"A": 1, "B": float("nan"), "AB": 2}, {}, r"\{'B'\} must be finite"),
        ({"A": 1, "Z": 2}, {"players": ["A"]}, "unknown player 'Z'"),
        ({(i,): 1 for i in range(80)}, {}, r"\{0, 1\} is missing"),
        ([0, 1, np.inf, 3], {}, r"\{1\} must be finite"),
        (np.ma.array([0, 1, 2, 3], mask=[0, 0, 1, 0]), {}, r"\{1\} is missing"),
        ([1, 2, np.nan, 4, 5, 6, 7], {"order": "size"}, r"\{2\} must be finite"),
        ([0, F(1, 2), np.nan, 3], {}, r"\{1\} must be finite"),
        ([0, sympy.Symbol("a"), sympy.oo, 3], {}, r"\{1\} must be finite"),
        ([0, 1, "a", 3], {}, r"\{1\} must be a number"),
        ([0, 1, None, 3], {}, r"\{1\} must be a number"),
        ([0, 1, 2j, 3], {}, r"\{1\} must be a number"),
        ([0, 1, 2, 3, 4], {}, "5 worths"),
        ([], {}, "0 worths"),
        ([0, 1, 2, 3], {"players": 3}, "3 players need 8"),
        ([0, 1, 2, 3], {"players": "AA"}, "'A' appears twice"),
        ([0, 1, 2, 3], {"players": {"A", "B"}}, "a set has none"),
        ([0, 1], {"kind": "gain"}, "kind"),
        ([0, 1], {"order": "lex"}, "order"),
        (np.zeros((2, 2)), {}, "flat"),
    ],
)
def test_bad_tables_name_the_fault(values, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cgt.TableGame(values, **options)


@pytest.mark.parametrize(
    ("coalition", "message"),
    [({"A", "Z"}, "unknown player 'Z'"), ("Alice", "'Alice'"), (3, "iterable"), ([True], "mask")],
)
def test_bad_coalitions_name_the_fault(coalition, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cgt.TableGame(SPELLED)(coalition)


@pytest.mark.parametrize("masks", [[True, False, True], [[0, 1]], [[0, 1, 2]]])
def test_bad_masks(masks):
    with pytest.raises(ValueError, match="masks must"):
        cgt.TableGame(SPELLED).evaluate(masks)


def test_a_frame_of_masks_is_matched_by_name():
    masks = pd.DataFrame({"C": [True], "A": [False], "B": [False]})
    assert cgt.TableGame(SPELLED).evaluate(masks).tolist() == [3]


@pytest.mark.parametrize(
    ("build", "data"),
    [
        (cgt.TableGame, np.array([0.0, 1, 2, 4])),
        (cgt.TableGame, [0, 1, 2, 4]),
        (cgt.TableGame, {0: 1, 1: 2, (0, 1): 4}),
        (lambda w: cgt.WeightedVotingGame(w, 2), np.array([1, 1])),
        (cgt.games.AdditiveGame, np.array([1.0, 2.0])),
        (cgt.games.FacilityLocationGame, np.array([[1.0], [2.0]])),
        (lambda w: cgt.CoverageGame([{0}, {1}], w), np.array([1.0, 2.0])),
        (lambda x: cgt.MaskedGame(lambda r: r.sum(1), x, [0, 0]), np.array([1.0, 2.0])),
        (lambda b: cgt.MaskedGame(lambda r: r.sum(axis=1), [0, 0], b), pd.Series([1.0, 2.0])),
    ],
)
def test_the_callers_data_and_the_game_are_independent(build, data):
    before = pickle.dumps(data)
    game = build(data)
    expected = list(cgt.shapley(game))
    cgt.dividends(game)
    cgt.shapley(game).values[:] = 0
    assert pickle.dumps(data) == before
    data[1] = 99
    assert list(cgt.shapley(game)) == expected


def test_games_are_immutable_and_can_be_pickled():
    game = pickle.loads(pickle.dumps(cgt.TableGame(SPELLED, kind="cost")))
    assert (game("AB"), game.kind, game.n) == (5, "cost", 3)
    with pytest.raises(ValueError, match="read-only"):
        game.values[1] = 0
    with pytest.raises(AttributeError):
        game.players = "XYZ"


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (0.1, F(1, 10)),
        (np.float32(0.1), F(1, 10)),
        (Decimal("0.1"), F(1, 10)),
        (1e22, 10**22),
        (2.0**60, 2**60),
        (1 / 3, F(1, 3)),
        (54 / 538, F(27, 269)),
        (0.333333333333333, F(333333333333333, 10**15)),
        (0.1 + 0.2, F(3, 10)),
        (2**0.5, F("1.4142135623730951")),
        (1e15 + 0.5, 10**15 + F(1, 2)),
        (sympy.Rational(2, 7), F(2, 7)),
    ],
)
def test_what_a_number_means_exactly(value, meaning):
    assert as_fraction(value) == meaning


def test_function_games_name_the_coalition():
    with pytest.raises(TypeError, match=r"\{'B'\} must be a number"):
        cgt.shapley(cgt.FunctionGame(lambda s: None if s == {"B"} else 1, "AB"))
    with pytest.raises(ZeroDivisionError, match=r"while evaluating \{\}"):
        cgt.shapley(cgt.FunctionGame(lambda s: 1 / len(s), "AB"))
    with pytest.raises(ValueError, match="one worth for each coalition"):
        cgt.shapley(cgt.FunctionGame(lambda masks: masks.sum(), 3, vectorized=True))


def test_a_function_may_overwrite_its_masks():
    def vandal(masks):
        sizes = masks.sum(axis=1)
        masks[:] = False
        return sizes

    masks = np.ones((2, 100), dtype=bool)
    assert cgt.FunctionGame(vandal, 100, vectorized=True).evaluate(masks).tolist() == [100, 100]
    assert masks.all()
