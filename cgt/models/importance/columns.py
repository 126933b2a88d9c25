"""Read the columns of a regression as numbers or as categories."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from typing import Any, TypeAlias

import numpy as np

from cgt.base.numbers import Array, as_numbers
from cgt.base.players import Roster, is_missing
from cgt.models.kinds import is_pandas, is_polars, is_series, is_sparse

# A float that took a few operations to compute may be off by this many machine epsilons.
_EPSILONS = 2
# How files write a gap.
_GAPS = frozenset({"", "-", ".", "?", "na", "n/a", "#n/a", "nan", "none", "null", "missing"})


@dataclass(frozen=True)
class Numbers:
    """A column of numbers, scaled and nearly centred.

    `blur` is the share of its variation that may be rounding. A sparse column has its `values` at
    the sorted `rows`, and `rest` elsewhere.
    """

    values: Array
    blur: float
    rows: Array | None = None
    rest: float = 0.0

    @property
    def width(self) -> int:
        """Its columns in the design: none if all of its variation may be rounding."""
        return int(self.blur < 1)

    def write(self, part: Array, start: int) -> None:
        """Fill some rows of the design."""
        if self.rows is None:
            part[:, 0] = self.values[start : start + len(part)]
        else:
            stored = slice(*np.searchsorted(self.rows, [start, start + len(part)]))
            part[:, 0] = self.rest
            part[self.rows[stored] - start, 0] = self.values[stored]


@dataclass(frozen=True)
class Categories:
    """A column of codes, with a dummy for each but the first."""

    codes: Array
    blur = 0.0

    @property
    def width(self) -> int:
        """Its columns in the design."""
        return int(self.codes.max())

    def write(self, part: Array, start: int) -> None:
        """Fill some rows of the design, which are 0 so far."""
        codes = self.codes[start : start + len(part)]
        part[np.flatnonzero(codes), codes[codes > 0] - 1] = 1


Column: TypeAlias = Numbers | Categories


def read_columns(table: Any, features: Roster) -> list[Column]:
    """Every column of a frame, an array or a sparse matrix."""
    names = [f"feature {name!r}" for name in features]
    if is_sparse(table):
        return list(_sparse_columns(table, names))
    if is_polars(table):
        return list(map(_from_polars, table.get_columns(), names))
    columns = [table.iloc[:, j] for j in range(len(names))] if is_pandas(table) else table.T
    return list(map(_read, columns, names))


def _sparse_columns(table: Any, names: list[str]) -> Iterator[Numbers]:
    table = table.tocsc()
    table.sum_duplicates()
    for j, name in enumerate(names):  # Only one column is dense at a time.
        stored = slice(*table.indptr[j : j + 2])
        rows, column = table.indices[stored], np.zeros(table.shape[0], table.dtype)
        column[rows] = table.data[stored]
        dense = read_numbers(column, name)
        rest = np.delete(dense.values, rows)[:1].sum()
        yield Numbers(dense.values[rows], dense.blur, rows, rest)


def _from_polars(column: Any, name: str) -> Column:
    import polars as pl

    if column.dtype in (pl.Categorical, pl.Enum):
        return Categories(_factorize(column.to_list())[0])
    if column.dtype.is_float():
        return read_numbers(column.to_numpy(), name)
    return _read(np.fromiter(column.to_list(), object, len(column)), name)


def _factorize(column: Any) -> tuple[Array, list[Any]]:
    """Each value's code, and the levels in order of appearance. All gaps are one level."""
    if is_series(column):
        codes, found = column.factorize(use_na_sentinel=False)
        return np.asarray(codes, dtype=np.int64), list(found)
    levels: dict[Any, int] = {}
    codes = [levels.setdefault(None if is_missing(x) else x, len(levels)) for x in column]
    return np.array(codes), list(levels)


def _reads_as_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _read(column: Any, name: str) -> Column:
    if column.dtype.kind in "iuf":
        return read_numbers(np.asarray(column), name)
    codes, levels = _factorize(column)
    if str(column.dtype) == "category":
        return Categories(codes)
    present = [level for level in levels if not is_missing(level)]
    if any(
        isinstance(x, date | time | timedelta | np.datetime64 | np.timedelta64) for x in present
    ):
        raise TypeError(f"{name} holds times: convert them to numbers or categories")
    if not present or any(isinstance(x, Number) and not isinstance(x, bool) for x in present):
        return read_numbers(np.asarray(column), name)
    texts = {x: x.strip().lower() in _GAPS for x in present if isinstance(x, str)}
    gaps, others = ([x for x in texts if texts[x] == wanted] for wanted in (True, False))
    if gaps and others and all(map(_reads_as_number, others)):
        raise ValueError(
            f"{name} holds numbers as text, with the gap {gaps[0]!r} in row "
            f"{np.argmax(codes == levels.index(gaps[0]))}: convert it to numbers or to categories"
        )
    return Categories(codes)


def _exact_differences(numbers: Array) -> Array:
    """Exact numbers less the first, as floats. Only then is an offset harmless."""
    if numbers.dtype == np.int64:
        return (numbers - numbers[0]).astype(float)
    differences = numbers - numbers[0]
    return (differences / Fraction(np.abs(differences).max() or 1)).astype(float)


def read_numbers(column: Array, name: str) -> Numbers:
    """A column that must hold numbers."""
    floats = column.dtype if column.dtype.kind == "f" else None
    if column.dtype == object:
        for row in (row for row, value in enumerate(column) if is_missing(value)):
            raise ValueError(f"{name} in row {row} is missing")
        floats = next(
            (np.dtype(type(x)) for x in column if isinstance(x, float | np.floating)), None
        )
        column = np.array(
            [Fraction(x) if isinstance(x, Decimal) and x.is_finite() else x for x in column],
            dtype=object,
        )
    numbers = as_numbers(column, lambda row: f"{name} in row {row}")
    epsilon = 0.0
    if floats is None:
        values = _exact_differences(numbers)
    else:
        values, limits = numbers.astype(float), np.finfo(floats if floats.itemsize < 8 else float)
        whole = np.abs(values).max() <= 2 ** (limits.nmant + 1) and np.all(
            values == np.rint(values)
        )
        epsilon = 0.0 if whole else float(limits.eps)
    if values.min() == values.max():
        return Numbers(values, np.inf)
    # A power of two changes no digit, and keeps the squares in range.
    values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
    centred = values - values.mean()
    centred -= centred.mean()  # The first mean was rounded to the offset's last digit.
    # Not by BLAS: numpy's threads would still be spinning when scipy's start on the factor.
    length, uncentred = (np.sqrt(np.square(vector).sum()) for vector in (centred, values))
    return Numbers(centred / length, float(_EPSILONS * epsilon * uncentred / length))
