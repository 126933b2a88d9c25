"""Turn a CSV or xlsx file into rows of cells."""

import csv
import io
import re
import warnings
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile

from cgt.base.numbers import as_fraction
from cgt.base.players import listing


class SheetNumber(Fraction):
    """A spreadsheet's own number, which needs no guess at its separators."""

    def __str__(self) -> str:
        return str(self.numerator if self.denominator == 1 else float(self))


Cell: TypeAlias = str | SheetNumber

MAX_BYTES = 200 * 2**20
MAX_ROWS = 2_000_000
_SEPARATORS = "\t;|,"


class FileNotice(UserWarning):
    """Something that a reader did with a file, and that its user should know."""


def announce(notices: list[str]) -> None:
    """Pass a public reader's notices on to its caller."""
    for notice in notices:
        warnings.warn(notice, FileNotice, stacklevel=3)


@dataclass(frozen=True)
class Row:
    """A line with something on it."""

    line: int
    cells: list[Cell]

    @property
    def filled(self) -> list[Cell]:
        """The cells that are not blank."""
        return [cell for cell in self.cells if cell != ""]

    def cell(self, column: int) -> Cell:
        """The cell in a column, which is blank past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """The rows of a file, and the separator if it was text."""

    rows: list[Row]
    separator: str | None


def read_text(path: Path, encoding: str | None) -> str:
    """A file's text, which is UTF-8 unless the user names another encoding."""
    _require_size(path)
    try:
        text = path.read_text(encoding=encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(
            f"the file is not {encoding or 'UTF-8'} text: save it as 'CSV UTF-8' or xlsx, or name "
            "its encoding, such as --encoding cp1252 or --encoding utf-16"
        )
    return text


def _require_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"the file is larger than the limit of {MAX_BYTES >> 20} MB")


def read_sheet(path: Path, encoding: str | None = None, sheet: str | None = None) -> Sheet:
    """The rows of a file that are not blank, with the space around each cell removed."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{suffix} files cannot be read: save the sheet as xlsx or CSV")
    if suffix in (".xlsx", ".xlsm"):
        result = Sheet(_workbook_rows(path, sheet), None)
    elif sheet is not None:
        raise ValueError("--sheet applies only to xlsx files")
    else:
        text = read_text(path, encoding)
        separator = _separator(text)
        result = Sheet(_text_rows(text, separator), separator)
    if not result.rows:
        raise ValueError("the file is empty")
    return result


def _text_rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(sum(separator in part for part in cell.split("\n")) > 1 for cell in cells):
                raise ValueError(f"line {line} opens a quotation mark that it does not close")
            rows.append(Row(line, [_clean(cell) for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} is not valid CSV: {error}") from None
    return [row for row in rows if row.filled]


def _clean(text: str) -> str:
    return " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def _separator(text: str) -> str:
    """The separator on most lines. Commas come last, because numbers and names hold them too."""
    lines = [re.sub(r'"[^"]*"', "", line) for line in text.splitlines()[:1000] if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    # In "A;B,4" the semicolons come and go, while every line has its comma.
    for mark in ";|":
        if counts[","] == len(lines) and len({line.count(mark) for line in lines[1:]}) > 1:
            counts[mark] *= len({line.count(",") for line in lines}) > 1
    return next(
        mark for mark, count in counts.items() if 2 * count > max(counts.values()) or mark == ","
    )


def _workbook_rows(path: Path, name: str | None) -> list[Row]:
    import openpyxl

    _require_size(path)
    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (BadZipFile, KeyError, OSError, SyntaxError):
            raise ValueError(
                "the file is not an xlsx workbook; if it is text, name it .csv"
            ) from None
        titles = [page.title for page in book.worksheets]
        if name is not None and name not in titles:
            raise ValueError(f"there is no sheet {name!r}; the sheets are {listing(titles)}")
        pages = {title: _page_rows(book[title]) for title in ([name] if name else titles)}
    used = [title for title, rows in pages.items() if rows]
    if len(used) > 1:
        raise ValueError(f"several sheets hold data, {listing(used)}: choose one with --sheet")
    return pages[used[0]] if used else []


def _page_rows(page: Any) -> list[Row]:
    page.reset_dimensions()  # Some programs store a wrong extent, which would cut rows off.
    rows, percent = [], defaultdict(set)
    for line, cells in enumerate(page.iter_rows(), 1):
        if line > MAX_ROWS:
            raise ValueError(f"sheet {page.title!r} has more than {MAX_ROWS:,} rows")
        rows.append(Row(line, [_workbook_cell(cell.value) for cell in cells]))
        for column, cell in enumerate(cells):
            if isinstance(rows[-1].cells[column], SheetNumber):
                percent[column].add("%" in cell.number_format)
    # A column that shows 40% holds 0.4, and its reader means 40.
    for column in (column for column, formats in percent.items() if formats == {True}):
        for row in rows:
            if isinstance(number := row.cell(column), SheetNumber):
                row.cells[column] = SheetNumber(100 * number)
    return [row for row in rows if row.filled]


def _workbook_cell(value: Any) -> Cell:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else _clean(str(value))
    # Spreadsheets keep 15 digits. Any more are a formula's residue, unless they spell a ratio.
    number = as_fraction(value)
    return SheetNumber(f"{value:.15g}" if number.denominator > 10**12 else number)
