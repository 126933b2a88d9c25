"""Private copies of training data, each of the kind that it came as."""

from typing import Any

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster, is_missing
from cgt.models.kinds import (
    as_array,
    in_format,
    is_frame,
    is_pandas,
    is_polars,
    is_series,
    is_sparse,
)
from cgt.models.maskers.masker import mixer_for

# Enough to find a row without gaps, in all but the most ragged data.
_ROWS_TO_SEARCH = 200


def copy_table(X: Any, name: str = "X") -> tuple[Any, Roster]:
    """A copy of a table of features, and their names."""
    if is_polars(X):
        table = X.clone()
    else:
        table = X.copy() if is_pandas(X) or is_sparse(X) else as_array(X, name)
    if len(table.shape) != 2 or 0 in table.shape:
        raise ValueError(f"{name} must have rows and columns, but it has shape {table.shape}")
    return table, Roster(getattr(table, "columns", table.shape[1]), "feature")


def copy_texts(X: Any) -> Any:
    """A copy of a flat list or Series of texts, as a vectoriser takes them, or else None."""
    flat = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    if not flat or len(X) == 0 or not all(isinstance(text, str) for text in X):
        return None
    return X.copy() if hasattr(X, "iloc") else np.array(list(X), dtype=object)


def copy_like(other: Any, X: Any, name: str) -> Any:
    """A copy of another table, with its columns in the order of X's."""
    table, features = copy_table(other, name)
    if is_frame(table) and is_frame(X):
        wanted = Roster(X.columns, "feature")
        for feature in [*wanted, *features]:
            if feature not in features or feature not in wanted:
                side = name if feature in wanted else "X"
                raise ValueError(f"feature {feature!r} is missing from {side}")
        return take(table, columns=np.array(features.order_of(wanted)))
    if table.shape[1] != X.shape[1]:
        raise ValueError(f"X has {X.shape[1]} features, but {name} has {table.shape[1]}")
    return table


def copy_targets(y: Any, X: Any, name: str = "y") -> Array:
    """A copy of the targets, one for each row of X."""
    targets, rows = np.array(y), np.shape(X)[0]
    if targets.ndim == 0 or len(targets) != rows:
        raise ValueError(f"{name} has shape {targets.shape}, but its table has {rows} rows")
    labelled = (is_series(y) or is_pandas(y)) and is_pandas(X)
    if labelled and not y.index.equals(X.index) and set(y.index) == set(X.index):
        raise ValueError(f"{name} has its table's rows in another order: pass {name}.loc[X.index]")
    return targets[:, 0] if targets.shape[1:] == (1,) else targets


def take(table: Any, rows: Any = slice(None), columns: Any = slice(None)) -> Any:
    """Some rows and columns, by position or by flags."""
    if len(table.shape) == 1:
        return table.iloc[rows] if hasattr(table, "iloc") else table[rows]
    if is_pandas(table):
        return table.iloc[rows, columns]
    if is_polars(table):
        names = [table.columns[j] for j in np.arange(table.width)[columns]]
        return table[names][rows if isinstance(rows, slice) else np.arange(table.height)[rows]]
    if is_sparse(table):
        return in_format(table.tocsr()[rows][:, columns], type(table))
    return table[rows][:, columns]


def hold_constant(table: Any, keep: Masks) -> Any:
    """The table with one value in each column that is not kept, so that it tells nothing."""
    rows, fullest = table.shape[0], 0
    if not is_sparse(table):  # An imputer would drop a column of gaps, and renumber the rest.
        first = take(table, slice(_ROWS_TO_SEARCH))
        cells = first.to_numpy() if is_frame(first) else first
        fullest = int(np.argmin([sum(map(is_missing, row)) for row in cells.tolist()]))
    mixer = mixer_for(table, take(table, [fullest]))
    return mixer.mix_each(np.broadcast_to(keep, (rows, len(keep))), np.arange(rows), 0, 1)
