"""Read a table of coalition worths from a file."""

import os
from pathlib import Path
from typing import Any

from cgt.base.game import Kind
from cgt.base.players import listing
from cgt.files.coalitions import (
    COALITION_WORDS,
    WORTH_WORDS,
    Order,
    game_by_coalition,
    game_by_order,
    kind_named,
    read_coalitions,
    typed,
)
from cgt.files.json_tables import game_from_json
from cgt.files.layout import Table, find_table, is_word
from cgt.files.numerals import is_number, read_column
from cgt.files.sheet import announce, read_sheet, read_text
from cgt.games.table import TableGame

_IN = frozenset({"1", "1.0", "true", "yes", "y", "x"})
_OUT = frozenset({"0", "0.0", "false", "no", "n", ""})


def read_table(
    path: str | os.PathLike[str],
    worth: str | None = None,
    *,
    kind: Kind | None = None,
    order: Order | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> TableGame:
    r"""Read a game from a file of coalition worths.

    A CSV or xlsx file has a row for each coalition: its members ("A+B", "{A, B}", "A B" or
    "AB") or one column of flags for each player, and then its worth. A JSON file has worths by
    coalition, or the arguments of `TableGame`. Decimals become floats, and "1/3" a Fraction.

    Parameters
    ----------
    path : path-like
    worth : str, optional
        The column of worths, by title or by number from 1, if the file leaves it open.
    kind : {"value", "cost"}, optional
        By default "cost" if the file says so, as a column's title or as JSON's "kind".
    order : {"bitmask", "size"}, optional
        The order of a file that lists worths without their coalitions.
    decimal, sheet, encoding : str, optional
        As for `read_weights`.

    Returns
    -------
    TableGame

    Examples
    --------
    >>> import cgt, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pipes.csv")
    ...     _ = path.write_text("coalition,cost\nAda,6\nBen,5\nAda+Ben,8\n")
    ...     cgt.read_table(path)
    TableGame({(): 0, ('Ada',): 6, ('Ben',): 5, ('Ada', 'Ben'): 8}, kind='cost')
    """
    notices: list[str] = []
    if Path(path).suffix.lower() == ".json":
        game = game_from_json(read_text(Path(path), encoding), kind, order, notices)
    else:
        found = read_sheet(Path(path), encoding, sheet)
        table = find_table(found.rows, COALITION_WORDS | WORTH_WORDS, None, notices)
        column = _worth_column(table, worth)
        cells = [(row.line, row.cell(column)) for row in table.body]
        numbers = read_column(cells, found.separator, decimal, notices)
        worths = [typed(number, cell) for number, (_, cell) in zip(numbers, cells, strict=True)]
        kind = kind or kind_named(table.title(column))
        game = _from_rows(table, column, worths, kind, order)
    announce(notices)
    return game


def _worth_column(table: Table, worth: str | None) -> int:
    if worth is not None:
        return table.find(str(worth), "--worth")
    columns = [c for c in range(table.width) if not is_word(table.title(c), COALITION_WORDS)]
    numeric = [
        c for c in columns if 2 * sum(is_number(r.cell(c)) for r in table.body) > len(table.body)
    ]
    if not numeric:
        raise ValueError("no column holds numbers: give each coalition a row, with its worth last")
    # In a table of two columns, the first may hold coalitions such as 12.
    options = [c for c in numeric if not _are_flags(table, c) and (c > 0 or table.width > 2)]
    options = [c for c in options if is_word(table.title(c), WORTH_WORDS)] or options
    if len(options) > 1:
        titles = listing([table.title(c) for c in options], 40)
        raise ValueError(f"several columns hold numbers, {titles}: choose one with --worth")
    return (options or numeric)[-1]


def _texts(table: Table, column: int) -> list[str]:
    return [str(row.cell(column)) for row in table.body]


def _are_flags(table: Table, column: int) -> bool:
    cells = set(map(str.lower, _texts(table, column)))
    return cells <= _IN | _OUT and bool(cells & _IN)


def _from_rows(
    table: Table, column: int, worths: list[Any], kind: Kind, order: Order | None
) -> TableGame:
    others = [c for c in range(table.width) if c != column and any(_texts(table, c))]
    if not others:
        return game_by_order(worths, None, kind, order)
    titled = [c for c in others if is_word(table.title(c), COALITION_WORDS - {"s"})]
    flags = [c for c in others if _are_flags(table, c)]
    words = [c for c in others if not all(map(is_number, _texts(table, c)))]
    players = [table.title(c) for c in flags] if len(flags) > 1 and not titled else None
    if players:
        keys = [
            tuple(table.title(c) for c in flags if str(row.cell(c)).lower() in _IN)
            for row in table.body
        ]
    else:
        texts = _texts(table, (titled or words or others)[0])
        keys = read_coalitions(texts)
        if len(words) > 1 and len(set(texts)) < len(texts):  # A column for each member.
            keys = [
                tuple(str(row.cell(c)) for c in words if row.cell(c) != "") for row in table.body
            ]
    lines: dict[frozenset[str], int] = {}
    for key, row in zip(keys, table.body, strict=True):
        if (first := lines.setdefault(frozenset(key), row.line)) != row.line:
            raise ValueError(f"line {row.line} repeats the coalition of line {first}")
    return game_by_coalition(keys, worths, players, kind)
