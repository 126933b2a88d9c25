"""Grouped cross-validation, against scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cgt

GENERATOR = np.random.default_rng(0)
PATIENTS = GENERATOR.permutation(60) % 6
X = GENERATOR.normal(size=(60, 3))
Y = X[:, 0] + PATIENTS / 3 + GENERATOR.normal(size=60)


@pytest.mark.parametrize(
    ("cv", "theirs", "classifies"),
    [
        (ms.GroupKFold(3), None, False),
        (ms.LeaveOneGroupOut(), None, False),
        (ms.LeavePGroupsOut(2), None, False),
        (ms.GroupShuffleSplit(3, random_state=0), None, False),
        (ms.StratifiedGroupKFold(3), None, True),
        (3, ms.GroupKFold(3), False),
        (3, ms.StratifiedGroupKFold(3), True),
    ],
)
@pytest.mark.parametrize("labels", [PATIENTS, [f"p{k}" for k in PATIENTS], pd.Series(PATIENTS)])
def test_worths_are_those_of_cross_val_score(cv, theirs, classifies, labels):
    estimator, y = (LogisticRegression(), Y > 1) if classifies else (Ridge(), Y)
    game = cgt.RefitGame(estimator, X, y, cv=cv, groups={"two": [0, 2]}, cv_groups=labels)
    options = {"cv": theirs or cv, "groups": PATIENTS}
    expected = ms.cross_val_score(estimator, X[:, [0, 2]], y, **options).mean()
    assert game(["two"]) == pytest.approx(expected)
    if not classifies:
        assert game([]) == pytest.approx(
            ms.cross_val_score(DummyRegressor(), X, y, **options).mean()
        )


def test_a_feature_that_only_names_the_group_loses_its_worth():
    given = KNeighborsRegressor(1), PATIENTS[:, None], PATIENTS % 2
    scoring = "neg_mean_squared_error"
    assert cgt.shapley(cgt.RefitGame(*given, scoring))[0] > 0.2
    assert cgt.shapley(cgt.RefitGame(*given, scoring, cv_groups=PATIENTS))[0] < 0


@pytest.mark.parametrize("piped", [False, True])
def test_a_search_inside_gets_its_rows_groups(piped):
    search = ms.GridSearchCV(Ridge(), {"alpha": [0.1, 30]}, cv=ms.GroupKFold(2))
    estimator = make_pipeline(StandardScaler(), search) if piped else search
    params = {"gridsearchcv__groups" if piped else "groups": PATIENTS}
    expected = ms.cross_val_score(
        estimator, X[:, :2], Y, groups=PATIENTS, cv=ms.GroupKFold(3), params=params
    )
    game = cgt.RefitGame(estimator, X, Y, cv=3, cv_groups=PATIENTS)
    assert game([0, 1]) == pytest.approx(expected.mean())
    with pytest.raises(ValueError, match="cv_groups="):
        cgt.RefitGame(estimator, X, Y)


def test_a_shuffling_splitter_is_seeded():
    one, other = (
        cgt.RefitGame(Ridge(), X, Y, cv=ms.GroupShuffleSplit(2), cv_groups=PATIENTS) for _ in "ab"
    )
    assert one([0]) == other([0])


@pytest.mark.parametrize(
    "labels",
    [
        PATIENTS,
        PATIENTS.tolist(),
        PATIENTS.astype(str),
        PATIENTS[:, None],
        pd.Series(PATIENTS, dtype="category"),
        pd.DataFrame(PATIENTS),
    ],
)
@pytest.mark.parametrize("cv", [3, ms.GroupKFold(3)])
def test_row_groups_in_the_wrong_place_are_told_where_to_go(labels, cv):
    with pytest.raises(ValueError, match="pass it as cv_groups="):
        cgt.RefitGame(Ridge(), X, Y, cv=cv, groups=labels)


@pytest.mark.parametrize(
    ("cv", "labels", "message"),
    [
        (ms.LeaveOneGroupOut(), None, "LeaveOneGroupOut needs .* cv_groups="),
        (ms.KFold(3), PATIENTS, "KFold ignores cv_groups"),
        (7, PATIENTS, "7 folds, but cv_groups has only 6"),
        (3, PATIENTS[:5], "cv_groups has shape"),
        (3, ["a", "b", np.nan] * 20, "cv_groups in row 2 is missing"),
        (3, ["a", 1, 2] * 20, "cv_groups mixes"),
        (3, "patient", "a label for each row"),
    ],
)
def test_bad_row_groups(cv, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cgt.RefitGame(Ridge(), X, Y, cv=cv, cv_groups=labels)
