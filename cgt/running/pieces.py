"""Cut a request for worths into pieces by measured time, and hand them to the workers."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from cgt.base.numbers import Masks
from cgt.base.rounding import Worths, join_worths
from cgt.running.checkpoint import DEFAULT_SECONDS
from cgt.running.draws import apart
from cgt.running.workers import Workers

_MOST_ROWS = 2**14
# Below this, handing a piece to a worker costs more than sharing the work out evenly gains.
_SHORTEST_SECONDS = 0.05
# BLAS rounds alike in blocks of this many rows.
_ALIGNED_ROWS = 16
# A request to a game that draws is cut into this many blocks, or more for many workers.
_LEAST_BLOCKS = 32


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
    # The rows to evaluate at once.
    block: int
    deadline: float
    in_this_thread: bool


def _work(source: Source, piece: _Piece) -> tuple[Worths, float, BaseException | None]:
    """The worths up to the block that is late or fails, their seconds, and any error."""
    begun, parts = time.perf_counter(), []
    for start in range(0, len(piece.masks), piece.block):
        work = partial(source.measure, piece.masks[start : start + piece.block])
        try:
            parts.append(apart(("row", piece.start + start), work))
        except BaseException as error:
            if not (parts and piece.in_this_thread):
                raise  # Only a raised error brings its traceback from a worker.
            return join_worths(parts), time.perf_counter() - begun, error
        if time.perf_counter() - begun > piece.deadline:
            break
    return join_worths(parts), time.perf_counter() - begun, None


def _power_of_two(most: float) -> int:
    return 1 << max(int(most), 1).bit_length() - 1


class Pacer:
    """Doubles the pieces while they are quick, and shrinks them before one takes too long.

    `seconds` is the most work that may be lost, or None if no checkpoint keeps it. `once` and
    `steady` are as for `Workers`.
    """

    def __init__(
        self,
        source: Source,
        n_jobs: int | None,
        seconds: float | None,
        once: bool = False,
        steady: bool = False,
    ) -> None:
        self._source, self._one_by_one = source, source.one_by_one
        self._workers = Workers(source, n_jobs, once, steady)
        self._cautious = seconds is not None
        self._size = 1 if self._cautious or source.one_by_one else _ALIGNED_ROWS
        self._longest = (seconds or DEFAULT_SECONDS) * (0.2 if source.one_by_one else 0.6)
        # Rows a second on one worker, and the seconds of work done on all of them together.
        self.rate, self.worked = np.inf, 0.0

    def _measure(self, rows: int, seconds: float) -> None:
        self.rate, self.worked = rows / max(seconds, 1e-9), self.worked + seconds
        fitting = min(self.rate * self._longest, max(2 * rows, self._size), _MOST_ROWS)
        if fitting > self._size or seconds > self._longest:
            self._size = _power_of_two(fitting)

    def _block(self, rows: int) -> int | None:
        """The rows to evaluate at once, where the clock must not decide it."""
        if self._one_by_one:
            return 1
        if self._cautious or not self._workers.may_draw:
            return None
        # Each block has its own random draws, so a seeded game needs the same blocks every time.
        return max(_power_of_two(rows / max(_LEAST_BLOCKS, 4 * self._workers.count)), _ALIGNED_ROWS)

    def worths(self, masks: Masks) -> Generator[tuple[int, Worths], None, None]:
        """Runs of worths, each with the row where it starts, as they finish."""
        tried = 0
        while tried < len(masks) and self._workers.on_trial:
            rows = masks[
                tried : tried + (1 if self._one_by_one else min(self._size, _ALIGNED_ROWS))
            ]
            begun = time.perf_counter()
            worths = self._workers.try_here(partial(self._source.measure, rows), len(rows))
            self._measure(len(rows), time.perf_counter() - begun)
            yield tried, worths
            tried += len(rows)
        waiting = deque([(tried, len(masks))] if tried < len(masks) else [])
        count, block = self._workers.count, self._block(len(masks))

        def pieces() -> Iterator[_Piece]:
            while waiting:
                start, stop = waiting.popleft()
                # Pieces shrink towards the end, so that the workers finish together.
                share = max((stop - start) / (3 * count), self.rate * _SHORTEST_SECONDS, 1)
                size = self._size if count == 1 or share >= self._size else _power_of_two(share)
                size = max(size, block or 1)
                if start + size < stop:
                    waiting.appendleft((start + size, stop))
                rows = masks[start : min(start + size, stop)]
                yield _Piece(start, rows, block or size, self._longest, count == 1)

        with self._workers.one_request():
            while waiting:
                with closing(self._workers.map(_work, pieces(), in_blocks=True)) as results:
                    for piece, (worths, seconds, error) in results:
                        self._measure(len(worths), seconds)
                        yield piece.start, worths
                        if error is not None:
                            raise error
                        if len(worths) < len(piece.masks):
                            end = piece.start + len(piece.masks)
                            waiting.append((piece.start + len(worths), end))
