"""Null, veto, dictator and symmetric players."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from cgt.base.game import exact_twin, measure
from cgt.base.limits import TooLargeError
from cgt.base.numbers import Array, holds_symbols, is_symbolic
from cgt.base.weighting import Banzhaf
from cgt.properties.claims import Decides, Swap
from cgt.properties.verifier import Verifier
from cgt.results.check import Check
from cgt.structure.semivalues import semivalue_of


class Roles:
    """Checks of the players of one game, by position."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier, self._game = verifier, verifier.game

    @cached_property
    def _power(self) -> Array | None:
        """Exact Banzhaf values, where they decide roles and a closed form gives them."""
        if not (self._verifier.guarantees("monotone") or self._verifier.guarantees("additive")):
            return None
        twin = exact_twin(self._game)
        if (
            self._verifier.guarantees("additive")
            and measure(twin, np.eye(1, twin.n, dtype=bool)).rounded
        ):
            return None  # Its values would be differences of floats.
        try:
            values = semivalue_of(twin, Banzhaf(self._game.n, exact=True))
        except TooLargeError:
            return None
        return None if values is None or any(map(is_symbolic, values)) else values

    def _swap(self, claim: Swap, known: bool | None, explain: bool) -> Check:
        if known or (known is False and not explain):
            return Check(claim.name, known, "by the Banzhaf values")
        check = self._verifier.check(claim)
        if known is False and check.holds is not False:
            return Check(claim.name, False, "by the Banzhaf values")
        return check

    def null(self, i: int, explain: bool = True) -> Check:
        """The player changes no worth. Without `explain`, a witness may be left out."""
        known = None if self._power is None else bool(self._power[i] == 0)
        return self._swap(Swap(f"{self._game.players[i]!r} is null", [i], []), known, explain)

    def symmetric(self, i: int, j: int, explain: bool = True) -> Check:
        """Swapping the two changes no worth."""
        name = f"{self._game.players[i]!r} and {self._game.players[j]!r} are symmetric"
        if i == j:
            return Check(name, True, "by definition")
        known = None
        if self._power is not None:
            # Symmetric players have equal power. Where weights rank them, so do no others.
            equal = bool(self._power[i] == self._power[j])
            ranked = self._verifier.guarantees("weighted") or self._verifier.guarantees("additive")
            known = equal if ranked or not equal else None
        return self._swap(Swap(name, [i], [j]), known, explain)

    def decides(self, i: int, dictates: bool) -> Check:
        """The player has a veto, or is a dictator."""
        verifier, n = self._verifier, self._game.n
        role = "is a dictator" if dictates else "has a veto"
        claim = Decides(f"{self._game.players[i]!r} {role}", i, dictates)
        if (undecided := verifier.over_budget(claim.name)) is not None:
            return undecided
        if not verifier.guarantees("monotone") or holds_symbols(verifier.ends):
            check = verifier.check(claim)
        else:
            ((_, violated, slack, found),) = verifier.sample(claim, [claim.extremes(n)])
            check = Check(
                claim.name, not violated, "by monotonicity", found if violated else None, slack
            )
        if dictates and check.holds is not False and self._gains_nothing():
            ends = [np.full(n, False)], [np.full(n, True)]
            witness = verifier.witness("!=", [], list(ends), verifier.ends)
            return replace(
                check, holds=False, basis="by evaluation", witness=witness, condition=None
            )
        if dictates and check.holds is not False and check.condition is not None:
            from sympy import Ne

            needed = [check.condition, Ne(verifier.ends[1] - verifier.ends[0], 0)]
            return verifier.solve(
                claim.name, [(part, lambda: None) for part in needed], verifier.ends
            )
        return check

    def _gains_nothing(self) -> bool:
        ends = self._verifier.measured_ends
        gain = ends.values[1] - ends.values[0]
        return bool(gain == 0 if is_symbolic(gain) else abs(gain) <= ends.errors().sum())

    def those(self, check: Callable[[int], Check]) -> tuple[Hashable, ...] | None:
        """The players who pass a check, or None as soon as it is undecided for one."""
        found, limit = [], self._verifier.spent + self._verifier.budget + 8 * self._game.n
        for i, player in enumerate(self._game.players):
            holds = check(i).holds
            if holds is None or self._verifier.spent > limit:
                return None
            found += [player] if holds else []
        return tuple(found)

    def classes(self) -> tuple[tuple[Hashable, ...], ...] | None:
        """The sets of two or more symmetric players, or None if that is undecided."""
        limit = self._verifier.spent + self._verifier.budget
        candidates: dict[object, list[list[int]]] = {}
        for i in range(self._game.n):
            known = candidates.setdefault(None if self._power is None else self._power[i], [])
            for members in known:
                holds = self.symmetric(members[0], i, explain=False).holds
                if holds is None or self._verifier.spent > limit:
                    return None
                if holds:
                    members.append(i)
                    break
            else:
                known.append([i])
        found = sorted(c for known in candidates.values() for c in known if len(c) > 1)
        return tuple(tuple(self._game.players[i] for i in members) for members in found)
