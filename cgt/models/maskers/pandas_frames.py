"""Mix the rows of pandas frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.models.kinds import is_pandas, is_series
from cgt.models.maskers.frames import FrameMixer, matched_columns


class PandasMixer(FrameMixer):
    """Mixes rows column by column, which keeps every dtype. Each has its instance's label."""

    def __init__(self, x: Any, background: Any) -> None:
        pairs = matched_columns(x, background)
        self.features = Roster(list(pairs), "feature")
        self.instances, self.rows = map(len, next(iter(pairs.values())))
        self._columns = [
            _joined(_as_series(own), _as_series(others), is_series(own), is_series(others))
            for own, others in pairs.values()
        ]
        named = is_pandas(x) or is_series(x)
        self._names = (x if named else background).axes[-1].copy()
        self.index = _labels(x, background)

    def mix(self, keep: Masks, which: Array, others: Array) -> Any:
        """Rows with the kept features of an instance, and the rest of a background row."""
        columns = (
            pd.Series(column.array.take(picks), dtype=column.dtype, copy=False)
            for column, picks in zip(self._columns, self.picks(keep, which, others), strict=True)
        )
        frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
        frame.columns = self._names
        if self.index is not None:
            frame.index = self.index.take(which)
        return frame

    def codes_of(self, feature: int) -> Array:
        """Whole numbers for a column, which are equal only where the model gets equal values."""
        column = self._columns[feature]
        if column.dtype != object:
            return column.factorize()[0]
        # To a model, 1 need not be True, nor None NaN.
        kinds = pd.Series([type(value) for value in column]).factorize()[0]
        try:
            return pd.factorize(column.factorize()[0] * len(column) + kinds)[0]
        except TypeError:  # Lists and the like all count as different.
            return np.arange(len(column))

    def table(self) -> Array:
        """The instances as an array."""
        return pd.concat([c.iloc[: self.instances] for c in self._columns], axis=1).to_numpy()


def _labels(x: Any, background: Any) -> Any:
    """The index of x. A Series is a row whose name is its label."""
    if is_pandas(x):
        return x.index.copy()
    if isinstance(x, Mapping) or not is_series(x) or x.name is None:
        return None
    index = pd.Index([x.name])
    alike = is_pandas(background) and background.index.nlevels == index.nlevels
    return index.set_names(background.index.names) if alike else index


def _as_series(column: Any) -> Any:
    if is_series(column):
        return column
    if isinstance(column, np.ndarray):
        return pd.Series(column).infer_objects()
    return pd.Series(list(column), dtype=object).infer_objects()


def _joined(own: Any, others: Any, own_typed: bool, others_typed: bool) -> Any:
    """Two columns end to end, in the dtype of x unless the background would not fit it.

    The background's dtype leads where x has lost its own: in a Series, an array, a column of
    objects, or categories that are spelled out.
    """
    if own.dtype == others.dtype and own.dtype != "category":
        return pd.concat([own, others], ignore_index=True)
    lost = own.dtype == object or (others.dtype == "category" and own.dtype != "category")
    x_leads = own_typed and not (lost and others_typed)
    lead, other = (own, others) if x_leads else (others, own)
    values = pd.Series([*own.astype(object), *others.astype(object)], dtype=object)
    if lead.dtype == "category":
        return values.astype(_with_all_categories(lead, other))
    missing = values.isna().to_numpy()
    for dtype in _ever_wider(lead.dtype, other.dtype):
        try:
            with np.errstate(all="ignore"):
                cast = values.where(~missing, None).astype(dtype) if dtype != object else values
        except (TypeError, ValueError, OverflowError):
            continue
        same = cast[~missing].astype(object).tolist() == values[~missing].tolist()
        if same and np.array_equal(cast.isna(), missing):
            return cast
    return values


def _with_all_categories(lead: Any, other: Any) -> Any:
    unseen = [v for v in other.dropna().unique() if v not in lead.cat.categories]
    if not unseen:
        return lead.dtype
    if other.dtype == "category" and set(lead.cat.categories) <= set(other.cat.categories):
        return other.dtype
    return lead.cat.add_categories(unseen).dtype


def _ever_wider(lead: Any, other: Any) -> list[Any]:
    if not pd.api.types.is_numeric_dtype(lead):
        return [lead] if other == object else [lead, other]
    plain = isinstance(lead, np.dtype)
    whole = ["int64" if plain else "Int64"] if pd.api.types.is_integer_dtype(lead) else []
    nullable = [other] if pd.api.types.is_extension_array_dtype(other) else []
    return [lead, *whole, *nullable, "float64" if plain else "Float64"]
