"""Answer requests for worths from the checkpoint where possible, and otherwise from workers."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeAlias

import numpy as np

from cgt.core.codec import decode, encode
from cgt.core.display import show
from cgt.core.numbers import Array, Masks, as_numbers, is_symbolic
from cgt.core.players import Roster, listing
from cgt.core.progress import advance_within_batch
from cgt.running.checkpoint import Checkpoint, Store
from cgt.running.pieces import Pacer, Source

CheckpointLike: TypeAlias = Checkpoint | str | os.PathLike[str] | None


def _keys(masks: Masks) -> list[bytes]:
    return [row.tobytes() for row in np.packbits(masks, axis=1, bitorder="little")]


def _as_worths(items: list[Any]) -> Array:
    """One type of number, or rows of floats if there are several outputs."""
    return np.array(items) if isinstance(items[0], list) else as_numbers(items, str)


class Session:
    """One call's workers and open checkpoint."""

    def __init__(self, n_jobs: int | None, checkpoint: Checkpoint | None) -> None:
        self.n_jobs, self.checkpoint = n_jobs, checkpoint
        self.store = None if checkpoint is None else Store(checkpoint.path)

    def refusal(self, reason: str) -> ValueError:
        """The error for a checkpoint that is not this game's."""
        assert self.store is not None
        return ValueError(f"checkpoint {self.store.path} belongs to a different game: {reason}")

    def claim(self, roster: Roster, subject: str = "a game") -> None:
        """Mark the checkpoint as being for these players, or refuse it if it is for others."""
        if self.store is not None:
            players = encode(list(roster.labels), repr)
            if (stored := self.store.fact("players", players)) != players:
                theirs, ours = (listing(decode(labels)) for labels in (stored, players))
                raise self.refusal(
                    f"its {len(stored)} players are {theirs}, and these {len(players)} are {ours}"
                )
            if (stored := self.store.fact("subject", subject)) != subject:
                raise self.refusal(f"it is for {stored}, and this is {subject}")

    def seed(self, rng: Any) -> Any:
        """The user's seed. Without one, a run that resumes must draw what it drew before."""
        if rng is None and self.store is not None:
            return int(self.store.fact("seed", str(secrets.randbits(128))))
        return rng


@contextmanager
def session(n_jobs: int | None, checkpoint: CheckpointLike) -> Iterator[Session]:
    """Open the checkpoint, if there is one, for the length of a call."""
    opened = Session(
        n_jobs, checkpoint if isinstance(checkpoint, Checkpoint | None) else Checkpoint(checkpoint)
    )
    try:
        yield opened
    finally:
        if opened.store is not None:
            opened.store.close()


class Runner:
    """A source's worths. `name` describes a row of `width` flags, for messages."""

    def __init__(
        self,
        session: Session,
        source: Source,
        width: int,
        name: Callable[[Masks], str],
        exact: bool = False,
    ) -> None:
        self._session, self._exact, self._store = session, exact, session.store
        self._settings = session.checkpoint or Checkpoint(os.devnull)
        # BLAS rounds alike in blocks of 16 rows, so without a reason to start smaller, do not.
        first = 1 if self._store is not None or source._one_by_one else 16
        self.pacer = Pacer(source, session.n_jobs, first, self._settings.seconds)
        self._width, self._name, self._verified = width, name, False

    def _computed(self, masks: Masks) -> Array:
        with closing(self.pacer.worths(masks)) as runs:
            parts = {}
            for start, worths in runs:
                parts[start] = worths
                advance_within_batch(len(worths))
        return np.concatenate([parts[start] for start in sorted(parts)])

    def _verify(self, store: Store) -> None:
        if not (stored := store.telling(self._exact)):
            return
        packed = np.frombuffer(b"".join(stored), np.uint8).reshape(len(stored), -1)
        masks = np.unpackbits(packed, axis=1, count=self._width, bitorder="little").view(bool)
        then, now, tolerance = (
            _as_worths(list(stored.values())),
            self._computed(masks),
            self._settings.tolerance,
        )
        if then.shape != now.shape:
            raise self._session.refusal("it has another number of outputs")
        if tolerance is None:
            floats = now.dtype == then.dtype == np.float64
            tolerance = max(64 * self.pacer.precision, 1e-12) * np.abs(then).max() if floats else 0
        for mask, before, after in zip(masks, then, now, strict=True):
            gap = before - after
            if gap.expand() != 0 if is_symbolic(gap) else np.any(np.abs(gap) > tolerance):
                raise self._session.refusal(
                    f"{self._name(mask)} was worth {show(before, None)} and is now worth "
                    f"{show(after, None)}; if the game has noise of its own, "
                    "pass cgt.Checkpoint(path, tolerance=...)"
                )

    def _through_store(self, store: Store, masks: Masks) -> Array:
        if not self._verified:
            self._verify(store)
            self._verified = True
        keys = _keys(masks)
        known = store.find(self._exact, keys)
        new = {key: row for row, key in enumerate(keys) if key not in known}
        advance_within_batch(len(keys) - len(new))
        wanted, stored_at = list(new), time.monotonic()
        fresh: dict[bytes, Any] = {}
        try:
            with closing(self.pacer.worths(masks[list(new.values())])) as runs:
                for start, worths in runs:
                    fresh.update(
                        zip(wanted[start : start + len(worths)], worths.tolist(), strict=True)
                    )
                    advance_within_batch(len(worths))
                    if time.monotonic() - stored_at > 0.1 * self._settings.seconds:
                        store.add(self._exact, fresh)
                        known.update(fresh)
                        fresh, stored_at = {}, time.monotonic()
        finally:
            store.add(self._exact, fresh)
        known.update(fresh)
        return _as_worths([known[key] for key in keys])

    def __call__(self, masks: Masks) -> Array:
        """The worths of some rows."""
        return (
            self._computed(masks)
            if self._store is None
            else self._through_store(self._store, masks)
        )
