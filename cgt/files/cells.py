"""The cells and rows of a file, whatever its format."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias


class SheetNumber(Fraction):
    """A spreadsheet's own number, which needs no guess at its separators."""

    def __str__(self) -> str:
        return str(self.numerator if self.denominator == 1 else float(self))


class Percentage(SheetNumber):
    """A number that its cell shows in per cent: it holds 0.4 and reads 40%."""


class Formula(str):
    """The address of a cell whose formula has never been calculated."""


Cell: TypeAlias = str | SheetNumber


@dataclass(frozen=True, slots=True)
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


def clean(text: str) -> str:
    """A cell's text without invisible marks, and with single spaces between its words."""
    return " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())
