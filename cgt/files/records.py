"""Which games and results can be saved, and the named fields that stand for each."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from cgt.core.numbers import as_numbers
from cgt.core.players import Roster
from cgt.games.coverage import CoverageGame
from cgt.games.table import TableGame
from cgt.games.voting.compound import VotingGame
from cgt.games.voting.rule import Junction, Quota, Rule
from cgt.games.voting.weighted import WeightedVotingGame

Fields = dict[str, Any]

_ALLOCATION = "name players values baseline rule"
_CHECK = "name holds basis witness tolerance condition"
# A result's module, and its attributes. A field is named like its attribute, less any underscore.
_RESULTS = {
    "Allocation": ("core.allocation", _ALLOCATION),
    "LeastCore": ("solutions.stability.least_core", f"{_ALLOCATION} epsilon"),
    "Estimate": (
        "estimators.estimate",
        f"{_ALLOCATION} stderr dof method evaluations cached converged trace ranks details",
    ),
    "Trace": ("estimators.estimate", "evaluations values stderr"),
    "RankDiagnostics": ("estimators.estimate", "samples mean std"),
    "Explanation": (
        "explanations.result",
        "players values stderr dof baseline method evaluations outputs data index",
    ),
    "PowerCurve": (
        "curves",
        "name players thresholds values stderr covered rule evaluations _orderings",
    ),
    "Dividends": ("solutions.dividends", "players values"),
    "Interactions": ("solutions.interactions", "name players order coalitions values"),
    "Coleman": ("solutions.coleman", "act prevent initiate"),
    "Comparison": ("experiments", "rows estimates truth"),
    "RankMoments": ("theory.moments", "players mean variance covariance"),
    "Check": ("core.check", _CHECK),
    "Report": ("core.check", "_findings"),
    "Witness": ("core.check", "players coalitions left relation right"),
    "Blocking": ("properties.stability", "coalition worth payoff _text"),
    "BalancedCollection": ("properties.stability", "players weights total grand"),
    "SubmodularityGap": ("properties.distance", "worst share stderr tested witness"),
    "AxiomWitness": ("properties.axioms", "games players explanation"),
    "CovarianceCheck": (
        "theory.antithetic",
        f"{_CHECK} hypotheses covariance paired_variance bound tests",
    ),
    "CovarianceWitness": ("theory.antithetic", "player rank covariance paired_variance bound"),
    "CovarianceBound": ("theory.sampled", "player rank covariance low high"),
}
# The axis of these fields that runs over the players.
_PLAYER_AXES = {"Allocation": 0, "LeastCore": 0, "Estimate": 0, "Explanation": 1, "PowerCurve": 1}


def _rule_fields(rule: Rule) -> Any:
    if isinstance(rule, Quota):
        return ["quota", rule.quota, list(rule.weights)]
    return ["all" if rule.needs_all else "any", *map(_rule_fields, rule.parts)]


def _rule_from(stored: list[Any], n: int) -> Rule:
    if stored[0] != "quota":
        first, *rest = (_rule_from(part, n) for part in stored[1:])
        return Junction({"all": True, "any": False}[stored[0]], (first, *rest))
    _, quota, weights = stored
    if len(weights) != n or any(type(x) is not int or x < 0 for x in (quota - 1, *weights)):
        raise ValueError(f"a rule needs a quota above 0 and {n} weights, all whole")
    return Quota(tuple(weights), quota)


def _table_from(players: Any, kind: Any, values: Any, precision: float) -> TableGame:
    game = TableGame(values, players, kind)
    game._coarsest_epsilon = float(precision)
    return game


@dataclass(frozen=True)
class _GameForm:
    fields: Callable[[Any], Fields]
    build: Callable[..., Any]


_GAMES = {
    TableGame: _GameForm(
        lambda game: {"kind": game.kind, "values": game.values, "precision": game._precision},
        _table_from,
    ),
    WeightedVotingGame: _GameForm(
        lambda game: {"weights": game.weights.tolist(), "quota": game.quota}, WeightedVotingGame
    ),
    VotingGame: _GameForm(
        lambda game: {"rule": _rule_fields(game._rule)},
        lambda players, rule: VotingGame(Roster(players), _rule_from(rule, len(players))),
    ),
    CoverageGame: _GameForm(
        lambda game: {"kind": game.kind, "sets": game._listed_sets(), "weights": game.weights},
        CoverageGame,
    ),
}


def fields_of(item: Any) -> tuple[str, Fields]:
    """The name of a game's or a result's type, and its fields."""
    name = type(item).__name__
    if type(item) in _GAMES:
        return name, {"players": list(item.players), **_GAMES[type(item)].fields(item)}
    if name not in _RESULTS or type(item).__module__ != f"cgt.{_RESULTS[name][0]}":
        if hasattr(item, "_evaluate"):
            raise TypeError(
                f"a {name} cannot be saved, but its worths can: save cgt.to_table(game)"
            )
        raise TypeError(f"a {name} cannot be saved: {item!r}")
    fields = {key.lstrip("_"): getattr(item, key) for key in _RESULTS[name][1].split()}
    return name, fields | {key: list(fields[key]) for key in ("players", "index") if key in fields}


def from_fields(name: str, fields: Fields) -> Any:
    """The game or result with these fields."""
    for family, form in _GAMES.items():
        if family.__name__ == name:
            return form.build(**fields)
    if name not in _RESULTS:
        raise ValueError(f"{name!r} is not a known type")
    module, attributes = _RESULTS[name]
    result = object.__new__(getattr(import_module(f"cgt.{module}"), name))
    vars(result).update({key: fields[key.lstrip("_")] for key in attributes.split()})
    if "players" in fields:
        vars(result).update(players=tuple(fields["players"]))
        if name != "AxiomWitness":  # It names only the players concerned, who may be none.
            vars(result).update(_roster=Roster(fields["players"]))
    for key in ("values", "stderr", "dof") if name in _PLAYER_AXES else ():
        if key in fields and np.shape(fields[key])[_PLAYER_AXES[name]] != len(fields["players"]):
            raise ValueError(f"{key} does not have one entry for each player")
    if getattr(fields.get("values"), "dtype", None) == np.float64:
        as_numbers(fields["values"], lambda k: f"value {k}")
    if not isinstance(fields.get("name", ""), str):
        raise ValueError("name must be text")
    return result
