"""The moments of marginal contributions, by player and rank."""

from fractions import Fraction
from typing import Any

import numpy as np

from cgt.core.display import Tabular, show
from cgt.core.enumeration import sizes_of, tabulate
from cgt.core.extras import optional
from cgt.core.game import Game, require_game
from cgt.core.lattice import without_and_with
from cgt.core.marginals import sum_by_size
from cgt.core.numbers import Array, keeps_type, magnitude, summable, to_result
from cgt.core.players import Roster
from cgt.core.progress import Progress
from cgt.core.weighting import binomials

MAX_PLAYERS = 26
MAX_EXACT = 22


class RankMoments(Tabular):
    """Moments of X, a player's marginal contribution to a random coalition of each size.

    Y is the contribution to the complement of that coalition among the other players.

    Attributes
    ----------
    mean, variance, covariance : numpy.ndarray, shape (n, n)
        E[X], Var(X) and Cov(X, Y), indexed by player and rank.
    players : tuple

    Examples
    --------
    >>> import cgt
    >>> moments = cgt.theory.rank_moments(cgt.WeightedVotingGame([2, 1, 1], 3), exact=True)
    >>> moments.shapley[1], moments.within[1], moments.between[1]
    (Fraction(1, 6), Fraction(1, 12), Fraction(1, 18))
    """

    def __init__(self, roster: Roster, mean: Array, variance: Array, covariance: Array) -> None:
        self.players, self.mean, self.variance, self.covariance = (
            roster.labels,
            mean,
            variance,
            covariance,
        )

    def _over_ranks(self, values: Array) -> Array:
        return to_result(values.sum(axis=1) / len(self.players), values.dtype == object)

    @property
    def shapley(self) -> Array:
        """The Shapley values: the mean over ranks of the rank means (Lemma 1)."""
        return self._over_ranks(self.mean)

    @property
    def _offsets(self) -> Array:
        steps = self.mean - self.mean[:, :1]  # Equal means then differ by exactly 0.
        return steps - self._over_ranks(steps)[:, None]

    @property
    def within(self) -> Array:
        """The part of the variance of X in a random ordering that lies within ranks."""
        return self._over_ranks(self.variance)

    @property
    def between(self) -> Array:
        """The part that lies between ranks, which stratification removes."""
        return self._over_ranks(self._offsets**2)

    @property
    def permutation_covariance(self) -> Array:
        """Cov(X, Y) between a random ordering and its reverse, with the rank not fixed."""
        offsets = self._offsets
        return self._over_ranks(self.covariance + offsets * offsets[:, ::-1])

    def to_pandas(self) -> Any:
        """A tidy DataFrame with a row for each player and rank."""
        n = len(self.players)
        columns = [[p for p in self.players for _ in range(n)], list(range(n)) * n]
        columns += [array.ravel().tolist() for array in (self.mean, self.variance, self.covariance)]
        return optional("pandas", "ml").DataFrame(dict(zip(self._header(), columns, strict=True)))

    def __len__(self) -> int:
        return self.mean.size

    def _title(self) -> str:
        return "Moments of marginal contributions"

    def _header(self) -> list[str]:
        return ["player", "rank", "mean", "variance", "covariance"]

    def _row(self, position: int) -> list[str]:
        at = divmod(position, len(self.players))
        moments = (show(array[at]) for array in (self.mean, self.variance, self.covariance))
        return [str(self.players[at[0]]), str(at[1]), *moments]


def _float_moments(marginals: Array, sets: Array) -> list[Array]:
    sizes, counts = sizes_of(len(sets) - 1), sets.astype(float)
    # Measuring from one member of each rank gives a constant rank a variance of exactly 0.
    anchors = marginals[(1 << np.arange(len(sets))) - 1]
    offsets = marginals - anchors[sizes]
    shift = np.bincount(sizes, offsets) / counts
    offsets -= shift[sizes]
    spreads = [np.bincount(sizes, offsets * other) / counts for other in (offsets, offsets[::-1])]
    return [anchors + shift, *spreads]


def _exact_moments(marginals: Array, sets: Array) -> list[Array]:
    if marginals.dtype == np.int64:
        marginals = summable(marginals, len(marginals) * magnitude(marginals))
    inverse = Fraction(1) / sets
    # Read backwards, a table lists the complements.
    mean, square, product = (
        sum_by_size(terms).astype(object) * inverse
        for terms in (marginals, marginals * marginals, marginals * marginals[::-1])
    )
    return [mean, square - mean * mean, product - mean * mean[::-1]]


def moments_of(game: Game, table: Array, exact: bool) -> RankMoments:
    """The moments of a table in bitmask order."""
    n, rows = game.n, []
    sets, of_player = (
        binomials(n - 1),
        _float_moments if table.dtype == np.float64 else _exact_moments,
    )
    with Progress(n, "players") as progress:
        for i in range(n):
            without, joined = without_and_with(table, i)
            rows.append(of_player((joined - without).ravel(), sets))
            progress.advance()
    exact = exact or keeps_type(table)
    mean, variance, covariance = (to_result(np.array(m), exact) for m in zip(*rows, strict=True))
    if noise := game._rounding_error(table):  # Rounding is not variation.
        still = variance <= noise**2
        variance[still], covariance[still | still[:, ::-1]] = 0, 0
        level = np.ptp(mean, axis=1) <= noise
        mean[level] = mean[level, :1]
    return RankMoments(game._roster, mean, variance, covariance)


def rank_moments(game: Game, exact: bool = False) -> RankMoments:
    """The mean, variance and antithetic covariance of marginal contributions, by enumeration.

    The limit is 26 players in floats, and 22 in Fractions.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions. A game of Fractions or sympy expressions keeps its type anyway.

    Returns
    -------
    RankMoments

    Examples
    --------
    >>> import cgt
    >>> game = cgt.CoverageGame([{"x", "y"}, {"x"}, {"x"}, {"y"}, {"y"}])
    >>> cgt.theory.rank_moments(game, exact=True).covariance[0, 2]
    Fraction(2, 9)
    """
    require_game(game)
    exact = exact or game._keeps_type
    most = MAX_EXACT if exact else MAX_PLAYERS
    table = tabulate(game._exact() if exact else game, "computing rank moments", most)
    return moments_of(game, table, exact)
