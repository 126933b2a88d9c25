"""Structure survives transforms at sizes that no table reaches, and is never inherited falsely."""

from fractions import Fraction as F

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import cgt
from cgt import games, structure
from tests import oracles

N = 40
COSTS = np.random.default_rng(0).uniform(1, 9, N)
AIRPORT, ESTATE = games.AirportGame(COSTS), games.BankruptcyGame(70.0, COSTS)
VOTE = games.random_voting(N, high=9, rng=0)


@pytest.mark.parametrize("game", [AIRPORT, ESTATE, games.UnanimityGame(range(7), N)])
def test_the_nucleolus_follows_a_change_of_units(game):
    shifts = games.AdditiveGame(dict(zip(range(N)[::-1], range(N), strict=True)), kind=game.kind)
    found = cgt.nucleolus((3 * game + shifts + 5) / 2)
    assert_allclose(found, (3 * cgt.nucleolus(game).values + np.arange(N)[::-1]) / 2)
    assert found.baseline == 2.5
    assert cgt.check_core((3 * game + shifts + 5) / 2, found)


@pytest.mark.parametrize("exact", [False, True])
def test_the_nucleolus_of_groups_and_subgames(exact):
    merged = games.AirportGame([COSTS[:5].max(), *COSTS[5:]])
    assert_allclose(
        cgt.nucleolus(cgt.group(2 * AIRPORT, [range(5)]), exact).values.astype(float),
        2 * cgt.nucleolus(merged).values,
    )
    rest = games.BankruptcyGame(70 - COSTS[0], [COSTS[1:4].sum(), *COSTS[4:]])
    found = cgt.nucleolus(cgt.group(cgt.subgame(ESTATE, range(1, N)), [[1, 2, 3]]), exact)
    assert_allclose(found.values.astype(float), cgt.nucleolus(rest))


def test_the_core_of_a_large_game_names_who_blocks():
    payoff = cgt.shapley(AIRPORT).values
    cheapest, dearest = np.argsort(COSTS)[[0, -1]]
    payoff[[cheapest, dearest]] += np.array([1, -1]) * COSTS[cheapest]
    witness = cgt.check_core(AIRPORT, payoff).witness
    assert cheapest in witness.coalition
    assert witness.payoff > witness.worth == AIRPORT(witness.coalition)


def test_core_points_add_up_and_merge():
    graph = nx.complete_graph(N + 1)
    nx.set_edge_attributes(graph, {(u, v): 1 + (u * v) % 7 for u, v in graph.edges}, "weight")
    game = cgt.group(
        cgt.subgame(2 * games.SpanningTreeGame(graph, N) + AIRPORT, range(35)), [[0, 1]]
    )
    point = cgt.check_balanced(game).witness
    masks = np.random.default_rng(0).random((2000, game.n)) < np.linspace(0, 1, 2000)[:, None]
    assert np.all(masks @ point.values <= game.evaluate(masks) + 1e-9)
    assert sum(point) == pytest.approx(game(game.players))


@pytest.mark.parametrize("index", [cgt.deegan_packel, cgt.johnston, cgt.shapley_shubik])
def test_a_dual_vote_is_a_vote(index):
    blocking = cgt.WeightedVotingGame(VOTE.weights, VOTE.weights.sum() + 1 - VOTE.quota)
    assert_allclose(index(cgt.dual(1 * VOTE)), index(blocking))


def test_semivalues_of_merged_networks_and_markets():
    cut = cgt.subgame(games.GraphCutGame(nx.path_graph(N + 1)), range(N))
    assert cgt.shapley(cut).values.tolist() == [0] * (N - 1) + [1]
    market = games.GloveGame(N, N)
    kept = [name for k in range(1, 21) for name in (f"R{k}", f"L{k}")]
    assert_allclose(cgt.shapley(cgt.subgame(market, kept)), 0.5)


def test_interactions_and_moments_past_the_table():
    covered = cgt.CoverageGame([{"x"}] * 3 + [{k} for k in range(N)])
    assert cgt.interactions(cgt.dual(6 * covered), exact=True)[0, 1] == 3
    moments = cgt.theory.rank_moments(2 * cgt.dual(games.UnanimityGame({0, 1}, N + 1)), exact=True)
    assert (moments.mean[0, N // 4], moments.variance[0, N // 4]) == (F(3, 2), F(3, 4))


def capped(family, method):
    def worths(self, masks):
        return np.minimum(getattr(super(capped_family, self), method)(masks), F(1, 2))

    capped_family = type("Capped", (family,), {method: worths})
    return capped_family


@pytest.mark.parametrize("method", ["_evaluate", "evaluate"])
@pytest.mark.parametrize(
    ("family", "arguments"),
    [
        (games.AirportGame, ([0.1, 0.4, 3],)),
        (games.BankruptcyGame, (2, [1, 1, 1.25])),
        (games.GloveGame, (1, 2)),
        (games.UnanimityGame, ({0, 1}, 3)),
        (cgt.CoverageGame, ([{0}, {0, 1}, {2}], [0.25, 0.125, 2])),
        (cgt.TableGame, ([0, 0, 0, 2, 0, 0.25, 1, 3],)),
        (cgt.WeightedVotingGame, ([2, 1, 1], 3)),
        (cgt.ThresholdGame, (games.AdditiveGame([2, 1, 1]), 3)),
    ],
)
def test_a_subclass_with_other_worths_inherits_nothing_false(family, arguments, method):
    game = capped(family, method)(*arguments)
    table = cgt.TableGame(game.evaluate(oracles.all_masks(3)), game.players, game.kind)
    assert table.values.max() == F(1, 2)
    for solution in (
        cgt.shapley,
        cgt.prenucleolus,
        lambda g: cgt.shapley(cgt.group(g, [g.players[:2]])),
    ):
        assert_allclose(solution(game).values.astype(float), solution(table).values.astype(float))
    assert cgt.check_simple(game).holds is False
    cgt.testing.check_game(game)


def test_a_subclass_that_only_adds_things_keeps_its_shortcuts():
    class Named(games.AirportGame):
        def __init__(self):
            super().__init__(COSTS)
            self.roster = self.precision = self.batch_size = self.exact = "mine"

        def nucleolus(self):
            return cgt.nucleolus(self)

    assert_allclose(Named().nucleolus(), cgt.nucleolus(AIRPORT))


def test_an_abstract_family_speaks_for_its_members():
    class Rising(cgt.Game):
        _properties = frozenset({"monotone"})

    class Count(Rising):
        def _evaluate(self, masks):
            return masks.sum(axis=1)

    assert cgt.check_monotone(Count(N)).basis == "by construction"


def test_a_new_kind_of_structure_needs_no_change_to_the_transforms():
    class HasRange:
        def known_range(self): ...

    range_of = structure.Shortcut(HasRange.known_range)

    @range_of.through(type(2 * AIRPORT))
    def _(game):
        return abs(game.factors[0]) * range_of(game.inner[0])

    class Count(games.AdditiveGame):
        def known_range(self):
            return self.n

    assert (range_of(-3 * Count([1] * 5)), range_of(cgt.dual(AIRPORT))) == (15, None)


def test_long_chains_of_transforms_do_not_nest():
    average = games.AdditiveGame([1.0, 2, 3])
    for k in range(1, 300):
        average = (average * k + games.AdditiveGame([1.0, 2, 3])) / (k + 1)
    assert_allclose(cgt.shapley(average), [1, 2, 3])
    merged = cgt.FunctionGame(sum, 3)
    for _ in range(1500):
        merged = cgt.subgame(merged, merged.players[::-1])
    assert merged({1, 2}) == 3


def test_a_rule_survives_into_every_result():
    scores = cgt.ThresholdGame(cgt.TableGame({"A": 0.7, "B": 0.1, "AB": 0.5}), 0.6)
    for game in (100 * scores, cgt.dual(scores), cgt.subgame(scores, ["B", "A"])):
        for solution in (cgt.shapley, cgt.prenucleolus, cgt.least_core):
            assert solution(game).rule.startswith("monotone cover")


def test_a_mixin_speaks_only_for_the_first_worths_below_it():
    class Even:
        _properties = frozenset({"additive"})

        def known_semivalue(self, weighting):
            return [1] * self.n

    class Count(Even, cgt.Game):
        def _evaluate(self, masks):
            return masks.sum(axis=1)

    class Squared(Count):
        def _evaluate(self, masks):
            return masks.sum(axis=1) ** 2

    assert cgt.shapley(2 * Count(N))[0] == 2
    assert (cgt.shapley(Squared(3))[0], cgt.check_additive(Squared(3)).holds) == (3, False)


def test_parameters_may_be_plain_numbers():
    class Tolled(cgt.Game):
        _parameters = ("toll", "rates")
        toll, rates = 0.1, (0.2, 0.7)

        def _evaluate(self, masks):
            return [self.toll * any(row) + sum(np.array(self.rates)[row]) for row in masks]

    assert list(cgt.shapley(Tolled(2), exact=True)) == [F(1, 4), F(3, 4)]


def test_the_core_of_a_large_vote_in_other_units():
    shifts = games.AdditiveGame(range(N))
    witness = cgt.check_balanced(2 * VOTE + shifts + 1).witness
    assert (witness.total, witness.grand) == pytest.approx((2 * N / (N - 1) + 780, 782))
    boss = cgt.WeightedVotingGame([N] + [1] * (N - 1), N + 1)
    assert list(cgt.check_balanced(F(1, 2) * boss + shifts).witness) == [F(1, 2), *range(1, N)]


def test_duals_go_inside_sums():
    assert_allclose(
        cgt.nucleolus(cgt.dual(2 * cgt.dual(AIRPORT))), 2 * cgt.nucleolus(AIRPORT).values
    )
    game = start = games.random_table(4, rng=0)
    for _ in range(500):
        game = (cgt.dual(game + 1) + game) / 2
    assert_allclose(cgt.shapley(game), cgt.shapley(start))


def test_a_subgame_of_a_dual():
    # With the cheapest player always there, the others share only what they need beyond it.
    kept = np.flatnonzero(COSTS.min() < COSTS).tolist()
    beyond = games.AirportGame(COSTS[kept] - COSTS.min())
    for solution in (cgt.shapley, cgt.banzhaf):
        found = solution(cgt.subgame(cgt.dual(AIRPORT), kept))
        assert_allclose(found, solution(beyond), rtol=1e-9, atol=1e-15)
