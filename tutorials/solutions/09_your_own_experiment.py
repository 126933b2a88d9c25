# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 9. Your own experiment

# %%
import networkx
import numpy as np

import cgt


class Reach(cgt.Game):
    """A set of nodes is worth the number of nodes that are in it or next to it."""

    def __init__(self, graph):
        super().__init__(list(graph))
        self.near = networkx.to_numpy_array(graph, weight=None) + np.eye(len(graph))

    def _evaluate(self, masks):
        return (masks @ self.near > 0).sum(axis=1)


def random_walks(game, budget, rng):
    """Add the players in random orders, and average what each one brings."""
    walks = []
    for _ in range(budget // (game.n + 1)):
        ranks = rng.permutation(game.n)
        worths = game.evaluate(ranks < np.arange(game.n + 1)[:, None])
        walks.append(np.diff(worths)[ranks])
    return np.mean(walks, axis=0), np.std(walks, axis=0, ddof=1) / np.sqrt(len(walks))


florence = Reach(networkx.florentine_families_graph())

# %% [markdown]
# **1.** Yes. The game is submodular, so the repaired theorem of the sixth tutorial applies. The
# standard error must come from the pairs' means, since the two halves are not independent.


# %%
def mirrored_walks(game, budget, rng):
    pairs = []
    for _ in range(budget // (2 * game.n + 2)):
        ranks = rng.permutation(game.n)
        both = [
            np.diff(game.evaluate(order < np.arange(game.n + 1)[:, None]))[order]
            for order in (ranks, game.n - 1 - ranks)
        ]
        pairs.append(np.mean(both, axis=0))
    return np.mean(pairs, axis=0), np.std(pairs, axis=0, ddof=1) / np.sqrt(len(pairs))


plain, mirrored = cgt.compare_estimators(florence, [random_walks, mirrored_walks], 640, 100)
assert mirrored["mse"] < plain["mse"]
assert mirrored["p_value"] < 0.001

# %% [markdown]
# **2.** The comparison stops, and names it.


# %%
def greedy(game, budget, rng):
    return random_walks(game, 2 * budget, rng)


try:
    cgt.compare_estimators(florence, [greedy], 160)
except ValueError as error:
    message = str(error)
assert message == "'greedy' used 320 evaluations on a budget of 160"

# %% [markdown]
# **3.** From the coverage game, which has a closed form at any size.

# %%
club = networkx.karate_club_graph()
truth = cgt.shapley(cgt.CoverageGame({member: {member, *club[member]} for member in club}))
walks, linear = cgt.compare_estimators(Reach(club), [random_walks, "linear"], 1400, 30, truth=truth)
assert linear["mse"] < walks["mse"]
