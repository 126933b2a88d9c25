"""Mix numpy rows."""

from typing import Any

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.kernels.rows import mix_pairs, mix_rows
from cgt.models.kinds import require_rows
from cgt.models.maskers.mixer import Mixer, differing, first_copies, require_width, same

# Fewer masks than this do not repay loading the kernel.
_MASKS_FOR_KERNEL = 1024


def common_dtype(lead: Array, other: Array) -> np.dtype[Any]:
    """A dtype that holds both. A float32 model keeps getting float32, if nothing is lost."""
    if lead.dtype.kind == "f" and other.dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            if np.array_equal(other.astype(lead.dtype), other, equal_nan=True):
                return lead.dtype
    return np.result_type(lead, other)


class ArrayMixer(Mixer):
    """Mixes numpy rows, in a dtype that holds both sides. A list x is not `typed`."""

    def __init__(self, x: Array, background: Array, typed: bool) -> None:
        own, rows = np.atleast_2d(x, background)
        require_rows(own.shape, "x")
        require_rows(rows.shape, "background")
        require_width(own.shape[1], rows.shape[1])
        x_leads = typed and own.dtype.kind == "f"
        dtype = common_dtype(own, rows) if x_leads else common_dtype(rows, own)
        self._x, self._background = (np.ascontiguousarray(a, dtype) for a in (own, rows))
        self.features = Roster(own.shape[1], "feature")
        self.instances, self.rows = len(own), len(rows)

    def mix(self, keep: Masks, which: Array, others: Array) -> Array:
        """Rows with the kept features of an instance, and the rest of a background row.

        `others` may also name a row for each feature.
        """
        if others.ndim == 2:
            return np.where(keep, self._x[which], np.take_along_axis(self._background, others, 0))
        if self._x.dtype not in (np.float32, np.float64) or len(keep) < _MASKS_FOR_KERNEL:
            return np.where(keep, self._x[which], self._background[others])
        mixed = np.empty(keep.shape, self._x.dtype)
        mix_pairs(np.ascontiguousarray(keep), which, others, self._x, self._background, mixed)
        return mixed

    def mix_each(self, keep: Masks, which: Array, start: int, stop: int) -> Array:
        """For each mask in turn, background rows start..stop with its instance's kept features."""
        rows = self._background[start:stop]
        floats = rows.dtype in (np.float32, np.float64)
        if floats and len(rows) > 1 and len(keep) >= _MASKS_FOR_KERNEL:
            mixed = np.empty((len(keep), rows.size), rows.dtype)
            mix_rows(np.ascontiguousarray(keep), which, self._x, rows.ravel(), mixed)
        else:
            mixed = np.where(keep[:, None, :], self._x[which, None, :], rows)
        return mixed.reshape(-1, rows.shape[1])

    def differs(self, which: Array, others: Array) -> Masks:
        """For each instance with its background row, the features with another value."""
        return ~same(self._x[which], self._background[others])

    def originals(self) -> Array:
        """For each row of the background, the first that equals it."""
        return super().originals() if self._x.dtype == object else first_copies(self._background)

    def active(self) -> Masks:
        """By instance and feature, whether any background row has another value."""
        return differing(self._x, self._background)

    def table(self) -> Array:
        """The instances as an array."""
        return self._x
