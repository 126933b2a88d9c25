"""The vertices of the core, by cutting the set of imputations one coalition at a time."""

from fractions import Fraction

import numpy as np

from cgt.core.enumeration import masks_at
from cgt.core.game import Game, require_game
from cgt.core.limits import TooLargeError, require_at_most
from cgt.core.numbers import Array, Masks, to_result
from cgt.solutions.stability.span import Span
from cgt.solutions.stability.surplus import TOLERANCE, Surplus

MAX_PLAYERS = 20
MAX_VERTICES = 20_000
_CELLS_AT_ONCE = 2**22


def _edges(tight: Masks, kept: Array, cut: Array, n: int) -> Array:
    """The adjacent pairs: no third vertex is tight wherever both of the two are."""
    flags, edges = tight.astype(np.float32), [np.zeros((0, 2), dtype=np.int64)]
    step = max(_CELLS_AT_ONCE // len(flags), 1)
    for start in range(0, len(cut), step):
        ends, others = np.nonzero(flags[cut[start : start + step]] @ flags[kept].T >= n - 2)
        pairs = np.c_[kept[others], cut[start + ends]]
        for part in np.array_split(pairs, len(pairs) // step + 1):
            shared = flags[part[:, 0]] * flags[part[:, 1]]
            sharers = (shared @ flags.T == shared.sum(axis=1, keepdims=True)).sum(axis=1)
            edges.append(part[sharers == 2])
    return np.vstack(edges)


def _vertices(surplus: Surplus) -> Array:
    """The vertices, as shares of the gains."""
    n, unit, span = surplus.n, float(surplus.unit), Span(surplus.n)
    slack = 0 if surplus.exact else max(TOLERANCE * unit, surplus.rounding)
    total, points = surplus.gain(surplus.grand), to_result(np.eye(n, dtype=int), surplus.exact)
    # If there is nothing to share there is one imputation, and if less than that none.
    count = n if total > slack else int(total >= -slack)
    points, tight, checked = total * points[:count], ~np.eye(n, dtype=bool)[:count], 0
    while checked < len(points):
        if surplus.exact:
            place = surplus.worst_exactly(points[checked], Fraction(0), span)
        else:
            found = surplus.worst(points[checked] / unit, 2 * slack / unit, span, 1)
            place = next(iter(found.tolist()), None)
        if place is None:
            checked += 1
            continue
        spare = points[:, masks_at(np.array([place]), n)[0]].sum(axis=1) - surplus.gain(place)
        stays = spare >= -slack
        inner, outer = _edges(tight, np.flatnonzero(spare > slack), np.flatnonzero(~stays), n).T
        if np.count_nonzero(stays) + len(inner) > MAX_VERTICES:
            raise TooLargeError(
                f"listing this core's vertices takes more than {MAX_VERTICES:,} points; "
                "cgt.check_core and cgt.nucleolus do not need them"
            )
        along = (spare[inner] / (spare[inner] - spare[outer]))[:, None]
        on_cut = np.r_[spare[stays] <= slack, np.ones(len(inner), dtype=bool)]
        tight = np.c_[np.vstack([tight[stays], tight[inner] & tight[outer]]), on_cut]
        points = np.vstack([points[stays], points[inner] + along * (points[outer] - points[inner])])
        checked = int(stays[:checked].sum())
    return points


def core_vertices(game: Game, exact: bool = False) -> Array:
    """The extreme points of the core.

    The limits are 20 players and 20,000 points, which admits a convex game of 7 players with all
    of its 5,040.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions.

    Returns
    -------
    numpy.ndarray, shape (vertices, n)
        In dictionary order. It has no rows if the core is empty.

    Examples
    --------
    >>> import cgt
    >>> cgt.core_vertices(cgt.TableGame({"A": 1, "B": 2, "AB": 5}))
    array([[1., 4.],
           [3., 2.]])
    """
    require_game(game)
    require_at_most(game.n, MAX_PLAYERS, "listing the core's vertices", hint="")
    surplus = Surplus(game, exact, "listing the core's vertices")
    shares = _vertices(surplus)
    ranks = np.round((surplus.sign * shares / surplus.unit).astype(float), 7)
    return surplus.to_game(shares[np.lexsort(ranks.T[::-1])]) + 0
