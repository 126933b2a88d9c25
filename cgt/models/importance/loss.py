"""The loss of a fixed model when features are masked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cgt._util.arguments import require_choice
from cgt.base.game import Game
from cgt.base.numbers import Array, Masks, as_numbers
from cgt.base.players import Groups
from cgt.base.rounding import Worths, relative_error
from cgt.models.maskers.masker import Masker
from cgt.models.tabular import copy_targets


def _errors(targets: Array, predictions: Array) -> Array:
    if predictions.shape != targets.shape:
        raise ValueError(
            f"y has shape {targets.shape} and the predictions {predictions.shape}: choose an "
            "output, or for class probabilities use loss='log_loss'"
        )
    return predictions - targets


def _log_loss(targets: Array, predictions: Array) -> float:
    chances = np.c_[1 - predictions, predictions] if predictions.ndim == 1 else predictions
    classes, codes = np.unique(targets, return_inverse=True)
    if targets.dtype.kind in "biu" and classes[0] >= 0 and classes[-1] < chances.shape[1]:
        codes = targets.astype(int)
    elif len(classes) != chances.shape[1]:
        raise ValueError(
            f"y has {len(classes)} classes, but predict gives {chances.shape[1]} chances"
        )
    if chances.min() < -1e-6 or chances.max() > 1 + 1e-6:
        raise ValueError("loss='log_loss' needs probabilities: pass predict_proba")
    given = chances[np.arange(len(codes)), codes]
    for row in np.flatnonzero(given <= 0)[:1]:
        raise ValueError(f"the log loss is infinite: the class of row {row} gets a chance of 0")
    return float(-np.log(given).mean())


_LOSSES: dict[str, Callable[[Array, Array], Any]] = {
    "squared_error": lambda targets, predictions: np.mean(_errors(targets, predictions) ** 2),
    "absolute_error": lambda targets, predictions: np.mean(np.abs(_errors(targets, predictions))),
    "log_loss": _log_loss,
}


class LossGame(Game):
    """A set of features is worth minus the loss of a fixed model that sees only them.

    Each row's prediction is averaged over the background first, as in `MaskedGame`, so one
    coalition takes ``len(X) * len(background)`` predictions. The Shapley values share out how
    far the loss falls from no features to all.

    Parameters
    ----------
    predict : callable
    X : array_like or DataFrame
    y : array_like
    background : array_like, Series or DataFrame
    loss : {"squared_error", "absolute_error", "log_loss"} or callable
        A function is called as ``loss(y, predictions)``, like scikit-learn's metrics. For
        "log_loss", `predict` gives the probabilities of the classes in sorted order.
    groups, output
        As for `MaskedGame`. By default the loss gets all outputs.

    Examples
    --------
    >>> import cgt
    >>> X, y = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [4, 2, -2, -4]
    >>> cgt.shapley(cgt.LossGame(lambda rows: rows @ [3, 1], X, y, background=[0, 0]))
    Shapley value (baseline -10)
    player  value
    0           9
    1           1
    """

    def __init__(
        self,
        predict: Callable[[Any], Any],
        X: Any,
        y: Any,
        background: Any,
        loss: str | Callable[[Array, Array], Any] = "squared_error",
        groups: Groups | None = None,
        output: Any = "all",
    ) -> None:
        self._masker = Masker(predict, X, background, groups, output, several=True)
        super().__init__(self._masker.roster)
        self._targets, self._loss = copy_targets(y, X), loss
        if not callable(loss):
            require_choice(loss, "loss", _LOSSES)
        if loss in ("squared_error", "absolute_error"):
            width, shape = self._targets.size // len(self._targets), self._targets.shape
            numbers = as_numbers(self._targets, lambda k: f"y in row {k // width}")
            self._targets = numbers.astype(float).reshape(shape)

    @property
    def _batch_size(self) -> int:
        return 1 << (max(self._masker.batch_size // len(self._targets), 1).bit_length() - 1)

    def _evaluate_with_errors(self, masks: Masks) -> Worths:
        values = super()._evaluate_with_errors(masks).values
        return Worths(values, relative_error(self.n, self._masker.precision))

    def _evaluate(self, masks: Masks) -> list[Any]:
        rows = len(self._targets)
        means = self._masker.means(
            np.repeat(masks, rows, axis=0), np.tile(np.arange(rows), len(masks))
        )
        loss = self._loss if callable(self._loss) else _LOSSES[self._loss]
        predictions = means[:, 0] if means.shape[1] == 1 else means
        return [-loss(self._targets.copy(), part) for part in np.split(predictions, len(masks))]
