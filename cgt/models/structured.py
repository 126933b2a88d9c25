"""Exact values from a model's structure, for rows of one layout and one background."""

import os
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from cgt._util.jobs import count_workers
from cgt._util.progress import Progress
from cgt.base.numbers import Array
from cgt.base.players import Blocks, Roster, listing, owners_of
from cgt.base.weighting import Weighting
from cgt.models.audit import Audit
from cgt.models.maskers.outputs import read_predictions
from cgt.models.parts import Solver, UnreadableError
from cgt.models.readers.reader import Reader, Reading
from cgt.models.tabular import take

# Rows are encoded and solved in chunks of at most so many rows, and so many numbers.
_CHUNK_ROWS, _CHUNK_CELLS = 2**15, 2**23
# A background of more numbers than this is encoded afresh whenever it is needed.
_MOST_KEPT = 2**26


def _chunks(table: Any, cells: int) -> Iterator[tuple[slice, Any]]:
    """Some rows at a time, when each needs this many numbers."""
    rows, step = table.shape[0], min(max(_CHUNK_CELLS // max(cells, 1), 1), _CHUNK_ROWS)
    for start in range(0, rows, step):
        some = slice(start, start + step)
        yield some, table if rows <= step else take(table, some)


class _Background:
    """The encoded background, a chunk at a time."""

    def __init__(self, table: Any, reading: Reading, audit: Audit) -> None:
        self._table, self._reading, self._used = table, reading, reading.structure.used
        small = table.shape[0] * len(self._used) <= _MOST_KEPT
        self._kept: list[Array] | None = [] if small else None
        for rows, columns in self._encoded():
            audit.check(rows, columns)
            if self._kept is not None:
                self._kept.append(columns)

    def _encoded(self) -> Iterator[tuple[Any, Array]]:
        for _, rows in _chunks(self._table, len(self._used)):
            yield rows, self._reading.encode(rows, self._used)

    def __iter__(self) -> Iterator[Array]:
        return iter(self._kept) if self._kept else (columns for _, columns in self._encoded())


def _players_of_columns(reading: Reading, features: Roster, players: Array) -> Array:
    """The one player that each used column depends on, given the player of each feature."""
    used, sources = reading.structure.used, reading.sources
    if sources is None:
        return players[used]
    owners = np.zeros(len(used), dtype=np.intp)  # Anyone may own a constant.
    for k, column in enumerate(used):
        behind = sorted(sources if isinstance(sources, frozenset) else sources[column])
        if len(set(players[behind])) > 1:
            raise UnreadableError(
                f"it combines the features {listing([features[j] for j in behind], 4)}"
            )
        owners[k] = players[behind[0]] if behind else 0
    return owners


class Structured:
    """A model that has been read, and checked on its background.

    `sample` is some rows of the layout that all others will have, the `background` included. That
    is None for the path-dependent game. `predict` is the function that the reading must agree with.
    Whatever cannot be trusted raises `UnreadableError`.
    """

    def __init__(
        self,
        reader: Reader,
        predict: Any,
        classes: tuple[Hashable, ...] | None,
        output: Any,
        sample: Any,
        background: Any,
        features: Roster,
        blocks: Blocks,
        n_jobs: int | None = None,
    ) -> None:
        self._reading = reading = reader.read(take(sample, slice(1)))
        self._players_of_features, self._n = owners_of(blocks), len(blocks)
        owners = _players_of_columns(reading, features, self._players_of_features)
        # The structure knows only the players that it uses. The others are null.
        self._players, compact = np.unique(owners, return_inverse=True)

        def chosen(predictions: Any, rows: int) -> Any:
            return read_predictions(predictions, rows, classes, output, several=True)

        def own_predictions(rows: Any) -> Array:
            return chosen(predict(rows), rows.shape[0])[0]

        self.outputs = chosen(np.zeros((1, len(reading.structure.base))), 1)[1]
        threads = os.cpu_count() or 1 if n_jobs is None else count_workers(n_jobs)
        self._parts = reading.structure.parts(compact, np.array(self.outputs.chosen), threads)
        self._audit = Audit(own_predictions, reading, self._parts, owners)
        self._table, self._mixes_checked = background, reading.sources is None
        self._background = (
            None if background is None else _Background(background, reading, self._audit)
        )
        self.baseline = self._parts.baseline(self._background)
        self.name = "tree paths" if background is None else reading.structure.name

    def solver(self, weighting: Weighting, order: int, rows: int | None) -> Solver | None:
        """What gives the values of single players or of pairs, or None if all are 0."""
        if len(self._players) < order:
            return None
        return self._parts.solver(
            self._background, weighting, order, rows and min(rows, _CHUNK_ROWS)
        )

    def solve(self, table: Any, solvers: dict[int, Solver | None]) -> dict[int, Array]:
        """For each order, an array by row, player (twice for pairs) and output."""
        rows, outputs, used = table.shape[0], len(self.baseline), self._reading.structure.used
        if not self._mixes_checked or (rows > 1 and self._reading.sources is not None):
            other = table if self._table is None else self._table
            self._audit.check_mixes(table, other, self._players_of_features)
            self._mixes_checked = True
        found = {order: np.zeros((rows, *[self._n] * order, outputs)) for order in solvers}
        cells = len(used) + outputs * len(self._players) ** max(solvers)
        with Progress(rows, "rows") as progress:
            for some, chunk in _chunks(table, cells):
                columns = self._reading.encode(chunk, used)
                self._audit.check(chunk, columns)
                for order, solver in solvers.items():
                    if solver is not None:
                        self._place(solver(columns).T, found[order][some])
                progress.advance(chunk.shape[0])
        return found

    def _place(self, values: Array, out: Array) -> None:
        if out.ndim == 3:
            out[:, self._players if len(self._players) < self._n else slice(None)] = values
        else:
            later, earlier = (
                self._players[side] for side in np.tril_indices(len(self._players), -1)
            )
            out[:, later, earlier] = out[:, earlier, later] = values
