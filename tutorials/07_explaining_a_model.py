# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. Explaining a model, with error bars
#
# A model looks at 30 measurements of a tumour and gives the chance that it is malignant (the
# Wisconsin breast cancer data, which scikit-learn ships). Which measurements led to one patient's
# result?

# %%
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cgt

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
train, test, labels, _ = train_test_split(X, y, random_state=0)
model = make_pipeline(StandardScaler(), LogisticRegression()).fit(train, labels)
background, patient = train[:20], test[:1]
model.predict_proba(patient)[0, 0]

# %% [markdown]
# ## A prediction as a game
#
# The players are the features. A model needs a value for every one, so a feature that is "absent"
# takes its value from other patients, the **background**. A coalition is worth the mean prediction
# over them.

# %%
game = cgt.MaskedGame(model.predict_proba, patient, background, output=0)
game([]), game(["worst radius", "worst texture"]), game(X.columns)

# %% [markdown]
# The Shapley value shares out the step from the first number, the **baseline**, to the last.
#
# ## Estimating it
#
# Thirty players have a billion coalitions. `explain` looks at about 4,000 of them for each
# background row, and says how sure it is.

# %%
explanation = cgt.explain(model.predict_proba, patient, background, output=0, rng=0)
ax = cgt.plots.plot_waterfall(explanation)

# %% [markdown]
# With a much smaller budget the picture is similar, but many intervals overlap. Reading a ranking
# into those would be reading noise.

# %%
rough = cgt.estimate_shapley(game, budget=150, rng=0)
ax = rough.plot(sort=True)

# %% [markdown]
# You can also ask for a precision, and let cgt find the budget.

# %%
fine = cgt.estimate_shapley(game, precision=0.0005, rng=0)
fine.evaluations, fine.converged

# %% [markdown]
# ## Fewer, larger players
#
# The 30 features are ten properties, each as a mean, an error and a worst value. With the three as
# one player, there are only 1,024 coalitions, and the answer is exact.

# %%
properties = [name.removeprefix("mean ") for name in X.columns[:10]]
groups = {name: [f"mean {name}", f"{name} error", f"worst {name}"] for name in properties}
grouped = cgt.explain(model.predict_proba, test[:25], background, groups=groups, output=0)
grouped

# %% [markdown]
# The error bars cover sampling alone. The values describe this model against this background. They
# do not say what causes cancer.
#
# ## Exercises
#
# 1. Check that the estimated values add up to the prediction less the baseline.
# 2. The model's `decision_function` is a weighted sum of the features. Work out its Shapley values
#    by hand, and compare.
# 3. Explain the patient against benign cases only. How does the baseline move, and why?
#
#
# The solutions are in `solutions/07_explaining_a_model.py`.
