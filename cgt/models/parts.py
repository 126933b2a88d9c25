"""What a fitted model is made of, as far as exact values need to know."""

from collections.abc import Iterable
from typing import Protocol

from cgt.base.numbers import Array
from cgt.base.weighting import Weighting


class UnreadableError(ValueError):
    """The model's structure does not give its predictions. The message says why."""


class Solver(Protocol):
    """One semivalue or pair index of a structure, over one background."""

    def __call__(self, columns: Array) -> Array:
        """By output, target and row. The target of the players i < j is j (j - 1) / 2 + i."""


class Parts(Protocol):
    """A structure whose columns have players, and whose outputs have been chosen.

    Data comes as `columns`: floats with a row for each column that the structure reads. A
    `background` gives them in chunks, as often as asked, and is None for the path-dependent game.
    `weights`, if there are any, has a number for each of its rows, and their mean is 1.
    """

    # The most terms in one prediction.
    terms: int

    def predict(self, columns: Array) -> tuple[Array, Array]:
        """By output and row, the prediction, and the sum of the sizes of its terms."""

    def baseline(self, background: Iterable[Array] | None, weights: Array | None = None) -> Array:
        """The worth of no players, by output."""

    def solver(
        self,
        background: Iterable[Array] | None,
        weighting: Weighting,
        order: int,
        rows: int | None,
        weights: Array | None = None,
    ) -> Solver:
        """Prepare for one job of about so many rows, or with None for many small ones."""


class Structure(Protocol):
    """A sum of trees, or a linear model, over the numeric columns that the model computes with."""

    @property
    def name(self) -> str:
        """What a result calls it."""

    @property
    def base(self) -> Array:
        """The constant term of each output."""

    @property
    def used(self) -> Array:
        """The columns that it reads, in order."""

    def parts(self, owners: Array, outputs: Array, threads: int) -> Parts:
        """Give each used column its player, numbered from 0 without gaps, and choose outputs."""


def count_targets(players: int, order: int) -> int:
    """How many players, or pairs of them, there are."""
    return players if order == 1 else players * (players - 1) // 2
