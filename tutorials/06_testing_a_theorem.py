# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Testing a theorem
#
# Varshney, Tyagi and Sinha's paper on orthogonal permutation sampling has this as its Theorem 2.
#
# Take a monotone submodular game, a player and a size k. Let X be what the player adds to a random
# coalition of size k, and Y what it adds to the remaining players. Then the covariance of X and Y
# is at most 0.
#
# If so, the pairs of the last tutorial can never hurt. Before reading a proof, it pays to try a
# claim on examples.
#
# ## Try it on real data
#
# Every coverage game is monotone and submodular, so take the social events of the fourth tutorial.

# %%
from itertools import combinations

import networkx

import cgt
from cgt import theory

graph = networkx.davis_southern_women_graph()
guests = {event: sorted(graph[event]) for event in graph.graph["bottom"]}
events = cgt.CoverageGame(guests)
theory.check_antithetic_covariance(events)

# %% [markdown]
# It holds for every player at every size. But one example proves nothing.
#
# ## Search, and shrink
#
# `find_counterexample` draws random games until the claim fails, and then **shrinks** that game:
# it drops players and elements for as long as the claim still fails.

# %%
found = theory.find_counterexample(theory.check_antithetic_covariance, cgt.games.random_coverage)
found

# %% [markdown]
# The hypotheses hold and the conclusion fails. The arithmetic is in fractions, so this is no
# rounding error.
#
# ## Understand it
#
# Here is one to do by hand. Player 0 covers x and y. Two other players cover x, and two cover y.

# %%
small = cgt.CoverageGame([{"x", "y"}, {"x"}, {"x"}, {"y"}, {"y"}])
for coalition in map(set, combinations(range(1, 5), 2)):
    rest = {1, 2, 3, 4} - coalition
    X, Y = (small(side | {0}) - small(side) for side in (coalition, rest))
    print(coalition, "X =", X, " Y =", Y)

# %% [markdown]
# X and Y are always equal. A coalition that holds both x players leaves both y players to the
# rest, and player 0 adds 1 to each side. Otherwise both sides have everything already.

# %%
ax = cgt.plots.plot_covariance(small)

# %% [markdown]
# The paper's proof compares a coalition with a larger one that contains it. But two coalitions of
# the same size never contain each other.
#
# ## Repair it
#
# The argument needs coalitions that can grow. So let the size vary: take the players before ours
# in a random ordering, and those after.


# %%
def over_orderings(game):
    return theory.check_antithetic_covariance(game, scope="permutation")


theory.find_counterexample(over_orderings, cgt.games.random_coverage, tries=300)

# %% [markdown]
# Nothing is found, and now a proof is worth looking for. Give every player an independent random
# arrival time, and fix our player's. If someone else comes earlier, X can only fall and Y can only
# rise. Harris's inequality says that two such functions of independent variables have a covariance
# of at most 0. The manual's page on theory finishes the argument.
#
# ## Exercises
#
# 1. Compute the covariance in the five-player game from the six rows above, and compare with
#    cgt's.
# 2. The repaired proof never used that the game is monotone. Test the claim on
#    `cgt.games.GraphCutGame`, in which a set of nodes is worth the edges that leave it. That is
#    submodular and not monotone.
# 3. Test another claim: "the Shapley value of a superadditive game is in its core". Use
#    `cgt.games.random_voting` as the family, and `given=cgt.check_superadditive`.
#
#
# The solutions are in `solutions/06_testing_a_theorem.py`.
