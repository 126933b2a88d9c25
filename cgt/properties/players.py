"""Checks of the roles of players."""

from collections.abc import Hashable
from typing import Any

from cgt.base.game import Game
from cgt.properties.roles import Roles
from cgt.properties.verifier import Method, Verifier
from cgt.results.check import Check


def check_null_player(
    game: Game,
    player: Hashable,
    *,
    method: Method = "auto",
    budget: int | None = None,
    rng: Any = 0,
    tolerance: float | None = None,
) -> Check:
    """Whether a player adds nothing to any coalition.

    Parameters
    ----------
    game : Game
    player : hashable
    method, budget, rng, tolerance
        As for `check_monotone`.

    Returns
    -------
    Check

    Examples
    --------
    >>> import cgt
    >>> cgt.check_null_player(cgt.games.voting_body("eec-1958"), "Luxembourg").holds
    True
    """
    return Roles(Verifier(game, method, budget, rng, tolerance)).null(game.players.position(player))


def check_veto_player(
    game: Game,
    player: Hashable,
    *,
    method: Method = "auto",
    budget: int | None = None,
    rng: Any = 0,
    tolerance: float | None = None,
) -> Check:
    """Whether every coalition without a player is worth the same as the empty one.

    Parameters
    ----------
    game : Game
    player : hashable
    method, budget, rng, tolerance
        As for `check_monotone`.

    Returns
    -------
    Check

    Examples
    --------
    >>> import cgt
    >>> cgt.check_veto_player(cgt.games.voting_body("un-security-council"), "France")
    'France' has a veto: yes (by monotonicity)
    """
    return Roles(Verifier(game, method, budget, rng, tolerance)).decides(
        game.players.position(player), dictates=False
    )


def check_dictator(
    game: Game,
    player: Hashable,
    *,
    method: Method = "auto",
    budget: int | None = None,
    rng: Any = 0,
    tolerance: float | None = None,
) -> Check:
    """Whether a player has a veto and reaches v(N) with any partners, where v(N) is not v({}).

    Parameters
    ----------
    game : Game
    player : hashable
    method, budget, rng, tolerance
        As for `check_monotone`.

    Returns
    -------
    Check

    Examples
    --------
    >>> import cgt
    >>> cgt.check_dictator(cgt.WeightedVotingGame({"A": 3, "B": 1}, 4), "A")
    'A' is a dictator: no (by monotonicity)
      v({'A'}) = v({'A', 'B'}) fails: 0 != 1
    """
    return Roles(Verifier(game, method, budget, rng, tolerance)).decides(
        game.players.position(player), dictates=True
    )


def check_symmetric(
    game: Game,
    first: Hashable,
    second: Hashable,
    *,
    method: Method = "auto",
    budget: int | None = None,
    rng: Any = 0,
    tolerance: float | None = None,
) -> Check:
    """Whether swapping two players changes no coalition's worth.

    Parameters
    ----------
    game : Game
    first, second : hashable
    method, budget, rng, tolerance
        As for `check_monotone`.

    Returns
    -------
    Check

    Examples
    --------
    >>> import cgt
    >>> cgt.check_symmetric(cgt.WeightedVotingGame([49, 49, 2], 51), 0, 2).holds
    True
    """
    return Roles(Verifier(game, method, budget, rng, tolerance)).symmetric(
        game.players.position(first), game.players.position(second)
    )
