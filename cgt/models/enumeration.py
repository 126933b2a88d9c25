"""Exact Shapley values of many rows at once."""

import numpy as np

from cgt._util.progress import Progress
from cgt.base.game import BATCH_CELLS
from cgt.base.lattice import masks_at
from cgt.base.marginals import marginal_sums_of_columns
from cgt.base.numbers import Array, Masks
from cgt.base.weighting import Shapley
from cgt.models.rows import Rows

_MOST_COALITIONS_AT_ONCE = 2**16


def _tables(source: Rows, coalitions: Masks, rows: Array, players: Array) -> Array:
    """Worths by row, coalition and output. `players` has a row of positions for each row."""
    parts, step = [], max(BATCH_CELLS // source.n, 1)
    for part in np.split(coalitions, range(step, len(coalitions), step)):
        if players.shape[1] == source.n:
            masks = np.tile(part, (len(rows), 1))
        else:
            masks = np.ones((len(rows), len(part), source.n), dtype=bool)
            masks[np.arange(len(rows))[:, None], :, players] = part.T
        means = source.means(masks.reshape(-1, source.n), np.repeat(rows, len(part)))
        parts.append(means.reshape(len(rows), len(part), -1))
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def enumerate_rows(
    source: Rows, active: Masks, rows: Array, values: Array, baselines: Array
) -> int:
    """Fill in these rows' values and baselines, and count the coalitions that it took.

    Only a row's active players are enumerated. Rows share calls, and outputs share predictions.
    """
    counts, outputs = active[rows].sum(axis=1), values.shape[2]
    total = int((1 << counts).sum())
    at_once = min(source.batch_size * 8, _MOST_COALITIONS_AT_ONCE, BATCH_CELLS // source.n)
    with Progress(total, "coalitions") as progress:
        for k in np.unique(counts).tolist():
            alike, step = rows[counts == k], max(at_once >> k, 1)
            coalitions = masks_at(np.arange(1 << k), k)
            for which in np.split(alike, range(step, len(alike), step)):
                players = np.nonzero(active[which])[1].reshape(len(which), k)
                tables = _tables(source, coalitions, which, players)
                baselines[which] = tables[:, 0]
                if k:
                    sums = marginal_sums_of_columns(tables.transpose(1, 0, 2).reshape(1 << k, -1))
                    found = Shapley(k, exact=False).average(sums.transpose(0, 2, 1))
                    values[which, players.T] = found.reshape(k, len(which), outputs)
                progress.advance(len(which) << k)
    return total
