# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 3. Sharing costs: the core and the nucleolus

# %%
from fractions import Fraction

import sympy

import cgt

# %% [markdown]
# **1.** Yes. Two shares are 78,451, which is less than even the cheapest pair would pay alone.

# %%
game = cgt.games.AirportGame([65_899, 95_200, 117_676])
assert cgt.check_core(game, [Fraction(117_676, 3)] * 3)

# %% [markdown]
# **2.** The three pairs together count everyone twice, so 3a can be at most 2.

# %%
a = sympy.Symbol("a")
check = cgt.check_balanced(cgt.TableGame([0, 0, 0, a, a, a, 1], order="size"))
assert check.condition == (a <= sympy.Rational(2, 3))

# %% [markdown]
# **3.** The right gloves bid each other down to nothing, so the core is one point. The Shapley
# value gives each of them 1/6, and is outside it.

# %%
gloves = cgt.games.GloveGame(1, 2)
assert cgt.core_vertices(gloves).tolist() == [[1, 0, 0]]
assert not cgt.check_core(gloves, cgt.shapley(gloves))
