"""Rows that mix the features of one instance with those of background rows."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any, Protocol

import numpy as np

from cgt.core.numbers import Array, Masks
from cgt.core.players import Roster


class Mixer(Protocol):
    """Private copies of an instance and a background, in the form that the model takes."""

    features: Roster
    rows: int

    def mix(self, keep: Masks, start: int, stop: int) -> Any:
        """For each mask in turn, background rows start..stop with the kept features from x."""


def mixer_for(x: Any, background: Any) -> Mixer:
    """Frames if either side has named features, and arrays otherwise."""
    pandas = sys.modules.get("pandas")
    named = (pandas.DataFrame, pandas.Series) if pandas else ()
    if isinstance(x, named) or isinstance(background, named):
        return FrameMixer(x, background)
    return ArrayMixer(x, background)


def _as_array(data: Any, name: str) -> Array:
    if isinstance(data, Mapping):
        raise TypeError(f"{name} is a dict: pass a pandas Series, or a plain vector")
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is sparse: pass {name}.toarray()")
    try:
        array = np.array(data)
    except ValueError:
        raise ValueError(f"the rows of {name} have different lengths") from None
    # numpy turns the numbers in a mixed list into strings.
    return np.array(data, dtype=object) if array.dtype.kind in "US" else array


def _one_row(x: Any) -> Array:
    row = _as_array(x, "x")
    if row.ndim not in (1, 2) or (row.ndim == 2 and len(row) != 1):
        raise ValueError(f"x must be one row, but it has shape {row.shape}")
    return row.ravel()


def _some_rows(background: Any, width: int) -> Array:
    rows = np.atleast_2d(_as_array(background, "background"))
    if rows.ndim != 2 or rows.size == 0:
        raise ValueError(f"background must be one or more rows, but it has shape {rows.shape}")
    _require_width(width, rows.shape[1])
    return rows


def _require_width(of_x: int, of_background: int) -> None:
    if of_x != of_background:
        raise ValueError(f"x has {of_x} features, but background has {of_background}")


class ArrayMixer:
    """Mixes numpy rows, in a dtype that holds both sides."""

    def __init__(self, x: Any, background: Any) -> None:
        row = _one_row(x)
        rows = _some_rows(background, len(row))
        dtype = np.result_type(row, rows)
        if rows.dtype.kind == "f" and row.dtype.kind in "biuf":
            with np.errstate(over="ignore"):
                if np.array_equal(row.astype(rows.dtype), row, equal_nan=True):
                    dtype = rows.dtype  # A float32 model keeps getting float32.
        self._x, self._background = row.astype(dtype), rows.astype(dtype, copy=False)
        self.features, self.rows = Roster(len(row), "feature"), len(rows)

    def mix(self, keep: Masks, start: int, stop: int) -> Array:
        """For each mask in turn, background rows start..stop with the kept features from x."""
        mixed = np.where(keep[:, None, :], self._x, self._background[start:stop])
        return mixed.reshape(-1, len(self._x))


class FrameMixer:
    """Mixes DataFrame rows column by column, which keeps every dtype."""

    def __init__(self, x: Any, background: Any) -> None:
        import pandas as pd

        if isinstance(x, pd.DataFrame) and len(x) != 1:
            raise ValueError(f"x must be one row, but it has {len(x)}")
        if isinstance(background, pd.DataFrame) and background.empty:
            raise ValueError(f"background must be one or more rows, not shape {background.shape}")
        instance, others = _columns(x), _columns(background)
        if others is None:
            assert instance is not None
            table = _some_rows(background, len(instance))
            others = {name: _inferred(table[:, j]) for j, name in enumerate(instance)}
        if instance is None:
            row = _one_row(x)
            _require_width(len(row), len(others))
            instance = {name: _inferred(row[j : j + 1]) for j, name in enumerate(others)}
        for name in [*others, *instance]:
            if name not in instance or name not in others:
                side = "background" if name in instance else "x"
                raise ValueError(f"feature {name!r} is missing from {side}")
        # A Series or an array has lost its columns' dtypes, so a real frame takes the lead.
        x_leads = isinstance(x, pd.DataFrame) and not isinstance(background, pd.DataFrame)
        lead, other = (instance, others) if x_leads else (others, instance)
        self.features = Roster(list(lead), "feature")
        self._names = (x if x_leads else background if hasattr(background, "axes") else x).axes[-1]
        self._columns = []
        for name in lead:
            joined = _joined(lead[name], other[name])
            # x goes last.
            self._columns.append(joined.take(np.roll(np.arange(len(joined)), -1 if x_leads else 0)))
        self.rows = len(self._columns[0]) - 1

    def mix(self, keep: Masks, start: int, stop: int) -> Any:
        """For each mask in turn, background rows start..stop with the kept features from x."""
        import pandas as pd

        rows, columns = np.arange(start, stop), {}
        for j, column in enumerate(self._columns):
            taken = column.array.take(np.where(keep[:, j, None], self.rows, rows).ravel())
            columns[j] = pd.Series(taken, dtype=column.dtype, copy=False)
        frame = pd.DataFrame(columns, copy=False)
        frame.columns = self._names
        return frame


def _inferred(values: Array) -> Any:
    import pandas as pd

    return pd.Series(values).infer_objects()


def _columns(data: Any) -> dict[Hashable, Any] | None:
    """A Series for each feature, or None if the data has no names."""
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return {name: data.iloc[:, j] for j, name in enumerate(Roster(data.columns, "feature"))}
    if isinstance(data, Mapping):
        data = pd.Series(data, dtype=object)
    if isinstance(data, pd.Series):
        values = data.to_numpy(dtype=object)
        return {
            n: _inferred(values[j : j + 1]) for j, n in enumerate(Roster(data.index, "feature"))
        }
    return None


def _joined(lead: Any, other: Any) -> Any:
    """Two columns end to end, in the dtype of the first unless the second would not fit."""
    import pandas as pd

    values = pd.Series([*lead.astype(object), *other.astype(object)], dtype=object)
    if isinstance(lead.dtype, pd.CategoricalDtype):
        unseen = [v for v in other.dropna().unique() if v not in lead.cat.categories]
        if (
            unseen
            and other.dtype == "category"
            and set(lead.cat.categories) <= set(other.cat.categories)
        ):
            return values.astype(other.dtype)
        return values.astype(lead.cat.add_categories(unseen).dtype if unseen else lead.dtype)
    candidates = [lead.dtype]
    if pd.api.types.is_numeric_dtype(lead.dtype):
        plain = isinstance(lead.dtype, np.dtype)
        if pd.api.types.is_integer_dtype(lead.dtype):
            candidates.append("int64" if plain else "Int64")
        candidates.append("float64" if plain else "Float64")
    missing = values.isna().to_numpy()
    for dtype in candidates:
        try:
            with np.errstate(all="ignore"):
                cast = values.where(~missing, None).astype(dtype) if dtype != object else values
        except (TypeError, ValueError, OverflowError):
            continue
        same = cast[~missing].astype(object).tolist() == values[~missing].tolist()
        if same and np.array_equal(cast.isna(), missing):
            return cast
    return values
