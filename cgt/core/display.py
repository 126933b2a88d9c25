"""Numbers and tables as text and HTML. Users' labels stay text in both."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from html import escape
from unicodedata import combining, east_asian_width

from cgt.core.numbers import Number, scalar
from cgt.core.savable import Savable

MOST_ROWS = 60


def show(value: Number, digits: int | None = 6) -> str:
    """A number for people to read: floats to some digits or to all, the rest in full."""
    value = scalar(value)
    if isinstance(value, float) and digits is None:
        return repr(value + 0.0).removesuffix(".0")
    if isinstance(value, float) and digits is not None:
        # Never round away whole units: 1700003600 must not read 1.7e+09.
        whole = len(f"{abs(value):.0f}")
        return f"{value + 0.0:.{max(digits, whole + 2) if whole <= 15 else digits}g}"
    if isinstance(value, int | Fraction):
        # str() refuses integers of more than 4,300 digits, and Decimal does not.
        top, bottom = map(Decimal, value.as_integer_ratio())
        return str(top) if bottom == 1 else f"{top}/{bottom}"
    return str(value)


def printable(label: object) -> str:
    """A label with its line breaks and terminal codes spelled out."""
    return "".join(
        c if c.isprintable() or c == "\xa0" else c.encode("unicode_escape").decode()
        for c in str(label)
    )


def _width(text: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns: the first to the left, the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        rest = [gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *rest]).rstrip())
    return "\n".join(lines)


# These classes keep MathJax from typesetting a label such as "$x$".
_NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'


def preformatted(text: str) -> str:
    """Text as HTML that shows it unchanged."""
    return f"<pre {_NO_MATH}>{escape(text)}</pre>"


class Tabular(Savable):
    """A result that prints as a table, shortened in the middle when it is long."""

    def _title(self) -> str:
        raise NotImplementedError

    def _header(self) -> list[str]:
        raise NotImplementedError

    def _row(self, position: int) -> list[str]:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def _rows(self) -> list[list[str]]:
        if len(self) <= MOST_ROWS:
            return [self._row(i) for i in range(len(self))]
        ends = [self._row(i) for i in (*range(10), *range(len(self) - 10, len(self)))]
        gap = [f"({len(self) - 20:,} more)", *["..."] * (len(ends[0]) - 1)]
        return [*ends[:10], gap, *ends[10:]]

    def __repr__(self) -> str:
        return f"{self._title()}\n{text_table([self._header(), *self._rows()])}"

    def _repr_html_(self) -> str:
        def line(tag: str, row: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

        body = "".join(line("td", row) for row in self._rows())
        return (
            f"<table {_NO_MATH}>"
            f"<caption>{escape(self._title())}</caption>"
            f"<thead>{line('th', self._header())}</thead><tbody>{body}</tbody></table>"
        )
