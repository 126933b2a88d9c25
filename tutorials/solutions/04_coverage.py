# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 4. Coverage and submodularity

# %%
import networkx

import cgt

graph = networkx.davis_southern_women_graph()
guests = {event: sorted(graph[event]) for event in graph.graph["bottom"]}
game = cgt.CoverageGame(guests)

# %% [markdown]
# **1.** E13 and E14 had the same guests.

# %%
assert cgt.check_all(game)["symmetric_players"] == (("E13", "E14"),)

# %% [markdown]
# **2.** A fixed cost cancels from both sides of each inequality, so it stays submodular. But an
# event that adds nobody now lowers the worth.

# %%
net = game - cgt.games.AdditiveGame([2] * 14, game.players)
assert cgt.check_submodular(net, method="enumerate")
assert not cgt.check_monotone(net)

# %% [markdown]
# **3.** Greedy takes three. No pair of events covers everyone, so three is the least.

# %%
chosen = set()
while game(chosen) < 18:
    chosen.add(max(game.players, key=lambda event: game(chosen | {event})))
assert len(chosen) == 3
assert max(game({first, second}) for first in guests for second in guests) < 18
