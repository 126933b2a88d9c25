"""Facility location games, in which each client uses the best member."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from cgt.base.game import BATCH_CELLS, Game, Kind, batch_size, kind_argument
from cgt.base.numbers import Array, Masks
from cgt.base.players import Blocks, Players, Roster, matrix_by_player
from cgt.base.simpler import simpler_arrays
from cgt.base.weighting import Weighting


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
    _steady = True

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

    def known_semivalue(self, weighting: Weighting) -> Array:
        """A player gains each step of a benefit that it reaches, if all who also do are absent."""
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

    def known_simpler(self) -> Iterator[Game]:
        """The game without a client, or with rounder benefits."""
        clients = self._benefits.shape[1]
        fewer = (np.delete(self._benefits, c, axis=1) for c in range(clients if clients > 1 else 0))
        for benefits in chain(fewer, simpler_arrays(self._benefits)):
            yield FacilityLocationGame(benefits, self.players, self.kind)

    def __repr__(self) -> str:
        if self._benefits.size > 60:
            return super().__repr__()
        benefits = dict(zip(self.players, self._benefits.tolist(), strict=True))
        return f"FacilityLocationGame({benefits}{kind_argument(self)})"

    def known_merger(self, players: Roster, blocks: Blocks) -> Game:
        """Each block makes its members' best offers."""
        best = np.array([self._benefits[block].max(axis=0) for block in blocks])
        return FacilityLocationGame(best, players, self.kind)
