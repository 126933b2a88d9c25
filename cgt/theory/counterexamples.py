"""Search a family of random games for a counterexample to a claim, and shrink it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from cgt._util.arguments import require_count
from cgt._util.progress import Progress
from cgt.base.game import Game, guarantees, require_game
from cgt.base.saving import Savable
from cgt.base.shortcut import Shortcut
from cgt.base.simpler import shrink
from cgt.games.derived.merged import subgame
from cgt.games.table import TableGame, to_table
from cgt.properties import special
from cgt.properties.claims import CLAIMS
from cgt.properties.verifier import Verifier
from cgt.results.check import Check


class HasSimpler(Protocol):
    """A family that can shrink a counterexample without leaving itself."""

    def known_simpler(self) -> Iterator[Game] | None:
        """Games on the same players that are one step simpler."""


simpler_of = Shortcut(HasSimpler.known_simpler)


@dataclass(frozen=True, repr=False)
class Counterexample(Savable):
    """A shrunk game that refutes a claim, what the claim said of it, and the game as found."""

    _since_format = 2

    game: Game
    verdict: Any
    original: Game

    def __repr__(self) -> str:
        game = self.game
        if type(game).__repr__ is Game.__repr__ and game.n <= 5:  # It would print no numbers.
            game = to_table(game)
        return repr(game) + (f"\n{self.verdict!r}" if isinstance(self.verdict, Check) else "")


def _truth(function: Callable[[Game], Any], game: Game, name: str) -> bool | None:
    verdict = function(game)
    if isinstance(verdict, Check):
        return verdict.holds
    if not isinstance(verdict, bool | np.bool_):
        raise TypeError(f"{name} must return True, False or a Check, not {verdict!r}")
    return bool(verdict)


def _properties(game: Game) -> set[str]:
    verifier = Verifier(game, "auto", None, 0, None)
    checks = [*map(verifier.check, CLAIMS.values()), special.simple(verifier)]
    return {check.name for check in checks if check.holds}


def _simpler_games(game: Game) -> Iterator[Game]:
    for player in game.players if game.n > 1 else ():
        smaller = subgame(game, [other for other in game.players if other != player])
        # A voting game that can no longer be won has left its family.
        if "simple" in guarantees(smaller) or "simple" not in guarantees(game):
            yield smaller
    yield from simpler_of(game) or ()


def find_counterexample(
    claim: Callable[[Game], Any],
    family: Callable[..., Game],
    players: int | Iterable[int] = range(2, 9),
    *,
    given: Callable[[Game], Any] | None = None,
    tries: int = 1000,
    rng: Any = 0,
) -> Check:
    """Look for a random game on which a claim is false, and make it as simple as possible.

    Shrinking drops players, and simplifies the numbers of tables and of voting, coverage and
    facility location games, each within its own class. It tries at most 5,000 steps.

    Parameters
    ----------
    claim : callable
        Takes a game and returns True, False or a `Check`.
    family : callable
        Called as ``family(n, rng=generator)``, like the generators in `cgt.games`.
    players : int or iterable of int
        The sizes to draw, which share the tries in this order.
    given : callable, optional
        The claim's hypothesis, in the same form. Only games that meet it count, while
        shrinking too. Without it, a table keeps the standard properties that it was found with.
    tries : int
    rng : int or numpy.random.Generator

    Returns
    -------
    Check
        False, with a witness that has the shrunk `game`, the claim's `verdict` on it and the
        `original` game. Or None, since a search proves nothing.

    Examples
    --------
    >>> import cgt
    >>> found = cgt.theory.find_counterexample(cgt.check_convex, cgt.games.random_voting)
    >>> found.witness.game.weights, found.witness.game.quota
    (array([1, 1]), 1)
    """
    for name, function in (("claim", claim), ("family", family)):
        if not callable(function):
            raise TypeError(f"{name} must be a function, not {type(function).__name__}")
    sizes = [
        require_count(n, "players")
        for n in (players if isinstance(players, Iterable) else [players])
    ]
    if not sizes:
        raise ValueError("players is empty")
    tries, generator, tested = require_count(tries, "tries"), np.random.default_rng(rng), 0
    title = getattr(claim, "__name__", "claim").replace("<lambda>", "claim")

    def admitted(game: Game) -> bool:
        return given is None or _truth(given, game, "given") is True

    with Progress(tries, "games") as progress:
        for k in range(tries):
            game = family(sizes[k * len(sizes) // tries], rng=generator)
            require_game(game)
            if admitted(game):
                tested += 1
                if _truth(claim, game, "claim") is False:
                    break
            progress.advance()
        else:
            return Check(title, None, f"no counterexample in {tested:,} games")

    kept = _properties(game) if given is None and isinstance(game, TableGame) else set()

    def refutes(candidate: Game) -> bool:
        try:
            fails = admitted(candidate) and _truth(claim, candidate, "claim") is False
        except (ValueError, ArithmeticError, LookupError):  # Too simple for the claim to apply.
            return False
        return fails and (not kept or kept <= _properties(candidate))

    smallest = shrink(game, _simpler_games, refutes)
    witness = Counterexample(smallest, claim(smallest), game)
    return Check(title, False, f"by search, at game {k + 1:,}", witness)
