"""Games that fit a scikit-learn estimator for each coalition of features or of training rows."""

from typing import Any

import numpy as np

from cgt._util.arguments import require_count
from cgt._util.extras import optional
from cgt.base.game import Game
from cgt.base.numbers import Masks
from cgt.base.players import Groups, Roster, owners_of
from cgt.models.tabular import copy_table, copy_targets, take


class _FittedGame(Game):
    """Holds an unfitted, seeded copy of the estimator, and scores one coalition at a time."""

    def __init__(self, roster: Roster, estimator: Any, scoring: Any, rng: Any) -> None:
        super().__init__(Roster(roster))
        base, dummy = optional("sklearn.base", "ml"), optional("sklearn.dummy", "ml")
        if not hasattr(estimator, "fit") or isinstance(estimator, type):
            raise TypeError(f"estimator must be a scikit-learn estimator, not {estimator!r}")
        self._estimator, self._classifies = base.clone(estimator), base.is_classifier(estimator)
        # A coalition must have one worth, so no part of the estimator may be left unseeded.
        seed = int(np.random.default_rng(rng).integers(2**31))
        unseeded = [
            key
            for key, value in self._estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        ]
        self._estimator.set_params(**dict.fromkeys(unseeded, seed))
        self._blind = dummy.DummyClassifier() if self._classifies else dummy.DummyRegressor()
        self._scorer = optional("sklearn.metrics", "ml").check_scoring(self._estimator, scoring)

    @property
    def _batch_size(self) -> int:
        return 1

    def _fit_and_score(
        self, estimator: Any, train: tuple[Any, Any], test: tuple[Any, Any]
    ) -> float:
        from sklearn.base import clone

        return float(self._scorer(clone(estimator).fit(*train), *test))

    def _score(self, mask: Masks) -> float:
        raise NotImplementedError

    def _evaluate(self, masks: Masks) -> list[float]:
        (mask,) = masks
        try:
            return [self._score(mask)]
        except Exception as error:
            error.add_note(f"while fitting on {self.players.name(mask)}")
            raise


class RefitGame(_FittedGame):
    """A set of features is worth the cross-validated score of a model trained on them alone.

    Every coalition uses the same folds. With no features, the model predicts the training mean
    or class shares. A pipeline must select columns by type, since names come and go.

    Parameters
    ----------
    estimator : scikit-learn estimator
        It is cloned, and never fitted itself.
    X : array_like or DataFrame
    y : array_like
    scoring : str or callable, optional
        As in scikit-learn. The default is the estimator's own `score`.
    cv : int, splitter or iterable of (train, test)
        As in scikit-learn.
    groups : dict or sequence of iterables, optional
        Features that act as one player, as for `group`.
    rng : int or numpy.random.Generator
        Seeds every `random_state` that the estimator leaves unset.

    Examples
    --------
    >>> import cgt
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> game = cgt.RefitGame(GaussianNB(), *load_iris(return_X_y=True), cv=5)
    >>> round(game([]), 2), round(game([2, 3]), 2)
    (0.33, 0.96)
    """

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        scoring: Any = None,
        cv: Any = 5,
        groups: Groups | None = None,
        rng: Any = 0,
    ) -> None:
        self._features, features = copy_table(X)
        self._targets = copy_targets(y, self._features)
        roster, blocks = features.partition(() if groups is None else groups)
        super().__init__(roster, estimator, scoring, rng)
        from sklearn.model_selection import check_cv

        splitter = check_cv(cv, self._targets, classifier=self._classifies)
        splits = splitter.split(self._features, self._targets)
        self._folds = [(np.array(train), np.array(test)) for train, test in splits]
        self._owners = owners_of(blocks)

    def _score(self, mask: Masks) -> float:
        table = take(self._features, columns=mask[self._owners]) if mask.any() else self._features
        estimator = self._estimator if mask.any() else self._blind
        scores = []
        for fold in self._folds:
            train, test = ((take(table, rows), self._targets[rows]) for rows in fold)
            scores.append(self._fit_and_score(estimator, train, test))
        return float(np.mean(scores))


class DataGame(_FittedGame):
    """A set of training rows or sources is worth the test score of a model trained on it alone.

    Too little data to learn from (no rows, fewer than `min_rows`, or a single class) is worth
    what always predicting the mean or the class shares of all of `y` scores.

    Parameters
    ----------
    estimator : scikit-learn estimator
    X, y : array_like
        The training data.
    X_test, y_test : array_like
        The data to score on.
    sources : sequence of hashable, optional
        Where each row came from. The players are the sources, and by default the rows.
    scoring : str or callable, optional
    min_rows : int
        The fewest rows that the estimator can be fitted on.
    rng : int or numpy.random.Generator
        As for `RefitGame`.

    Examples
    --------
    >>> import cgt
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y, sources = [[0], [1], [0], [1]], [0, 1, 1, 0], ["good", "good", "bad", "bad"]
    >>> game = cgt.DataGame(LinearRegression(), X, y, [[0], [1]], [0, 1], sources)
    >>> cgt.shapley(game).values.round(9)
    array([ 2., -2.])
    """

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        X_test: Any,
        y_test: Any,
        sources: Any = None,
        scoring: Any = None,
        min_rows: int = 1,
        rng: Any = 0,
    ) -> None:
        self._features, test = copy_table(X)[0], copy_table(X_test)[0]
        self._targets = copy_targets(y, self._features)
        self._test = test, copy_targets(y_test, test, "y_test")
        if sources is None:
            index = getattr(self._features, "index", None)
            labels = list(
                index if index is not None and index.is_unique else range(len(self._features))
            )
        else:
            labels = copy_targets(
                sources if hasattr(sources, "iloc") else np.fromiter(sources, object),
                self._features,
                "sources",
            ).tolist()
        for row in (row for row, label in enumerate(labels) if label != label):
            raise ValueError(f"the source of row {row} is missing")
        super().__init__(Roster(list(dict.fromkeys(labels))), estimator, scoring, rng)
        self._owners = np.array([self.players.positions[label] for label in labels])
        self._min_rows = require_count(min_rows, "min_rows")

    def _score(self, mask: Masks) -> float:
        rows = mask[self._owners]
        targets = self._targets[rows]
        if len(targets) < self._min_rows or (self._classifies and np.all(targets == targets[0])):
            return self._fit_and_score(self._blind, (self._features, self._targets), self._test)
        return self._fit_and_score(
            self._estimator, (take(self._features, rows), targets), self._test
        )
