"""Cut a request for worths into pieces by measured time, and hand them to the workers."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple, Protocol

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.rounding import Worths
from cgt.running.workers import Workers

_MOST_ROWS = 2**14
# Below this, handing a piece to a worker costs more than sharing the work out evenly gains.
_SHORTEST_SECONDS = 0.05


class Source(Protocol):
    """A game, or anything else that gives worths for rows of flags."""

    @property
    def one_by_one(self) -> bool:
        """Whether a batch takes as long as its coalitions would alone."""

    def measure(self, masks: Masks) -> Worths:
        """The worths."""


class _Piece(NamedTuple):
    start: int
    masks: Masks
    deadline: float


def _work(source: Source, piece: _Piece) -> tuple[list[Array], float, float]:
    """Worths, seconds and precision. Coalitions that come one by one stop at the deadline."""
    begun, step, parts = time.perf_counter(), 1 if source.one_by_one else len(piece.masks), []
    for start in range(0, len(piece.masks), step):
        parts.append(source.measure(piece.masks[start : start + step]))
        if time.perf_counter() - begun > piece.deadline:
            break
    values = [part.values for part in parts]
    values = [np.concatenate(values)] if len({part.dtype for part in values}) == 1 else values
    return values, time.perf_counter() - begun, max(part.relative for part in parts)


class Pacer:
    """Doubles the pieces while they are quick, and shrinks them before one takes `seconds`."""

    def __init__(self, source: Source, n_jobs: int | None, first: int, seconds: float) -> None:
        self._workers, self._size, self.rate = Workers(source, n_jobs), first, np.inf
        self._longest, self.precision = seconds * (0.2 if source.one_by_one else 0.6), 0.0

        # The seconds of work done, on all workers together.
        self.worked = 0.0

    def _measure(self, rows: int, seconds: float) -> None:
        self.rate, self.worked = rows / max(seconds, 1e-9), self.worked + seconds
        fitting = min(self.rate * self._longest, max(2 * rows, self._size), _MOST_ROWS)
        if fitting > self._size or seconds > self._longest:
            self._size = 1 << max(int(fitting), 1).bit_length() - 1

    def worths(self, masks: Masks) -> Generator[tuple[int, Array], None, None]:
        """Runs of worths, each with the row where it starts, as they finish."""
        waiting, count = deque([(0, len(masks))] * bool(len(masks))), self._workers.count

        def pieces() -> Iterator[_Piece]:
            while waiting:
                start, stop = waiting.popleft()
                # Pieces shrink towards the end, so that the workers finish together.
                share = max((stop - start) / (3 * count), self.rate * _SHORTEST_SECONDS, 1)
                size = (
                    self._size
                    if count == 1 or share >= self._size
                    else 1 << int(share).bit_length() - 1
                )
                if start + size < stop:
                    waiting.appendleft((start + size, stop))
                yield _Piece(start, masks[start : min(start + size, stop)], self._longest)

        while waiting:
            with closing(self._workers.map(_work, pieces())) as results:
                for piece, (parts, seconds, precision) in results:
                    self.precision, done = max(self.precision, precision), piece.start
                    self._measure(sum(map(len, parts)), seconds)
                    for part in parts:
                        yield done, part
                        done += len(part)
                    if done < piece.start + len(piece.masks):
                        waiting.append((done, piece.start + len(piece.masks)))
