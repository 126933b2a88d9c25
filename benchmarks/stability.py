"""The nucleolus and the least core beside their peer: python -m benchmarks.stability."""

import numpy as np

import cgt
from benchmarks.harness import race, race_heading


def worths(family, n):
    """Every contender starts from the same table, so no closed form applies."""
    generator = np.random.default_rng(0)
    amounts = generator.integers(1, 100, n)
    if family == "voting":
        return cgt.to_table(cgt.WeightedVotingGame(amounts, "majority")).values.astype(float)
    if family == "bankruptcy":
        game = cgt.games.BankruptcyGame(int(0.4 * amounts.sum()), amounts)
        return cgt.to_table(game).values.astype(float)
    sizes = np.bitwise_count(np.arange(1 << n))
    table = generator.random(1 << n) * sizes * (sizes > 1)
    table[-1] = n
    return table


def ours(job, family, n):
    game = cgt.TableGame(worths(family, n))
    if job == "least core":
        return lambda: cgt.least_core(game).epsilon
    return lambda: cgt.nucleolus(game).values


def coopgame(job, family, n):
    import coopgame

    game = coopgame.Game(worths(family, n)[1:].tolist())
    if job == "least core":
        return lambda: coopgame.least_core(game, "preimputation")["epsilon"]
    return lambda: coopgame.nucleolus(game)["allocation"]


def main():
    race_heading()
    for job, n in (("nucleolus", 20), ("least core", 20), ("nucleolus", 24)):
        for family in ("voting", "bankruptcy", "random"):
            title = f"{job.capitalize()}, {family}, {n} players"
            race(title, {"cgt": ours, "coopgame-py": coopgame}, job, family, n)


if __name__ == "__main__":
    main()
