"""What a masker needs of each kind of input."""

from typing import Any, Protocol

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster, is_missing


class Mixer(Protocol):
    """Private copies of some instances and a background, in the form that the model takes."""

    features: Roster
    instances: int
    # The rows of the background.
    rows: int
    # The most numbers that one mixed row stores.
    cells: int
    # The instances' labels, if the model gets to see them.
    index: Any

    def mix(self, keep: Masks, which: Array, start: int, stop: int) -> Any:
        """For each mask in turn, background rows start..stop with its instance's kept features."""

    def differs(self) -> Masks:
        """By instance and feature, whether any background row has another value."""

    def table(self) -> Array:
        """The instances as an array, to show beside their values."""


def require_width(of_x: int, of_background: int) -> None:
    """Refuse sides that cannot be matched by position."""
    if of_x != of_background:
        raise ValueError(f"x has {of_x} features, but background has {of_background}")


def _same_objects(one: Any, other: Any) -> bool:
    # To a model, 1 need not be True, nor None NaN.
    if type(one) is not type(other) or isinstance(one, np.ndarray):
        return False
    return is_missing(one) == is_missing(other) and (is_missing(one) or bool(one == other))


def _same(values: Array, first: Array) -> Masks:
    if values.dtype == object:
        with np.errstate(invalid="ignore"):
            return np.vectorize(_same_objects, otypes=[bool])(values, first)
    return (values == first) | ((values != values) & (first != first))


def differing(own: Array, background: Array) -> Masks:
    """For each entry of `own`, whether any row of the background has another value there."""
    first = background[:1]
    return ~(_same(own, first) & _same(background, first).all(axis=0))
