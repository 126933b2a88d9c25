"""Cooperative game theory: one game abstraction, with solutions, estimates and checks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Public names by the module that defines them. They load on first use, so importing is free.
_HOMES = {
    "core.allocation": "Allocation",
    "core.game": "Game",
    "core.limits": "TooLargeError",
    "files.weights": "read_weights",
    "games.coverage": "CoverageGame",
    "games.function": "FunctionGame",
    "games.masked": "MaskedGame",
    "games.table": "TableGame",
    "games.transforms": "dual group subgame",
    "games.voting.weighted": "WeightedVotingGame",
    "solutions.curve": "PowerCurve power_curve",
    "solutions.dividends": "Dividends dividends",
    "solutions.power": "banzhaf_swings shapley_shubik",
    "solutions.semivalues": "banzhaf semivalue shapley",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
_SUBPACKAGES = ["games"]

if TYPE_CHECKING:
    from cgt import games as games
    from cgt.core.allocation import Allocation as Allocation
    from cgt.core.game import Game as Game
    from cgt.core.limits import TooLargeError as TooLargeError
    from cgt.files.weights import read_weights as read_weights
    from cgt.games.coverage import CoverageGame as CoverageGame
    from cgt.games.function import FunctionGame as FunctionGame
    from cgt.games.masked import MaskedGame as MaskedGame
    from cgt.games.table import TableGame as TableGame
    from cgt.games.transforms import dual as dual, group as group, subgame as subgame
    from cgt.games.voting.weighted import WeightedVotingGame as WeightedVotingGame
    from cgt.solutions.curve import PowerCurve as PowerCurve, power_curve as power_curve
    from cgt.solutions.dividends import Dividends as Dividends, dividends as dividends
    from cgt.solutions.power import (
        banzhaf_swings as banzhaf_swings,
        shapley_shubik as shapley_shubik,
    )
    from cgt.solutions.semivalues import (
        banzhaf as banzhaf,
        semivalue as semivalue,
        shapley as shapley,
    )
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
