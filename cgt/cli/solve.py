"""``cgt solve``: the solutions of a game in a file."""

import argparse
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

import cgt
from cgt._util.display import show, text_table
from cgt.base.game import exact_twin
from cgt.cli.indices import MORE_INDICES, TITLES, more_indices
from cgt.cli.output import as_json, describe, notice, print_csv, print_json
from cgt.cli.reading import add_table_options, add_union_option, labelled, read_game


def register(commands: Any) -> None:
    """Add the command to the parser."""
    parser = commands.add_parser(
        "solve",
        help="the solutions of a table of coalition worths",
        description="Print the Shapley and Banzhaf values, the nucleolus, the tau value and "
        "whether the core is empty. A simple game gets the power indices too.",
    )
    add_table_options(parser)
    add_union_option(parser)
    about = "two players who can cooperate, for the Myerson value; repeat it for each link"
    parser.add_argument("--link", action="append", nargs=2, metavar="PLAYER", help=about)
    about = "a weight for each player in order, for the weighted Shapley value"
    parser.add_argument("--weights", nargs="+", type=float, metavar="W", help=about)
    parser.add_argument("--interactions", action="store_true", help="show each pair's interaction")
    parser.add_argument("--vertices", action="store_true", help="list the core's vertices")
    parser.add_argument("--exact", action="store_true", help="give fractions")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--csv", action="store_true", help="print the table by player as CSV")
    parser.set_defaults(run=run)


def _solutions(game: cgt.Game, options: argparse.Namespace) -> dict[str, Any]:
    """Each solution's values, or None where it does not exist."""
    exact = options.exact
    found: dict[str, Any] = {
        "shapley": cgt.shapley(game, exact),
        "banzhaf": cgt.banzhaf(game, exact=exact),
    }
    for key, solution in (
        ("nucleolus", cgt.nucleolus),
        ("prenucleolus", cgt.prenucleolus),
        ("tau", cgt.tau_value),
    ):
        try:
            found[key] = solution(game, exact)
        except cgt.TooLargeError:
            raise
        except ValueError as error:
            notice(str(error))
            found[key] = None
    if options.union:
        found["owen"] = cgt.owen(game, labelled(game, options.union), exact)
    if options.weights:
        found["weighted_shapley"] = cgt.weighted_shapley(game, options.weights, exact)
    if options.link:
        import networkx

        found["myerson"] = cgt.myerson(
            game, networkx.from_edgelist(labelled(game, options.link)), exact
        )
    if game.kind == "value" and cgt.check_simple(game):
        found |= more_indices(game, MORE_INDICES, exact)[0]
    return found


def run(options: argparse.Namespace) -> None:
    """Print the solutions."""
    if options.csv and (options.vertices or options.interactions):
        raise ValueError(
            "--csv has one row for each player: use --json for vertices or interactions"
        )
    game = read_game(options)
    game = exact_twin(game) if options.exact else game

    def numbers(values: Any) -> list[Any]:
        # A table of Fractions gives Fractions, asked for or not.
        return [Fraction(x) if options.exact else float(x) + 0.0 for x in values]

    found = {k: v if v is None else numbers(v) for k, v in _solutions(game, options).items()}
    columns = {key: values for key, values in found.items() if values is not None}
    if options.csv:
        print_csv([["player", *columns], *zip(game.players, *columns.values(), strict=True)])
        return
    core, least = cgt.check_balanced(game), cgt.least_core(game, options.exact)
    epsilon = numbers([least.epsilon])[0] if game.n > 1 else None
    if core.holds:  # The prenucleolus is in the core whenever anything is.
        core = replace(core, witness=found["prenucleolus"])
    listed = cgt.core_vertices(game, options.exact) if options.vertices else np.zeros((0, game.n))
    vertices = [numbers(vertex) for vertex in listed]
    matrix: Any = (
        cgt.interactions(game, exact=options.exact).to_matrix() if options.interactions else []
    )
    pairs = [numbers(row) for row in matrix]
    if options.json:
        more = {"core_vertices": vertices} if options.vertices else {}
        more |= {"interactions": pairs} if pairs else {}
        about = {"balanced": as_json(core), "least_core_epsilon": epsilon, **more}
        print_json({"players": game.players, "kind": game.kind, **found, **about})
        return
    rows = [
        [str(p), *map(show, row)] for p, *row in zip(game.players, *columns.values(), strict=True)
    ]
    header = ["player", *(TITLES[key] for key in columns)]
    print(f"{describe(game)}\n\n{text_table([header, *rows])}\n")
    print("the core is not empty" if core.holds else f"the core is empty: {core.witness}")
    if epsilon is not None:
        print(f"the least core has epsilon {show(epsilon)}")
    if vertices:
        rows = [[str(k), *map(show, vertex)] for k, vertex in enumerate(vertices, 1)]
        print("\n" + text_table([["vertex", *map(str, game.players)], *rows]))
    if pairs:
        rows = [[str(p), *map(show, row)] for p, row in zip(game.players, pairs, strict=True)]
        print("\n" + text_table([["Shapley interaction", *map(str, game.players)], *rows]))
