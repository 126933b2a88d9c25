"""Read the rows of an xlsx sheet as the sheet shows them."""

import re
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import BadZipFile, ZipFile

from cgt.base.numbers import as_fraction
from cgt.base.players import listing
from cgt.files.cells import Cell, Formula, Percentage, Row, SheetNumber, clean
from cgt.files.numerals import is_number

MAX_ROWS = 2_000_000
# What a number format prints as it stands, or does not print: "text", \x, padding and [Red].
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')


def workbook_rows(path: Path, name: str | None, notices: list[str]) -> list[Row]:
    """The rows of the sheet with this name, or of the only one that holds data."""
    import openpyxl

    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            stale = re.search(rb'fullCalcOnLoad="(1|true)"', ZipFile(file).read("xl/workbook.xml"))
        except (BadZipFile, KeyError, OSError, SyntaxError):
            raise ValueError(
                "the file is not an xlsx workbook; if it is text, name it .csv"
            ) from None
        titles = [page.title for page in book.worksheets]
        if name is not None and name not in titles:
            raise ValueError(f"there is no sheet {name!r}; the sheets are {listing(titles)}")
        try:
            pages = {t: _page_rows(book[t], bool(stale)) for t in ([name] if name else titles)}
        except (BadZipFile, SyntaxError) as error:
            raise ValueError(f"the workbook is damaged: {error}") from None
    used = [title for title, (rows, _) in pages.items() if rows]
    numeric = [
        title for title in used if any(any(map(is_number, r.cells)) for r in pages[title][0])
    ]
    if len(numeric) == 1 and len(used) > 1:
        notices.append(f"read sheet {numeric[0]!r}, the only one with numbers")
        used = numeric
    if len(used) > 1:
        raise ValueError(f"several sheets hold data, {listing(used)}: choose one with --sheet")
    rows, hidden = pages[used[0]] if used else ([], set())
    if lines := [row.line for row in rows if row.line in hidden]:
        notices.append(
            f"rows that are hidden or filtered out count like the others: {listing(lines)}; "
            "delete them, or choose rows with --where"
        )
    return rows


def _page_rows(page: Any, stale: bool) -> tuple[list[Row], set[int]]:
    """The rows that are not blank, and the numbers of the hidden ones."""
    hidden, uncalculated = _unseen(page, stale)
    page.reset_dimensions()  # Some programs store a wrong extent, which would cut rows off.
    rows = []
    for line, cells in enumerate(page.iter_rows(), 1):
        row = Row(line, list(map(_shown, cells)))
        for column in uncalculated.get(line, ()):
            row.cells[column] = Formula(cells[column].coordinate)
        rows.append(row)
    return [row for row in rows if row.filled], hidden


def _unseen(page: Any, stale: bool) -> tuple[set[int], dict[int, list[int]]]:
    """The hidden rows, and by row the columns of formulas that have no stored value.

    openpyxl's streaming mode reports neither. `stale` says that the workbook asks to be
    calculated when it is opened.
    """
    from openpyxl.utils import coordinate_to_tuple

    hidden, results, line = set(), {}, 0
    with page._get_source() as source:  # noqa: SLF001
        for _, row in iterparse(source):
            if not row.tag.endswith("}row"):
                continue
            line, space = int(float(row.get("r", line + 1))), row.tag.removesuffix("row")
            if line > MAX_ROWS:
                raise ValueError(f"sheet {page.title!r} has more than {MAX_ROWS:,} rows")
            if row.get("hidden") in ("1", "true"):
                hidden.add(line)
            for position, cell in enumerate(row, 1):
                if cell.find(f"{space}f") is not None:
                    column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else position
                    result = cell.findtext(f"{space}v")
                    results[line, column - 1] = result if result or cell.get("t") == "str" else None
            row.clear()
    # XlsxWriter, and so pandas, stores 0 for every formula.
    placeholders = stale and set(results.values()) == {"0"}
    uncalculated: dict[int, list[int]] = {}
    for (line, column), result in results.items():
        if result is None or placeholders:
            uncalculated.setdefault(line, []).append(column)
    return hidden, uncalculated


@cache
def _scales(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format)


class _Marked(SheetNumber):
    """A number whose format only writes a percent sign after it."""

    def __str__(self) -> str:
        return f"{super().__str__()}%"


def _shown(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else clean(str(value))
    # Spreadsheets keep 15 digits. Any more are a formula's residue, unless they spell a ratio.
    number = as_fraction(value)
    number = Fraction(f"{value:.15g}") if number.denominator > 10**12 else number
    if _scales(cell.number_format):
        return Percentage(number)
    return _Marked(number) if "%" in cell.number_format else SheetNumber(number)
