"""Mix the rows of polars frames."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import polars as pl

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster, is_missing
from cgt.models.kinds import is_series
from cgt.models.maskers.frames import matched_columns, picks


class PolarsMixer:
    """Mixes rows column by column, which keeps every dtype."""

    index = None

    def __init__(self, x: Any, background: Any) -> None:
        pairs = matched_columns(x, background)
        self.features, self.cells = Roster(list(pairs), "feature"), len(pairs)
        self.instances, self.rows = map(len, next(iter(pairs.values())))
        self._columns = [_joined(name, *pair) for name, pair in pairs.items()]

    def mix(self, keep: Masks, which: Array, start: int, stop: int) -> Any:
        """For each mask in turn, background rows start..stop with its instance's kept features."""
        return pl.DataFrame(
            [
                column.gather(picks(keep[:, j], which, self.instances, start, stop))
                for j, column in enumerate(self._columns)
            ]
        )

    def differs(self) -> Masks:
        """By instance and feature, whether any background row has another value."""
        differs = np.ones((self.instances, self.cells), dtype=bool)
        for j, column in enumerate(self._columns):
            if column.dtype != pl.Object:
                same = column.eq_missing(column.slice(self.instances, 1)).to_numpy()
                differs[:, j] = ~(same[: self.instances] & same[self.instances :].all())
        return differs

    def table(self) -> Array:
        """The instances as an array."""
        return pl.DataFrame(self._columns).head(self.instances).to_numpy()


def _as_series(column: Any) -> Any:
    if isinstance(column, pl.Series):
        return column
    if isinstance(column, np.ndarray) and column.dtype != object:
        return pl.Series(column.copy())
    if is_series(column):  # pandas has no null but its gaps.
        column = [None if is_missing(value) else value for value in column.tolist()]
    # Integers may widen to floats, but not to text.
    return pl.Series(list(column), strict=any(isinstance(value, str) for value in column))


def _holds(dtype: Any, column: Any) -> bool:
    """Whether a column can be cast to a dtype and still mean the same."""
    if column.dtype == dtype or column.null_count() == len(column):
        return True
    texts = (pl.String, pl.Categorical, pl.Enum)
    if (dtype in texts) != (column.dtype in texts):
        return False
    if dtype.is_temporal() != column.dtype.is_temporal():
        return False
    try:
        return bool(column.cast(dtype).cast(column.dtype).equals(column))
    except pl.exceptions.PolarsError:
        return False


def _joined(name: Hashable, own: Any, others: Any) -> Any:
    """Two columns end to end, in the dtype of x unless the background would not fit it.

    The background's dtype leads where x has none, or has its categories spelled out.
    """
    typed, sides = isinstance(own, pl.Series), [_as_series(own), _as_series(others)]
    dtypes = [side.dtype for side in sides]
    x_leads = typed and not (dtypes[0] == pl.String and dtypes[1] in (pl.Categorical, pl.Enum))
    for dtype in [*(dtypes if x_leads else dtypes[::-1]), pl.Float64(), pl.Categorical()]:
        if all(_holds(dtype, side) for side in sides):
            return pl.concat([side.cast(dtype).alias(name) for side in sides], rechunk=True)
    raise TypeError(
        f"feature {name!r} is {dtypes[0]} in x and {dtypes[1]} in background, "
        "and no dtype holds both"
    )
