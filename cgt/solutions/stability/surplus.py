"""A game in the one form that the solvers see: gains beyond what each player has alone."""

import math
from fractions import Fraction

import numpy as np

from cgt.core.enumeration import masks_at, subset_sums, tabulate
from cgt.core.game import Game, Kind
from cgt.core.numbers import (
    Array,
    Number,
    as_numbers,
    keeps_type,
    magnitude,
    scalar,
    summable,
    to_exact,
    to_result,
    without_symbols,
)
from cgt.kernels.excess import worst_in_rows
from cgt.solutions.stability.span import Span

# The solver's tolerances are absolute, so the largest gain is scaled to about 2^SCALE_BITS.
SCALE_BITS = 10
TOLERANCE = 1e-9
# Scaled floats that differ by more than this are in the same order as the exact numbers.
_CLEARLY = 1e-7


def gains_of(worths: Array, kind: Kind) -> Array:
    """What each coalition gains, or saves, over its members acting alone."""
    alone = worths[1 << np.arange(len(worths).bit_length() - 1)] - worths[0]
    apart = subset_sums(alone, worths[0])
    more, less = (worths, apart) if kind == "value" else (apart, worths)
    return np.subtract(more, less, out=apart)


def stakes_of(worths: Array, kind: Kind) -> Array:
    """The worths that set the size of a payoff: the two ends, and the largest demand.

    A coalition that is ruled out by a huge cost, or a huge loss, never binds.
    """
    return worths[[0, -1, int(worths.argmax() if kind == "value" else worths.argmin())]]


def is_lopsided(worths: Array, kind: Kind) -> bool:
    """Whether a player alone does so badly that gains in floats would lose the payoffs' digits."""
    alone = worths[1 << np.arange(len(worths).bit_length() - 1)]
    return bool(
        0 < 10_000 * scalar(np.abs(stakes_of(worths, kind)).max()) < scalar(np.abs(alone).max())
    )


class Surplus:
    """Worths less the empty coalition's and the singletons', negated in a cost game.

    `gains` holds them as given, and `table` as floats in multiples of `unit`. A payoff is a
    player's share of the gains. With `exact`, payoffs are Fractions, and with `typed` the results
    stay so. An excess below `resolution` may be rounding.
    """

    def __init__(self, game: Game, exact: bool, job: str) -> None:
        exact = exact or game._keeps_type
        self.n, self.sign = game.n, 1 if game.kind == "value" else -1
        worths = without_symbols(tabulate(game._exact() if exact else game, job), job)
        self.typed, stakes = exact or keeps_type(worths), stakes_of(worths, game.kind)
        self.rounding = game._rounding_error(stakes if stakes.any() else worths)
        self.exact = self.typed or is_lopsided(worths, game.kind)
        worths = summable(to_exact(worths) if self.exact else worths, 2 * game.n + 2)
        self.baseline = to_result(worths[:1], self.typed)[0]
        self.alone = worths[1 << np.arange(game.n)] - worths[0]
        self.gains = gains_of(worths, game.kind)
        largest = Fraction(scalar(max(self.gains.max(), -self.gains[-1]))) or Fraction(1)
        bits = largest.numerator.bit_length() - largest.denominator.bit_length() - SCALE_BITS
        self.unit = Fraction(2) ** bits
        if self.gains.dtype == object:
            self.table = np.maximum(self.gains / self.unit, -1e300).astype(float)
        else:
            self.table = np.ldexp(self.gains, -bits, dtype=float)
        self.resolution = max(self.rounding, 0 if self.exact else TOLERANCE * self.unit)

    @property
    def grand(self) -> int:
        """The grand coalition's place."""
        return len(self.table) - 1

    def gain(self, place: int) -> Number:
        """One coalition's gain."""
        gain = scalar(self.gains[place])
        return Fraction(gain) if self.exact else float(gain)

    def scaled(self, amount: Number) -> float:
        """An amount in the units of `table`."""
        return float(Fraction(amount) / self.unit)

    def to_game(self, payoff: Array) -> Array:
        """Payoffs as shares of the game's worth, or of its cost."""
        return to_result(to_result(self.alone, self.exact) + self.sign * payoff, self.typed)

    def worst(self, payoff: Array, level: float, span: Span, most: int) -> Array:
        """Up to `most` coalitions outside the span with an excess above `level`, the worst first.

        All numbers are in the units of `table`.
        """
        low, keys = (self.n + 1) // 2, span.keys
        excesses, columns = worst_in_rows.for_work(len(self.table))(
            self.table.reshape(-1, 1 << low),
            subset_sums(payoff[low:]),
            subset_sums(payoff[:low]),
            subset_sums(-keys[low:]),
            subset_sums(keys[:low]),
            level,
        )
        rows = np.flatnonzero(columns >= 0)
        rows = rows[np.argsort(-excesses[rows], kind="stable")[:most]]
        return rows << low | columns[rows]

    def worst_exactly(self, payoff: Array, level: Fraction, span: Span) -> int | None:
        """A coalition outside the span whose excess is above `level`, in exact arithmetic."""
        rough = self.table - subset_sums(np.array([self.scaled(x) for x in payoff]))
        close = np.flatnonzero(rough > self.scaled(level) - _CLEARLY)
        close = close[np.argsort(-rough[close], kind="stable")]
        denominator = math.lcm(level.denominator, *(x.denominator for x in payoff))
        whole = summable(as_numbers([int(x * denominator) for x in (*payoff, level)], str), 64)
        for start in range(0, len(close), 2**14):
            places = close[start : start + 2**14]
            places = places[~span.holds(places)]
            gains = self.gains[places]
            if gains.dtype == np.int64 and denominator * (magnitude(gains) + 1) >= 2**60:
                gains = gains.astype(object)
            paid = masks_at(places, self.n).astype(np.int8) @ whole[:-1] + whole[-1]
            excesses = gains * denominator - paid
            if len(places) and excesses.max() > 0:
                return int(places[np.argmax(excesses)])
        return None
