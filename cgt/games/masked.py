"""Games that explain one prediction of a model."""

from collections.abc import Callable, Hashable
from numbers import Integral
from typing import Any

import numpy as np

from cgt.core.game import BATCH_CELLS, Game
from cgt.core.numbers import Array, Masks
from cgt.core.players import Groups, listing
from cgt.games.features import mixer_for

MOST_ROWS_PER_CALL = 2**16


class MaskedGame(Game):
    """A set of features is worth the mean prediction when only they come from `x`.

    The other features come from each background row in turn, and all rows are used. One call
    of the model gets at most 65,536 rows and about two million cells.

    Parameters
    ----------
    predict : callable
        Maps rows to one number each, or to several. It gets a DataFrame if `x` or `background`
        is a pandas object, with the original dtypes unless a value would not fit them.
    x : vector, Series or one-row DataFrame
        The instance to explain. Named features are matched by name.
    background : array_like, Series or DataFrame
        One baseline row, or several rows.
    groups : dict or sequence of iterables, optional
        Features that act as one player, as for `group`.
    output : int or label, optional
        Which column of the prediction to explain. Required if there are several.

    Examples
    --------
    >>> import cgt
    >>> game = cgt.MaskedGame(lambda rows: rows[:, 0] * rows[:, 1], [3, 4], [[1, 0], [1, 2]])
    >>> cgt.shapley(game)
    Shapley value (baseline 1)
    player  value
    0           5
    1           6
    """

    def __init__(
        self,
        predict: Callable[[Any], Any],
        x: Any,
        background: Any,
        groups: Groups | None = None,
        output: Hashable | None = None,
    ) -> None:
        if not callable(predict):
            raise TypeError(
                f"predict must be a function such as model.predict, not {type(predict).__name__}"
            )
        self._mixer = mixer_for(x, background)
        features = self._mixer.features
        roster, blocks = features.partition(() if groups is None else groups)
        super().__init__(roster.labels)
        self._owners = np.empty(len(features), dtype=np.intp)
        for player, block in enumerate(blocks):
            self._owners[block] = player
        self._predict, self._output = predict, output
        self._rows_per_call = min(MOST_ROWS_PER_CALL, max(BATCH_CELLS // len(features), 1))

    @property
    def _batch_size(self) -> int:
        return 1 << (max(self._rows_per_call // self._mixer.rows, 1).bit_length() - 1)

    def _evaluate(self, masks: Masks) -> Array:
        keep, rows = masks[:, self._owners], self._mixer.rows
        totals = np.zeros(len(masks))
        for start in range(0, rows, self._rows_per_call):
            stop = min(start + self._rows_per_call, rows)
            predictions = self._predict(self._mixer.mix(keep, start, stop))
            chosen = _chosen_output(predictions, self._output, len(masks) * (stop - start))
            self._note_precision(chosen)
            totals += chosen.astype(np.float64, copy=False).reshape(len(masks), -1).sum(axis=1)
        return totals / rows


def _chosen_output(predictions: Any, output: Hashable | None, rows: int) -> Array:
    names = list(getattr(predictions, "columns", ()))
    array = np.asarray(predictions)
    if array.ndim not in (1, 2) or len(array) != rows:
        raise ValueError(
            f"predict must return one prediction for each row, but it returned shape "
            f"{array.shape} for {rows} rows"
        )
    array = array.reshape(rows, -1)
    width = array.shape[1]
    choices = listing(names or range(width))
    if output is None and width != 1:
        raise ValueError(f"predict returns {width} outputs: choose which with output= ({choices})")
    if output in names:
        column = names.index(output)
    elif output is None or (isinstance(output, Integral) and -width <= int(output) < width):
        column = int(output or 0)
    else:
        raise ValueError(f"output={output!r} is not among the outputs of predict ({choices})")
    chosen = array[:, column]
    if chosen.dtype.kind not in "biufO" or isinstance(chosen[0], str):
        raise TypeError(
            f"predict must return numbers, not {chosen[:1].tolist()[0]!r}; "
            "for a classifier, pass predict_proba and choose an output"
        )
    return chosen
