"""Power in simple games: the Shapley-Shubik index and Banzhaf's swing counts."""

from cgt.core.allocation import Allocation
from cgt.core.game import Game, require_game
from cgt.core.numbers import as_numbers
from cgt.core.weighting import Banzhaf, Shapley, Weighting
from cgt.running.managed import managed
from cgt.running.runner import CheckpointLike
from cgt.solutions.semivalues import solve
from cgt.solutions.simple import require_simple_ends, simple_blocks


def solve_simple(game: Game, weighting: Weighting) -> Allocation:
    """A semivalue of a game that must be simple."""
    if "simple" in game._properties:
        return solve(game, weighting)
    require_simple_ends(game._exact() if weighting.exact else game)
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
    return Allocation(
        "Shapley-Shubik index", game._roster, result.values, result.baseline, result.rule
    )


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
    return Allocation("Banzhaf swings", game._roster, swings, 0, game._rule_note)
