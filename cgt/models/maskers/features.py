"""Rows that mix the features of instances with those of background rows."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any, Protocol

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.kernels.rows import mix_rows


class Mixer(Protocol):
    """Private copies of some instances and a background, in the form that the model takes."""

    features: Roster
    instances: int
    rows: int

    def mix(self, keep: Masks, which: Array, start: int, stop: int) -> Any:
        """For each mask in turn, background rows start..stop with its instance's kept features."""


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


def _some_rows(data: Any, name: str) -> Array:
    rows = np.atleast_2d(_as_array(data, name))
    if rows.ndim != 2 or rows.size == 0:
        raise ValueError(f"{name} must be one or more rows, but it has shape {rows.shape}")
    return rows


def _require_width(of_x: int, of_background: int) -> None:
    if of_x != of_background:
        raise ValueError(f"x has {of_x} features, but background has {of_background}")


class ArrayMixer:
    """Mixes numpy rows, in a dtype that holds both sides."""

    def __init__(self, x: Any, background: Any) -> None:
        own, rows = _some_rows(x, "x"), _some_rows(background, "background")
        _require_width(own.shape[1], rows.shape[1])
        dtype = np.result_type(own, rows)
        if rows.dtype.kind == "f" and own.dtype.kind in "biuf":
            with np.errstate(over="ignore"):
                if np.array_equal(own.astype(rows.dtype), own, equal_nan=True):
                    dtype = rows.dtype  # A float32 model keeps getting float32.
        self._x, self._background = (np.ascontiguousarray(a, dtype) for a in (own, rows))
        self.features = Roster(own.shape[1], "feature")
        self.instances, self.rows = len(own), len(rows)

    def mix(self, keep: Masks, which: Array, start: int, stop: int) -> Array:
        """For each mask in turn, background rows start..stop with its instance's kept features."""
        rows = self._background[start:stop]
        if rows.dtype in (np.float32, np.float64) and len(rows) > 1 and len(keep) >= 1024:
            mixed = np.empty((len(keep), rows.size), rows.dtype)
            mix_rows(np.ascontiguousarray(keep), which, self._x, rows.ravel(), mixed)
        else:
            mixed = np.where(keep[:, None, :], self._x[which, None, :], rows)
        return mixed.reshape(-1, rows.shape[1])


class FrameMixer:
    """Mixes DataFrame rows column by column, which keeps every dtype."""

    def __init__(self, x: Any, background: Any) -> None:
        import pandas as pd

        for name, data in (("x", x), ("background", background)):
            if isinstance(data, pd.DataFrame) and data.empty:
                raise ValueError(f"{name} must be one or more rows, but it has shape {data.shape}")
        instance, others = _columns(x), _columns(background)
        if not others:
            table = _some_rows(background, "background")
            _require_width(len(instance), table.shape[1])
            others = {name: _inferred(table[:, j]) for j, name in enumerate(instance)}
        if not instance:
            table = _some_rows(x, "x")
            _require_width(table.shape[1], len(others))
            instance = {name: _inferred(table[:, j]) for j, name in enumerate(others)}
        for feature in [*others, *instance]:
            if feature not in instance or feature not in others:
                side = "background" if feature in instance else "x"
                raise ValueError(f"feature {feature!r} is missing from {side}")
        # A Series or an array has lost its columns' dtypes, so a real frame takes the lead.
        x_leads = isinstance(x, pd.DataFrame) and not isinstance(background, pd.DataFrame)
        lead, other = (instance, others) if x_leads else (others, instance)
        self.features = Roster(list(lead), "feature")
        self._names = (x if x_leads else background if hasattr(background, "axes") else x).axes[-1]
        self._columns = [_joined(lead[name], other[name]) for name in lead]
        self.instances, self.rows = (len(next(iter(side.values()))) for side in (instance, others))
        self._first_instance, self._first_row = (0, self.instances) if x_leads else (self.rows, 0)

    def mix(self, keep: Masks, which: Array, start: int, stop: int) -> Any:
        """For each mask in turn, background rows start..stop with its instance's kept features."""
        import pandas as pd

        own, rows = self._first_instance + which[:, None], self._first_row + np.arange(start, stop)
        columns = {}
        for j, column in enumerate(self._columns):
            taken = column.array.take(np.where(keep[:, j, None], own, rows).ravel())
            columns[j] = pd.Series(taken, dtype=column.dtype, copy=False)
        frame = pd.DataFrame(columns, copy=False)
        frame.columns = self._names
        return frame


def _inferred(values: Array) -> Any:
    import pandas as pd

    return pd.Series(values).infer_objects()


def _columns(data: Any) -> dict[Hashable, Any]:
    """A Series for each feature, or nothing if the data has no names."""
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
    return {}


def _joined(lead: Any, other: Any) -> Any:
    """Two columns end to end, in the dtype of the first unless the second would not fit."""
    import pandas as pd

    if lead.dtype == other.dtype:
        return pd.concat([lead, other], ignore_index=True)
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
