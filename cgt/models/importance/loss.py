"""The loss of a fixed model when features are masked."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from cgt._util.arguments import require_choice
from cgt.base.game import Game
from cgt.base.numbers import Array, Masks, as_numbers
from cgt.base.players import Groups, Roster, listing
from cgt.base.rounding import Worths, relative_error
from cgt.models.maskers.masker import Masker
from cgt.models.tabular import copy_targets

_POWERS = {"squared_error": 2, "absolute_error": 1}
# How far past 0 or 1 the rounding of a float32 model may take a chance.
_PAST_CERTAIN = 1e-6


def _mean_error(targets: Array, predictions: Worths, power: int) -> tuple[float, float]:
    """The mean of the errors' powers, and how much the predictions' rounding may change it."""
    if predictions.values.shape != targets.shape:
        raise ValueError(
            f"y has shape {targets.shape} and the predictions {predictions.values.shape}: choose "
            "an output, or for class probabilities use loss='log_loss'"
        )
    errors, slack = np.abs(predictions.values - targets), predictions.errors()
    return np.mean(errors**power), np.mean(power * (errors + slack) ** (power - 1) * slack)


def _guessed_classes(present: list[Hashable], width: int) -> list[Hashable]:
    """The classes of a function's columns, where y leaves no doubt about them."""
    if len(present) == width:
        return present
    # The labels 1 and 2 may be two of 0, 1, 2 or two of 1, 2, 3.
    if set(present) <= set(range(width)) and (present[0] == 0 or width == 2):
        return list(range(width))
    raise ValueError(
        f"y has {len(present)} classes ({listing(present)}), but predict gives {width} chances: "
        "pass the model's own predict_proba, or name the columns with classes="
    )


class LossGame(Game):
    """A set of features is worth minus the loss of a fixed model that sees only them.

    Each row's prediction is averaged over the background first, as in `MaskedGame`, so one
    coalition takes ``len(X) * len(background)`` predictions. The Shapley values share out how
    far the loss falls from no features to all.

    Parameters
    ----------
    predict : callable
    X : array_like, DataFrame or sparse matrix
        The model gets rows of the same kind, as in `MaskedGame`.
    y : array_like
    background : array_like, Series, DataFrame or sparse matrix
    loss : {"squared_error", "absolute_error", "log_loss"} or callable
        A function is called as ``loss(y, predictions)``, like scikit-learn's metrics. For
        "log_loss", `predict` gives the chance of each class, or of the second of two. A single
        `output` is scored as that class against the rest. As in scikit-learn, chances are clipped
        to [eps, 1 - eps] for the model's dtype, so a chance of 0 costs 36 in float64.
    groups, output
        As for `MaskedGame`. By default the loss gets all outputs.
    classes : sequence, optional
        The class of each of the model's columns. The default is the `classes_` of the model
        that `predict` belongs to, and for any other function those of `y` in sorted order.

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
        *,
        classes: Iterable[Hashable] | None = None,
    ) -> None:
        named = None if classes is None else tuple(Roster(classes, "class"))
        self._masker = Masker(predict, X, background, groups, output, several=True, classes=named)
        super().__init__(self._masker.roster)
        self._targets, self._loss = copy_targets(y, X), loss
        if not callable(loss):
            require_choice(loss, "loss", [*_POWERS, "log_loss"])
        if loss == "log_loss":
            if self._targets.ndim != 1:
                raise ValueError(
                    f"the log loss takes y as each row's class, not shape {self._targets.shape}"
                )
            present, self._codes = np.unique(self._targets, return_inverse=True)
            self._present = present.tolist()
        elif not callable(loss):
            width, shape = self._targets.size // len(self._targets), self._targets.shape
            numbers = as_numbers(self._targets, lambda k: f"y in row {k // width}")
            self._targets = numbers.astype(float).reshape(shape)

    @property
    def _batch_size(self) -> int:
        return 1 << (max(self._masker.batch_size // len(self._targets), 1).bit_length() - 1)

    def _evaluate(self, masks: Masks) -> Array:
        return self._gains(masks).values

    def _evaluate_with_errors(self, masks: Masks) -> Worths:
        return self._gains(masks)

    def _gains(self, masks: Masks) -> Worths:
        rows = len(self._targets)
        means = self._masker.measure(
            np.repeat(masks, rows, axis=0), np.tile(np.arange(rows), len(masks))
        )
        means = means[:, 0] if means.values.shape[1] == 1 else means
        losses, errors = zip(
            *(self._measured_loss(means[k * rows : (k + 1) * rows]) for k in range(len(masks))),
            strict=True,
        )
        values = self._read_worths([-loss for loss in losses], masks).values
        return Worths(values, relative_error(self.n), np.array(errors, dtype=float))

    def _measured_loss(self, predictions: Worths) -> tuple[Any, float]:
        """The loss, and how much the predictions' rounding may change it."""
        if callable(self._loss):
            loss = self._loss(self._targets.copy(), predictions.values)
            return loss, predictions.relative * abs(loss)
        if self._loss == "log_loss":
            return self._log_loss(predictions)
        return _mean_error(self._targets, predictions, _POWERS[self._loss])

    def _classes(self, width: int) -> Sequence[Hashable]:
        """The class of each column, in y's terms."""
        labels, classes = self._masker.columns.labels, self._masker.classes
        positions = tuple(range(width))
        # XGBoost knows classes that are words only by their places in sorted order.
        encoded = classes == positions and isinstance(self._present[0], str)
        if classes is not None and not encoded:
            return classes
        if len(labels) > 1 and labels != positions and set(self._present) <= set(labels):
            return labels
        return _guessed_classes(self._present, width)

    def _columns_of_classes(self) -> Array:
        """Each row's class, as a position among the model's columns. One column stands for two."""
        labels = self._masker.columns.labels
        width = max(len(labels), 2)
        classes = self._classes(width)
        if len(classes) != width:
            raise ValueError(
                f"there are {len(classes)} classes, but predict gives {len(labels)} columns: "
                "loss='log_loss' needs predict_proba"
            )
        for code, label in enumerate(self._present):
            if label not in classes:
                raise ValueError(
                    f"y in row {np.argmax(self._codes == code)} is {label!r}, "
                    f"which is not among the model's classes ({listing(classes)}): "
                    "if y calls them something else, name the columns with classes="
                )
        return np.array([classes.index(label) for label in self._present])[self._codes]

    def _log_loss(self, predictions: Worths) -> tuple[float, float]:
        chances, slack = predictions.values, predictions.errors()
        if chances.min() < -_PAST_CERTAIN or chances.max() > 1 + _PAST_CERTAIN:
            raise ValueError("loss='log_loss' needs probabilities: pass predict_proba")
        columns, outputs = self._columns_of_classes(), self._masker.columns
        if chances.ndim == 1:
            positive = outputs.chosen[0] if len(outputs.labels) > 1 else 1
            given = np.where(columns == positive, chances, 1 - chances)
        else:
            matches = columns[:, None] == outputs.chosen
            for row in np.flatnonzero(~matches.any(axis=1))[:1]:
                raise ValueError(f"output leaves out the class of y in row {row}")
            places = np.arange(len(columns)), matches.argmax(axis=1)
            given, slack = chances[places], slack[places]
        epsilon = self._masker.precision
        low, logs, high = np.log(
            np.clip([given - slack, given, given + slack], epsilon, 1 - epsilon)
        )
        return -logs.mean(), np.maximum(high - logs, logs - low).mean()
