"""Whether pairing a coalition with its complement gives a covariance of at most 0."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from cgt._util.arguments import require_choice, require_level
from cgt._util.display import show
from cgt.base.game import Game
from cgt.base.numbers import Array, Number, scalar
from cgt.base.saving import Savable
from cgt.properties.claims import CLAIMS
from cgt.properties.verifier import Method, Verifier
from cgt.results.check import Check
from cgt.theory.moments import contribution_errors, moments_of
from cgt.theory.sampled import CovarianceBound, sampled_bounds


@dataclass(frozen=True, repr=False)
class CovarianceWitness(Savable):
    """A player, and a rank unless it is free, at which pairing adds variance."""

    player: Hashable
    rank: int | None
    covariance: Number
    paired_variance: Number
    bound: Number

    def __repr__(self) -> str:
        rank = "" if self.rank is None else f" at rank {self.rank}"
        covariance, paired, bound = map(show, (self.covariance, self.paired_variance, self.bound))
        return (
            f"Cov(X, Y) <= 0 fails for player {self.player!r}{rank}: it is {covariance}\n"
            f"Var((X + Y)/2) <= (Var X + Var Y)/4 fails: {paired} > {bound}"
        )


@dataclass(frozen=True, repr=False)
class CovarianceCheck(Check):
    """A `Check` of the conclusion, with the hypotheses and the numbers beside it."""

    hypotheses: dict[str, Check] = field(default_factory=dict)
    covariance: Array | None = None
    paired_variance: Array | None = None
    bound: Array | None = None
    tests: tuple[CovarianceBound, ...] = ()

    def lines(self) -> list[str]:
        """The verdict and the evidence, and then each hypothesis."""
        return [
            *super().lines(),
            *(f"hypothesis {h.lines()[0]}" for h in self.hypotheses.values()),
        ]


def _enumerated(verifier: Verifier, name: str, by_rank: bool) -> CovarianceCheck:
    game, worths = verifier.game, verifier.worths
    moments = moments_of(game, worths.measured, exact=worths.given.dtype != np.float64)
    if by_rank:
        covariance, bound = moments.covariance, (moments.variance + moments.variance[:, ::-1]) / 4
    else:
        covariance, bound = moments.permutation_covariance, (moments.within + moments.between) / 2
    paired = bound + covariance / 2

    def witness(flat: int) -> Any:
        at = np.unravel_index(flat, covariance.shape)
        numbers = (scalar(array[at]) for array in (covariance, paired, bound))
        return CovarianceWitness(game.players[at[0]], int(at[1]) if by_rank else None, *numbers)

    if worths.symbolic:
        from cgt.properties.symbolic import relation_to_zero

        relations = [
            (relation_to_zero(c, "<="), partial(witness, k)) for k, c in enumerate(covariance.flat)
        ]
        check = verifier.solve(name, relations, worths.given)
    else:
        # An error of t in the contributions moves a covariance by about t times their spread.
        slack = np.zeros(1, dtype=int)
        if worths.errors is not None and np.any(covariance > 0):
            t = np.array([contribution_errors(worths.errors.everywhere, i) for i in range(game.n)])
            t = t + t[:, ::-1] if by_rank else 2 * t.max(axis=1)
            slack = t * (t + 4 * np.sqrt(bound.astype(float)))
        violated = covariance > slack
        worst = (
            witness(int(np.argmax(np.where(violated, covariance, 0)))) if violated.any() else None
        )
        check = Check(name, worst is None, "by enumeration", worst, float(slack.max()))
    return CovarianceCheck(
        **vars(check), covariance=covariance, paired_variance=paired, bound=bound
    )


def _sampled(verifier: Verifier, name: str, by_rank: bool, level: float) -> CovarianceCheck:
    tests = tuple(sampled_bounds(verifier, by_rank, level))
    worst = max(tests, key=lambda test: test.low, default=None)
    if worst is not None and worst.low > 0:
        basis = f"by sampling, at {100 * level:g}% confidence over {len(tests)} tests"
        return CovarianceCheck(name, False, basis, worst, tests=tests)
    return CovarianceCheck(name, None, f"none of {len(tests)} tests is significant", tests=tests)


def check_antithetic_covariance(
    game: Game,
    scope: Literal["rank", "permutation"] = "rank",
    *,
    method: Method = "auto",
    budget: int | None = None,
    level: float = 0.95,
    rng: Any = 0,
) -> CovarianceCheck:
    """Whether Cov(X, Y) <= 0 for every player, and so Var((X + Y)/2) <= (Var X + Var Y)/4.

    X is a player's marginal contribution to a random coalition, and Y that to its complement
    among the other players. The OPS paper's Theorem 2 claims this at each rank of a monotone
    submodular game, which is false. Over whole permutations it holds for every submodular game
    and every convex one. The verdict is on the conclusion alone.

    Parameters
    ----------
    game : Game
    scope : {"rank", "permutation"}
        Whether the coalition has a fixed size, or is the player's predecessors in an ordering.
    method : {"auto", "enumerate", "search"}
        "auto" enumerates up to 26 players. Past that, or given a `budget`, it samples: half of
        the evaluations screen the players and ranks, and the rest test the ten most suspect.
    budget : int, optional
        Evaluations for the sampled test, 100,000 by default. Each hypothesis may use as many.
    level : float
        The joint confidence of the sampled bounds, by Bonferroni's correction. They rest on the
        central limit theorem.
    rng : int or numpy.random.Generator

    Returns
    -------
    Check
        It also has `hypotheses`, a dict of checks. After enumeration it has the arrays
        `covariance`, `paired_variance` and `bound`, which are Fractions unless the game has
        floats. After sampling it has `tests`, each with a `covariance`, `low` and `high`.

    Examples
    --------
    >>> import cgt
    >>> game = cgt.CoverageGame([{"x", "y"}, {"x"}, {"x"}, {"y"}, {"y"}])
    >>> cgt.theory.check_antithetic_covariance(game)
    antithetic covariance <= 0 by rank: no (by enumeration)
      Cov(X, Y) <= 0 fails for player 0 at rank 2: it is 2/9
      Var((X + Y)/2) <= (Var X + Var Y)/4 fails: 2/9 > 1/9
      hypothesis monotone: yes (by construction)
      hypothesis submodular: yes (by construction)
    >>> cgt.theory.check_antithetic_covariance(game, "permutation").covariance[0]
    Fraction(-17, 45)
    """
    require_choice(scope, "scope", ("rank", "permutation"))
    require_level(level)
    verifier = Verifier(game, method, budget, rng, None)
    name, by_rank = f"antithetic covariance <= 0 by {scope}", scope == "rank"
    if verifier.enumerates():
        check = _enumerated(verifier, name, by_rank)
    else:
        check = _sampled(verifier, name, by_rank, level)
    names = ["monotone", "submodular"] + ([] if by_rank else ["convex"])
    return replace(check, hypotheses={key: verifier.check(CLAIMS[key]) for key in names})
