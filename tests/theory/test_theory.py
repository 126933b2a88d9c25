from fractions import Fraction as F
from itertools import combinations, permutations

import numpy as np
import pytest
import sympy
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

import cgt
from cgt import games, theory
from tests import oracles

FIVE = cgt.CoverageGame([{"x", "y"}, {"x"}, {"x"}, {"y"}, {"y"}])
FOUR_SETS = [{0, 2}, {1, 3}, {0, 4}, {0, 4, 5}]
FOUR = cgt.FunctionGame(lambda s: min(5, len(set().union(*(FOUR_SETS[i] for i in s)))), 4)


def mean(values):
    return sum(values) * F(1, len(values))


def covariance(xs, ys):
    return mean([x * y for x, y in zip(xs, ys, strict=True)]) - mean(xs) * mean(ys)


def pairs(v, n, i, coalitions):
    rest = set(range(n)) - {i}
    return [
        [v({*c, i}) - v(c) for c in side]
        for side in (coalitions, [rest - set(s) for s in coalitions])
    ]


@given(st.integers(1, 5), st.integers(0, 99), st.sampled_from([1, 2**40, F(1, 3)]))
def test_moments_and_variances_follow_their_definitions(n, seed, scale):
    table = [scale * worth for worth in games.random_table(n, high=9, rng=seed).values.tolist()]
    game, v = cgt.TableGame(table), oracles.lookup(table)
    exact, floats = (
        theory.rank_moments(game, exact=True),
        theory.rank_moments(cgt.TableGame(np.array(table, float))),
    )
    for i in range(n):
        ps = ops = 0
        for k in range(n):
            xs, ys = pairs(v, n, i, list(combinations(set(range(n)) - {i}, k)))
            expected = [mean(xs), covariance(xs, xs), covariance(xs, ys)]
            assert [m[i, k] for m in (exact.mean, exact.variance, exact.covariance)] == expected
            assert floats.covariance[i, k] == pytest.approx(
                float(expected[2]), abs=1e-12 * scale**2
            )
            ps += covariance(xs, xs) / (2 * n * n)
            ops += (covariance(xs, xs) + covariance(xs, ys) * (2 * k != n - 1)) / (2 * n * n)
        xs, ys = pairs(v, n, i, [order[: order.index(i)] for order in permutations(range(n))])
        assert (exact.shapley[i], exact.permutation_covariance[i]) == (mean(xs), covariance(xs, ys))
        found = [
            theory.estimator_variance(exact, method, 2 * n)[i] for method in ("mc", "ps", "ops")
        ]
        assert found == [covariance(xs, xs) / (2 * n), ps, ops]


@pytest.mark.parametrize("method", ["ps", "ops"])
@pytest.mark.parametrize("n", [6, 7])
def test_the_optimal_allocation_is_optimal(method, n):
    moments, generator = theory.rank_moments(games.random_table(n, rng=0)), np.random.default_rng(0)
    best, shares = (
        theory.estimator_variance(moments, method, 100, "neyman"),
        theory.optimal_allocation(moments, method),
    )
    assert_allclose(shares.sum(axis=1), 1)
    assert_allclose(theory.estimator_variance(moments, method, 100, shares), best)
    for noise in generator.uniform(0.8, 1.2, (20, n)):
        assert np.all(
            theory.estimator_variance(moments, method, 100, shares * (noise + noise[::-1])) >= best
        )
    assert_allclose(
        theory.variance_reduction(moments, method, "neyman"),
        theory.estimator_variance(moments, "mc", 100) / best,
    )
    assert_allclose(
        theory.estimator_variance(moments, "neyman", 100),
        np.sqrt(moments.variance).sum(1) ** 2 / (100 * n * n),
    )


def test_pairs_are_exact_on_pairwise_games():
    game = games.random_unanimity_sum(6, order=2, rng=0)
    assert not theory.estimator_variance(game, "ops", 60).any()
    assert np.isinf(theory.variance_reduction(game)).all()


def test_a_large_offset_costs_no_digits():
    game = games.random_table(6, high=1000, rng=0)
    shifted = cgt.TableGame(game.values + 1e12 + oracles.all_masks(6) @ np.full(6, 1e9))
    assert_allclose(
        theory.rank_moments(shifted).variance, theory.rank_moments(game).variance, rtol=1e-12
    )


def test_symbols():
    a = sympy.Symbol("a", real=True)
    game = cgt.TableGame([0, 0, 0, a, 0, 1, 0, 1])
    assert theory.rank_moments(game).variance[0, 1] == ((a - 1) ** 2 / 4).expand()
    assert theory.estimator_variance(game, "ps", 3)[0] == ((a - 1) ** 2 / 36).expand()
    assert theory.estimator_variance(game, "neyman", 1)[0].subs(a, 3) == sympy.Rational(1, 9)
    assert theory.optimal_allocation(game)[0].tolist() == [0, 1, 0]
    assert theory.check_antithetic_covariance(game).holds is True
    assert theory.check_antithetic_covariance(a * FIVE).condition == sympy.Eq(a, 0)


@pytest.mark.parametrize(("game", "rank", "value"), [(FIVE, 2, F(2, 9)), (FOUR, 1, F(1, 9))])
def test_theorem_2_is_false_as_printed(game, rank, value):
    check = theory.check_antithetic_covariance(game)
    witness = check.witness
    assert (check.holds, witness.player, witness.rank, witness.covariance) == (
        False,
        0,
        rank,
        value,
    )
    assert all(check.hypotheses.values())
    xs, ys = pairs(game, game.n, 0, list(combinations(range(1, game.n), rank)))
    halves = [F(x + y, 2) for x, y in zip(xs, ys, strict=True)]
    assert (witness.paired_variance, witness.bound) == (
        covariance(halves, halves),
        (covariance(xs, xs) + covariance(ys, ys)) / 4,
    )
    for scale in (1e-12, 0.1, 1e12):
        assert theory.check_antithetic_covariance(scale * game).holds is False


@pytest.mark.parametrize("seed", range(20))
def test_it_is_true_over_whole_permutations(seed):
    penalised = games.random_coverage(6, rng=seed) - cgt.FunctionGame(
        lambda s: 0.1 * len(s) ** 2, 6
    )
    for game in (penalised, games.random_unanimity_sum(6, convex=True, rng=seed)):
        assert theory.check_antithetic_covariance(game, "permutation")
    assert theory.check_antithetic_covariance(
        games.AdditiveGame(np.random.default_rng(seed).random(6))
    )


def test_the_permutation_scope_can_fail():
    check = theory.check_antithetic_covariance(cgt.WeightedVotingGame([1, 1, 1], 2), "permutation")
    assert (check.witness.covariance, check.hypotheses["submodular"].holds) == (F(2, 9), False)


def test_the_search_finds_and_shrinks_a_counterexample():
    found = theory.find_counterexample(theory.check_antithetic_covariance, games.random_coverage, 7)
    game = found.witness.game
    assert (game.n, found.witness.original.n) == (5, 7)
    assert sum(map(len, game.sets)) <= 8
    witness = found.witness.verdict.witness
    i = game.players.index(witness.player)
    worth = oracles.lookup(game.evaluate(oracles.all_masks(5)).tolist())
    xs, ys = pairs(worth, 5, i, list(combinations(set(range(5)) - {i}, witness.rank)))
    assert covariance(xs, ys) == witness.covariance > 0


def test_shrinking_respects_the_hypothesis():
    def family(n, rng):
        return cgt.TableGame(
            games.random_coverage(n, high=9, rng=rng).evaluate(oracles.all_masks(n))
        )

    for options in (
        {},
        {"given": lambda g: cgt.check_submodular(g).holds and cgt.check_monotone(g).holds},
    ):
        game = theory.find_counterexample(cgt.check_additive, family, 5, **options).witness.game
        assert game.values.tolist() == [0, 1, 1, 1]
    assert theory.find_counterexample(cgt.check_submodular, family, 4, tries=20).holds is None


def test_the_sampled_check_refutes_a_large_game():
    majority = cgt.WeightedVotingGame([1] * 31, 16)
    check = theory.check_antithetic_covariance(majority, "permutation", budget=200_000)
    assert check.holds is False
    assert check.witness.low < 30 / 31**2 < check.witness.high
    sampled = theory.check_antithetic_covariance(FIVE, budget=20_000).witness
    assert (sampled.player, sampled.rank) == (0, 2)
    assert sampled.low < 2 / 9 < sampled.high


def test_the_sampled_check_keeps_its_error_rate():
    """Pure noise puts every covariance at 0, the hardest case."""

    def noise(masks):
        return generator.normal(size=len(masks))

    generator, game = np.random.default_rng(999), cgt.FunctionGame(noise, 30, vectorized=True)
    verdicts = [
        theory.check_antithetic_covariance(game, budget=16_000, rng=s).holds for s in range(150)
    ]
    assert True not in verdicts
    assert verdicts.count(False) <= 0.05 * 150


def test_rounding_is_not_variation():
    game = games.AdditiveGame([0.1, 0.2, 0.3, 0.7, 1.1])
    assert theory.variance_reduction(game).tolist() == [1] * 5
    assert_allclose(theory.optimal_allocation(game), 0.2)
