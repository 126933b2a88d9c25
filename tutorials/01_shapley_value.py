# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. Games and the Shapley value
#
# Three airlines want a runway. A Fokker needs a short one, a Trident a longer one, and a Boeing
# 707 the longest. One runway serves all three. Who should pay what?
#
# The yearly costs, in pounds, are those of Birmingham Airport in 1968, from Littlechild and
# Thompson's study.
#
# ## A game is a number for every group
#
# The airlines are the **players**, and a group of them is a **coalition**. A **game** says what
# each coalition would gain, or here pay, on its own.

# %%
from itertools import permutations

import sympy

import cgt

runway = {"Fokker": 65_899, "Trident": 95_200, "Boeing": 117_676}


def cost(coalition):
    return max((runway[plane] for plane in coalition), default=0)


game = cgt.FunctionGame(cost, list(runway), kind="cost")
cgt.to_table(game)

# %% [markdown]
# ## Pay for what you add
#
# Let the airlines arrive one at a time, and let each pay for the extension that it needs. That
# amount is its **marginal contribution**.


# %%
def bills(order):
    return {plane: cost(order[: k + 1]) - cost(order[:k]) for k, plane in enumerate(order)}


bills(["Fokker", "Trident", "Boeing"]), bills(["Boeing", "Trident", "Fokker"])

# %% [markdown]
# The order matters a great deal, and no order is fairer than another. So take the mean over all of
# them. That mean is the **Shapley value**.

# %%
orders = list(permutations(runway))
{plane: sum(bills(order)[plane] for order in orders) / len(orders) for plane in runway}

# %% [markdown]
# cgt sets out the same sum as a table, and `cgt.shapley` gives the answer alone.

# %%
cgt.steps.orderings(game)

# %%
cgt.shapley(game)

# %% [markdown]
# ## The same with symbols
#
# Numbers hide the pattern. Call the three stretches of the runway `a`, `b` and `c`.

# %%
a, b, c = sympy.symbols("a b c")
table = cgt.TableGame(
    {
        "Fokker": a,
        "Trident": a + b,
        "Boeing": a + b + c,
        ("Fokker", "Trident"): a + b,
        ("Fokker", "Boeing"): a + b + c,
        ("Trident", "Boeing"): a + b + c,
        ("Fokker", "Trident", "Boeing"): a + b + c,
    },
    kind="cost",
)
cgt.shapley(table)

# %% [markdown]
# Each stretch is split equally among those who use it.
#
# ## Why this rule?
#
# The Shapley value is the only rule with all four of these properties.
#
# - **Efficiency:** the shares add up to the whole.
# - **Symmetry:** players who always add the same get the same.
# - **Null player:** whoever never adds anything gets nothing.
# - **Additivity:** two games shared separately give the same as their sum shared at once.
#
# So any other rule breaks one. cgt can look for the place where an equal split does.


# %%
def equal_split(game):
    return [game(game.players) / game.n] * game.n


cgt.check_axioms(equal_split)["null_player"]

# %% [markdown]
# ## Exercises
#
# 1. A second Fokker airline joins. Work out its share from the stretches, and then check it.
# 2. Ada has a left glove, and Ben and Cy each have a right one. A pair sells for 1. Find the
#    Shapley value as fractions, from the table of orderings.
# 3. Another rule charges in proportion to each player's own cost. Which of the four properties
#    does it break?
#
#
# The solutions are in `solutions/01_shapley_value.py`.
