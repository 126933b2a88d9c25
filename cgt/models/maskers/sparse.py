"""Mix sparse rows. An absent entry stays absent, since some models take it for missing."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.models.kinds import as_rows, in_format, is_frame, is_series, is_sparse, require_rows
from cgt.models.maskers.arrays import common_dtype
from cgt.models.maskers.mixer import require_width


def _compressed(data: Any, name: str) -> Any:
    if not is_sparse(data):
        data = as_rows(data, name)
    elif data.ndim == 1:
        data = data.reshape((1, -1))
    require_rows(data.shape, name)
    rows = csr_array(data, copy=True)
    rows.sum_duplicates()
    return rows


class SparseMixer:
    """Mixes the stored entries, into matrices of x's type. A dense background's 0 is absent."""

    index = None

    def __init__(self, x: Any, background: Any) -> None:
        if not is_sparse(x):
            raise TypeError(
                "background is sparse and x is not, and a model may read the two differently: "
                "make x sparse too, or pass background.toarray()"
            )
        if is_frame(background) or is_series(background):
            raise TypeError(
                "x is sparse, so it has no names to match with the background's: "
                "pass a sparse background, or an array in the order of x's columns"
            )
        own, rows = _compressed(x, "x"), _compressed(background, "background")
        require_width(own.shape[1], rows.shape[1])
        dtype = common_dtype(own.data, rows.data)
        self._x, self._background = own.astype(dtype), rows.astype(dtype)
        # Indexing one row out of a sparse array loses its format.
        like = x if x.ndim == 2 else background
        self._kind = type(like) if is_sparse(like) and like.ndim == 2 else csr_array
        self.features = Roster(own.shape[1], "feature")
        self.instances, self.rows = own.shape[0], rows.shape[0]
        self.cells = max(int(np.diff(own.indptr).max() + np.diff(rows.indptr).max()), 1)

    def mix(self, keep: Masks, which: Array, start: int, stop: int) -> Any:
        """For each mask in turn, background rows start..stop with its instance's kept features."""
        own, others, count = (
            self._x[which].tocoo(),
            self._background[start:stop].tocoo(),
            stop - start,
        )
        kept = keep[own.row, own.col]
        mask, entry = np.nonzero(~keep[:, others.col])
        own_rows = (own.row[kept, None] * count + np.arange(count)).ravel()
        rows = np.r_[own_rows, mask * count + others.row[entry]]
        columns = np.r_[np.repeat(own.col[kept], count), others.col[entry]]
        values = np.r_[np.repeat(own.data[kept], count), others.data[entry]]
        places = rows.astype(np.int32), columns.astype(np.int32)  # scikit-learn's trees need these.
        mixed = coo_array((values, places), (len(keep) * count, keep.shape[1]))
        return in_format(mixed.tocsr(), self._kind)

    def differs(self) -> Masks:
        """By instance and feature, whether any background row has another value, or none."""
        n, others, own = len(self.features), self._background, self._x.tocoo()
        stored, sample = np.bincount(others.indices, minlength=n), np.zeros(n, others.dtype)
        sample[others.indices] = others.data
        constant = stored == self.rows
        constant[others.indices[others.data != sample[others.indices]]] = False
        differs = np.tile(stored > 0, (self.instances, 1))
        differs[own.row, own.col] = ~constant[own.col] | (own.data != sample[own.col])
        return differs

    def table(self) -> Array:
        """The instances as an array."""
        return self._x.toarray()
