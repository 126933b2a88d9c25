"""Cooperative game theory: one game abstraction, and exact solutions for it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cgt import games
from cgt.core.allocation import Allocation
from cgt.core.game import Game
from cgt.core.limits import TooLargeError
from cgt.games import (
    CoverageGame,
    FunctionGame,
    MaskedGame,
    TableGame,
    WeightedVotingGame,
    dual,
    group,
    subgame,
)
from cgt.solutions.curve import PowerCurve, power_curve
from cgt.solutions.dividends import Dividends, dividends
from cgt.solutions.power import banzhaf_swings, shapley_shubik
from cgt.solutions.semivalues import banzhaf, semivalue, shapley

if TYPE_CHECKING:
    from cgt.files.weights import read_weights

__version__ = "0.1.0"

__all__ = [
    "Allocation",
    "CoverageGame",
    "Dividends",
    "FunctionGame",
    "Game",
    "MaskedGame",
    "PowerCurve",
    "TableGame",
    "TooLargeError",
    "WeightedVotingGame",
    "banzhaf",
    "banzhaf_swings",
    "dividends",
    "dual",
    "games",
    "group",
    "power_curve",
    "read_weights",
    "semivalue",
    "shapley",
    "shapley_shubik",
    "subgame",
]

# Names that load on first use, which keeps `import cgt` about as quick as `import numpy`.
_LAZY = {"read_weights": "cgt.files.weights"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'cgt' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__
