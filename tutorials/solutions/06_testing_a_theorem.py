# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 6. Testing a theorem

# %%
from fractions import Fraction

import networkx

import cgt
from cgt import theory

# %% [markdown]
# **1.** X = Y, so the covariance is the variance of a variable that is 1 in two cases of six.

# %%
small = cgt.CoverageGame([{"x", "y"}, {"x"}, {"x"}, {"y"}, {"y"}])
assert theory.rank_moments(small, exact=True).covariance[0, 2] == Fraction(1, 3) * Fraction(2, 3)

# %% [markdown]
# **2.** It holds on every one that we try.


# %%
def random_cut(n, rng):
    return cgt.games.GraphCutGame(networkx.gnp_random_graph(n, 0.5, int(rng.integers(10**9))))


def over_orderings(game):
    return theory.check_antithetic_covariance(game, "permutation")


assert theory.find_counterexample(over_orderings, random_cut, tries=200).holds is None

# %% [markdown]
# **3.** It is false, and three voters are enough.

# %%
found = theory.find_counterexample(
    lambda game: cgt.check_core(game, cgt.shapley(game, exact=True)),
    cgt.games.random_voting,
    given=cgt.check_superadditive,
)
assert (found.holds, found.witness.game.n) == (False, 3)
found
