"""A result declares its table once. Text, HTML, LaTeX and pandas all follow from that."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from cgt._util.display import html_table, printable, shortened, show, text_table
from cgt._util.extras import optional
from cgt.base.saving import Savable
from cgt.results.latex import escaped, tabular


def pandas_index(labels: Any, name: str | None) -> Any:
    """The labels as a pandas index, in which tuples stay single labels."""
    return optional("pandas", "ml").Index(list(labels), name=name, tupleize_cols=False)


@dataclass(frozen=True)
class Table:
    """Columns by name, beside the `labels` of the rows, which `key` heads.

    With `series`, pandas gets the first column alone, under that name. Only the columns in
    `shown` are printed, and with `elides` the rest are counted. `label_text` writes the label at
    a position, and `cell_text` a value of a column.
    """

    title: str
    columns: Mapping[Any, Any]
    key: str | None = None
    labels: Any = ()
    series: str | None = None
    columns_key: str | None = None
    shown: Sequence[Hashable] | None = None
    elides: bool = False
    label_text: Callable[[int], str] | None = None
    cell_text: Callable[[Any, Any], str] = lambda _, value: show(value)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def _printed(self) -> Sequence[Hashable]:
        return list(self.columns) if self.shown is None else self.shown

    @property
    def _elided(self) -> int:
        return len(self.columns) - len(self._printed) if self.elides else 0

    def header(self) -> list[str]:
        """The printed columns' titles."""
        more = [f"({self._elided:,} more)"] if self._elided else []
        return [*([self.key] if self.key else []), *map(str, self._printed), *more]

    def row(self, position: int) -> list[str]:
        """The printed cells of one row."""
        cells = [self.cell_text(name, self.columns[name][position]) for name in self._printed]
        if self.key:
            label = self.label_text(position) if self.label_text else str(self.labels[position])
            cells.insert(0, label)
        return [*cells, "..."] if self._elided else cells

    def to_pandas(self) -> Any:
        """A Series or a DataFrame."""
        pandas = optional("pandas", "ml")
        index = pandas_index(self.labels, self.key) if self.key else None
        if self.series is not None:
            first = next(iter(self.columns.values()))
            return pandas.Series(first, index, name=self.series, copy=True)
        frame = pandas.DataFrame(dict(enumerate(self.columns.values())), index)
        return frame.set_axis(pandas_index(self.columns, self.columns_key), axis=1)


class Tabular(Savable):
    """A result that prints as a table, shortened in the middle when it is long."""

    def _table(self) -> Table:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._table())

    def __repr__(self) -> str:
        table = self._table()
        return f"{table.title}\n{text_table([table.header(), *shortened(len(table), table.row)])}"

    def _repr_html_(self) -> str:
        table = self._table()
        return html_table(table.title, table.header(), shortened(len(table), table.row))

    def to_pandas(self) -> Any:
        """The numbers as a pandas Series, or as a DataFrame if there are several columns."""
        return self._table().to_pandas()

    def to_latex(self) -> str:
        """Every row, in a ``tabular`` environment that needs no package."""
        table = self._table()
        header, *rows = (
            [escaped(printable(cell)) for cell in row]
            for row in (table.header(), *map(table.row, range(len(table))))
        )
        return tabular([[header], rows], "l".ljust(len(header), "r"))


class Drawable:
    """A result for which `cgt.plots` has registered a picture."""

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the result, with the options of its function in `cgt.plots`."""
        return import_module("cgt.plots").draw(self, ax, **options)


def require_shape(name: str, array: Any, axis: int, players: Sequence[Hashable]) -> None:
    """Refuse an array that does not run over the players along this axis."""
    if np.shape(array)[axis : axis + 1] != (len(players),):
        raise ValueError(f"{name} does not have one entry for each player")
