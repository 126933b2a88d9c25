# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. Sampling: strata, pairs and control variates
#
# The Shapley value of 50 players is a mean over 10^15 coalitions, so in practice it is estimated
# from a sample. Three ideas make a sample go further. We try them on a game that is small enough
# to know the answer.
#
# Ten measurements of 442 diabetes patients are the players (Efron and others; scikit-learn ships
# the data). A set of them is worth its R²: the share of the variation in how the disease
# progressed that a linear fit on them explains.

# %%
import numpy as np
from sklearn.datasets import load_diabetes

import cgt

X, y = load_diabetes(return_X_y=True, as_frame=True)
game = cgt.to_table(cgt.RegressionGame(X, y))
cgt.shapley(game)["bmi"]

# %% [markdown]
# ## Plain Monte Carlo
#
# Draw a random ordering, note what `bmi` adds to the players before it, and average. Each sample
# takes two evaluations of the game. The **standard error** says how far off the mean is likely to
# be.

# %%
cgt.estimate_shapley(game, method="mc", samples=200, players=["bmi"], rng=0)

# %% [markdown]
# ## Strata
#
# What a player adds depends above all on how many came before it, its **rank**.

# %%
moments = cgt.theory.rank_moments(game)
ax = cgt.plots.plot_rank_moments(moments)

# %% [markdown]
# Monte Carlo leaves it to luck how often each rank comes up. **Stratifying** gives every rank the
# same number of samples, which removes the variance between ranks and leaves that within them.

# %%
bmi = game.players.index("bmi")
moments.between[bmi], moments.within[bmi]

# %% [markdown]
# ## Pairs
#
# With each coalition, also take its complement among the other players. A rival of `bmi` is in
# exactly one of the two, so when one contribution is low the other tends to be high, and their
# errors cancel. The method "ps" uses strata, and "ops" strata and pairs.
#
# Since the game is small, cgt can predict each method's variance exactly. Compare that with 1,000
# real runs.

# %%
methods, samples = ["mc", "ps", "ops"], 200
runs = cgt.compare_estimators(game, methods, 2 * samples + 1, 1000, players=["bmi"])
for method, observed in zip(methods, runs["variance"], strict=True):
    predicted = cgt.theory.estimator_variance(moments, method, samples)[bmi]
    print(f"{method:4} predicted {predicted:.2e}   observed {observed:.2e}")

# %% [markdown]
# ## Control variates
#
# Suppose that a cheap stand-in for the game has a known Shapley value. Then only the difference
# between the two needs sampling, and if the stand-in is good, that hardly varies. "ops-cv" fits a
# stand-in on a fifth of the budget. "learned", the default, fits several, and lets every
# evaluation serve all players.

# %%
race = cgt.compare_estimators(game, ["mc", "ps", "ops", "ops-cv", "learned"], [400, 600, 900], 5)
ax = race.plot()

# %% [markdown]
# A fitted stand-in could bend the answer. It does not here, because no sample is ever judged by a
# fit that has seen it. So the intervals can be trusted too: about 95% should hold the truth.

# %%
np.mean(race["coverage"][race["method"] == "learned"])

# %% [markdown]
# ## Exercises
#
# 1. How many Monte Carlo samples does `bmi` need for the variance that 200 give under "ops"?
# 2. Which ranks should get the most samples for `bmi`? Use `cgt.theory.optimal_allocation`.
# 3. Take a game with interactions between two players at most, such as
#    `cgt.games.random_unanimity_sum(8, order=2, rng=0)`. What variance does "ops" have on it, and
#    why?
#
#
# The solutions are in `solutions/05_sampling.py`.
