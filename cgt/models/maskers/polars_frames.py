"""Mix the rows of polars frames."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import polars as pl

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster, is_missing
from cgt.models.kinds import is_series
from cgt.models.maskers.frames import FrameMixer, matched_columns


class PolarsMixer(FrameMixer):
    """Mixes rows column by column, which keeps every dtype."""

    def __init__(self, x: Any, background: Any) -> None:
        pairs = matched_columns(x, background)
        self.features = Roster(list(pairs), "feature")
        self.instances, self.rows = map(len, next(iter(pairs.values())))
        self._columns = [_joined(name, *pair) for name, pair in pairs.items()]

    def mix(self, keep: Masks, which: Array, others: Array) -> Any:
        """Rows with the kept features of an instance, and the rest of a background row."""
        pairs = zip(self._columns, self.picks(keep, which, others), strict=True)
        return pl.DataFrame([column.gather(picks) for column, picks in pairs])

    def codes_of(self, feature: int) -> Array:
        """Whole numbers for a column, which are equal only where the model gets equal values."""
        column = self._columns[feature]
        if column.dtype == pl.Object:
            return np.arange(len(column))
        first = pl.col("place").first().over("value")
        frame = column.to_frame("value").with_row_index("place")
        return frame.select(first).to_series().to_numpy()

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
