"""Match the columns of two sides by name, whichever library they come from."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.models.kinds import as_rows, is_frame, is_pandas, is_polars, is_series, require_rows
from cgt.models.maskers.mixer import require_width


def _named_columns(data: Any, name: str) -> dict[Hashable, Any]:
    """A Series or a list for each feature, or nothing if the data has no names."""
    if is_frame(data):
        require_rows(data.shape, name)
    if is_pandas(data):
        return {n: data.iloc[:, j] for j, n in enumerate(Roster(data.columns, "feature"))}
    if is_polars(data):
        return {column.name: column for column in data.get_columns()}
    if is_series(data):
        values = data.to_numpy(dtype=object)
        return {n: [values[j]] for j, n in enumerate(Roster(data.index, "feature"))}
    return {n: [value] for n, value in data.items()} if isinstance(data, Mapping) else {}


def matched_columns(x: Any, background: Any) -> dict[Hashable, tuple[Any, Any]]:
    """Each feature's column in x and in the background.

    They come in x's order. A dict is no model's input, so its order does not count.
    """
    own, others = _named_columns(x, "x"), _named_columns(background, "background")
    if not others:
        table = as_rows(background, "background")
        require_width(len(own), table.shape[1])
        others = dict(zip(own, table.T, strict=True))
    if not own:
        table = as_rows(x, "x")
        require_width(table.shape[1], len(others))
        own = dict(zip(others, table.T, strict=True))
    for feature in [*others, *own]:
        if feature not in own or feature not in others:
            side = "background" if feature in own else "x"
            raise ValueError(f"feature {feature!r} is missing from {side}")
    return {name: (own[name], others[name]) for name in (others if isinstance(x, Mapping) else own)}


def picks(kept: Masks, which: Array, instances: int, start: int, stop: int) -> Array:
    """Where a feature's mixed values are, in a column of the instances and then the background."""
    return np.where(kept[:, None], which[:, None], instances + np.arange(start, stop)).ravel()
