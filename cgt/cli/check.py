"""``cgt check``: the properties of a game in a file."""

import argparse
from typing import Any

import cgt
from cgt.cli.output import add_file_options, print_json


def register(commands: Any) -> None:
    """Add the command to the parser."""
    parser = commands.add_parser(
        "check",
        help="the properties of a table of coalition worths",
        description="Prove or refute each property of a game, and name its special players.",
    )
    parser.add_argument("file", metavar="FILE", help="a CSV, xlsx or JSON table of worths")
    parser.add_argument(
        "--kind", choices=["value", "cost"], help="whether worths are gains or costs"
    )
    parser.add_argument("--tolerance", type=float, help="the largest violation to overlook")
    parser.add_argument("--json", action="store_true", help="print JSON")
    reading = add_file_options(parser)
    reading.add_argument("--worth", metavar="COLUMN", help="the worths' column, by name or number")
    reading.add_argument("--order", choices=["bitmask", "size"], help="the order of bare worths")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Print the report."""
    game = cgt.read_table(
        options.file,
        options.worth,
        kind=options.kind,
        order=options.order,
        decimal=options.decimal,
        sheet=options.sheet,
        encoding=options.encoding,
    )
    report = cgt.check_all(game, tolerance=options.tolerance)
    if options.json:
        findings = {name: _as_json(finding) for name, finding in report.items()}
        print_json({"players": game.players, "kind": game.kind, **findings})
    else:
        print(f"{game.kind} game on {', '.join(map(repr, game.players))}\n\n{report}")


def _as_json(finding: Any) -> Any:
    if isinstance(finding, cgt.Witness):
        return {"coalitions": list(map(finding.in_order, finding)), "text": repr(finding)}
    if isinstance(finding, cgt.Check):
        return {
            key: _as_json(getattr(finding, key))
            for key in ("holds", "basis", "tolerance", "witness")
        }
    if isinstance(finding, cgt.SubmodularityGap):
        return {key: _as_json(value) for key, value in vars(finding).items()}
    return finding
