"""What frames share, whichever library they come from: columns that are matched by name."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.models.kinds import as_rows, is_frame, is_pandas, is_polars, is_series, require_rows
from cgt.models.maskers.mixer import Mixer, differing, first_copies, require_width


def _named_columns(data: Any, name: str) -> dict[Hashable, Any]:
    """A Series or a list for each feature, or nothing if the data has no names."""
    if is_frame(data):
        require_rows(data.shape, name)
    if is_pandas(data):
        return {n: data.iloc[:, j] for j, n in enumerate(Roster(data.columns, "feature"))}
    if is_polars(data):
        return {column.name: column for column in data.get_columns()}
    if is_series(data):
        values = data.to_numpy(dtype=object)
        return {n: [values[j]] for j, n in enumerate(Roster(data.index, "feature"))}
    return {n: [value] for n, value in data.items()} if isinstance(data, Mapping) else {}


def matched_columns(x: Any, background: Any) -> dict[Hashable, tuple[Any, Any]]:
    """Each feature's column in x and in the background.

    They come in x's order. A dict is no model's input, so its order does not count.
    """
    own, others = _named_columns(x, "x"), _named_columns(background, "background")
    if not others:
        table = as_rows(background, "background")
        require_width(len(own), table.shape[1])
        others = dict(zip(own, table.T, strict=True))
    if not own:
        table = as_rows(x, "x")
        require_width(table.shape[1], len(others))
        own = dict(zip(others, table.T, strict=True))
    for feature in [*others, *own]:
        if feature not in own or feature not in others:
            side = "background" if feature in own else "x"
            raise ValueError(f"feature {feature!r} is missing from {side}")
    return {name: (own[name], others[name]) for name in (others if isinstance(x, Mapping) else own)}


class FrameMixer(Mixer):
    """Mixes frames column by column. Each column holds the instances, and then the background."""

    _caches = ("_codes",)

    def picks(self, keep: Masks, which: Array, others: Array) -> Iterator[Array]:
        """For each feature, where its mixed values are in its column.

        `others` has a background row for each mask, or for each mask and feature.
        """
        sources = np.broadcast_to((self.instances + others).T, keep.T.shape)
        pairs = zip(np.ascontiguousarray(keep.T), sources, strict=True)
        return (theirs + kept * (which - theirs) for kept, theirs in pairs)

    def codes_of(self, feature: int) -> Array:
        """Whole numbers for a column, which are equal only where the model gets equal values."""
        raise NotImplementedError

    @cached_property
    def _codes(self) -> list[Array]:
        codes = np.column_stack([self.codes_of(j) for j in range(len(self.features))])
        return np.split(codes.astype(np.int32), [self.instances])

    def differs(self, which: Array, others: Array) -> Masks:
        """For each instance with its background row, the features with another value."""
        return self._codes[0][which] != self._codes[1][others]

    def active(self) -> Masks:
        """By instance and feature, whether any background row has another value."""
        return differing(*self._codes)

    def originals(self) -> Array:
        """For each row of the background, the first that equals it."""
        return first_copies(self._codes[1])
