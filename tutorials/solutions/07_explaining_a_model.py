# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to 7. Explaining a model, with error bars

# %%
import numpy as np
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

# %% [markdown]
# **1.** They do, at any budget.

# %%
found = cgt.explain(model.predict_proba, patient, background, 150, rng=0, output=0)
assert np.isclose(found.baseline + found.values.sum(), model.predict_proba(patient)[0, 0])

# %% [markdown]
# **2.** A feature adds the same to every coalition: its weight times its distance from the
# background's mean.

# %%
weights = model[-1].coef_[0] / model[0].scale_
by_hand = weights * (patient.iloc[0] - background.mean())
assert np.allclose(cgt.explain(model.decision_function, patient, background, rng=0).values, by_hand)

# %% [markdown]
# **3.** It falls to nearly 0. The question has become "why this patient and not a healthy one?",
# so there is more to explain.

# %%
benign = cgt.explain(model.predict_proba, patient, train[labels == 1][:20], 150, rng=0, output=0)
assert benign.baseline < 0.15 < found.baseline
assert benign.values.sum() > found.values.sum()
