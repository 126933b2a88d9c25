"""Turn any game into one that is won or lost."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from cgt.core.display import show
from cgt.core.enumeration import places_of, tabulate
from cgt.core.game import Game, require_game
from cgt.core.guarantees import implied_by
from cgt.core.lattice import sweep
from cgt.core.limits import MAX_TABULATED, require_at_most
from cgt.core.numbers import Array, Masks, Number, as_parameters, to_exact, without_symbols

# A faulty threshold is worth this many players' table to report the exact range.
_PLAYERS_FOR_EXACT_RANGE = 14


def bars_for(
    game: Game, thresholds: list[Any], worths: Array, highest: Number, of: str
) -> list[Any]:
    """What a worth must reach to meet each threshold. `worths` begins with the empty set's."""
    levels = as_parameters(thresholds, lambda k: f"threshold {thresholds[k]!r}")
    if worths.dtype == np.float64:
        # A worth of 0.1 + 0.7 reaches 0.8, although the floats say otherwise.
        bars = (levels.astype(float) - game._rounding_error(worths)).tolist()
    else:
        bars = to_exact(levels).tolist()
    for given, bar in zip(thresholds, bars, strict=True):
        if not worths[0] < bar <= highest:
            raise ValueError(
                f"threshold {given} must be above the empty coalition's worth, "
                f"{show(worths[0], None)}, and at most {of}, {show(highest, None)}"
            )
    return bars


def reaches(worths: Array, bar: Any) -> Masks:
    """Whether each worth is at least the bar, without rounding either."""
    if worths.dtype == np.int64:
        return worths >= int(-(-bar // 1))
    return np.asarray(worths >= (float(bar) if worths.dtype == np.float64 else bar))


class Cover:
    """A game's table, and the best worth within each coalition."""

    def __init__(self, game: Game, job: str) -> None:
        self._game, self.worths = game, without_symbols(tabulate(game, job), "a threshold")
        self.best = self.worths.copy()
        sweep(self.best, np.maximum)

    def bars(self, thresholds: list[Any]) -> list[Any]:
        """As `bars_for`, against the largest worth."""
        return bars_for(self._game, thresholds, self.worths, self.best[-1], "the largest worth")

    def wins(self, bar: Any) -> tuple[Masks, bool]:
        """Who wins, and whether anyone does so only through a subset."""
        wins = reaches(self.best, bar)
        return wins, bool(np.count_nonzero(wins) > np.count_nonzero(reaches(self.worths, bar)))


class ThresholdGame(Game):
    """A coalition wins when it, or any of its subsets, is worth at least a threshold.

    This monotone cover makes the game simple even where adding a feature lowers a held-out
    score, and changes nothing in a monotone game. A result's `rule` says if it was needed.

    The cover takes the whole table. So past 28 players, and in `estimate_shapley` unless the
    table has been computed, the raw rule applies instead, and the result's `rule` says so.

    Parameters
    ----------
    game : Game
    threshold : number
        Above the empty coalition's worth, and within some coalition's reach.
    cover : bool, optional
        True insists on the cover. False gives the raw rule, under which a coalition must reach
        the threshold itself; the `shapley` value of that game may be negative.

    Examples
    --------
    >>> import cgt
    >>> scores = cgt.TableGame({"A": 0.7, "B": 0.1, "AB": 0.5})
    >>> cgt.shapley_shubik(cgt.ThresholdGame(scores, 0.6))
    Shapley-Shubik index (monotone cover: some coalitions win only through a subset)
    player  value
    A           1
    B           0
    >>> cgt.shapley(cgt.ThresholdGame(scores, 0.6, cover=False)).values
    array([ 0.5, -0.5])
    """

    def __init__(self, game: Game, threshold: Number, cover: bool | None = None) -> None:
        require_game(game)
        super().__init__(game._roster)
        self._game, self._threshold, self._insists = game, threshold, bool(cover)
        self._monotone = "monotone" in implied_by(game._properties)
        if cover and not self._monotone:
            require_at_most(game.n, MAX_TABULATED, "the monotone cover", "pass cover=False")
        self._covers = cover is not False and not self._monotone and game.n <= MAX_TABULATED
        # Shared with copies of this game, so that the table is computed once.
        self._computed: list[tuple[Masks, bool]] = []
        ends = without_symbols(game._empty_and_grand(), "a threshold")
        try:
            (self._bar,) = bars_for(game, [threshold], ends, ends[1], "that of all players")
        except ValueError:
            hopeless = threshold <= ends[0] and game.n > _PLAYERS_FOR_EXACT_RANGE
            if self._monotone or hopeless or game.n > MAX_TABULATED:
                raise
            (self._bar,) = self._cover.bars([threshold])

    @cached_property
    def _cover(self) -> Cover:
        return Cover(self._game, "the monotone cover")

    def _covered_wins(self) -> tuple[Masks, bool]:
        if not self._computed:
            self._computed.append(self._cover.wins(*self._cover.bars([self._threshold])))
            del self._cover
        return self._computed[0]

    @property
    def threshold(self) -> Number:
        """The worth to reach."""
        return self._threshold

    @property
    def _batch_size(self) -> int:
        return super()._batch_size if self._covers else self._game._batch_size

    @property
    def _one_by_one(self) -> bool:
        return not self._covers and self._game._one_by_one

    def _evaluate(self, masks: Masks) -> Masks:
        if self._covers:
            return self._covered_wins()[0][places_of(masks)]
        return reaches(without_symbols(self._game.evaluate(masks), "a threshold"), self._bar)

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"simple"} if self._covers or self._monotone else ())

    @property
    def _rule_note(self) -> str | None:
        if not self._covers:
            return (
                None if self._monotone else "raw rule: a coalition must reach the threshold itself"
            )
        needed = self._covered_wins()[1]
        return "monotone cover: some coalitions win only through a subset" if needed else None

    def _delegated(self, manage: Callable[[Game], Game]) -> Game:
        twin = copy.copy(self)
        twin._game = self._game._delegated(manage)
        return twin

    def _for_sampling(self) -> Game:
        free = self._computed or "_cover" in vars(self) or self._game._table() is not None
        if not self._covers or self._insists or free:
            return self
        raw = copy.copy(self)
        raw._covers = False
        return raw
