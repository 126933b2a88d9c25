"""Games with exact Shapley values, as (n, a function of masks, the values).

The 13 games of ../shared/estimator/suite.py are used when that folder is there. Their instance 0
was used for tuning, and that of the families here to confirm the choice of surrogates.
"""

import importlib.util

import numpy as np
from scipy.special import expit

import cgt
from benchmarks.harness import DATA


def _solved(game):
    return game.n, lambda masks: game.evaluate(masks).astype(float), cgt.shapley(game).values


def _of_weighted_sum(weights, link):
    """A function of the total weight is a sum of voting games, one for each step."""
    totals = np.arange(weights.sum() + 1)
    curve = cgt.power_curve(cgt.WeightedVotingGame(weights, 1), totals[1:]).values
    return len(weights), lambda masks: link(masks @ weights), np.diff(link(totals)) @ curve


def facility(n, generator):
    places, clients = generator.random((n, 1, 2)), generator.random((60, 2))
    return _solved(
        cgt.games.FacilityLocationGame(np.exp(-5 * np.linalg.norm(places - clients, axis=2)))
    )


def logdet(n, generator):
    points = generator.normal(size=(n, 2))
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 2)
    return _solved(cgt.to_table(cgt.games.LogDetGame(np.eye(n) + 10 * kernel)))


def network(n, generator):
    """The number of connected pairs in the subgraph of a random graph."""
    edges = np.triu(generator.random((n, n)) < 3 / n, 1)
    edges = edges | edges.T | np.eye(n, dtype=bool)

    def connected_pairs(masks):
        reach = (edges & masks[:, None, :] & masks[:, :, None]).astype(np.float32)
        for _ in range(4):
            reach = np.sign(reach @ reach)
        return (reach.sum(axis=(1, 2), dtype=float) - masks.sum(axis=1)) / 2

    return _solved(cgt.to_table(cgt.FunctionGame(connected_pairs, n, vectorized=True)))


def bankruptcy(n, generator):
    claims = np.ceil(generator.lognormal(2, 1, n)).astype(int)
    return _of_weighted_sum(claims, lambda total: np.maximum(total - 0.6 * claims.sum(), 0))


def logistic(n, generator):
    weights = np.ceil(generator.exponential(10, n)).astype(int)
    return _of_weighted_sum(weights, lambda total: expit(12 * (total / weights.sum() - 0.4)))


OWN = {
    "facility_40": facility,
    "logdet_15": logdet,
    "network_14": network,
    "bankruptcy_25": bankruptcy,
    "logistic_60": logistic,
}


def _shared_suite():
    path = DATA.parent / "estimator" / "suite.py"
    if not path.is_file():
        return None
    spec = importlib.util.spec_from_file_location("shared_suite", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


SHARED = _shared_suite()
NAMES = [*(SHARED.NAMES if SHARED else []), *OWN]


def load(name, instance):
    if name in OWN:
        return OWN[name](int(name.rpartition("_")[2]), np.random.default_rng(instance))
    return SHARED.load(name, instance)[1:]
