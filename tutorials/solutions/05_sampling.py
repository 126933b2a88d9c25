# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 5. Sampling: strata, pairs and control variates

# %%
import numpy as np
from sklearn.datasets import load_diabetes

import cgt

X, y = load_diabetes(return_X_y=True, as_frame=True)
game = cgt.to_table(cgt.RegressionGame(X, y))
bmi = game.players.index("bmi")

# %% [markdown]
# **1.** Variance falls as one over the samples, so multiply 200 by the ratio of the variances.

# %%
needed = round(200 * cgt.theory.variance_reduction(game, "ops")[bmi])
naive, paired = (
    cgt.theory.estimator_variance(game, *how)[bmi] for how in (("mc", needed), ("ops", 200))
)
assert np.isclose(naive, paired, rtol=0.01, atol=0)
needed

# %% [markdown]
# **2.** Those where its contribution varies most, which are the early ones. The first and the last
# have one coalition each, and no variance.

# %%
shares = cgt.theory.optimal_allocation(game)[bmi]
assert shares[0] == shares[-1] == 0
assert shares.argmax() in (1, 2)
shares.round(2)

# %% [markdown]
# **3.** None. Each partner is in the coalition or in its complement, so the two contributions
# always have the same sum.

# %%
pairwise = cgt.games.random_unanimity_sum(8, order=2, rng=0)
assert cgt.theory.estimator_variance(pairwise, "ops", 80).max() < 1e-20
assert cgt.theory.estimator_variance(pairwise, "ps", 80).max() > 1e-4
