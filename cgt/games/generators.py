"""Seeded random games for experiments.

`rng` is a seed or a ``numpy.random.Generator``. numpy's global generator is never touched.
"""

from typing import Any

import numpy as np

from cgt._util.arguments import require_count
from cgt.base.combination import combine
from cgt.base.game import Game
from cgt.base.limits import MAX_TABULATED, TooLargeError, require_at_most
from cgt.base.numbers import Array
from cgt.base.players import Players, Roster
from cgt.games.classical.coverage import CoverageGame
from cgt.games.classical.unanimity import UnanimityGame
from cgt.games.operations.facility import FacilityLocationGame
from cgt.games.table import TableGame
from cgt.games.voting.weighted import WeightedVotingGame

MAX_COVERED, MAX_BENEFITS, MAX_FLAGS = 50_000_000, 250_000_000, 2_000_000_000
# Even on few players, a game takes about this many bytes.
_FLAGS_PER_GAME = 1000


def _require_few(count: float, most: int, what: str) -> None:
    if count > most:
        raise TooLargeError(f"this random game has {count:,.0f} {what}, and the limit is {most:,}")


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
    labels, generator = Roster(players), np.random.default_rng(rng)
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
    labels, high = Roster(players), require_count(high, "high")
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
    labels, generator = Roster(players), np.random.default_rng(rng)
    elements = 2 * len(labels) if elements is None else require_count(elements, "elements")
    if not 0 <= density <= 1:
        raise ValueError(f"density must be from 0 to 1, not {density}")
    _require_few(max(len(labels) * elements * density, elements), MAX_COVERED, "covered elements")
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
    labels = Roster(players)
    shape = len(labels), require_count(clients, "clients")
    _require_few(shape[0] * shape[1], MAX_BENEFITS, "benefits")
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
    terms = require_count(terms, "terms")
    _require_few(terms * max(len(roster), _FLAGS_PER_GAME), MAX_FLAGS, "flags of membership")
    sizes = generator.integers(1, largest, size=terms, endpoint=True)
    chosen = [generator.choice(len(roster), size, replace=False) for size in sizes]
    games: list[Game] = [UnanimityGame([roster[i] for i in c], roster) for c in chosen]
    factors = generator.standard_normal(terms)
    return combine(zip((np.abs(factors) if convex else factors).tolist(), games, strict=True))
