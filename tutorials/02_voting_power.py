# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. Who holds power
#
# A member with a tenth of the votes need not have a tenth of the power. Power is the chance that
# your vote decides.
#
# ## The EEC of 1958
#
# The six founders had 17 votes, and a decision took 12, the **quota**. A coalition is worth 1 if
# it wins and 0 if it loses.

# %%
import cgt

votes = {"France": 4, "Germany": 4, "Italy": 4, "Belgium": 2, "Netherlands": 2, "Luxembourg": 1}
eec = cgt.WeightedVotingGame(votes, quota=12)
eec({"France", "Germany", "Italy"}), eec({"France", "Germany", "Belgium", "Luxembourg"})

# %% [markdown]
# A member is **critical** in a winning coalition if it loses without that member. The **Banzhaf
# index** counts those occasions, called swings.

# %%
cgt.steps.swings(eec)

# %% [markdown]
# Luxembourg's column is empty. Everyone else has an even number of votes and the quota is even, so
# its one vote never matters.
#
# The **Shapley-Shubik index** asks a related question. Line the members up from keenest to most
# reluctant: whoever brings the total to the quota is the **pivot**. The index is the share of
# orderings in which a member is the pivot, which is the Shapley value of the voting game. Here it
# is for three members, and then for all six.

# %%
cgt.steps.pivots(cgt.WeightedVotingGame({"A": 50, "B": 49, "C": 1}, quota=51))

# %%
cgt.shapley_shubik(eec, exact=True)

# %% [markdown]
# Power depends on the quota as much as on the votes.

# %%
ax = cgt.power_curve(eec, range(9, 18)).plot()

# %% [markdown]
# ## The Security Council
#
# A resolution needs 9 of 15 members, among them all five permanent ones. That is two rules at
# once, and `&` joins them.

# %%
permanent = ["China", "France", "Russia", "United Kingdom", "United States"]
members = permanent + [f"Elected {seat}" for seat in range(1, 11)]
nine = cgt.WeightedVotingGame([1] * 15, 9, members)
no_veto = cgt.WeightedVotingGame([1] * 5 + [0] * 10, 5, members)
power = cgt.shapley_shubik(nine & no_veto, exact=True)
power["France"] / power["Elected 1"]

# %% [markdown]
# A permanent seat has 105 times the power of an elected one.
#
# ## The electoral college
#
# With 51 members there are over 10^15 coalitions. cgt counts them from the weights, without
# listing any.

# %%
college = cgt.games.voting_body("us-electoral-college")
ax = cgt.plots.plot_weights(college)

# %% [markdown]
# With many small members, power is close to weight. Only the largest gain.
#
# ## The EU Council
#
# In 2019 a decision took 16 of the 28 members, with 65% of the people unless fewer than four were
# against.

# %%
council = cgt.games.voting_body("eu-council")
ax = cgt.shapley_shubik(council).plot()

# %% [markdown]
# Germany has 168 times the people of Malta, and far less than 168 times the power. The count of
# members sees to that.
#
# ## Exercises
#
# 1. At which quotas would Luxembourg have had some power in 1958?
# 2. The Bundestag of 2025 has Union 208, AfD 152, SPD 120, Greens 85, Left 64 and SSW 1, and 316
#    seats win. Which parties have equal power? Which has none?
# 3. Find one set of weights and a quota that give exactly the rule of the Security Council.
#
#
# The solutions are in `solutions/02_voting_power.py`.
