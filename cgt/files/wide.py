"""Tables with a column for each voter, and the seats along a row."""

from cgt.files.cells import Row
from cgt.files.layout import YEAR, Table
from cgt.files.numerals import is_number
from cgt.files.selection import choosing, is_label


def turned(table: Table, labelled: bool | None, notices: list[str]) -> Table:
    """The table with a row for each voter. `labelled` says whether its first cell is a label."""
    columns = [c for c in table.columns if any(table.texts(c)) or table.title(c) != str(c + 1)]
    if len(table.body) > 1:
        distinct = (c for c in columns if len(set(table.texts(c))) > 1)
        raise ValueError(
            f"--wide reads one row, and the table has {len(table.body):,}: "
            f"{choosing(table, next(distinct, columns[0]))}"
        )
    (row,) = table.body
    labels = [columns.pop(0)] if labelled and columns[0] == min([*columns, *table.ignored]) else []
    while labelled is not False and columns and _names_the_row(table, columns[0]):
        labels.append(columns.pop(0))
    if not columns:
        raise ValueError(f"--wide: line {row.line} holds no numbers")
    years = [c for c in columns if YEAR.fullmatch(str(row.cell(c)))]
    if labelled is None and not labels and not table.ignored and years == columns[:1]:
        raise ValueError(
            f"{row.cell(columns[0])}, in column {table.title(columns[0])!r}, could be a year or "
            "a weight: pass --header if it labels the row, and otherwise --no-header"
        )
    for column in labels:
        notices.append(f"read {str(row.cell(column))!r} as the row's label, not as a weight")
    title = " ".join(str(row.cell(c)) for c in labels if not is_number(row.cell(c)))
    # Titles such as "Red %" say what a column's title would.
    shares = all("%" in table.title(c) for c in columns)
    body = [Row(row.line, [table.title(c), row.cell(c)]) for c in columns]
    return Table(["voter", "%" if shares else title or "weight"], body, 2)


def _names_the_row(table: Table, column: int) -> bool:
    cell = table.body[0].cell(column)
    return is_label(table, column) or (cell != "" and not is_number(cell))
