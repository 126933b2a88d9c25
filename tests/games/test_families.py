"""Each family against its definition, and each closed form against enumeration."""

import math
from fractions import Fraction as F

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose

import cgt
from cgt import games
from tests import oracles

W = [0.1, 0.2, 0, 0.7, 0.2]
EXACT_W = [F(str(w)) for w in W]
SETS = [{0, 1}, {1}, set(), {1, 2, 3}, {3, 4}]
BENEFITS = [[0.1, 3], [0.2, 3], [0, 0], [0.2, 1], [5, 0]]
EDGES = [(0, 1, 0.1), (1, 2, 0.2), (2, 0, 3), (3, 3, 9), (3, 4, 1), (0, 1, 2)]


def graph(kind):
    result = kind()
    result.add_weighted_edges_from(EDGES)
    return result


def total(s):
    return sum(EXACT_W[i] for i in s)


def covered(s):
    return total(set().union(*(SETS[i] for i in s)))


def wins(s):
    return int(total(s) >= F(3, 10))


COVERAGE, VOTING = cgt.CoverageGame(SETS, W), cgt.WeightedVotingGame(W, 0.3)
EVERYONE = frozenset(range(5))
FAMILIES = {
    "additive": (games.AdditiveGame(W), total),
    "budget": (games.BudgetAdditiveGame(W, 0.3), lambda s: min(total(s), F(3, 10))),
    "bankruptcy": (games.BankruptcyGame(0.9, W), lambda s: max(F(9, 10) - total(EVERYONE - s), 0)),
    "airport": (games.AirportGame(W), lambda s: max((EXACT_W[i] for i in s), default=0)),
    "coverage": (COVERAGE, covered),
    "facility": (
        games.FacilityLocationGame(BENEFITS),
        lambda s: sum(max((F(str(BENEFITS[i][c])) for i in s), default=0) for c in range(2)),
    ),
    "wide facility": (
        games.FacilityLocationGame([[1, 5, 0], [2, 2, 2]]),
        lambda s: {(): 0, (0,): 6, (1,): 6, (0, 1): 9}[tuple(sorted(s))],
    ),
    "cut": (
        games.GraphCutGame(graph(nx.MultiGraph)),
        lambda s: sum(F(str(w)) for u, v, w in EDGES if (u in s) != (v in s)),
    ),
    "directed cut": (
        games.GraphCutGame(graph(nx.MultiDiGraph)),
        lambda s: sum(F(str(w)) for u, v, w in EDGES if u in s and v not in s),
    ),
    "unanimity": (games.UnanimityGame({1, 3, 4}, 5), lambda s: int({1, 3, 4} <= s)),
    "glove": (games.GloveGame([0, 1], [2, 3, 4]), lambda s: min(len(s & {0, 1}), len(s - {0, 1}))),
    "voting": (VOTING, wins),
    "compound": (
        VOTING & cgt.WeightedVotingGame([1] * 5, 2) | cgt.WeightedVotingGame([0, 0, 1, 0, 1], 2),
        lambda s: int((wins(s) and len(s) >= 2) or {2, 4} <= s),
    ),
    "combination": (
        0.1 + (np.float64(0.3) * COVERAGE - VOTING / 3 + 0.2),
        lambda s: F(3, 10) * covered(s) - F(wins(s), 3) + F(3, 10),
    ),
    "dual": (cgt.dual(COVERAGE + 2), lambda s: covered(EVERYONE) - covered(EVERYONE - s) + 2),
    "dual voting": (cgt.dual(VOTING), lambda s: 1 - wins(EVERYONE - s)),
}


def agrees(game, worth):
    players, n = game.players, game.n
    masks = oracles.all_masks(n)
    coalitions = [frozenset(p for p, m in zip(players, row, strict=True) if m) for row in masks]
    assert_allclose(
        game.evaluate(masks).astype(float), [float(worth(s)) for s in coalitions], atol=1e-14
    )
    for solve, weights in [
        (cgt.shapley, oracles.shapley_weights(n)),
        (cgt.banzhaf, oracles.banzhaf_weights(n)),
        (
            lambda g, exact: cgt.semivalue(g, oracles.binomial_weights(n), exact),
            oracles.binomial_weights(n),
        ),
    ]:
        expected = oracles.semivalue(worth, players, weights)
        assert list(solve(game, exact=True)) == expected
        assert solve(game, exact=True).baseline == worth(frozenset())
        assert_allclose(solve(game, exact=False).values, np.array(expected, float), atol=1e-14)


@pytest.mark.parametrize("name", FAMILIES)
def test_family(name):
    agrees(*FAMILIES[name])


@pytest.mark.parametrize("name", [name for name in FAMILIES if FAMILIES[name][0].n == 5])
def test_transforms_of_every_family(name):
    game, worth = FAMILIES[name]
    for kept in ([4, 0, 3], [2, 0]):
        assert cgt.subgame(game, kept).players == tuple(kept)
        agrees(cgt.subgame(game, kept), worth)
    grouped = cgt.group(game, {"pact": [0, 1]})
    assert (grouped.players, grouped.kind) == (("pact", 2, 3, 4), game.kind)
    agrees(grouped, lambda s: worth(s - {"pact"} | {0, 1} if "pact" in s else s))
    agrees(cgt.dual(game), lambda s: worth(EVERYONE) - worth(EVERYONE - s) + worth(frozenset()))


def test_concave_and_log_determinant():
    matrix = np.cov(np.random.default_rng(0).normal(size=(5, 30)))
    concave, log_det = games.ConcaveGame(W, np.log1p), games.LogDetGame(matrix)
    for s in oracles.subsets(range(5)):
        assert concave(s) == pytest.approx(math.log(1 + total(s)))
        assert log_det(s) == pytest.approx(
            math.log(np.linalg.det(matrix[np.ix_(list(s), list(s))]))
        )


def test_fractions_and_symbols_keep_their_type():
    a = sympy.Symbol("a")
    assert list(cgt.shapley(games.AirportGame([F(1, 3), 1]))) == [F(1, 6), F(5, 6)]
    assert list(cgt.shapley(cgt.CoverageGame([{0}, {0, 1}], [a, 1]))) == [a / 2, a / 2 + 1]
    assert list(cgt.shapley(a * cgt.WeightedVotingGame([1, 1], 2))) == [a / 2, a / 2]
    assert list(cgt.shapley(F(1, 3) * games.AdditiveGame([0.1, 1]))) == [F(1, 30), F(1, 3)]


def test_division_is_true_division():
    assert (cgt.TableGame([0, 49]) / 49)([0]) == 1
    assert (cgt.TableGame([0, F(1, 2)]) / 0.3)([0]) == F(5, 3)


def test_integers_never_overflow():
    big = games.AdditiveGame([2**59] * 40)
    assert big(range(40)) == 40 * 2**59
    assert (2**40 * cgt.TableGame([0, 2**40]))([0]) == 2**80


def test_sums_match_players_by_name_and_do_not_nest():
    first, second = games.AdditiveGame({"A": 1, "B": 2}), games.AdditiveGame({"B": 10, "A": 20})
    assert (first + second)("A") == cgt.shapley(first + second)["A"] == 21
    assert sum([first] * 1200)("B") == 2400
    with pytest.raises(ValueError, match="'B' is on only one"):
        first + games.AdditiveGame({"A": 1, "C": 2})
    with pytest.raises(ValueError, match="cost game"):
        first + games.AirportGame({"A": 1, "B": 2})


@pytest.mark.parametrize(
    "game",
    [
        games.random_coverage(3000, density=0.002, high=9, rng=0),
        games.random_facility_location(3000, clients=50, rng=0),
        games.AirportGame(np.random.default_rng(0).random(3000)),
        games.random_unanimity_sum(3000, rng=0),
        games.GloveGame(300, 200),
        cgt.dual(games.random_coverage(500, rng=0)),
        cgt.group(games.random_voting(300, high=5, rng=0), [range(100)]),
    ],
    ids=lambda game: type(game).__name__,
)
def test_structured_games_need_no_enumeration(game):
    assert sum(cgt.shapley(game)) == pytest.approx(game(game.players), rel=1e-11)
    assert_allclose(cgt.semivalue(game, [1 / game.n] * game.n), cgt.shapley(game), rtol=1e-9)


@pytest.mark.parametrize(
    "generate",
    [
        games.random_table,
        games.random_voting,
        games.random_coverage,
        games.random_facility_location,
        games.random_unanimity_sum,
    ],
)
def test_generators_are_seeded(generate):
    first, again, other = (
        generate(7, rng=seed).evaluate(oracles.all_masks(7)) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_frames_label_their_rows():
    benefits = pd.DataFrame({"x": [1, 3], "y": [2, 0]}, index=["A", "B"])
    assert games.FacilityLocationGame(benefits)("B") == 3
    assert games.FacilityLocationGame(benefits, players=["B", "A"])("B") == 3
    assert games.AdditiveGame(pd.Series([1, 2]), players="AB")("B") == 2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: cgt.CoverageGame({"A": "xy"}), "player 'A' must cover a set"),
        (lambda: cgt.CoverageGame(np.eye(2, dtype=bool)), "row of flags"),
        (lambda: cgt.CoverageGame([[1, 0, 1], [0, 1, 1]]), "row of flags"),
        (lambda: cgt.CoverageGame([{"x"}], {"y": 1}), "element 'x'"),
        (lambda: cgt.CoverageGame([{"x"}], {"x": -1}), "element 'x' must not be negative"),
        (lambda: games.AirportGame({"jet": -1}), "player 'jet'"),
        (lambda: games.FacilityLocationGame([[1, 2], [3]]), "1 numbers for player 1"),
        (lambda: games.FacilityLocationGame({"A": [1, np.nan]}), r"benefits\['A'\]\[1\]"),
        (lambda: games.BankruptcyGame(7, [1, 2]), "exceeds"),
        (lambda: games.LogDetGame([[1, 1], [1, 1]]), "positive definite"),
        (lambda: games.LogDetGame([[2, 1], [0, 2]]), "symmetric"),
        (lambda: games.GraphCutGame(nx.path_graph(3), "cost"), "'cost'"),
        (lambda: games.UnanimityGame([], 3), "at least one"),
        (lambda: games.AdditiveGame([]), "at least one"),
        (lambda: games.random_table(40), "limit is 28"),
        (lambda: cgt.group(VOTING, [[0, 1], [1, 2]]), "player 1 is in two groups"),
        (lambda: cgt.subgame(VOTING, [9]), "unknown player 9"),
        (lambda: cgt.shapley([0, 1]), "TableGame"),
        (lambda: VOTING * VOTING, "by a number"),
        (lambda: VOTING / 0, "by 0"),
    ],
)
def test_bad_input_names_the_fault(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()
