"""A game's worths in the form in which they are compared."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from cgt.core.enumeration import tabulate
from cgt.core.game import Game
from cgt.core.limits import require_at_most
from cgt.core.numbers import Array, as_fraction, as_numbers, holds_symbols, keeps_type, read_only

MAX_SYMBOLIC = 12


def require_tolerance(tolerance: Any) -> None:
    """Refuse a tolerance that is neither None nor a finite number of at least 0."""
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):  # type: ignore[operator]
        raise ValueError(f"tolerance must be a number of at least 0, not {tolerance!r}")


@dataclass(frozen=True)
class Worths:
    """A table, and a multiple of it that is quick to compare with `slack` to spare."""

    game: Game
    given: Array
    scaled: Array
    slack: Any
    tolerance: float

    @property
    def symbolic(self) -> bool:
        """Whether the worths are sympy expressions."""
        return holds_symbols(self.given)


def worths_of(game: Game, tolerance: Any, most: int) -> Worths:
    """Tabulate a game. Fractions go over one denominator, to be compared as integers."""
    table = read_only(tabulate(game, "a proof by enumeration", most))
    if holds_symbols(table):
        if not all(worth.is_Rational for worth in table):
            require_at_most(game.n, MAX_SYMBOLIC, "a symbolic check", hint="")
            return Worths(game, table, table, 0, 0)
        table = as_numbers(list(map(as_fraction, table)), str)
    if tolerance is None:
        tolerance = game._rounding_error(table)
    if table.dtype == np.float64:
        return Worths(game, table, table, float(tolerance), float(tolerance))
    scaled, denominator = table, 1
    if keeps_type(table):
        denominator = math.lcm(*{worth.denominator for worth in table})
        if denominator.bit_length() > 4096:  # Unrelated denominators: Fractions stay smaller.
            return Worths(game, table, table, as_fraction(tolerance), float(tolerance))
        whole = [worth.numerator * (denominator // worth.denominator) for worth in table]
        scaled = read_only(as_numbers(whole, str))
    slack = math.floor(as_fraction(tolerance) * denominator)
    slack = slack if scaled.dtype == object else min(slack, 2**62)
    return Worths(game, table, scaled, slack, float(tolerance))
