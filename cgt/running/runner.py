"""Answer requests for worths from the checkpoint where possible, and otherwise from workers."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from cgt._util.display import show
from cgt._util.progress import advance_within_batch
from cgt.base.numbers import Array, Masks, as_numbers, is_symbolic
from cgt.running.checkpoint import Checkpoint, Draw, Store
from cgt.running.pieces import Pacer, Source
from cgt.running.resources import Resources

_LEAST_VERIFIED, _MOST_VERIFIED = 4, 14


def _keys(masks: Masks) -> list[bytes]:
    return [row.tobytes() for row in np.packbits(masks, axis=1, bitorder="little")]


def _as_worths(items: list[Any]) -> Array:
    """One type of number, or rows of floats if there are several outputs."""
    return np.array(items) if isinstance(items[0], list) else as_numbers(items, str)


class Runner:
    """A source's worths.

    `name` describes a row of flags, for messages. The rows `ends` are always among those that
    are evaluated afresh to verify a checkpoint.
    """

    def __init__(
        self,
        resources: Resources,
        source: Source,
        ends: Masks,
        name: Callable[[Masks], str],
        exact: bool = False,
    ) -> None:
        self._resources, self._exact, self._store = resources, exact, resources.store
        self._settings = resources.checkpoint or Checkpoint(os.devnull)
        # BLAS rounds alike in blocks of 16 rows, so without a reason to start smaller, do not.
        first = 1 if self._store is not None or source.one_by_one else 16
        self.pacer = Pacer(source, resources.n_jobs, first, self._settings.seconds)
        self._ends, self._name, self._verified = ends, name, False

    def _computed(self, masks: Masks) -> Array:
        with closing(self.pacer.worths(masks)) as runs:
            parts = {}
            for start, worths in runs:
                parts[start] = worths
                advance_within_batch(len(worths))
        return np.concatenate([parts[start] for start in sorted(parts)])

    def _verify(self, store: Store) -> None:
        """Evaluate a few stored coalitions again, and some more if that is quick."""
        ends = store.find(self._exact, [(key, 0) for key in _keys(self._ends)])
        others = list(store.telling(self._exact, _MOST_VERIFIED).items())
        first = {key: worth for (key, _), worth in ends.items()} | dict(others[:_LEAST_VERIFIED])
        if first:
            self._compare(first)
            affordable = int(0.3 * self._settings.seconds * self.pacer.rate)
            if rest := [pair for pair in others if pair[0] not in first][:affordable]:
                self._compare(dict(rest))

    def _compare(self, stored: dict[bytes, Any]) -> None:
        packed = np.frombuffer(b"".join(stored), np.uint8).reshape(len(stored), -1)
        masks = np.unpackbits(packed, axis=1, count=self._ends.shape[1], bitorder="little").view(
            bool
        )
        then, now, tolerance = (
            _as_worths(list(stored.values())),
            self._computed(masks),
            self._settings.tolerance,
        )
        if then.shape != now.shape:
            raise self._resources.refusal("it has another number of outputs")
        if tolerance is None:
            floats = now.dtype == then.dtype == np.float64
            tolerance = max(16 * self.pacer.precision, 1e-12) * np.abs(then).max() if floats else 0
        for mask, before, after in zip(masks, then, now, strict=True):
            gap = before - after
            if gap.expand() != 0 if is_symbolic(gap) else np.any(np.abs(gap) > tolerance):
                raise self._resources.refusal(
                    f"{self._name(mask)} was worth {show(before, None)} and is now worth "
                    f"{show(after, None)}; if the game has noise of its own, "
                    "pass cgt.Checkpoint(path, tolerance=...)"
                )

    def _through_store(self, store: Store, masks: Masks) -> Array:
        if not self._verified:
            self._verify(store)
            self._verified = True
        draws = store.draws(self._exact, _keys(masks))
        known = store.find(self._exact, draws)
        missing = [row for row, draw in enumerate(draws) if draw not in known]
        advance_within_batch(len(known))
        fresh: dict[Draw, Any] = {}
        stored_at = self.pacer.worked
        try:
            with closing(self.pacer.worths(masks[missing])) as runs:
                for start, worths in runs:
                    rows = missing[start : start + len(worths)]
                    fresh.update(zip((draws[row] for row in rows), worths.tolist(), strict=True))
                    advance_within_batch(len(worths))
                    if self.pacer.worked - stored_at > 0.1 * self._settings.seconds:
                        store.add(self._exact, fresh)
                        known.update(fresh)
                        fresh, stored_at = {}, self.pacer.worked
        finally:
            store.add(self._exact, fresh)
        known.update(fresh)
        return _as_worths([known[draw] for draw in draws])

    def __call__(self, masks: Masks) -> Array:
        """The worths of some rows."""
        return (
            self._computed(masks)
            if self._store is None
            else self._through_store(self._store, masks)
        )
