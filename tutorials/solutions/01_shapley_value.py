# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 1. Games and the Shapley value

# %%
from fractions import Fraction

import cgt

# %% [markdown]
# **1.** Four airlines now share the first stretch, and the Fokkers use no other.

# %%
game = cgt.games.AirportGame([65_899, 65_899, 95_200, 117_676])
assert cgt.shapley(game, exact=True)[1] == Fraction(65_899, 4)

# %% [markdown]
# **2.** Ada completes the pair unless she comes first, which is in four orderings of six.

# %%
worked = cgt.steps.orderings(cgt.games.GloveGame(["Ada"], ["Ben", "Cy"]))
assert list(worked.result) == [Fraction(2, 3), Fraction(1, 6), Fraction(1, 6)]
worked

# %% [markdown]
# **3.** Additivity. A search finds nothing against the other three, which is evidence and no
# proof, so their verdict is `None`.


# %%
def proportional(game):
    alone = [game([player]) for player in game.players]
    return [Fraction(own * game(game.players), sum(alone)) for own in alone]


report = cgt.check_axioms(proportional)
assert report["additivity"].holds is False
assert [report[name].holds for name in ("efficiency", "symmetry", "null_player")] == [None] * 3
report["additivity"]
