"""Turn rows of any kind into the numbers that a model's trees compare."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.models.kinds import is_frame, is_pandas, is_sparse

# From a column's position and its categories, the number that the model gives each category.
Recode = Callable[[int, Sequence[Hashable]], Any]
# Rows are turned into columns this many at a time, which stay in the cache meanwhile.
_ROWS_AT_ONCE = 256


def categorical_columns(rows: Any) -> list[int]:
    """The positions of a frame's columns that have a categorical dtype."""
    dtypes = list(rows.dtypes) if is_frame(rows) else []
    return [j for j, dtype in enumerate(dtypes) if hasattr(dtype, "categories")]


def _codes(rows: Any, position: int) -> tuple[Array, list[Hashable]]:
    """A categorical column's codes, with -1 for a gap, and its categories."""
    if is_pandas(rows):
        column = rows.iloc[:, position].array
        return column.codes, column.categories.tolist()
    column = rows.to_series(position)
    return column.to_physical().cast(int).fill_null(
        -1
    ).to_numpy(), column.cat.get_categories().to_list()


def _numbers(rows: Any, positions: Array) -> Array:
    """Some columns of a frame as floats."""
    whole = positions.tolist() == list(range(rows.shape[1]))
    if is_pandas(rows):
        return (rows if whole else rows.iloc[:, positions]).to_numpy(float, na_value=np.nan)
    return (rows if whole else rows[:, positions.tolist()]).cast(float).to_numpy()


@np.errstate(over="ignore")
def numeric_columns(
    rows: Any, used: Array, dtype: type, absent: float = 0.0, recode: Recode | None = None
) -> Array:
    """A new array with a row for each used column, rounded to the `dtype` that the model reads.

    What a sparse matrix does not store is `absent`. Categories go through `recode`, and without it
    must be numbers themselves.
    """
    columns = np.empty((len(used), rows.shape[0]))
    if not len(used):
        return columns
    if isinstance(rows, np.ndarray):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            columns[:, some] = rows[some].take(used, axis=1).astype(dtype).T
    elif is_sparse(rows):
        stored = rows.tocsr()[:, used].tocoo()
        stored.sum_duplicates()
        columns[:] = absent
        columns[stored.col, stored.row] = stored.data.astype(dtype)
    elif recode is None or not (coded := categorical_columns(rows)):
        columns[:] = _numbers(rows, used).astype(dtype).T
    else:
        plain = ~np.isin(used, coded)
        columns[plain] = _numbers(rows, used[plain]).astype(dtype).T if plain.any() else 0
        for k in np.flatnonzero(~plain):
            codes, categories = _codes(rows, int(used[k]))
            columns[k] = np.append(recode(int(used[k]), categories), np.nan)[codes]
    return columns


def codes_among(known: Sequence[Hashable], categories: Sequence[Hashable], unseen: float) -> Array:
    """Each category's position among those that the model knows."""
    positions = {category: k for k, category in enumerate(known)}
    return np.array([positions.get(category, unseen) for category in categories], dtype=float)


def as_set(categories: Array) -> bytes:
    """Some whole numbers as the bits of a `Tree`'s set."""
    return np.packbits(np.bincount(categories, minlength=1) > 0, bitorder="little").tobytes()
