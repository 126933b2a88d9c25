"""The base of games that are made from other games."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import ClassVar

from cgt.base.game import (
    Game,
    Kind,
    Reader,
    batch_size_of,
    inner_games,
    measure,
    parameters_of,
    unmeasured,
    with_inner,
)
from cgt.base.numbers import Array, Masks
from cgt.base.players import Players
from cgt.base.rounding import Worths


class DerivedGame(Game):
    """Passes on its inner games' batching, rounding errors, noise and notes.

    A subclass defines `_derive`. What it keeps of the inner games' structure is stated beside each
    `Shortcut`, and not here.
    """

    _parameters: ClassVar[tuple[str, ...]] = ("inner",)
    _steady = True

    def __init__(self, inner: Sequence[Game], players: Players, kind: Kind) -> None:
        super().__init__(players, kind)
        self.inner = tuple(inner)

    def _derive(self, masks: Masks, read: Reader) -> Worths:
        """The worths, from those that ``read(game, masks)`` gives of the inner games."""
        raise NotImplementedError

    def _evaluate(self, masks: Masks) -> Array:
        return self._derive(masks, unmeasured).values

    def _evaluate_with_errors(self, masks: Masks) -> Worths:
        worths = self._derive(masks, measure)
        return replace(worths, values=self._read_worths(worths.values, masks).values)

    @property
    def _batch_size(self) -> int:
        return min(map(batch_size_of, self.inner))

    @property
    def key(self) -> Hashable:
        """What makes two terms of a sum the same, so that they are evaluated once."""
        return id(self)

    def equivalent(self) -> Game | None:
        """A game with the same worths, whose shortcuts are then this game's too."""
        return None

    def note(self) -> str | None:
        """A choice that shaped the worths, which results must name."""
        return None

    @property
    def tabulates(self) -> bool:
        """Whether a single worth takes the inner game's whole table."""
        return False

    @property
    def stays_here(self) -> bool:
        """Whether it has state of its own, so that workers must take its inner games instead."""
        return False

    @property
    def reads_inner(self) -> bool:
        """Whether its worths come from `inner`, so that replacing that has any effect on them."""
        return True

    def without_table(self) -> Game:
        """The nearest game that does not, for a job that is held to a budget."""
        return self

    def most_asked(self, rows: int) -> int:
        """The most different coalitions, or draws, that so many worths take of each inner game."""
        return rows

    def with_own_draws(self) -> Game:
        """The game in which no two worths share a draw of a noisy inner game."""
        return self


def rule_note(game: Game) -> str | None:
    """The notes of a game and of all that it is made from."""
    if not parameters_of(game):
        return None
    own = game.note() if isinstance(game, DerivedGame) else None
    notes = dict.fromkeys(filter(None, [own, *map(rule_note, inner_games(game))]))
    return "; ".join(notes) or None


def hidden_evaluations(game: Game) -> int:
    """How many evaluations of inner games it may take to find a single worth, beyond one each."""
    if isinstance(game, DerivedGame) and game.tabulates:
        return sum((1 << inner.n) + hidden_evaluations(inner) for inner in game.inner)
    return sum(map(hidden_evaluations, inner_games(game)))


def for_sampling(game: Game) -> Game:
    """The game to sample. Where that is another game, its `rule_note` says so."""
    if not hidden_evaluations(game):
        return game
    game = with_inner(game, for_sampling)
    return game.without_table() if isinstance(game, DerivedGame) else game
