# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. Sharing costs: the core and the nucleolus
#
# A split can look fair and still fall apart, because some group would do better by leaving. This
# tutorial is about splits that hold.
#
# ## The core
#
# Here are the three airlines of the first tutorial. The Boeing's owner proposes a split.

# %%
import numpy as np

import cgt

game = cgt.games.AirportGame({"Fokker": 65_899, "Trident": 95_200, "Boeing": 117_676})
cgt.check_core(game, [60_000, 40_000, 17_676])

# %% [markdown]
# The Fokker and the Trident would build their own runway. The **core** is the set of splits that
# no coalition can improve on. For three players it is a region in a triangle, whose corners give
# all of the savings to one player, even if that means paying it. The two marked points are the
# Shapley value and the nucleolus, which comes next.

# %%
ax = cgt.plots.plot_core(game)

# %% [markdown]
# The core can be empty. Let any two of three people take a prize of 1. Each pair insists on the
# whole prize, and cgt shows why that cannot be: half of each pair's demand already adds up to more
# than there is. Below, v(S) is the worth of a coalition S, and a game is called **balanced** if
# its core is not empty.

# %%
cgt.check_balanced(cgt.WeightedVotingGame({"Ada": 1, "Ben": 1, "Cy": 1}, 2))

# %% [markdown]
# ## The nucleolus
#
# A coalition's **excess** measures its complaint: how much better it would do alone. The
# **nucleolus** makes the loudest complaint as small as possible, then the next loudest, and so on.
# It is in the core whenever anything is.

# %%
cgt.steps.nucleolus(game)

# %% [markdown]
# ## A real airport
#
# At Birmingham in 1968, eleven types of aircraft made 13,572 take-offs and landings (Littlechild
# and Thompson). Each movement is a player.

# %%
aircraft = {
    "Fokker Friendship": (42, 65_899),
    "Viscount": (9_555, 76_725),
    "Trident": (288, 95_200),
    "Britannia 100": (303, 97_200),
    "Caravelle": (151, 97_436),
    "BAC 111": (1_315, 98_142),
    "Vanguard": (505, 102_496),
    "Comet": (1_128, 104_849),
    "Britannia 300": (151, 113_322),
    "Convair": (112, 115_440),
    "Boeing 707": (22, 117_676),
}
movements, costs = np.transpose(list(aircraft.values()))
airport = cgt.games.AirportGame(np.repeat(costs, movements))
one_of_each = np.cumsum(movements) - 1
fees = [rule(airport).values[one_of_each] for rule in (cgt.shapley, cgt.nucleolus)]
for name, shapley, nucleolus in zip(aircraft, *fees, strict=True):
    print(f"{name:18} Shapley £{shapley:6.2f}   nucleolus £{nucleolus:6.2f}")

# %% [markdown]
# Both are in the core. The nucleolus is kinder to the few large aircraft.
#
# ## The Talmud
#
# A man dies owing 100, 200 and 300. The Talmud divides an estate of 100 equally, one of 300 in
# proportion, and one of 200 as 50, 75, 75. No single rule was known until Aumann and Maschler
# looked at the game in which a coalition gets what is left once all others are paid.

# %%
for estate in (100, 200, 300):
    print(estate, cgt.nucleolus(cgt.games.BankruptcyGame(estate, [100, 200, 300])).values)

# %% [markdown]
# The Talmud's numbers are the nucleolus. The estate of 200 takes two rounds: the first settles the
# smallest creditor's share, and the second splits the rest.

# %%
cgt.steps.nucleolus(cgt.games.BankruptcyGame(200, {"A": 100, "B": 200, "C": 300}))

# %% [markdown]
# ## Exercises
#
# 1. Is an equal split of the three airlines' runway in the core?
# 2. Three players get 1 together, `a` in pairs and 0 alone. For which `a` is the core not empty?
# 3. In the game of one left glove and two right ones, find the core. Is the Shapley value in it?
#
#
# The solutions are in `solutions/03_sharing_costs.py`.
