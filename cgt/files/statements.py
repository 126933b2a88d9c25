"""Read lines such as "v(1,2) = 10" and "A,B: 5" as the rows of a table."""

import re

from cgt.files.cells import Row, clean
from cgt.files.numerals import is_number

_CALL = r"[^\W\d_] ?[({]"
_FUNCTION = re.compile(rf"{_CALL}[^=]*=")
_NEXT_STATEMENT = re.compile(rf"(?<=\d)(?:[,;] ?| )(?:and )?(?={_CALL})")
_SAMPLE = 1000


def _sides(text: str) -> list[str]:
    """What stands on either side of a line's equals signs, or else of its last colon."""
    text = text.rstrip(",;.")
    sides = re.split(":?=", text) if _FUNCTION.match(text) else re.split(r"[:=](?=[^:=]*$)", text)
    return [side.strip() for side in sides]


def _are_statements(texts: list[str]) -> bool:
    stated = [s for s in map(_sides, texts) if len(s) > 1 and is_number(s[-1])]
    if 2 * len(stated) <= sum(bool(re.search(r"\d", text)) for text in texts):
        return False
    # Cells such as 12:30 or "seed=1" may end each row of a table. All its rows have separators.
    in_cells = any(all(mark in sides[0] for sides in stated) for mark in ",;|\t")
    return not in_cells or all(_FUNCTION.match(f"{sides[0]}=") for sides in stated)


def _unpadded(line: str) -> str:
    """A line without the quotes and empty cells that a spreadsheet's export adds."""
    line = line.strip(" ,;\t")
    return line[1:-1] if line.count('"') == 2 and line[0] == line[-1] == '"' else line


def statement_rows(lines: list[str]) -> list[Row] | None:
    """A header and a row for each statement, or None if the lines are not statements."""
    if not _are_statements(list(map(_unpadded, lines[:_SAMPLE]))):
        return None
    texts = [clean(_unpadded(line)) for line in lines]
    functions = {text[0].lower() for text in texts if _FUNCTION.match(text)}
    rows = []
    for line, text in enumerate(texts, 1):
        if functions and not _FUNCTION.match(text):  # A title, or "N = {1, 2, 3}".
            rows.append(Row(line, [text]))
            continue
        for statement in _NEXT_STATEMENT.split(text) if functions else [text]:
            *names, number = _sides(statement)
            rows += [Row(line, [name, number]) for name in names] or [Row(line, [statement])]
    rows = [row for row in rows if row.filled]
    first = next(k for k, row in enumerate(rows) if len(row.cells) == 2)
    if is_number(rows[first].cells[1]):
        rows.insert(first, Row(rows[first].line, ["player", "cost" if functions == {"c"} else "v"]))
    return rows
