"""Cooperative game theory: one game abstraction, with solutions, estimates and checks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Public names by the module that defines them. They load on first use, so importing is free.
_HOMES = {
    "core.allocation": ["Allocation"],
    "core.check": ["Check", "Report", "Witness"],
    "core.game": ["Game"],
    "core.limits": ["TooLargeError"],
    "curves": ["PowerCurve", "power_curve"],
    "estimators.estimate": ["Estimate"],
    "estimators.shapley": ["estimate_banzhaf", "estimate_shapley"],
    "experiments": ["Comparison", "compare_estimators"],
    "explanations.explain": ["explain"],
    "explanations.result": ["Explanation"],
    "files.saving": ["load", "save"],
    "files.tables": ["read_table"],
    "files.weights": ["read_weights"],
    "games.coverage": ["CoverageGame"],
    "games.function": ["FunctionGame"],
    "games.models.loss": ["LossGame"],
    "games.models.masked": ["MaskedGame"],
    "games.models.refit": ["DataGame", "RefitGame"],
    "games.models.regression": ["RegressionGame"],
    "games.table": ["TableGame", "to_table"],
    "games.threshold": ["ThresholdGame"],
    "games.transforms": ["dual", "group", "subgame"],
    "games.voting.weighted": ["WeightedVotingGame"],
    "properties.axioms": ["check_axioms"],
    "properties.distance": ["SubmodularityGap", "submodularity_gap"],
    "properties.games": [
        "check_additive",
        "check_all",
        "check_constant_sum",
        "check_convex",
        "check_essential",
        "check_monotone",
        "check_simple",
        "check_subadditive",
        "check_submodular",
        "check_superadditive",
    ],
    "properties.players": [
        "check_dictator",
        "check_null_player",
        "check_symmetric",
        "check_veto_player",
    ],
    "properties.stability": ["BalancedCollection", "Blocking", "check_balanced", "check_core"],
    "running.checkpoint": ["Checkpoint"],
    "solutions.coleman": ["Coleman", "coleman"],
    "solutions.dividends": ["Dividends", "dividends"],
    "solutions.interactions": ["Interactions", "interactions"],
    "solutions.minimal": [
        "count_minimal_winning",
        "deegan_packel",
        "holler",
        "johnston",
        "minimal_winning_coalitions",
    ],
    "solutions.myerson": ["myerson"],
    "solutions.owen": ["owen"],
    "solutions.power": ["banzhaf_swings", "shapley_shubik"],
    "solutions.semivalues": ["banzhaf", "semivalue", "shapley"],
    "solutions.stability.least_core": ["LeastCore", "least_core"],
    "solutions.stability.nucleolus": ["nucleolus", "prekernel", "prenucleolus"],
    "solutions.stability.tau": ["tau_value"],
    "solutions.stability.vertices": ["core_vertices"],
    "solutions.weighted": ["weighted_shapley"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
_SUBPACKAGES = ["games", "plots", "steps", "surrogates", "theory"]

if TYPE_CHECKING:
    from cgt import (
        games as games,
        plots as plots,
        steps as steps,
        surrogates as surrogates,
        theory as theory,
    )
    from cgt.core.allocation import Allocation as Allocation
    from cgt.core.check import Check as Check, Report as Report, Witness as Witness
    from cgt.core.game import Game as Game
    from cgt.core.limits import TooLargeError as TooLargeError
    from cgt.curves import PowerCurve as PowerCurve, power_curve as power_curve
    from cgt.estimators.estimate import Estimate as Estimate
    from cgt.estimators.shapley import (
        estimate_banzhaf as estimate_banzhaf,
        estimate_shapley as estimate_shapley,
    )
    from cgt.experiments import Comparison as Comparison, compare_estimators as compare_estimators
    from cgt.explanations.explain import explain as explain
    from cgt.explanations.result import Explanation as Explanation
    from cgt.files.saving import load as load, save as save
    from cgt.files.tables import read_table as read_table
    from cgt.files.weights import read_weights as read_weights
    from cgt.games.coverage import CoverageGame as CoverageGame
    from cgt.games.function import FunctionGame as FunctionGame
    from cgt.games.models.loss import LossGame as LossGame
    from cgt.games.models.masked import MaskedGame as MaskedGame
    from cgt.games.models.refit import DataGame as DataGame, RefitGame as RefitGame
    from cgt.games.models.regression import RegressionGame as RegressionGame
    from cgt.games.table import TableGame as TableGame, to_table as to_table
    from cgt.games.threshold import ThresholdGame as ThresholdGame
    from cgt.games.transforms import dual as dual, group as group, subgame as subgame
    from cgt.games.voting.weighted import WeightedVotingGame as WeightedVotingGame
    from cgt.properties.axioms import check_axioms as check_axioms
    from cgt.properties.distance import (
        SubmodularityGap as SubmodularityGap,
        submodularity_gap as submodularity_gap,
    )
    from cgt.properties.games import (
        check_additive as check_additive,
        check_all as check_all,
        check_constant_sum as check_constant_sum,
        check_convex as check_convex,
        check_essential as check_essential,
        check_monotone as check_monotone,
        check_simple as check_simple,
        check_subadditive as check_subadditive,
        check_submodular as check_submodular,
        check_superadditive as check_superadditive,
    )
    from cgt.properties.players import (
        check_dictator as check_dictator,
        check_null_player as check_null_player,
        check_symmetric as check_symmetric,
        check_veto_player as check_veto_player,
    )
    from cgt.properties.stability import (
        BalancedCollection as BalancedCollection,
        Blocking as Blocking,
        check_balanced as check_balanced,
        check_core as check_core,
    )
    from cgt.running.checkpoint import Checkpoint as Checkpoint
    from cgt.solutions.coleman import Coleman as Coleman, coleman as coleman
    from cgt.solutions.dividends import Dividends as Dividends, dividends as dividends
    from cgt.solutions.interactions import (
        Interactions as Interactions,
        interactions as interactions,
    )
    from cgt.solutions.minimal import (
        count_minimal_winning as count_minimal_winning,
        deegan_packel as deegan_packel,
        holler as holler,
        johnston as johnston,
        minimal_winning_coalitions as minimal_winning_coalitions,
    )
    from cgt.solutions.myerson import myerson as myerson
    from cgt.solutions.owen import owen as owen
    from cgt.solutions.power import (
        banzhaf_swings as banzhaf_swings,
        shapley_shubik as shapley_shubik,
    )
    from cgt.solutions.semivalues import (
        banzhaf as banzhaf,
        semivalue as semivalue,
        shapley as shapley,
    )
    from cgt.solutions.stability.least_core import LeastCore as LeastCore, least_core as least_core
    from cgt.solutions.stability.nucleolus import (
        nucleolus as nucleolus,
        prekernel as prekernel,
        prenucleolus as prenucleolus,
    )
    from cgt.solutions.stability.tau import tau_value as tau_value
    from cgt.solutions.stability.vertices import core_vertices as core_vertices
    from cgt.solutions.weighted import weighted_shapley as weighted_shapley
else:
    __all__ = sorted([*_HOME_OF, *_SUBPACKAGES])

    def __getattr__(name: str) -> Any:
        if name in _SUBPACKAGES:
            return import_module(f"cgt.{name}")
        if name not in _HOME_OF:
            raise AttributeError(f"module 'cgt' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"cgt.{_HOME_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
