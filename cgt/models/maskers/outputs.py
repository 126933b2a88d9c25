"""Name a model's outputs, and pick the ones that were asked for."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.base.players import listing
from cgt.models.kinds import from_tensor


@dataclass(frozen=True)
class Outputs:
    """The labels of all of a model's columns, which are positions if it has none.

    The chosen columns' `names` are positions also where the classes are numbers, which would be
    mistaken for those.
    """

    labels: tuple[Hashable, ...]
    chosen: tuple[int, ...]
    names: tuple[Hashable, ...] = ()


@dataclass(frozen=True)
class OfTwoClasses:
    """The output that is `wanted` of two classes' margins. Most models have only the second's."""

    wanted: Any

    def of_one_margin(self, classes: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
        """The name of that margin, if nothing else was asked for."""
        first, second = classes
        for one in self.wanted if isinstance(self.wanted, list) else [self.wanted]:
            if one in (first, str(first)) or one not in (None, "all", 1, -1, second, str(second)):
                raise ValueError(
                    f"output={one!r}, but this model has one margin, which is that of class "
                    f"{second!r}: leave output out. The values of class {first!r} are the negatives"
                )
        return (second if isinstance(second, str) else 1,)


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
    array = np.asarray(from_tensor(predictions))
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
    worded = framed or all(isinstance(label, str) for label in labels)
    names = labels if worded else tuple(range(width))

    if isinstance(output, OfTwoClasses) and classes is not None:
        names = output.of_one_margin(classes) if width == 1 else names
        output = None if width == 1 else output.wanted

    if output is None and width != 1:
        also = ", a list of them, or 'all'" if several else ""
        raise ValueError(
            f"predict returns {width} outputs: choose which with output= ({listing(names)}{also})"
        )
    if output is None or (several and isinstance(output, str) and output == "all"):
        columns = list(range(width))
    else:
        wanted = output if several and isinstance(output, list) else [output]
        columns = [_column(one, names, labels) for one in wanted]
    if not columns:
        raise ValueError("output is an empty list")

    chosen = array if columns == list(range(width)) else array[:, columns]
    if chosen.dtype.kind not in "biufO" or isinstance(chosen[0, 0], str):
        raise TypeError(
            f"predict must return numbers, not {chosen[0].tolist()[0]!r}; "
            "for a classifier, pass predict_proba and choose an output"
        )
    return chosen, Outputs(labels, tuple(columns), tuple(names[column] for column in columns))


def _column(wanted: Any, names: tuple[Hashable, ...], labels: tuple[Hashable, ...]) -> int:
    """The column with this name, at this position, or whose class is written like this."""
    width, texts = len(names), list(map(str, labels))
    if wanted in names:
        return names.index(wanted)
    if isinstance(wanted, Integral) and -width <= int(wanted) < width:
        return int(wanted) % width
    if wanted in texts:
        return texts.index(wanted)
    classes = "" if names == labels else f", or a class as text: {listing(texts)}"
    raise ValueError(
        f"output={wanted!r} is not among the outputs of predict ({listing(names)}{classes})"
    )
