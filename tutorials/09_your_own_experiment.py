# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. Your own experiment
#
# A study needs a game, an estimator, and a comparison that a sceptic would accept. This one asks
# which families of Renaissance Florence were best placed to spread a rumour (Padgett's marriage
# network, which networkx ships).
#
# ## A game
#
# `FunctionGame` wraps any function. For speed, write a class that takes many coalitions at once,
# as rows of True and False.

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


florence = Reach(networkx.florentine_families_graph())
ax = cgt.shapley(florence).plot(sort=True)

# %% [markdown]
# Test a new game against something that you know. This one is a coverage game in disguise.

# %%
graph = networkx.florentine_families_graph()
known = cgt.CoverageGame({family: {family, *graph[family]} for family in graph})
np.allclose(cgt.shapley(florence), cgt.shapley(known))

# %% [markdown]
# ## An estimator
#
# An estimator is a function of the game, a budget and a random generator. It returns the values,
# and may add their standard errors.


# %%
def random_walks(game, budget, rng):
    """Add the players in random orders, and average what each one brings."""
    walks = []
    for _ in range(budget // (game.n + 1)):
        ranks = rng.permutation(game.n)
        worths = game.evaluate(ranks < np.arange(game.n + 1)[:, None])
        walks.append(np.diff(worths)[ranks])
    return np.mean(walks, axis=0), np.std(walks, axis=0, ddof=1) / np.sqrt(len(walks))


def shrunk_walks(game, budget, rng):
    """Pull the estimate towards an equal split."""
    values, stderr = random_walks(game, budget, rng)
    return 0.7 * values + 0.3 * values.mean(), 0.7 * stderr


# %% [markdown]
# ## A fair comparison
#
# Three things make it fair. Every method gets the same number of **evaluations**, which cgt counts
# and enforces. Each runs many times, against the exact answer. And a difference must pass a test,
# with a correction for how many tests were made.

# %%
methods = [random_walks, shrunk_walks, "permutation", "linear"]
results = cgt.compare_estimators(florence, methods, [160, 640, 2560], repetitions=100)
results

# %% [markdown]
# `mse` is the mean squared error, and `vrf` says how many times smaller a method's variance is
# than the first one's. `width` and `coverage` describe its intervals.

# %%
ax = results.plot()

# %% [markdown]
# Shrinking beats the plain walks at the smaller budgets, and a study that stopped there would
# recommend it. But its error has a floor, because it is **biased**: its mean is not the truth, as
# the tiny p-values in `bias_p` show. Its intervals also cover the truth far less often than the
# 95% that they claim.

# %%
results.to_pandas().query("method == 'shrunk_walks'")[["budget", "mse", "bias_p", "coverage"]]

# %% [markdown]
# For a slow game, add `n_jobs=-1` to use every core and `checkpoint="study.db"` to survive a
# crash. `results.save("study.json")` keeps the outcome.
#
# ## Exercises
#
# 1. Improve `random_walks` by following each order with its reverse. Is it better at equal
#    evaluations?
# 2. Write an estimator that uses more than its budget. What happens?
# 3. Repeat the study on `networkx.karate_club_graph()`. With 34 players the game cannot be
#    enumerated. Where do you get the truth?
#
#
# The solutions are in `solutions/09_your_own_experiment.py`.
