"""The public way to say what an absent feature means."""

from typing import Any, Protocol

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import is_missing
from cgt.models.maskers.weights import require_weights


class Mixer:
    """Some instances and a background, from which the model's inputs are made.

    A subclass sets `features` and `instances`, and defines `mix`. The rest is optional.

    Attributes
    ----------
    features : sequence of hashable
        The labels of what can be masked.
    instances : int
        How many inputs there are to explain.
    rows : int
        How many ways there are to fill in what is absent, such as the rows of a background. A
        coalition is worth the mean prediction over them.
    weights : numpy.ndarray or None
        The share of each of those rows, if they are not equal.
    one_baseline : bool
        Whether the inputs with nothing kept are the same for every instance. That saves their
        predictions.
    batch_size : int
        The most inputs in one call of the model, unless the user says otherwise.
    least_budget : int
        The default budget of coalitions for few features. It is 40 a feature for many.

    Examples
    --------
    >>> import cgt
    >>> class Letters(cgt.maskers.Mixer):
    ...     def __init__(self, words):
    ...         self.words, self.features, self.instances = words, range(3), len(words)
    ...     def mix(self, keep, which, others):
    ...         pairs = (zip(self.words[k], kept) for k, kept in zip(which, keep))
    ...         return ["".join(letter for letter, kept in pair if kept) for pair in pairs]
    >>> class ByLetter:
    ...     def bind(self, X, background):
    ...         return Letters(X)
    >>> count = lambda words: [word.count("ab") for word in words]
    >>> cgt.explain(count, ["abc", "cab"], masker=ByLetter()).values.round(2)
    array([[0.5, 0.5, 0. ],
           [0. , 0.5, 0.5]])
    """

    features: Any
    instances: int
    rows = 1
    weights: Array | None = None
    one_baseline = False
    batch_size = 2**16
    least_budget = 2**12
    # The instances' labels, if the model can tell them apart when nothing is kept.
    index: Any = None

    @property
    def cells(self) -> int:
        """The most numbers that one input stores."""
        return len(self.features)

    def mix(self, keep: Masks, which: Array, others: Array) -> Any:
        """A batch for the model, with an input for each row of `keep`.

        Input k has the kept features of instance ``which[k]``, and the rest from the background's
        row ``others[k]``. The same arguments must always give the same input.
        """
        raise NotImplementedError(f"{type(self).__name__} must define mix(keep, which, others)")

    def mix_each(self, keep: Masks, which: Array, start: int, stop: int) -> Any:
        """The same for each mask in turn with each of the background's rows start..stop."""
        others = np.tile(np.arange(start, stop), len(keep))
        return self.mix(keep.repeat(stop - start, axis=0), which.repeat(stop - start), others)

    def differs(self, which: Array, others: Array) -> Masks:
        """For each instance with its background row, the features whose absence may matter."""
        return np.ones((len(which), len(self.features)), dtype=bool)

    def active(self) -> Masks:
        """By instance, the features that differ for some row of the background."""
        which = np.arange(self.instances)
        found = self.differs(which, np.zeros_like(which))
        for row in range(1, self.rows):
            found = found if found.all() else found | self.differs(which, np.full_like(which, row))
        return found

    def weigh(self, shares: Array) -> None:
        """Take the user's weights for the background's rows, as shares that add up to 1."""
        require_weights(len(shares), self.rows)
        self.weights = shares if np.ptp(shares) else None

    def originals(self) -> Array:
        """For each row of the background, one row that stands for all its copies."""
        return np.arange(self.rows)

    def table(self) -> Array:
        """By instance and feature, what to show beside the values."""
        return np.full((self.instances, len(self.features)), np.nan)

    def details(self) -> dict[str, Any]:
        """Further fields of the `Explanation`, for its pictures."""
        return {}


class Masker(Protocol):
    """What `explain` takes as ``masker=``: anything with this one method.

    Examples
    --------
    >>> import cgt, numpy
    >>> class Halved(cgt.maskers.Mixer):
    ...     def bind(self, X, background):
    ...         self.X, self.features, self.instances = numpy.array(X), range(len(X[0])), len(X)
    ...         return self
    ...     def mix(self, keep, which, others):
    ...         return self.X[which] * numpy.where(keep, 1, 0.5)
    >>> cgt.explain(lambda rows: rows.sum(axis=1), [[2, 6]], masker=Halved()).values
    array([[1., 3.]])
    """

    def bind(self, X: Any, background: Any) -> Mixer:
        """The mixer of these instances. `background` is None if the user gave none."""


def require_width(of_x: int, of_background: int) -> None:
    """Refuse sides that cannot be matched by position."""
    if of_x != of_background:
        raise ValueError(f"x has {of_x} features, but background has {of_background}")


def _same_objects(one: Any, other: Any) -> bool:
    # To a model, 1 need not be True, nor None NaN.
    if type(one) is not type(other) or isinstance(one, np.ndarray):
        return False
    return is_missing(one) == is_missing(other) and (is_missing(one) or bool(one == other))


def same(values: Array, first: Array) -> Masks:
    """Where a model would get the same value."""
    if values.dtype == object:
        with np.errstate(invalid="ignore"):
            return np.vectorize(_same_objects, otypes=[bool])(values, first)
    return (values == first) | ((values != values) & (first != first))


def differing(own: Array, background: Array) -> Masks:
    """For each entry of `own`, whether any row of the background has another value there."""
    first = background[:1]
    return ~(same(own, first) & same(background, first).all(axis=0))


def first_copies(rows: Array) -> Array:
    """For each row of numbers, the first row with the same bytes."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[kinds]
