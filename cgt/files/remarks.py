"""Results as papers print them: in bold, or with their spread or their gain beside them."""

import re

from cgt.files.cells import Cell, Row
from cgt.files.layout import SAMPLE

_NUMBER = r"\d+(?:[.,]\d+)? ?%?"
_SPREAD = rf"(?:±|\+/-) ?{_NUMBER}"
_GAIN = rf"[-+\u2212↑↓] ?{_NUMBER}"
_RESULT = re.compile(
    rf"(?:\*\*)?([-\u2212]?{_NUMBER})(?:\*\*)? ?(?:{_SPREAD})? ?"
    rf"(?:\((?:{_SPREAD}|{_GAIN})\))?(?:\*\*)?"
)


def _bare(cell: Cell) -> Cell:
    match = _RESULT.fullmatch(cell) if type(cell) is str else None
    return match[1].strip() if match else cell


def without_remarks(rows: list[Row], notices: list[str]) -> list[Row]:
    """The rows, with "74.0 ± 0.2", "74.0 (+4.0)" and "**74.0**" as "74.0"."""
    remarked = ((row.line, c) for row in rows[:SAMPLE] for c in row.cells if _bare(c) != c)
    if (first := next(remarked, None)) is None:
        return rows
    line, cell = first
    notices.append(f"line {line}: read {cell!r} as {_bare(cell)}, and such cells likewise")
    return [Row(row.line, list(map(_bare, row.cells))) for row in rows]
