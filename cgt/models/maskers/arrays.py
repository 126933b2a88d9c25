"""Mix numpy rows."""

from typing import Any

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.kernels.rows import mix_rows
from cgt.models.kinds import as_rows
from cgt.models.maskers.mixer import differing, require_width

# Fewer masks than this do not repay loading the kernel.
_MASKS_FOR_KERNEL = 1024


def common_dtype(lead: Array, other: Array) -> np.dtype[Any]:
    """A dtype that holds both. A float32 model keeps getting float32, if nothing is lost."""
    if lead.dtype.kind == "f" and other.dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            if np.array_equal(other.astype(lead.dtype), other, equal_nan=True):
                return lead.dtype
    return np.result_type(lead, other)


class ArrayMixer:
    """Mixes numpy rows, in a dtype that holds both sides."""

    index = None

    def __init__(self, x: Any, background: Any) -> None:
        own, rows = as_rows(x, "x"), as_rows(background, "background")
        require_width(own.shape[1], rows.shape[1])
        # A list has no dtype of its own.
        x_leads = hasattr(x, "dtype") and own.dtype.kind == "f"
        dtype = common_dtype(own, rows) if x_leads else common_dtype(rows, own)
        self._x, self._background = (np.ascontiguousarray(a, dtype) for a in (own, rows))
        self.features = Roster(own.shape[1], "feature")
        self.instances, self.rows, self.cells = len(own), len(rows), own.shape[1]

    def mix(self, keep: Masks, which: Array, start: int, stop: int) -> Array:
        """For each mask in turn, background rows start..stop with its instance's kept features."""
        rows = self._background[start:stop]
        floats = rows.dtype in (np.float32, np.float64)
        if floats and len(rows) > 1 and len(keep) >= _MASKS_FOR_KERNEL:
            mixed = np.empty((len(keep), rows.size), rows.dtype)
            mix_rows(np.ascontiguousarray(keep), which, self._x, rows.ravel(), mixed)
        else:
            mixed = np.where(keep[:, None, :], self._x[which, None, :], rows)
        return mixed.reshape(-1, rows.shape[1])

    def differs(self) -> Masks:
        """By instance and feature, whether any background row has another value."""
        return differing(self._x, self._background)

    def table(self) -> Array:
        """The instances as an array."""
        return self._x
