"""Unanimity games."""

from collections.abc import Hashable, Iterable

import numpy as np

from cgt.core.game import Game
from cgt.core.numbers import Array, Masks
from cgt.core.players import Players
from cgt.core.weighting import Weighting


class UnanimityGame(Game):
    """A coalition is worth 1 if it holds all of the given members, and otherwise 0.

    Parameters
    ----------
    members : iterable of hashable
        The players who must all agree: at least one.
    players : int or sequence of hashable
        All labels, or a count n for the labels 0..n-1.

    Examples
    --------
    >>> import cgt
    >>> cgt.shapley(cgt.games.UnanimityGame({0, 2}, players=3)).values
    array([0.5, 0. , 0.5])
    """

    def __init__(self, members: Iterable[Hashable], players: Players) -> None:
        super().__init__(players)
        self._members = self._roster.mask(members)
        if not self._members.any():
            raise ValueError("members must name at least one player")

    def _evaluate(self, masks: Masks) -> Array:
        return np.asarray(masks[:, self._members].all(axis=1))

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"simple", "convex"})

    def _semivalue(self, weighting: Weighting) -> Array:
        all_present = weighting.mirrored().all_absent(np.array([self._members.sum() - 1]))
        return np.where(self._members, all_present, 0)
