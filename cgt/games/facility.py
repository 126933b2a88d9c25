"""Games in which each client uses the best member: facility location and airports."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np

from cgt.core.game import BATCH_CELLS, Game, Kind, batch_size
from cgt.core.numbers import Array, Masks, read_only, to_result
from cgt.core.players import Players, Roster, matrix_by_player, numbers_by_player
from cgt.core.simpler import simpler_arrays
from cgt.core.weighting import Weighting


class FacilityLocationGame(Game):
    """Each client gets the largest benefit that a member offers, and the worth is their sum.

    Semivalues take one sort for each client.

    Parameters
    ----------
    benefits : array_like, dict or DataFrame, shape (players, clients)
        What each player offers each client, not negative.
    players : sequence of hashable, optional
        The labels, if `benefits` has none.
    kind : {"value", "cost"}
        Whether the worths are gains or costs.

    Examples
    --------
    >>> import cgt
    >>> game = cgt.games.FacilityLocationGame({"north": [5, 1], "south": [2, 4]})
    >>> game({"north", "south"}), cgt.shapley(game).to_dict()
    (9, {'north': 4.5, 'south': 4.5})
    """

    _parameters = ("_benefits",)

    def __init__(self, benefits: Any, players: Players | None = None, kind: Kind = "value") -> None:
        roster, self._benefits = matrix_by_player(benefits, players, "benefits", nonnegative=True)
        super().__init__(roster, kind)

    @property
    def _batch_size(self) -> int:
        return batch_size(self.n + self._benefits.shape[1])

    def _evaluate(self, masks: Masks) -> Array:
        benefits = self._benefits
        if benefits.shape[1] < self.n:  # Loop over the shorter side.
            return sum(np.where(masks, column, 0).max(axis=1) for column in benefits.T)  # type: ignore[return-value]
        best = np.zeros((len(masks), benefits.shape[1]), dtype=benefits.dtype)
        for offers, present in zip(benefits, masks.T, strict=True):
            np.maximum(best, offers, out=best, where=present[:, None])
        return best.sum(axis=1)

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"monotone", "submodular"})

    def _semivalue(self, weighting: Weighting) -> Array:
        # Cut a client's benefit into steps. A player gains each step that it reaches, provided
        # that the others who reach it are all absent.
        values = np.zeros(self.n, dtype=object if weighting.exact else float)
        width = max(BATCH_CELLS // self.n, 1)
        for start in range(0, self._benefits.shape[1], width):
            offers = np.ascontiguousarray(self._benefits[:, start : start + width].T)
            order = np.argsort(offers, axis=1)
            steps = np.diff(np.take_along_axis(offers, order, axis=1), axis=1, prepend=0)
            steps = steps.astype(values.dtype)
            ranks = np.flatnonzero((steps != 0).any(axis=0))
            steps[:, ranks] *= weighting.all_absent(self.n - 1 - ranks)
            np.add.at(values, order.ravel(), np.cumsum(steps, axis=1).ravel())
        return values

    def _simpler(self) -> Iterator[Game]:
        clients = self._benefits.shape[1]
        fewer = (np.delete(self._benefits, c, axis=1) for c in range(clients if clients > 1 else 0))
        for benefits in chain(fewer, simpler_arrays(self._benefits)):
            yield FacilityLocationGame(benefits, self.players, self.kind)

    def __repr__(self) -> str:
        if self._benefits.size > 60:
            return super().__repr__()
        benefits = dict(zip(self.players, self._benefits.tolist(), strict=True))
        return f"FacilityLocationGame({benefits}{self._kind_argument})"

    def _merged(self, roster: Roster, blocks: list[list[int]]) -> Game:
        best = np.array([self._benefits[block].max(axis=0) for block in blocks])
        return FacilityLocationGame(best, roster.labels, self.kind)


class AirportGame(FacilityLocationGame):
    """A cost game in which a coalition pays for the longest runway that a member needs.

    Parameters
    ----------
    costs : sequence, dict or Series
        The cost of the runway that each player needs. For several movements of one aircraft
        type, repeat its cost: ``numpy.repeat(costs, movements)``.
    players : sequence of hashable, optional
        The labels, if `costs` has none.

    Examples
    --------
    >>> import cgt
    >>> cgt.shapley(cgt.games.AirportGame({"glider": 6, "jet": 10, "jumbo": 18})).to_dict()
    {'glider': 2.0, 'jet': 4.0, 'jumbo': 12.0}
    """

    def __init__(self, costs: Any, players: Players | None = None) -> None:
        roster, listed = numbers_by_player(costs, players, "cost", nonnegative=True)
        super().__init__(listed[:, None], roster.labels, "cost")

    @property
    def costs(self) -> Array:
        """Each player's own cost, read-only."""
        return read_only(self._benefits[:, 0])

    def _nucleolus(self, exact: bool) -> Array:
        # Littlechild's rule. In order of cost, runs of players pay one fee, which is also what
        # they and those before them save together. Fees must rise, or two runs become one.
        costs = to_result((self._exact() if exact else self).costs, exact)
        order = np.argsort(costs, kind="stable")
        # Each has its end, its fee and the sum paid.
        runs: list[tuple[int, Any, Any]] = [(0, 0, 0)]
        for end, cost in enumerate(costs[order[:-1]].tolist(), 1):
            while True:
                start, before, paid = runs[-1]
                fee = (cost - paid) / (end - start + 1)
                if fee > before or len(runs) == 1:
                    break
                runs.pop()
            runs.append((end, fee, cost - fee))
        fees = np.full(self.n, costs[order[-1]] - runs[-1][2], dtype=costs.dtype)
        for (start, _, _), (end, fee, _) in pairwise(runs):
            fees[order[start:end]] = fee
        return fees

    def __repr__(self) -> str:
        if self.n > 60:
            return Game.__repr__(self)
        return f"AirportGame({dict(zip(self.players, self.costs.tolist(), strict=True))})"
