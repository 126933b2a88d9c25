"""Random marginal contributions of single players, alone or in complementary pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.estimators.run import Run
from cgt.kernels.sampling import draw_coalitions


@dataclass(frozen=True)
class Draw:
    """Units of one or two contributions. `slots` index the players that the run reports."""

    slots: Array
    ranks: Array
    mirrored: Masks
    masks: Masks

    def contributions(self, worths: Array) -> tuple[Array, Array]:
        """X for every unit, and Y for the mirrored ones."""
        steps = worths[1::2] - worths[::2]
        if len(steps) == len(self.slots):
            return steps, steps[:0]
        firsts = np.arange(len(self.slots)) + np.cumsum(self.mirrored) - self.mirrored
        return steps[firsts], steps[firsts[self.mirrored] + 1]

    def units(self, worths: Array) -> Array:
        """X, or X + Y for the mirrored units."""
        total, mirror = self.contributions(worths)
        total[self.mirrored] += mirror
        return total


def draw(run: Run, slots: Array, ranks: Array, paired: bool) -> Draw:
    """A random coalition of each rank for each player, with its complement if `paired`."""
    n = run.n
    mirrored = (2 * ranks != n - 1) & paired
    masks = np.zeros((2 * (len(slots) + np.count_nonzero(mirrored)), n), dtype=bool)
    uniforms = run.generator.random(np.minimum(ranks, n - 1 - ranks).sum())
    draw_coalitions.for_work(masks.size)(run.players[slots], ranks, mirrored, uniforms, masks)
    return Draw(slots, ranks, mirrored, masks)


def cells_in_batches(counts: Array, size: int) -> Iterator[Array]:
    """Each flat index of `counts` as often as it says, at most `size` at a time."""
    ends = np.cumsum(counts)
    for start in range(0, ends[-1], size):
        stop = min(start + size, ends[-1])
        first, last = np.searchsorted(ends, [start, stop - 1], side="right")
        repeats = np.diff(np.minimum(ends[first : last + 1], stop), prepend=start)
        yield np.repeat(np.arange(first, last + 1), repeats)


def split_evenly(total: int, parts: int) -> Array:
    """Whole numbers that add up to `total`, and differ by at most 1."""
    return total // parts + (np.arange(parts) < total % parts)
