"""Intervals that are guaranteed by bounds on the marginal contributions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom

import cgt
from cgt import estimate_banzhaf, estimate_shapley, games
from cgt.estimators.bounds import Guarantee

# A small sample seldom sees the last step, which makes up nearly all of each value.
RARE = games.UnanimityGame(range(20), 20) + games.AdditiveGame([0.001] * 20)
VOTE = cgt.WeightedVotingGame(range(1, 15), 53)


@pytest.mark.parametrize("samples", [2, 7, 60])
@pytest.mark.parametrize("chance", [0.003, 0.05, 0.5, 0.9])
def test_the_exact_coverage_of_a_coin_is_at_least_the_level(samples, chance):
    shares = np.arange(samples + 1) / samples
    spreads = np.sqrt(shares * (1 - shares) * samples / (samples - 1))
    ones = np.ones(samples + 1)
    low, high = Guarantee(0 * ones, ones, samples * ones, spreads).interval(shares, 0.9)
    covers = (low <= chance) & (chance <= high)
    assert binom.pmf(np.arange(samples + 1), samples, chance) @ covers >= 0.9


def test_the_interval_is_no_wider_than_hoeffding_s():
    low, high = Guarantee(*np.array([[-1.0], [3], [200]])).interval(np.array([1.0]), 0.95)
    hoeffding = 4 * np.sqrt(np.log(2 / 0.05) / (2 * 200))
    assert_allclose([1 - low[0], high[0] - 1], hoeffding, rtol=0.01)
    assert high[0] - 1 <= hoeffding


@pytest.mark.parametrize("method", ["auto", "mc", "permutation", "ps", "ops"])
def test_an_event_that_was_never_seen_is_covered(method):
    truth = cgt.shapley(RARE).values
    for seed in range(10):
        found = estimate_shapley(RARE, 900, method, rng=seed, bounds=(0, 1.001))
        low, high = found.interval(simultaneous=True)
        assert np.all((low >= -1e-12) & (low <= truth) & (truth <= high) & (high < 0.8))


@pytest.mark.parametrize(
    ("estimate", "solve"), [(estimate_shapley, cgt.shapley), (estimate_banzhaf, cgt.banzhaf)]
)
def test_a_precision_is_that_of_the_guaranteed_intervals(estimate, solve):
    game = cgt.WeightedVotingGame(range(1, 33), 265)
    found = estimate(game, precision=0.05, bounds=(0, 1), rng=0)
    low, high = found.interval()
    assert found.converged
    assert 0.03 < np.max([high - found.values, found.values - low]) <= 0.05
    assert np.all((low <= solve(game).values) & (solve(game).values <= high))
    assert found.guarantee.looks > 10


@pytest.mark.parametrize("method", ["exact", "mc", "permutation", "ops"])
def test_a_contribution_out_of_bounds_is_named(method):
    game = cgt.FunctionGame(lambda s: len(s) + 4 * (s >= {"a", "b"}) * (len(s) < 4), "abcd")
    bounds = -3, {"a": 5, "b": 2, "c": 1, "d": 1}
    with pytest.raises(ValueError, match=r"player 'b' adds 5(\.0)? to \{'?a'?(, '?[cd]'?)?\}"):
        estimate_shapley(game, 400, method, rng=0, bounds=bounds)


def test_rounding_does_not_break_a_bound():
    game = 1e6 + games.AdditiveGame([0.1] * 15)
    low, high = estimate_shapley(game, 300, bounds=(0, 0.1), rng=0).interval()
    assert np.all((low <= 0.1) & (high >= 0.1 - 1e-9))


def test_enumeration_needs_no_margin_unless_there_is_noise():
    assert_allclose(
        estimate_shapley(VOTE, 2**14, bounds=(0, 1)).interval(), [cgt.shapley(VOTE)] * 2
    )
    generator = np.random.default_rng(0)
    coin = cgt.FunctionGame(lambda m: generator.random(len(m)) < m.mean(axis=1) / 2 + 0.2, 4, True)
    for method in ("auto", "exact"):
        low, high = estimate_shapley(coin, 5000, method, rng=0, bounds=(-1, 1)).interval()
        assert np.all((low < 0.125 - 0.01) & (high > 0.125 + 0.01))


def test_the_guarantee_is_saved(tmp_path):
    found = estimate_shapley(VOTE, 500, bounds=(0, np.ones(14)), players=[3, 1], rng=0)
    found.save(tmp_path / "estimate.json")
    assert_array_equal(cgt.load(tmp_path / "estimate.json").interval(0.8), found.interval(0.8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": 1}, "must be a pair"),
        ({"bounds": (1, 0)}, "those of player 0"),
        ({"bounds": (0, np.inf)}, "upper bound"),
        ({"bounds": (0, [1, 1])}, "2 items for 14 players"),
        ({"bounds": (0, 1), "method": "kernel"}, "'kernel' cannot honour bounds.*'permutation'"),
        ({"bounds": (0, 1), "method": "ops", "allocation": "neyman"}, "cannot honour bounds"),
    ],
)
def test_bad_bounds(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate_shapley(VOTE, 5000, **options)


@pytest.mark.parametrize("method", ["auto", "exact"])
def test_noise_too_rare_for_the_check_is_still_covered(method):
    chances = np.array([0.002, 0.004, 0.006])
    for seed in range(10):
        toss = np.random.default_rng(seed).random
        game = cgt.FunctionGame(lambda m, toss=toss: toss(len(m)) < m @ chances, 3, True)
        low, high = estimate_shapley(game, 1000, method, rng=seed, bounds=(-1, 1)).interval()
        assert np.all((low <= chances) & (chances <= high))
