"""Power in simple games: the Shapley-Shubik index and Banzhaf's swing counts."""

from dataclasses import replace

from cgt.base.game import Game, exact_twin, require_game
from cgt.base.numbers import as_numbers
from cgt.base.weighting import Banzhaf, Shapley, Weighting
from cgt.results.allocation import Allocation
from cgt.running.resources import CheckpointLike, managed
from cgt.solutions.power.simple import require_simple_ends, simple_blocks
from cgt.solutions.values.semivalues import solve
from cgt.structure.rules import is_simple


def solve_simple(game: Game, weighting: Weighting) -> Allocation:
    """A semivalue of a game that must be simple."""
    if is_simple(game):
        return solve(game, weighting)
    require_simple_ends(exact_twin(game) if weighting.exact else game)
    return solve(game, weighting, simple_blocks)


def shapley_shubik(
    game: Game, exact: bool = False, *, n_jobs: int | None = None, checkpoint: CheckpointLike = None
) -> Allocation:
    """The Shapley-Shubik index: the share of orderings in which each player is the pivot.

    Parameters
    ----------
    game : Game
        A simple game: worths are 0 or 1, the empty coalition loses, the grand coalition wins,
        and a winning coalition still wins with more members.
    exact : bool
        Return Fractions.
    n_jobs, checkpoint
        As for `shapley`.

    Returns
    -------
    Allocation

    Raises
    ------
    ValueError
        If the game is not simple. The message names a coalition that shows it.

    Examples
    --------
    >>> import cgt
    >>> cgt.shapley_shubik(cgt.WeightedVotingGame([3, 2, 1], quota=3), exact=True).values
    array([Fraction(2, 3), Fraction(1, 6), Fraction(1, 6)], dtype=object)
    """
    require_game(game)
    with managed(game, n_jobs, checkpoint) as game:
        result = solve_simple(game, Shapley(game.n, exact))
    return replace(result, name="Shapley-Shubik index")


def banzhaf_swings(game: Game) -> Allocation:
    """The number of losing coalitions that each player turns into winning ones.

    Parameters
    ----------
    game : Game
        A simple game, as for `shapley_shubik`.

    Returns
    -------
    Allocation
        Exact integers, however large.

    Examples
    --------
    >>> import cgt
    >>> cgt.banzhaf_swings(cgt.games.voting_body("eec-1958")).values
    array([10, 10, 10,  6,  6,  0])
    """
    require_game(game)
    chances = solve_simple(game, Banzhaf(game.n, exact=True)).values
    swings = as_numbers([int(chance * 2 ** (game.n - 1)) for chance in chances], str)
    return Allocation.of(game, "Banzhaf swings", swings, 0)
