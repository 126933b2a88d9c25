# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. Shapley-Shubik feature importance
#
# The Shapley value asks how much of a model's accuracy is owed to each feature. Often the real
# question is whether the model is good enough, and which features get it there. Grigoryan suggests
# treating that as a vote.
#
# We use the diabetes data of the fifth tutorial. A set of measurements is worth its R².

# %%
import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

import cgt

X, y = load_diabetes(return_X_y=True, as_frame=True)
game = cgt.to_table(cgt.RegressionGame(X, y))
full = game(game.players)
ax = cgt.shapley(game).plot(sort=True)

# %% [markdown]
# ## Good enough
#
# Let a set of features **win** when its R² reaches a threshold. A feature's Shapley-Shubik index
# is the share of orderings in which it is the one that gets there.

# %%
cgt.shapley_shubik(cgt.ThresholdGame(game, 0.3))

# %% [markdown]
# Two features hold most of the power, since either one reaches 0.3 alone. But 0.3 was our choice.
# So look at every threshold, which needs no further fitting.

# %%
thresholds = (np.arange(400) + 0.5) / 400 * full
curve = cgt.power_curve(game, thresholds)
ax = curve.plot(players=["bmi", "s5", "bp", "sex", "age"])

# %% [markdown]
# At a low bar almost any feature will do. At a very high one nearly all are needed, and `sex`,
# which predicts nothing alone, is as powerful as `bmi`. A single threshold can tell almost any
# story, so report the curve.
#
# ## Back to the Shapley value
#
# What a feature adds in an ordering is the length of the range of thresholds at which it is the
# pivot. So the area under its curve is its Shapley value.

# %%
np.abs(curve.values.mean(axis=0) * full - cgt.shapley(game).values).max()

# %% [markdown]
# ## When more features hurt
#
# On held-out data, an extra feature can lower the score. A winning set could then lose by growing,
# and that is no vote. cgt lets a set win if any part of it does, the **monotone cover**, and says
# when that made a difference.

# %%
some = X[["age", "sex", "bmi", "bp", "s4", "s5", "s6"]]
held_out = cgt.to_table(cgt.RefitGame(LinearRegression(), some, y, cv=5))
cgt.check_monotone(held_out)

# %%
cgt.power_curve(held_out, [0.1, 0.32, 0.44, 0.46])

# %% [markdown]
# ## Exercises
#
# 1. Which features can no model with an R² of 0.5 do without?
# 2. List the smallest sets of features that reach 0.45.
# 3. At a threshold of 0.32 on the held-out game, compute the Shapley value without the cover
#    (`cover=False`). What happens that could not happen in a vote?
#
#
# The solutions are in `solutions/08_feature_power.py`.
