# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. Coverage and submodularity
#
# In the 1930s, Davis, Gardner and Gardner noted which of 18 women in a Southern town went to which
# of 14 social events. networkx ships the data. Suppose that you want to meet as many of the women
# as you can. What is each event worth?
#
# ## A coverage game
#
# The players are the events, and a set of events is worth the number of women seen at any of them.

# %%
import networkx

import cgt

graph = networkx.davis_southern_women_graph()
guests = {event: sorted(graph[event]) for event in graph.graph["bottom"]}
game = cgt.CoverageGame(guests)
game({"E8"}), game({"E9"}), game({"E8", "E9"})

# %% [markdown]
# The Shapley value splits each woman equally among the events that she went to.

# %%
ax = cgt.shapley(game).plot(sort=True)

# %% [markdown]
# ## Diminishing returns
#
# E9 alone shows you 12 women, but after E8 it adds only 3. A game in which a player never adds
# more to a larger coalition is **submodular**. Write v(S) for the worth of S. Then for any two
# coalitions S and T, the worths of their union and their intersection add up to at most v(S) +
# v(T).

# %%
cgt.check_submodular(game)

# %% [markdown]
# "By construction" means that every coverage game is. You can ask for a proof that goes through
# all of the inequalities.

# %%
cgt.check_submodular(game, method="enumerate")

# %% [markdown]
# ## Reading a counterexample
#
# Change the goal: you get to know a woman only by meeting her twice.


# %%
def met_twice(events):
    return sum(len(events & set(graph[woman])) >= 2 for woman in graph.graph["top"])


acquaintance = cgt.to_table(cgt.FunctionGame(met_twice, list(guests)))
check = cgt.check_submodular(acquaintance)
check

# %% [markdown]
# The **witness** names two coalitions and gives the numbers. You need not take it on trust.

# %%
S, T = check.witness
met_twice(S | T) + met_twice(S & T), met_twice(S) + met_twice(T)

# %% [markdown]
# One event makes no acquaintances and two make several, so here returns increase at first. How far
# from submodular is the game? And what else is true of it? In the report, **convex** is the
# opposite of submodular, and **superadditive** means that two separate coalitions never lose by
# merging. `help(cgt.check_essential)` and its like define the rest.

# %%
cgt.submodularity_gap(acquaintance)

# %%
cgt.check_all(acquaintance)

# %% [markdown]
# ## When a proof is out of reach
#
# Past about 26 players cgt can only search for a counterexample. Finding none proves nothing, so
# the verdict is "undecided", and using it in an `if` is an error.

# %%
large = cgt.FunctionGame(lambda coalition: len(coalition) ** 0.5, 100)
cgt.check_submodular(large, budget=10_000)

# %% [markdown]
# ## Exercises
#
# 1. Which two events are interchangeable in the coverage game?
# 2. Each event costs 2 to attend. Subtract `cgt.games.AdditiveGame([2] * 14, game.players)`. Is
#    the game still submodular? Is it still monotone, so that more events never hurt?
# 3. Pick events greedily, each time the one that adds most. How many does it take to see all 18
#    women? Could fewer do?
#
#
# The solutions are in `solutions/04_coverage.py`.
