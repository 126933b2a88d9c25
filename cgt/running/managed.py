"""A game whose evaluations go through workers and a checkpoint."""

from typing import Self

import numpy as np

from cgt.base.derived import DerivedGame
from cgt.base.game import (
    Game,
    Reader,
    batch_size,
    end_masks,
    guarantees,
    inner_games,
    is_one_by_one,
    measure,
    parameters_of,
    with_inner,
)
from cgt.base.numbers import Masks
from cgt.base.rounding import Worths, relative_error
from cgt.running.resources import Resources
from cgt.running.runner import Runner


class ManagedGame(DerivedGame):
    """The same worths and closed forms as another game."""

    def __init__(self, game: Game, opened: Resources) -> None:
        super().__init__([game], game.players, game.kind)
        opened.claim(game.players)
        self._resources = opened
        self._runner = Runner(opened, _Source(game), end_masks(game.n), game.players.name)

    def _derive(self, masks: Masks, read: Reader) -> Worths:
        values = self._runner(masks)
        rounded = relative_error(self.n) if values.dtype == np.float64 else 0.0
        return Worths(values, max(self._runner.pacer.precision, rounded))

    def _exact(self) -> Self:
        twin = super()._exact()
        # A game with parameters now computes other numbers. The rest only read theirs anew.
        if parameters_of(self.inner[0]):
            source, ends = _Source(twin.inner[0]), end_masks(self.n)
            runner = Runner(self._resources, source, ends, self.players.name, exact=True)
            vars(twin).update(_runner=runner)
        return twin

    @property
    def _batch_size(self) -> int:
        return batch_size(self.n)

    @property
    def _properties(self) -> frozenset[str]:
        return guarantees(self.inner[0])

    def equivalent(self) -> Game:
        """The game itself."""
        return self.inner[0]


class _Source:
    def __init__(self, game: Game) -> None:
        self._game, self.one_by_one = game, is_one_by_one(game)

    def measure(self, masks: Masks) -> Worths:
        return measure(self._game, masks)


def _must_stay(game: Game) -> bool:
    own = isinstance(game, DerivedGame) and game.stays_here
    return own or isinstance(game, ManagedGame) or any(map(_must_stay, inner_games(game)))


def manage(game: Game, opened: Resources) -> Game:
    """The game with its costly parts on these resources."""
    if isinstance(game, ManagedGame):
        return game
    if _must_stay(game):
        return with_inner(game, lambda inner: manage(inner, opened))
    return ManagedGame(game, opened)
