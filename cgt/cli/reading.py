"""The options with which commands read their files and name players."""

import argparse
from collections.abc import Hashable, Iterable

import cgt


def add_file_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options for files that do not speak for themselves, and return their group."""
    group = parser.add_argument_group("reading the file")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,"
    )
    group.add_argument("--sheet", help="the sheet of an xlsx workbook")
    group.add_argument("--encoding", help="the text encoding, if it is not UTF-8")
    return group


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """Add the file of coalition worths, and its options."""
    parser.add_argument("file", metavar="FILE", help="a CSV, xlsx or JSON table of worths")
    parser.add_argument(
        "--kind", choices=["value", "cost"], help="whether worths are gains or costs"
    )
    reading = add_file_options(parser)
    reading.add_argument("--worth", metavar="COLUMN", help="the worths' column, by name or number")
    reading.add_argument("--order", choices=["bitmask", "size"], help="the order of bare worths")


def read_game(options: argparse.Namespace) -> cgt.Game:
    """The game that those options describe."""
    return cgt.read_table(
        options.file,
        options.worth,
        kind=options.kind,
        order=options.order,
        decimal=options.decimal,
        sheet=options.sheet,
        encoding=options.encoding,
    )


def add_union_option(parser: argparse.ArgumentParser) -> None:
    """Add the unions for the Owen value."""
    about = "players who act together, for the Owen value; repeat it for each union"
    parser.add_argument("--union", action="append", nargs="+", metavar="PLAYER", help=about)


def labelled(game: cgt.Game, groups: Iterable[Iterable[str]]) -> list[list[Hashable]]:
    """Typed names as the game's labels, which may be numbers."""
    labels = {str(player): player for player in game.players}
    return [[labels.get(name, name) for name in group] for group in groups]
