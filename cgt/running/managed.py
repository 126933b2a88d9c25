"""A game whose evaluations go through workers and a checkpoint."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from cgt.core.game import Game, batch_size
from cgt.core.numbers import Array, Masks
from cgt.core.weighting import Weighting
from cgt.running.runner import CheckpointLike, Resources, Runner, resources


class ManagedGame(Game):
    """The same worths and closed forms as another game."""

    def __init__(self, game: Game, opened: Resources) -> None:
        super().__init__(game._roster, game.kind)
        opened.claim(game._roster)
        self._game, self._resources = game, opened
        self._runner = Runner(opened, game, game._end_masks, game._roster.name)

    def _evaluate(self, masks: Masks) -> Array:
        return self._runner(masks)

    def _exact(self) -> Self:
        twin = copy.copy(self)
        twin._game, twin._worths_are_exact = self._game._exact(), True
        # A game with parameters now computes other numbers. The rest only read theirs anew.
        if self._game._parameters:
            twin._runner = Runner(
                self._resources, twin._game, self._end_masks, self._roster.name, exact=True
            )
        return twin

    def _delegated(self, manage: Callable[[Game], Game]) -> Game:
        return self

    def _note_failure(self, error: Exception, masks: Masks) -> None:
        """The game itself has named the coalition, if it was at fault."""

    @property
    def _batch_size(self) -> int:
        return batch_size(self.n)

    @property
    def _precision(self) -> float:
        return max(self._game._precision, self._runner.pacer.precision)

    @property
    def _keeps_type(self) -> bool:
        return self._game._keeps_type

    @property
    def _properties(self) -> frozenset[str]:
        return self._game._properties

    @property
    def _rule_note(self) -> str | None:
        return self._game._rule_note

    def _table(self) -> Array | None:
        return self._game._table()

    def _semivalue(self, weighting: Weighting) -> Array | None:
        return self._game._semivalue(weighting)

    def _relative_banzhaf(self) -> Array | None:
        return self._game._relative_banzhaf()

    def _quota_curve(
        self, quotas: Sequence[Any], weighting: Weighting, relative: bool
    ) -> Array | None:
        return self._game._quota_curve(quotas, weighting, relative)


def within(opened: Resources, game: Game) -> Game:
    """The game on these resources, which is the game itself if there is nothing to manage."""
    if opened.idle:
        return game
    return game._delegated(lambda costly: ManagedGame(costly, opened))


@contextmanager
def managed(game: Game, n_jobs: int | None, checkpoint: CheckpointLike) -> Iterator[Game]:
    """The game on these workers and with this checkpoint, for the length of a call."""
    with resources(n_jobs, checkpoint) as opened:
        yield within(opened, game)
