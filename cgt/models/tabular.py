"""Private copies of training data, as a DataFrame or an array."""

from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.base.players import Roster


def copy_table(X: Any) -> tuple[Any, Roster]:
    """A copy of a table of features, and their names."""
    if hasattr(X, "toarray"):
        raise TypeError("X is sparse: pass X.toarray()")
    table = X.copy() if hasattr(X, "iloc") else np.array(X)
    if isinstance(table, np.ndarray) and table.dtype.kind in "US":
        table = np.array(X, dtype=object)  # numpy turns the numbers in a mixed list into strings.
    if table.ndim != 2 or 0 in table.shape:
        raise ValueError(f"X must have rows and columns, but it has shape {table.shape}")
    return table, Roster(getattr(table, "columns", table.shape[1]), "feature")


def copy_targets(y: Any, X: Any, name: str = "y") -> Array:
    """A copy of the targets, one for each row of X."""
    targets = np.array(y)
    if targets.ndim == 0 or len(targets) != np.shape(X)[0]:
        raise ValueError(
            f"{name} has shape {targets.shape}, but its table has {np.shape(X)[0]} rows"
        )
    if (
        hasattr(y, "iloc")
        and hasattr(X, "iloc")
        and not y.index.equals(X.index)
        and set(y.index) == set(X.index)
    ):
        raise ValueError(f"{name} has its table's rows in another order: pass {name}.loc[X.index]")
    return targets[:, 0] if targets.shape[1:] == (1,) else targets


def take(table: Any, rows: Any = slice(None), columns: Any = slice(None)) -> Any:
    """Some rows and columns, by position."""
    return table.iloc[rows, columns] if hasattr(table, "iloc") else table[rows][:, columns]
