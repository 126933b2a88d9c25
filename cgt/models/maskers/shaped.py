"""Mix rows that have several axes, such as a time series of several channels."""

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.players import Roster
from cgt.models.maskers.arrays import ArrayMixer


class ShapedMixer(ArrayMixer):
    """Each cell is a feature, labelled by its place. A side with an axis fewer is one row."""

    def __init__(self, x: Array, background: Array, typed: bool) -> None:
        self._shape = max(x, background, key=np.ndim).shape[1:]
        sides = {"x": x, "background": background}
        if any(self._shape not in (side.shape, side.shape[1:]) for side in sides.values()):
            raise ValueError(
                f"x has shape {x.shape} and background {background.shape}, "
                "but their rows must have the same shape"
            )
        for name, side in sides.items():
            if not side.size:
                raise ValueError(f"{name} must be one or more rows, but it has shape {side.shape}")
        own, rows = (side.reshape(-1, int(np.prod(self._shape))) for side in sides.values())
        super().__init__(own, rows, typed)
        self.features = Roster(list(np.ndindex(self._shape)), "feature")

    def mix(self, keep: Masks, which: Array, others: Array) -> Array:
        """Rows with the kept cells of an instance, and the rest of a background row."""
        return super().mix(keep, which, others).reshape(-1, *self._shape)

    def mix_each(self, keep: Masks, which: Array, start: int, stop: int) -> Array:
        """For each mask in turn, background rows start..stop with its instance's kept cells."""
        return super().mix_each(keep, which, start, stop).reshape(-1, *self._shape)
