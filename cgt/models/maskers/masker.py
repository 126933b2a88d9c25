"""A model's mean predictions when some features are replaced by background values."""

from collections.abc import Callable, Hashable
from numbers import Integral
from typing import Any

import numpy as np

from cgt.base.game import BATCH_CELLS
from cgt.base.numbers import Array, Masks
from cgt.base.players import Groups, Roster, listing, owners_of
from cgt.models.maskers.features import mixer_for

MOST_ROWS_PER_CALL = 2**16


class Masker:
    """A model, its instances, its background, and the outputs to keep.

    `output` is one column or None. With `several`, it may also be a list, or "all".
    """

    _caches = ("outputs", "precision")

    def __init__(
        self,
        predict: Callable[[Any], Any],
        x: Any,
        background: Any,
        groups: Groups | None,
        output: Any,
        several: bool = False,
    ) -> None:
        if not callable(predict):
            raise TypeError(
                f"predict must be a function such as model.predict, not {type(predict).__name__}"
            )
        self.mixer = mixer_for(x, background)
        roster, self.blocks = self.mixer.features.partition(() if groups is None else groups)
        self.roster, self.instances = Roster(roster), self.mixer.instances
        self.outputs: tuple[Hashable, ...] = ()
        self.precision = float(np.finfo(np.float64).eps)
        self._owners, self._predict = owners_of(self.blocks), predict
        self._output, self._several = output, several
        self._rows_per_call = min(MOST_ROWS_PER_CALL, max(BATCH_CELLS // len(self._owners), 1))
        self.batch_size = 1 << (max(self._rows_per_call // self.mixer.rows, 1).bit_length() - 1)

    def means(self, masks: Masks, which: Array) -> Array:
        """The outputs' means over the background, for each mask with the instance in `which`."""
        rows, batches = self.mixer.rows, []
        for first in range(0, len(masks), self.batch_size):
            batch, totals = slice(first, first + self.batch_size), np.zeros(1)
            keep = masks[batch][:, self._owners]
            for start in range(0, rows, self._rows_per_call):
                stop = min(start + self._rows_per_call, rows)
                predictions = self._predict(self.mixer.mix(keep, which[batch], start, stop))
                chosen = self._chosen(predictions, len(keep) * (stop - start))
                totals = totals + np.einsum("ijk->ik", chosen.reshape(len(keep), stop - start, -1))
            batches.append(totals / rows)
        return np.concatenate(batches)

    def _chosen(self, predictions: Any, rows: int) -> Array:
        array = np.asarray(predictions)
        if array.ndim not in (1, 2) or len(array) != rows:
            raise ValueError(
                f"predict must return one prediction for each row, but it returned shape "
                f"{array.shape} for {rows} rows"
            )
        array = array.reshape(rows, -1)
        names = list(getattr(predictions, "columns", self._output_names(array.shape[1])))
        columns = self._columns(names)
        self.outputs = tuple(names[column] for column in columns)
        chosen = array if columns == list(range(len(names))) else array[:, columns]
        if chosen.dtype.kind not in "biufO" or isinstance(chosen[0, 0], str):
            raise TypeError(
                f"predict must return numbers, not {chosen[0].tolist()[0]!r}; "
                "for a classifier, pass predict_proba and choose an output"
            )
        if chosen.dtype.kind == "f":
            self.precision = max(self.precision, float(np.finfo(chosen.dtype).eps))
        return chosen.astype(np.float64, copy=False)

    def _output_names(self, width: int) -> list[Hashable]:
        """A classifier's classes if they are words. Numbers would be mistaken for positions."""
        classes = getattr(getattr(self._predict, "__self__", None), "classes_", ())
        named = len(classes) == width and all(isinstance(label, str) for label in classes)
        return list(map(str, classes)) if named else list(range(width))

    def _columns(self, names: list[Hashable]) -> list[int]:
        output, width = self._output, len(names)
        if output is None and width != 1:
            also = ", a list of them, or 'all'" * self._several
            raise ValueError(
                f"predict returns {width} outputs: choose which with output= "
                f"({listing(names)}{also})"
            )
        if output is None or (self._several and isinstance(output, str) and output == "all"):
            return list(range(width))
        columns = []
        for wanted in output if self._several and isinstance(output, list) else [output]:
            if wanted in names:
                columns.append(names.index(wanted))
            elif isinstance(wanted, Integral) and -width <= int(wanted) < width:
                columns.append(int(wanted) % width)
            else:
                raise ValueError(
                    f"output={wanted!r} is not among the outputs of predict ({listing(names)})"
                )
        if not columns:
            raise ValueError("output is an empty list")
        return columns
