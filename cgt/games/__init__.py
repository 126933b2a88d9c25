"""Families of games, transforms and random generators."""

from cgt.games.additive import AdditiveGame, BankruptcyGame, BudgetAdditiveGame, ConcaveGame
from cgt.games.coverage import CoverageGame
from cgt.games.facility import AirportGame, FacilityLocationGame
from cgt.games.flow import FlowGame
from cgt.games.function import FunctionGame
from cgt.games.generators import (
    random_coverage,
    random_facility_location,
    random_table,
    random_unanimity_sum,
    random_voting,
)
from cgt.games.glove import GloveGame
from cgt.games.graph_cut import GraphCutGame
from cgt.games.log_det import LogDetGame
from cgt.games.models.loss import LossGame
from cgt.games.models.masked import MaskedGame
from cgt.games.models.refit import DataGame, RefitGame
from cgt.games.models.regression import RegressionGame
from cgt.games.restricted import GraphRestrictedGame
from cgt.games.spanning_tree import SpanningTreeGame
from cgt.games.table import TableGame, to_table
from cgt.games.threshold import ThresholdGame
from cgt.games.transforms import dual, group, subgame
from cgt.games.unanimity import UnanimityGame
from cgt.games.voting.bodies import voting_body
from cgt.games.voting.weighted import WeightedVotingGame

__all__ = [
    "AdditiveGame",
    "AirportGame",
    "BankruptcyGame",
    "BudgetAdditiveGame",
    "ConcaveGame",
    "CoverageGame",
    "DataGame",
    "FacilityLocationGame",
    "FlowGame",
    "FunctionGame",
    "GloveGame",
    "GraphCutGame",
    "GraphRestrictedGame",
    "LogDetGame",
    "LossGame",
    "MaskedGame",
    "RefitGame",
    "RegressionGame",
    "SpanningTreeGame",
    "TableGame",
    "ThresholdGame",
    "UnanimityGame",
    "WeightedVotingGame",
    "dual",
    "group",
    "random_coverage",
    "random_facility_location",
    "random_table",
    "random_unanimity_sum",
    "random_voting",
    "subgame",
    "to_table",
    "voting_body",
]
