# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 8. Shapley-Shubik feature importance

# %%
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

import cgt

X, y = load_diabetes(return_X_y=True, as_frame=True)
game = cgt.to_table(cgt.RegressionGame(X, y))

# %% [markdown]
# **1.** They are the players with a veto.

# %%
vetoes = cgt.check_all(cgt.ThresholdGame(game, 0.5))["veto_players"]
assert vetoes == tuple(name for name in X if game(set(X) - {name}) < 0.5)
vetoes

# %% [markdown]
# **2.** These are the minimal winning coalitions. One pair is enough.

# %%
smallest = cgt.minimal_winning_coalitions(cgt.ThresholdGame(game, 0.45))
assert [sorted(features) for features in smallest if len(features) <= 2] == [["bmi", "s5"]]

# %% [markdown]
# **3.** A feature gets a negative value, because it turns winning sets into losing ones.

# %%
some = X[["age", "sex", "bmi", "bp", "s4", "s5", "s6"]]
held_out = cgt.RefitGame(LinearRegression(), some, y, cv=5)
raw = cgt.shapley(cgt.ThresholdGame(held_out, 0.32, cover=False))
assert min(raw) < 0
raw
