"""Proofs by enumeration and rank moments beside their peer: python -m benchmarks.checks."""

import numpy as np

import cgt
from benchmarks.harness import race, race_heading


def worths(n, convex):
    """A game that has the property, so that nobody can stop early."""
    totals = np.zeros(1)
    for weight in np.random.default_rng(0).uniform(1, 2, n):
        totals = np.r_[totals, totals + weight]
    return totals**2 if convex else totals * np.minimum(totals, totals[-1] / 2)


def cgt_check(name, n):
    game = cgt.TableGame(worths(n, name == "convex"))
    return lambda: bool(getattr(cgt, f"check_{name}")(game))


def coopgame_check(name, n):
    import coopgame

    return getattr(coopgame.Game(worths(n, name == "convex")[1:].tolist()), f"is_{name}")


def moments(n):
    game = cgt.games.random_table(n, rng=0)
    return lambda: cgt.theory.rank_moments(game).mean


def main():
    race_heading()
    both = {"cgt": cgt_check, "coopgame-py": coopgame_check}
    race("Convex, 20 players", both, "convex", 20)
    race("Superadditive, 20 players", both, "superadditive", 20)
    race("Convex, 26 players", {"cgt": cgt_check}, "convex", 26)
    race("All rank moments, 20 players", {"cgt": moments}, 20)


if __name__ == "__main__":
    main()
