# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 2. Who holds power

# %%
from fractions import Fraction

import cgt

# %% [markdown]
# **1.** At every odd quota, and at no even one.

# %%
quotas = range(1, 18)
curve = cgt.power_curve(cgt.games.voting_body("eec-1958"), quotas)
assert [q for q, power in zip(quotas, curve["Luxembourg"], strict=True) if power] == [*quotas[::2]]

# %% [markdown]
# **2.** The AfD and the SPD are equal, and so are the Greens and the Left. The SSW has none.

# %%
seats = {"Union": 208, "AfD": 152, "SPD": 120, "Greens": 85, "Left": 64, "SSW": 1}
bundestag = cgt.WeightedVotingGame(seats, 316)
report = cgt.check_all(bundestag)
assert report["symmetric_players"] == (("AfD", "SPD"), ("Greens", "Left"))
assert report["null_players"] == ("SSW",)
assert cgt.shapley_shubik(bundestag, exact=True)["Union"] == Fraction(2, 5)

# %% [markdown]
# **3.** Give an elected member 1 and a permanent one w. The quota is 5w + 4. Four permanent
# members and all ten others must lose, so 4w + 10 < 5w + 4, and w = 7 will do.

# %%
rule = cgt.WeightedVotingGame([1] * 15, 9) & cgt.WeightedVotingGame([1] * 5 + [0] * 10, 5)
weighted = cgt.WeightedVotingGame([7] * 5 + [1] * 10, 39)
assert (cgt.to_table(rule).values == cgt.to_table(weighted).values).all()
