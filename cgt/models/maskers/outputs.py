"""Name a model's outputs, and pick the ones that were asked for."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.base.players import listing


@dataclass(frozen=True)
class Outputs:
    """The labels of all of a model's columns, which are positions if it names none."""

    labels: tuple[Hashable, ...]
    chosen: tuple[int, ...]


def classes_of(predict: Callable[[Any], Any]) -> tuple[Hashable, ...] | None:
    """The classes of the classifier that `predict` is a method of, if it is one."""
    method = getattr(predict, "func", predict)  # functools.partial
    classes = getattr(getattr(method, "__self__", None), "classes_", None)
    if classes is None or any(np.ndim(label) for label in classes):
        return None
    return tuple(np.asarray(classes).tolist())


def read_predictions(
    predictions: Any, rows: int, classes: tuple[Hashable, ...] | None, output: Any, several: bool
) -> tuple[Array, Outputs]:
    """The chosen columns, in the model's own dtype.

    `output` is one column or None. With `several`, it may also be a list, or "all".
    """
    array = np.asarray(predictions)
    if array.ndim not in (1, 2) or len(array) != rows:
        raise ValueError(
            f"predict must return one prediction for each row, but it returned shape "
            f"{array.shape} for {rows} rows"
        )
    array = array.reshape(rows, -1)
    width, framed = array.shape[1], hasattr(predictions, "columns")
    if framed:
        labels = tuple(predictions.columns)
    else:
        labels = classes if classes is not None and len(classes) == width else tuple(range(width))

    if output is None and width != 1:
        also = ", a list of them, or 'all'" if several else ""
        raise ValueError(
            f"predict returns {width} outputs: choose which with output= ({listing(labels)}{also})"
        )
    if output is None or (several and isinstance(output, str) and output == "all"):
        columns = list(range(width))
    else:
        wanted = output if several and isinstance(output, list) else [output]
        columns = [_column(one, labels, framed) for one in wanted]
    if not columns:
        raise ValueError("output is an empty list")

    chosen = array if columns == list(range(width)) else array[:, columns]
    if chosen.dtype.kind not in "biufO" or isinstance(chosen[0, 0], str):
        raise TypeError(
            f"predict must return numbers, not {chosen[0].tolist()[0]!r}; "
            "for a classifier, pass predict_proba and choose an output"
        )
    return chosen, Outputs(labels, tuple(columns))


def _column(wanted: Any, labels: tuple[Hashable, ...], framed: bool) -> int:
    """The column with this label, at this position, or whose label is written like this."""
    width, texts = len(labels), list(map(str, labels))
    in_range = isinstance(wanted, Integral) and -width <= int(wanted) < width
    position = int(wanted) % width if in_range else None
    if wanted in labels:
        column = labels.index(wanted)
        if not framed and position is not None and position != column:
            raise ValueError(
                f"output={wanted!r} could be the class {labels[column]!r}, or a position, where "
                f"the class is {labels[position]!r}: write the class as text, "
                f"output={texts[column]!r} or output={texts[position]!r}"
            )
        return column
    if position is not None:
        return position
    if wanted in texts:
        return texts.index(wanted)
    raise ValueError(f"output={wanted!r} is not among the outputs of predict ({listing(labels)})")
