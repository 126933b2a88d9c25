"""Games decided by a voting rule, and how they combine."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from cgt.core.game import Game
from cgt.core.numbers import Array, Masks
from cgt.core.players import Roster
from cgt.core.weighting import Weighting
from cgt.games.voting import power
from cgt.games.voting.rule import Rule, Weights, as_array, join, passes, regrouped, tallies_in


class VotingGame(Game):
    """A simple game made of weighted votes. ``a & b`` needs both to pass, ``a | b`` either."""

    def __init__(self, roster: Roster, rule: Rule) -> None:
        super().__init__(roster)
        self._rule = rule

    @cached_property
    def _tallies(self) -> dict[Weights, Array]:
        return {weights: as_array(weights) for weights in tallies_in(self._rule)}

    def _evaluate(self, masks: Masks) -> Array:
        return passes(self._rule, {key: masks @ array for key, array in self._tallies.items()})

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"simple"})

    def _semivalue(self, weighting: Weighting) -> Array:
        return power.semivalue(self._rule, weighting)

    def _relative_banzhaf(self) -> Array:
        return power.relative_banzhaf(self._rule, self.n)

    def _quota_curve(self, quotas: Sequence[Any], weighting: Weighting, relative: bool) -> Array:
        raise ValueError(
            "a compound rule has several quotas, so it has no one power curve: "
            "build the game again for each quota"
        )

    def _merged(self, roster: Roster, blocks: list[list[int]]) -> Game | None:
        merged = VotingGame(roster, regrouped(self._rule, blocks))
        return merged if merged(roster.labels) else None

    def _join(self, other: object, needs_all: bool) -> VotingGame:
        if not isinstance(other, VotingGame):
            raise TypeError(f"& and | combine voting games, not a {type(other).__name__}")
        order = other._roster.order_of(self._roster)
        rule = join(needs_all, self._rule, regrouped(other._rule, [[i] for i in order]))
        return VotingGame(self._roster, rule)

    def __and__(self, other: VotingGame) -> VotingGame:
        return self._join(other, needs_all=True)

    def __or__(self, other: VotingGame) -> VotingGame:
        return self._join(other, needs_all=False)
