"""Exact values from a model's structure, for rows of one layout and one background."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from cgt._util.jobs import count_workers
from cgt._util.progress import Progress
from cgt.base.numbers import Array
from cgt.base.players import Blocks, Roster, listing, owners_of
from cgt.base.weighting import Weighting
from cgt.kernels.runtime import count_cores
from cgt.models.audit import FEW_ROWS, Audit
from cgt.models.maskers.outputs import read_predictions
from cgt.models.maskers.weights import require_weights
from cgt.models.parts import Solver, UnreadableError
from cgt.models.readers.reader import Reader, Reading
from cgt.models.tabular import take

# Rows are encoded and solved in chunks of at most so many rows, and so many numbers.
_CHUNK_ROWS, _CHUNK_CELLS = 2**15, 2**23
# A background of more numbers than this is encoded afresh whenever it is needed.
_MOST_KEPT = 2**26


def _chunk_rows(cells: int) -> int:
    """How many rows to take at a time, when each needs this many numbers."""
    return min(max(_CHUNK_CELLS // max(cells, 1), 1), _CHUNK_ROWS)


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
        count, step = self._table.shape[0], _chunk_rows(len(self._used))
        for start in range(0, count, step):
            rows = self._table if count <= step else take(self._table, slice(start, start + step))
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
            names = listing([features[j] for j in behind], 4)
            raise UnreadableError(f"it combines the features {names}, which are not one group")
        owners[k] = players[behind[0]] if behind else 0
    return owners


class Structured:
    """A model that has been read, and checked on its background.

    `sample` is some rows of the layout that all others will have, the `background` included. That
    is None for the path-dependent game. `predict` is the function that the reading must agree with.
    `shares` weigh the background's rows. Whatever cannot be trusted raises `UnreadableError`.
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
        shares: Array | None = None,
    ) -> None:
        if shares is not None:
            require_weights(len(shares), background.shape[0])
        self._weights = None if shares is None or not np.ptp(shares) else shares * len(shares)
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
        threads = count_cores() if n_jobs is None else count_workers(n_jobs)
        self._parts = reading.structure.parts(compact, np.array(self.outputs.chosen), threads)
        self._audit = Audit(own_predictions, reading, self._parts, owners)
        self._table, self._mixes_checked = background, False
        self._background = (
            None if background is None else _Background(background, reading, self._audit)
        )
        self.baseline = self._parts.baseline(self._background, self._weights)
        self.name = "tree paths" if background is None else reading.structure.name

    def solver(self, weighting: Weighting, order: int, rows: int | None) -> Solver | None:
        """What gives the values of single players or of pairs, or None if all are 0."""
        if len(self._players) < order:
            return None
        return self._parts.solver(
            self._background, weighting, order, rows and min(rows, _CHUNK_ROWS), self._weights
        )

    def solve(self, table: Any, solvers: dict[int, Solver | None]) -> dict[int, Array]:
        """For each order, an array by row, player (twice for pairs) and output."""
        rows, outputs = table.shape[0], len(self.baseline)
        if self._reading.sources is not None and (rows >= FEW_ROWS or not self._mixes_checked):
            other = table if self._table is None else self._table
            self._audit.check_mixes(table, other, self._players_of_features)
            self._mixes_checked = True
        # The rows come last in memory, as they do in the solvers, which saves a transposition.
        found = {order: np.zeros((outputs, *[self._n] * order, rows)) for order in solvers}
        cells = len(self._reading.structure.used) + outputs * len(self._players) ** max(solvers)
        if rows <= (step := _chunk_rows(cells)):
            self._fill(table, solvers, found, slice(None))
        else:
            with Progress(rows, "rows") as progress:
                for start in range(0, rows, step):
                    some = slice(start, start + step)
                    self._fill(take(table, some), solvers, found, some)
                    progress.advance(step)
        return {order: values.T for order, values in found.items()}

    def _fill(
        self, rows: Any, solvers: dict[int, Solver | None], found: dict[int, Array], some: slice
    ) -> None:
        columns = self._reading.encode(rows, self._reading.structure.used)
        self._audit.check(rows, columns)
        if (solver := solvers.get(1)) is not None:
            everyone = len(self._players) == self._n
            found[1][:, slice(None) if everyone else self._players, some] = solver(columns)
        if (solver := solvers.get(2)) is not None:
            first, second = self._pairs
            found[2][:, first, second, some] = found[2][:, second, first, some] = solver(columns)

    @cached_property
    def _pairs(self) -> Array:
        return self._players[np.array(np.tril_indices(len(self._players), -1))]
