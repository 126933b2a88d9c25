"""Read a table of coalition worths from a CSV, xlsx or JSON file."""

import json
import os
import re
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

from cgt.core.game import Kind
from cgt.core.numbers import plain
from cgt.core.players import listing
from cgt.files.layout import Table, find_table, is_word
from cgt.files.numerals import is_number, read_column, read_number
from cgt.files.sheet import Cell, announce, read_sheet, read_text
from cgt.games.table import TableGame, table_from_items

Order = Literal["bitmask", "size"]

_COALITION_WORDS = frozenset({"coalition", "player", "member", "set", "subset", "s"})
_COST_WORDS = frozenset({"cost", "c(s)"})
_WORTH_WORDS = frozenset({"worth", "value", "v", "v(s)", "payoff", "score"}) | _COST_WORDS
_NOBODY = frozenset({"", "∅", "ø", "-", "empty", "empty set", "none", "nobody"})
_FLAGS = {
    "1": True,
    "true": True,
    "yes": True,
    "x": True,
    "0": False,
    "false": False,
    "no": False,
    "": False,
}
_JOINERS = "[,+;|&]"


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
        game = _from_json(read_text(Path(path), encoding), kind, order)
    else:
        found = read_sheet(Path(path), encoding, sheet)
        table = find_table(found.rows, _COALITION_WORDS | _WORTH_WORDS, None, notices)
        column = _worth_column(table, worth)
        cells = [(row.line, row.cell(column)) for row in table.body]
        numbers = read_column(cells, found.separator, decimal, notices)
        worths = [_typed(number, cell) for number, (_, cell) in zip(numbers, cells, strict=True)]
        kind = kind or ("cost" if is_word(table.title(column), _COST_WORDS) else "value")
        game = _from_rows(table, column, worths, kind, order)
    announce(notices)
    return game


def _typed(number: Fraction, cell: Cell) -> int | float | Fraction:
    """A decimal may be a rounded float, and must not be compared as if it were exact."""
    if "/" in str(cell) or (number.denominator == 1 and not re.search("[eE]", str(cell))):
        return plain(number)
    return float(number) if abs(number) < 10**308 else number


def _worth_column(table: Table, worth: str | None) -> int:
    if worth is not None:
        return table.find(str(worth), "--worth")
    titled = [
        c
        for c in range(table.width)
        if is_word(table.title(c), _WORTH_WORDS) and len(table.title(c)) > 1
    ]
    if len(titled) == 1:
        return titled[0]
    numeric = [
        c
        for c in range(table.width)
        if 2 * sum(is_number(row.cell(c)) for row in table.body) > len(table.body)
        and not is_word(table.title(c), _COALITION_WORDS)
    ]
    if not numeric:
        raise ValueError("no column holds numbers: give each coalition a row, with its worth last")
    open_ended = [c for c in numeric if not _are_flags(table, c) and (c > 0 or table.width > 2)]
    if len(open_ended) > 1:
        titles = listing([table.title(c) for c in open_ended], 40)
        raise ValueError(f"several columns hold numbers, {titles}: choose one with --worth")
    return (open_ended or numeric)[-1]


def _are_flags(table: Table, column: int) -> bool:
    cells = {str(row.cell(column)).lower() for row in table.body}
    return cells <= _FLAGS.keys() and any(_FLAGS[cell] for cell in cells)


def _from_rows(
    table: Table, column: int, worths: list[Any], kind: Kind, order: Order | None
) -> TableGame:
    others = [
        c for c in range(table.width) if c != column and any(r.cell(c) != "" for r in table.body)
    ]
    if not others:
        return _from_list(worths, None, kind, order)
    titled = [c for c in others if is_word(table.title(c), _COALITION_WORDS - {"s"})]
    flags = [c for c in others if _are_flags(table, c)]
    players = None
    if len(flags) > 1 and not titled:
        players = [table.title(c) for c in flags]
        keys: list[Any] = [
            tuple(table.title(c) for c in flags if _FLAGS[str(row.cell(c)).lower()])
            for row in table.body
        ]
    else:
        texts = [c for c in others if not all(is_number(row.cell(c)) for row in table.body)]
        keys = _coalitions([str(row.cell((titled or texts or others)[0])) for row in table.body])
    lines: dict[Any, int] = {}
    for key, row in zip(keys, table.body, strict=True):
        if (
            first := lines.setdefault(frozenset(key) if isinstance(key, tuple) else key, row.line)
        ) != row.line:
            raise ValueError(f"line {row.line} repeats the coalition of line {first}")
    return _from_items(keys, worths, players, kind)


def _coalitions(texts: list[str]) -> list[Any]:
    """Tuples of labels, or bare strings if the file joins no names, as in "AB"."""
    bare = [re.sub(r"^(?:[vc]|frozenset|set)?\((.*)\)$", r"\1", text.strip()) for text in texts]
    bare = [re.sub(r"^[{\[](.*)[}\]]$", r"\1", text).strip() for text in bare]
    # Once, such a word is the empty coalition. A player's name would recur.
    bare = [
        "" if t.casefold() in _NOBODY and sum(t in other for other in bare) == 1 else t
        for t in bare
    ]
    for joiner in (_JOINERS, r"\sand\s", r"\s"):
        if any(re.search(joiner, text) for text in bare):
            names = ([name.strip().strip("'\"") for name in re.split(joiner, t)] for t in bare)
            return [tuple(filter(None, members)) for members in names]
    return list(bare)


def _from_items(keys: list[Any], worths: list[Any], players: Any, kind: Kind) -> TableGame:
    roster, table = table_from_items(list(zip(keys, worths, strict=True)), players)
    return TableGame(table, roster.labels, kind)


def _from_list(worths: list[Any], players: Any, kind: Kind, order: Order | None) -> TableGame:
    if order is None and len(worths) > 4:
        raise ValueError(
            "the worths come without their coalitions, so say their order: --order bitmask "
            "(A, B, AB, C, ...) or --order size (A, B, C, AB, ...)"
        )
    return TableGame(worths, players, kind, order or "bitmask")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice")
        found[key] = value
    return found


def _json_worth(value: Any) -> Any:
    number = read_number(value, ".") if isinstance(value, str) and "," not in value else None
    return value if number is None else _typed(number, value)


def _field(record: dict[str, Any], words: frozenset[str]) -> str | None:
    return next((key for key in record if is_word(key, words)), None)


def _from_json(text: str, kind: Kind | None, order: Order | None) -> TableGame:
    try:
        values = json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to be a table") from None
    players = None
    field = _field(values, _WORTH_WORDS | {"coalition"}) if isinstance(values, dict) else None
    if field is not None and isinstance(values[field], dict | list):
        players, order = values.get("players"), order or values.get("order")
        kind = kind or values.get("kind", "cost" if is_word(field, _COST_WORDS) else None)
        values = values[field]
        # As for TableGame, whose arguments these are.
        order = order or "bitmask"
    if isinstance(values, dict):
        keys, worths = _coalitions(list(values)), list(values.values())
    elif not isinstance(values, list) or not values:
        raise ValueError(
            'the JSON must hold worths by coalition, such as {"A": 1, "B": 2, "A,B": 4}'
        )
    elif isinstance(values[0], dict | list):
        keys, worths = map(
            list, zip(*(_record(k, item) for k, item in enumerate(values, 1)), strict=True)
        )
        spelled = all(isinstance(key, str) for key in keys)
        keys = (
            _coalitions(keys)
            if spelled
            else [tuple(map(str, k if isinstance(k, list) else [k])) for k in keys]
        )
    else:
        return _from_list(list(map(_json_worth, values)), players, kind or "value", order)
    if players is not None:  # JSON's keys are always text.
        players = [
            str(label)
            for label in (range(players) if isinstance(players, int) and players < 100 else players)
        ]
    return _from_items(keys, list(map(_json_worth, worths)), players, kind or "value")


def _record(number: int, item: Any) -> tuple[Any, Any]:
    if isinstance(item, list) and len(item) == 2:
        return item[0], item[1]
    if isinstance(item, dict):
        coalition, worth = _field(item, _COALITION_WORDS), _field(item, _WORTH_WORDS)
        if coalition and worth:
            return item[coalition], item[worth]
    raise ValueError(f'item {number} must look like {{"coalition": ["A", "B"], "worth": 4}}')
