"""What every command needs to read a file and to print."""

import argparse
import csv
import json
import sys
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from cgt.core.display import printable, show


def add_file_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options for files that do not speak for themselves, and return their group."""
    group = parser.add_argument_group("reading the file")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,"
    )
    group.add_argument("--sheet", help="the sheet of an xlsx workbook")
    group.add_argument("--encoding", help="the text encoding, if it is not UTF-8")
    return group


def notice(message: str) -> None:
    """Tell the user something without disturbing the result."""
    print(f"note: {printable(message)}", file=sys.stderr)


def print_json(document: dict[str, Any]) -> None:
    """Print an object in which Fractions are strings such as "2/3"."""
    print(json.dumps(document, indent=2, default=show))


def print_csv(rows: Iterable[Iterable[Any]]) -> None:
    """Print rows, marking as text any label that a spreadsheet would run as a formula."""

    def cell(value: Any) -> Any:
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return f"'{value}"
        return show(value) if isinstance(value, Fraction) else value

    csv.writer(sys.stdout, lineterminator="\n").writerows(map(cell, row) for row in rows)
