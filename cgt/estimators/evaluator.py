"""The one path from the estimators to the game: it counts, caches and shows progress."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from cgt._util.progress import Progress
from cgt.base.game import Game, batch_size, batch_size_of, end_masks, measure
from cgt.base.numbers import Array, Masks, Number, holds_symbols, scalar

Tag = TypeVar("Tag")


class Evaluator:
    """Float worths of a game, within a budget.

    `spent` counts every coalition asked for, and `cached` those that the game never saw, so a
    cache changes the cost of a run and nothing else.
    """

    def __init__(self, game: Game, budget: int, cache: int, progress: Progress) -> None:
        self.game, self.budget, self.spent, self.cached = game, budget, 0, 0
        # Past 8,192 rows, a batch leaves the cache between being drawn and being evaluated.
        self.batch = min(batch_size(game.n), 2**13)
        # Huge exact worths are measured from the first, or floats would lose their differences.
        self.origin: Number = None
        self.lowest, self.highest = np.inf, -np.inf
        self._largest_error = 0.0
        self._capacity, self._progress = cache, progress
        self._cache: OrderedDict[bytes, float] = OrderedDict()

    @property
    def left(self) -> int:
        """The evaluations not yet spent."""
        return self.budget - self.spent

    @property
    def rounding(self) -> float:
        """How much of a difference between worths can be put down to rounding."""
        return 2 * self._largest_error

    def __call__(self, masks: Masks) -> Array:
        """The worths of some coalitions."""
        if len(masks) > self.left:
            raise RuntimeError("an estimator tried to exceed its budget")
        self.spent += len(masks)
        worths = self._through_cache(masks) if self._capacity else self._from_game(masks)
        if len(worths):
            self.lowest, self.highest = (
                min(self.lowest, worths.min()),
                max(self.highest, worths.max()),
            )
        return worths

    def ends(self) -> Array:
        """The worths of nobody and of everyone."""
        return self(end_masks(self.game.n))

    def stream(self, requests: Iterable[tuple[Tag, Masks]]) -> Iterator[tuple[Tag, Array]]:
        """Each request's tag with its worths. Small requests reach the game together."""
        waiting: list[tuple[Tag, Masks]] = []
        rows = 0
        for request in requests:
            waiting.append(request)
            rows += len(request[1])
            if 2 * rows >= self.batch:
                yield from self._answer(waiting)
                waiting, rows = [], 0
        yield from self._answer(waiting)

    def _answer(self, requests: list[tuple[Tag, Masks]]) -> Iterator[tuple[Tag, Array]]:
        if requests:
            tags, masks = zip(*requests, strict=True)
            worths = self(masks[0] if len(masks) == 1 else np.concatenate(masks))
            yield from zip(
                tags,
                np.split(worths, np.cumsum([len(m) for m in masks[:-1]], dtype=int)),
                strict=True,
            )

    def _from_game(self, masks: Masks) -> Array:
        worths, step = np.empty(len(masks)), batch_size_of(self.game)
        for start in range(0, len(masks), step):
            measured = measure(self.game, masks[start : start + step])
            part = measured.values
            if holds_symbols(part) and any(worth.free_symbols for worth in part):
                raise TypeError("sampling needs numbers: substitute values for the game's symbols")
            error = measured.errors().max() if measured.rounded else 0.0
            self._largest_error = max(self._largest_error, error)
            if self.origin is None:
                self.origin = (
                    0 if part.dtype == np.float64 or abs(part[0]) < 2**40 else scalar(part[0])
                )
            worths[start : start + step] = part - self.origin if self.origin else part
            self._progress.advance(len(part))
        return worths

    def _through_cache(self, masks: Masks) -> Array:
        keys = [row.tobytes() for row in np.packbits(masks, axis=1)]
        known = {key: self._cache.pop(key) for key in dict.fromkeys(keys) if key in self._cache}
        new = {key: row for row, key in enumerate(keys) if key not in known}
        known.update(zip(new, self._from_game(masks[list(new.values())]).tolist(), strict=True))
        self.cached += len(keys) - len(new)
        self._progress.advance(len(keys) - len(new))
        self._cache.update(known)
        while len(self._cache) > self._capacity:
            self._cache.popitem(last=False)
        return np.array([known[key] for key in keys])
