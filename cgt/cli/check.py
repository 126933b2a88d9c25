"""``cgt check``: the properties of a game in a file."""

import argparse
from typing import Any

import cgt
from cgt.cli.output import as_json, describe, print_json
from cgt.cli.reading import add_table_options, read_game


def register(commands: Any) -> None:
    """Add the command to the parser."""
    parser = commands.add_parser(
        "check",
        help="the properties of a table of coalition worths",
        description="Prove or refute each property of a game, and name its special players.",
    )
    add_table_options(parser)
    parser.add_argument("--tolerance", type=float, help="the largest violation to overlook")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Print the report."""
    game = read_game(options)
    report = cgt.check_all(game, tolerance=options.tolerance)
    if options.json:
        findings = {name: as_json(finding) for name, finding in report.items()}
        print_json({"players": game.players, "kind": game.kind, **findings})
    else:
        print(f"{describe(game)}\n\n{report}")
