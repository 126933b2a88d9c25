"""Seeded random games for experiments.

`rng` is a seed or a ``numpy.random.Generator``. numpy's global generator is never touched.
"""

from typing import Any

import numpy as np

from cgt.core.arguments import require_count
from cgt.core.combination import LinearCombination
from cgt.core.game import Game
from cgt.core.limits import MAX_TABULATED, require_at_most
from cgt.core.numbers import Array
from cgt.core.players import Players, Roster
from cgt.games.coverage import CoverageGame
from cgt.games.facility import FacilityLocationGame
from cgt.games.table import TableGame
from cgt.games.unanimity import UnanimityGame
from cgt.games.voting.weighted import WeightedVotingGame


def random_table(players: Players, *, high: int | None = None, rng: Any = None) -> TableGame:
    """A table of independent worths, with 0 for the empty coalition.

    Parameters
    ----------
    players : int or sequence of hashable
    high : int, optional
        Draw integers from 0 to `high`, which gives ties. The default is floats in [0, 1).
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    TableGame

    Examples
    --------
    >>> import cgt
    >>> cgt.games.random_table(3, high=9, rng=0).values.shape
    (8,)
    """
    labels, generator = Roster(players).labels, np.random.default_rng(rng)
    require_at_most(len(labels), MAX_TABULATED, "a random table", hint="")
    size = 1 << len(labels)
    worths: Array
    if high is None:
        worths = generator.random(size)
    else:
        worths = generator.integers(require_count(high, "high"), size=size, endpoint=True)
    worths[0] = 0
    return TableGame(worths, labels)


def random_voting(
    players: Players, *, high: int = 100, quota: Any = "majority", rng: Any = None
) -> WeightedVotingGame:
    """A weighted voting game with independent integer weights from 1 to `high`.

    Parameters
    ----------
    players : int or sequence of hashable
    high : int
    quota : number or str
        As for `WeightedVotingGame`.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    WeightedVotingGame

    Examples
    --------
    >>> import cgt
    >>> cgt.games.random_voting(50, quota="2/3", rng=0).n
    50
    """
    labels, high = Roster(players).labels, require_count(high, "high")
    weights = np.random.default_rng(rng).integers(1, high, size=len(labels), endpoint=True)
    return WeightedVotingGame(weights, quota, labels)


def random_coverage(
    players: Players,
    *,
    elements: int | None = None,
    density: float = 0.3,
    high: int = 1,
    rng: Any = None,
) -> CoverageGame:
    """A coverage game in which each player covers each element independently.

    Parameters
    ----------
    players : int or sequence of hashable
    elements : int, optional
        How many elements there are. The default is twice the number of players.
    density : float
        The chance that a player covers an element.
    high : int
        Elements have integer weights from 1 to `high`.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    CoverageGame

    Examples
    --------
    >>> import cgt
    >>> cgt.games.random_coverage(3, elements=5, density=1, rng=0)({0})
    5
    """
    labels, generator = Roster(players).labels, np.random.default_rng(rng)
    elements = 2 * len(labels) if elements is None else require_count(elements, "elements")
    if not 0 <= density <= 1:
        raise ValueError(f"density must be from 0 to 1, not {density}")
    sizes = generator.binomial(elements, density, size=len(labels))
    sets = [generator.choice(elements, size, replace=False).tolist() for size in sizes]
    weights = generator.integers(1, require_count(high, "high"), size=elements, endpoint=True)
    return CoverageGame(sets, weights, labels)


def random_facility_location(
    players: Players, *, clients: int = 20, rng: Any = None
) -> FacilityLocationGame:
    """A facility location game with independent benefits in [0, 1).

    Parameters
    ----------
    players : int or sequence of hashable
    clients : int
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    FacilityLocationGame

    Examples
    --------
    >>> import cgt
    >>> 0 < cgt.games.random_facility_location(4, clients=3, rng=0)({0, 1}) < 3
    True
    """
    labels = Roster(players).labels
    shape = len(labels), require_count(clients, "clients")
    return FacilityLocationGame(np.random.default_rng(rng).random(shape), labels)


def random_unanimity_sum(
    players: Players, *, terms: int = 20, order: int = 3, convex: bool = False, rng: Any = None
) -> Game:
    """A sum of unanimity games: interactions of a known order, solved exactly at any size.

    Parameters
    ----------
    players : int or sequence of hashable
    terms : int
        How many unanimity games to add.
    order : int
        Each has from 1 to `order` members.
    convex : bool
        Coefficients are standard normal. With `convex` they are made positive, so that the
        game is monotone and convex.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    Game

    Examples
    --------
    >>> import cgt
    >>> len(cgt.shapley(cgt.games.random_unanimity_sum(500, order=4, rng=0)))
    500
    """
    roster, generator = Roster(players), np.random.default_rng(rng)
    largest = min(require_count(order, "order"), len(roster))
    sizes = generator.integers(1, largest, size=require_count(terms, "terms"), endpoint=True)
    chosen = [generator.choice(len(roster), size, replace=False) for size in sizes]
    games: list[Game] = [UnanimityGame([roster.labels[i] for i in c], roster) for c in chosen]
    factors = generator.standard_normal(terms)
    return LinearCombination(games, (np.abs(factors) if convex else factors).tolist(), 0)
