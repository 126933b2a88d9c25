"""Read voting weights from a CSV or xlsx file."""

import os
import re
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

from cgt.base.numbers import plain
from cgt.base.players import listing
from cgt.files.layout import Table, find_table, is_word
from cgt.files.numerals import is_number, read_column
from cgt.files.sheet import Row, announce, read_sheet
from cgt.games.voting.weighted import decimal_text

_NAME_WORDS = frozenset(
    {"player", "name", "party", "parties", "state", "country", "countries", "member", "voter"}
    | {"shareholder", "holder", "owner", "partei", "land", "pays", "parti", "member state"}
)
_WEIGHT_WORDS = frozenset({"weight", "vote", "seat", "share", "population", "elector", "sitze"})
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale?|totaal|sum|summe|gesamt|insgesamt)\b.*|.*\btotal\W*", re.I
)
_JUST_TOTAL = re.compile(
    r"\W*(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt|insgesamt)\W*", re.I
)


def read_weights(
    path: str | os.PathLike[str],
    weight: str | None = None,
    *,
    name: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    skip_blank: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> dict[str, int | Fraction]:
    r"""Read one row for each voter from a CSV or xlsx file.

    The options are those of ``cgt power``, and its notices arrive as warnings.

    Parameters
    ----------
    path : path-like
    weight, name : str, optional
        The columns of weights and of names, by title or by number from 1. `weight` is required
        if several columns hold numbers.
    header : bool, optional
        Whether the table has a header. By default the file shows it.
    decimal : {".", ","}, optional
        The decimal mark, for a file that does not show it.
    skip_blank : bool
        Leave out rows with no weight, which are otherwise an error.
    sheet : str, optional
        The sheet of a workbook in which several hold data.
    encoding : str, optional
        The encoding of a text file that is not UTF-8.

    Returns
    -------
    dict
        Exact weights by name, ready for `WeightedVotingGame`.

    Examples
    --------
    >>> import cgt, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "board.csv")
    ...     _ = path.write_text("owner;shares\nAda;1.200,5\nBen;800\n")
    ...     cgt.read_weights(path)
    {'Ada': Fraction(2401, 2), 'Ben': 800}
    """
    notices: list[str] = []
    found = read_sheet(Path(path), encoding, sheet)
    table = find_table(found.rows, _NAME_WORDS | _WEIGHT_WORDS, header, notices)
    names, weights = _columns(table, name, weight)
    rows = _with_weights(table, names, weights, skip_blank, notices)
    cells = [(row.line, row.cell(weights)) for row in rows]
    numbers = read_column(cells, found.separator, decimal, notices)
    labels = [str(k + 1 if names is None else row.cell(names)) for k, row in enumerate(rows)]
    result = _by_name(rows, labels, numbers, notices)
    if any("%" in str(cell) for _, cell in cells) and (total := sum(result.values())) != 100:
        notices.append(
            f"the percentages add up to {decimal_text(total)}, and a quota such as 'majority' or "
            "'65%' is a share of that"
        )
    announce(notices)
    return result


def _columns(table: Table, name: str | None, weight: str | None) -> tuple[int | None, int]:
    """The column of names, if there is one, and the column of weights."""
    numbers, texts = [0] * table.width, [0] * table.width
    for row in table.body[:1000]:
        for column, cell in enumerate(row.cells[: table.width]):
            if cell != "":
                (numbers if is_number(cell) else texts)[column] += 1
    chosen = None if weight is None else table.find(str(weight), "--weight")
    others = [c for c in range(table.width) if c != chosen and numbers[c] + texts[c]]
    if name is not None:
        names: int | None = table.find(str(name), "--name")
    else:
        titled = [c for c in others if is_word(table.title(c), _NAME_WORDS)]
        options = titled + [c for c in others if texts[c] > numbers[c]]
        # A column such as "party" may repeat where the one beside it names the members.
        unique = (c for c in options if len({r.cell(c) for r in table.body}) == len(table.body))
        names = next(unique, options[0] if options else None)
        if (
            names is None and chosen is not None and others[:1] == [0]
        ):  # Voters with numbers for names.
            ids = {row.cell(0) for row in table.body}
            names = 0 if len(ids) == len(table.body) else None
    if chosen is not None:
        return names, chosen
    # A column of unreadable weights must not let a column of row numbers take its place.
    meant = [c for c in range(table.width) if c != names and is_word(table.title(c), _WEIGHT_WORDS)]
    numeric = [c for c in others if numbers[c] and c != names]
    if (
        len(numeric) == 1
        and numeric[0] not in meant
        and (meant or _numbers_rows(table, numeric[0], names))
    ):
        rest = meant or [c for c in range(table.width) if c not in (names, numeric[0])]
        row = table.body[0]
        raise ValueError(
            f"column {table.title(rest[-1])!r} holds no plain numbers: line {row.line} has "
            f"{row.cell(rest[-1])!r}; the only numbers are in column {table.title(numeric[0])!r}"
        )
    if len(numeric) > 1:
        titles = listing([table.title(c) for c in numeric], 40)
        raise ValueError(f"several columns hold numbers, {titles}: choose one with --weight")
    if not numeric:
        raise ValueError(_why_no_numbers(table.body[0]))
    return names, numeric[0]


def _numbers_rows(table: Table, column: int, names: int | None) -> bool:
    """Whether a column only counts the rows, while a third one is left unread."""
    counts = all(str(row.cell(column)) == str(k) for k, row in enumerate(table.body, 1))
    return counts and names is not None and column < names < table.width - 1


def _why_no_numbers(row: Row) -> str:
    mixed = [cell for cell in row.filled if re.search(r"\d", str(cell))]
    cause = f"line {row.line} mixes text and a number in one cell, {mixed[0]!r}; " if mixed else ""
    return (
        f"no column holds numbers: {cause}give each voter a row, with the name in one column and "
        "the weight in another"
    )


def _with_weights(
    table: Table, names: int | None, weights: int, skip_blank: bool, notices: list[str]
) -> list[Row]:
    blank = [row for row in table.body if row.cell(weights) == ""]
    if blank:
        who = listing([row.line if names is None else str(row.cell(names)) for row in blank])
        if not skip_blank:
            raise ValueError(
                f"line {blank[0].line}: column {table.title(weights)!r} is blank for {who}; "
                "fill it in, or leave such rows out with --skip-blank"
            )
        notices.append(f"left out {who}, whose weight is blank")
    if len(blank) == len(table.body):
        raise ValueError(f"column {table.title(weights)!r} is empty")
    return [row for row in table.body if row.cell(weights) != ""]


def _by_name(
    rows: list[Row], labels: list[str], numbers: list[Fraction], notices: list[str]
) -> dict[str, int | Fraction]:
    weights: dict[str, int | Fraction] = {}
    lines: dict[str, int] = {}
    everything = sum(numbers)
    for row, label, number in zip(rows, labels, numbers, strict=True):
        where, rest = f"line {row.line}", everything - number
        if number == rest and len(rows) > 1 and (_TOTAL.fullmatch(label) or not label):
            notices.append(
                f"{where}: dropped {label or 'a row with no name'!r}, the sum of the other rows"
            )
            continue
        # A total that is a little off, or a subtotal of the rows above it.
        sums_up = _TOTAL.fullmatch(label) and (
            abs(number - rest) <= rest / 10 or number in accumulate(reversed(weights.values()))
        )
        if sums_up or _JUST_TOTAL.fullmatch(label):
            raise ValueError(
                f"{where}: {label!r} is {decimal_text(number)}, but the other rows add up to "
                f"{decimal_text(rest)}; correct or delete the row, or rename it if it is a voter"
            )
        if not label:
            raise ValueError(f"{where} has a weight but no name")
        if label in lines:
            raise ValueError(f"{where}: {label!r} is already on line {lines[label]}")
        if number < 0:
            raise ValueError(f"{where}: the weight of {label!r} is negative")
        if _TOTAL.fullmatch(label) or is_word(label, {"majority", "quota", "threshold"}):
            notices.append(f"{where}: {label!r} is counted as a voter; delete it if it is not one")
        elif number == rest and (len(rows) > 4 or (len(rows) > 2 and row is rows[-1])):
            notices.append(
                f"{where}: {label!r} weighs as much as all others; delete it if it is a total"
            )
        weights[label], lines[label] = plain(number), row.line
    return weights
