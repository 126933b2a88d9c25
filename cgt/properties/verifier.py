"""Decide claims about one game: by construction, by enumeration, or by search."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

import numpy as np

from cgt.core.arguments import require_choice, require_count
from cgt.core.check import Check, Witness
from cgt.core.enumeration import places_of
from cgt.core.game import Game, batch_size, require_game
from cgt.core.guarantees import implied_by
from cgt.core.limits import require_at_most
from cgt.core.numbers import Array, Masks, holds_symbols, scalar
from cgt.core.progress import Progress
from cgt.kernels.runtime import on_threads
from cgt.properties.claims import CLAIMS, MAX_PROVED, Claim, Stage
from cgt.properties.worths import Worths, require_tolerance, worths_of

Method: TypeAlias = Literal["auto", "enumerate", "search"]
Violations: TypeAlias = tuple[int, int, int]

DEFAULT_BUDGET = 100_000
# Up to here numpy is quicker than loading a compiled kernel.
_UNCOMPILED_PLAYERS = 12
_WIDE_INSTANCES = 256


def excess(relation: str, left: list[Array], right: list[Array]) -> Array:
    """By how much each instance breaks the relation; 0 or less where it holds."""
    difference = sum(a - b for a, b in zip(left, right, strict=True))
    return np.asarray(
        abs(difference) if relation == "=" else difference if relation == "<=" else -difference
    )


class Verifier:
    """Checks of one game, which share its table, its options and one random generator."""

    def __init__(
        self, game: Game, method: Method, budget: int | None, rng: Any, tolerance: float | None
    ) -> None:
        require_game(game)
        require_choice(method, "method", ("auto", "enumerate", "search"))
        require_tolerance(tolerance)
        if method == "enumerate" and budget is not None:
            raise ValueError("budget limits a search, and method='enumerate' does not search")
        self.game, self.tolerance, self._method, self._rng = game, tolerance, method, rng
        self.spent = 0
        self._asked_to_search = method == "search" or budget is not None
        self.budget = DEFAULT_BUDGET if budget is None else require_count(budget, "budget", 6)

    @cached_property
    def generator(self) -> np.random.Generator:
        """The source of all random instances."""
        return np.random.default_rng(self._rng)

    @cached_property
    def worths(self) -> Worths:
        """The game's table."""
        return worths_of(self.game, self.tolerance, MAX_PROVED)

    def guarantees(self, name: str) -> bool:
        """Whether the game's family has a property by construction, and that may be used."""
        return self._method == "auto" and name in implied_by(self.game._properties)

    def enumerates(self, most: int = MAX_PROVED) -> bool:
        """Whether to go through all instances of a claim that allows `most` players."""
        if self._method == "enumerate":
            require_at_most(self.game.n, most, "this proof", "method='search' works at any size")
        return not self._asked_to_search and self.game.n <= most

    def check(self, claim: Claim) -> Check:
        """The best verdict that the options allow."""
        if self.guarantees(claim.name):
            return Check(claim.name, True, "by construction")
        if not self.enumerates(claim.most_players):
            if claim.most_players < MAX_PROVED and self.enumerates():
                stronger = self.check(CLAIMS["convex" if claim.relation == ">=" else "submodular"])
                if stronger.holds:
                    return replace(stronger, name=claim.name, basis=f"since it is {stronger.name}")
            return self.search(claim)
        if self.worths.symbolic:
            return self.solve(claim.name, self.relations(claim))
        stages = claim.stages(self.game.n)
        if self.worths.tolerance:  # Steps that each hide in the tolerance may add up to more.
            wide = claim.draw(np.random.default_rng(0), _WIDE_INSTANCES, self.game.n)
            stages.append(Stage(lambda: iter([(places_of(wide[0]), places_of(wide[1]))])))
        for count, s, t in self.scan(claim, stages):
            if count:
                return Check(
                    claim.name,
                    False,
                    "by enumeration",
                    self.witness_at(claim, s, t),
                    self.worths.tolerance,
                )
        return Check(claim.name, True, "by enumeration", tolerance=self.worths.tolerance)

    def scan(self, claim: Claim, stages: list[Stage]) -> Iterator[Violations]:
        """For each part of the enumeration, the count of violations and the worst instance."""
        table, slack = self.worths.scaled, self.worths.slack
        compiled = table.dtype != object and self.game.n > _UNCOMPILED_PLAYERS

        def run(stage: Stage) -> Iterable[Violations]:
            if compiled and stage.scan:
                return [stage.scan(table, slack)]
            return (worst_of(s, t) for s, t in stage.instances())

        def worst_of(s: Array, t: Array) -> Violations:
            left, right = ([table[places] for places in side] for side in claim.sides(s, t))
            amounts = excess(claim.relation, left, right)
            k = np.argmax(amounts)
            return int(np.count_nonzero(amounts > slack)), int(s[k]), int(t[k])

        threads = len(stages) if compiled and self.game.n >= 18 else 1
        with Progress(len(stages), "stages") as progress:
            for found in on_threads(run, stages, threads):
                yield from found
                progress.advance()

    def witness(
        self, relation: str, named: list[Any], sides: list[list[Any]], worths: Any
    ) -> Witness:
        """A witness from coalitions as places or masks, and the worths of the sides in turn."""
        roster, values = self.game._roster, map(scalar, worths)
        left, right = (
            tuple((frozenset(roster.coalition(c)), next(values)) for c in side) for side in sides
        )
        coalitions = tuple(frozenset(roster.coalition(c)) for c in named)
        return Witness(coalitions, left, relation, right, roster.labels)

    def witness_at(self, claim: Claim, s: int, t: int) -> Witness:
        """The witness for an instance given by table places."""
        left, right = claim.sides(s, t)
        return self.witness(claim.relation, [s, t], [left, right], self.worths.given[left + right])

    def relations(self, claim: Claim) -> Iterator[tuple[Any, Callable[[], Witness]]]:
        """Each distinct instance of a symbolic table as a sympy relation, with its witness."""
        from cgt.properties.symbolic import relation_to_zero

        table, seen = self.worths.given, set()
        for stage in claim.stages(self.game.n):
            for s, t in stage.instances():
                left, right = (sum(table[places] for places in side) for side in claim.sides(s, t))
                for k, difference in enumerate(left - right):  # type: ignore[arg-type]
                    if difference not in seen:
                        seen.add(difference)
                        witness = partial(self.witness_at, claim, int(s[k]), int(t[k]))
                        yield relation_to_zero(difference, claim.relation), witness

    def solve(self, name: str, relations: Iterable[tuple[Any, Callable[[], Any]]]) -> Check:
        """The verdict on a symbolic game."""
        from cgt.properties.symbolic import verdict

        return verdict(name, relations)

    def evaluate(self, masks: Masks) -> Array:
        """Worths that can be compared one by one."""
        worths = self.game.evaluate(masks)
        self.spent += len(masks)
        if holds_symbols(worths):
            raise TypeError("a search compares numbers: substitute values for the game's symbols")
        return worths

    def slack_for(self, worths: Array) -> float:
        """The tolerance for sampled worths."""
        return self.game._rounding_error(worths) if self.tolerance is None else self.tolerance

    def sample(
        self, claim: Claim, batches: Iterable[tuple[Masks, Masks]]
    ) -> Iterator[tuple[Array, float, Witness]]:
        """For each batch of instances: their excesses, the tolerance, and the worst of them."""
        slack = self.slack_for(self.ends)
        for s, t in batches:
            left, right = claim.sides(s, t)
            worths = self.evaluate(np.vstack(left + right)).reshape(-1, len(s))
            slack = max(slack, self.slack_for(worths))
            amounts = excess(claim.relation, list(worths[: len(left)]), list(worths[len(left) :]))
            k = np.argmax(amounts)
            sides = [[masks[k] for masks in side] for side in (left, right)]
            yield amounts, slack, self.witness(claim.relation, [s[k], t[k]], sides, worths[:, k])

    @cached_property
    def ends(self) -> Array:
        """The worths of nobody and of everyone."""
        if "worths" in vars(self):
            return self.worths.given[[0, -1]]
        return self.game._empty_and_grand()

    def batch_sizes(self, evaluations_each: int) -> Iterator[int]:
        """Growing batches of instances that use up the budget, less the two ends."""
        left, size = (self.budget - 2) // evaluations_each, 16
        with Progress(left, "tries") as progress:
            while left:
                size = min(2 * size, batch_size(4 * self.game.n), left)
                yield size
                left -= size
                progress.advance(size)

    def search(self, claim: Claim) -> Check:
        """Look for a counterexample among random instances."""
        sizes = self.batch_sizes(2 * len(claim.sides(0, 0)[0]))
        batches = (claim.draw(self.generator, size, self.game.n) for size in sizes)
        tried, slack = 0, 0.0
        for amounts, slack, witness in self.sample(claim, batches):
            tried += len(amounts)
            if amounts.max() > slack:
                return Check(claim.name, False, "by search", witness, slack)
        return Check(claim.name, None, f"no counterexample in {tried:,} tries", tolerance=slack)
