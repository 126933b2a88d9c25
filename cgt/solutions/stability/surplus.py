"""A game in the one form that the solvers see: gains beyond what each player has alone."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from cgt.base.enumeration import measure_table
from cgt.base.game import Game, Kind, exact_twin, is_typed
from cgt.base.lattice import masks_at, subset_sums
from cgt.base.numbers import (
    Array,
    Number,
    as_numbers,
    keeps_type,
    magnitude,
    objects,
    scalar,
    summable,
    to_exact,
    to_result,
    without_symbols,
)
from cgt.base.rounding import TableErrors, Worths, relative_error, sizes_as_floats
from cgt.kernels.excess import worst_in_rows
from cgt.solutions.stability.span import Span
from cgt.structure.scales import loses_digits

# The solver's tolerances are absolute, so the largest gain is scaled to about 2^SCALE_BITS.
SCALE_BITS = 10
TOLERANCE = 1e-9
# Scaled floats that differ by more than this are in the same order as the exact numbers.
_CLEARLY = 1e-7
# Floats are left for Fractions when a player alone does this many times worse than any payoff,
# or when a share is below this part of the largest gain, which leaves it six digits or fewer.
_LOPSIDED, _SMALL_SHARE = 10_000, 1e-6


def gains_of(worths: Array, kind: Kind) -> Array:
    """What each coalition gains, or saves, over its members acting alone."""
    alone = worths[1 << np.arange(len(worths).bit_length() - 1)] - worths[0]
    apart = subset_sums(alone, worths[0])
    more, less = (worths, apart) if kind == "value" else (apart, worths)
    return np.subtract(more, less, out=apart)


def _binding(worths: Array, kind: Kind) -> Array:
    """The bitmasks that set the size of a payoff: the two ends, and the largest demand.

    A coalition that is ruled out by a huge cost, or a huge loss, never binds.
    """
    return np.array([0, len(worths) - 1, worths.argmax() if kind == "value" else worths.argmin()])


def compared_table(game: Game, exact: bool, job: str) -> tuple[Worths, bool]:
    """The table of a job that compares worths, and whether its results are to be Fractions."""
    exact = exact or is_typed(game)
    for_digits = not exact and loses_digits(game)
    worths = measure_table(exact_twin(game) if exact or for_digits else game, job)
    typed = exact or (keeps_type(worths.values) and not for_digits)
    return replace(worths, values=without_symbols(worths.values, job)), typed


def surplus_of(game: Game, exact: bool, job: str) -> "Surplus":
    """A game's surplus, with Fractions for results if `exact` or if the game has them."""
    worths, typed = compared_table(game, exact, job)
    return Surplus(worths, game.kind, typed, exact=keeps_type(worths.values))


class Surplus:
    """Worths less the empty coalition's and the singletons', negated in a cost game.

    `gains` holds them as given, and `table` as floats in multiples of `unit`. A payoff is a
    player's share of the gains. With `exact`, payoffs are Fractions, and with `typed` the results
    stay so. In floats, the solver cannot tell an excess below `resolution` from 0.
    """

    def __init__(self, worths: Worths, kind: Kind, typed: bool, exact: bool = False) -> None:
        self.worths, self.kind, self.typed, self.errors = worths, kind, typed, TableErrors(worths)
        self.n, self.sign = len(worths).bit_length() - 1, 1 if kind == "value" else -1
        self.singles, self._binding = 1 << np.arange(self.n), _binding(worths.values, kind)
        binding, single = (
            sizes_as_floats(worths.values[p]).max() for p in (self._binding, self.singles)
        )
        # A player who does so badly alone would take the payoffs' digits with it.
        self.exact = typed or exact or 0 < _LOPSIDED * binding < single
        values = summable(to_exact(worths.values) if self.exact else worths.values, 2 * self.n + 2)
        self.baseline = to_result(values[:1], typed)[0]
        self.alone = values[self.singles] - values[0]
        self.gains = gains_of(values, kind)
        largest = Fraction(scalar(max(self.gains.max(), -self.gains[-1]))) or Fraction(1)
        bits = largest.numerator.bit_length() - largest.denominator.bit_length() - SCALE_BITS
        self.unit = Fraction(2) ** bits
        if self.gains.dtype == object:
            self.table = np.maximum(self.gains / self.unit, -1e300).astype(float)
        else:
            self.table = np.ldexp(self.gains, -bits, dtype=float)

    @cached_property
    def resolution(self) -> float:
        """The least excess that is sure to be no artefact of the float arithmetic."""
        if self.exact:
            return 0
        subtracted = self.worths.relative * np.abs(self.alone).sum()
        rounding = subtracted + 2 * self.errors.at(self._binding).max()
        return float(max(rounding, TOLERANCE * self.unit))

    def in_fractions(self) -> "Surplus":
        """The same, for exact arithmetic."""
        return Surplus(self.worths, self.kind, self.typed, exact=True)

    def at_its_easiest(self) -> "Surplus":
        """The same with every rounding error on the side of a larger core."""
        easing = self.errors.everywhere + self.errors.everywhere[0]
        easing[0], easing[-1] = 0, -easing[-1]
        values = to_exact(self.worths.values) - self.sign * objects(map(Fraction, easing.tolist()))
        return Surplus(Worths(values), self.kind, typed=False, exact=True)

    def rounding_in(self, weights: Mapping[int, Number]) -> float:
        """The error of holding a weighted collection of coalitions against all players."""
        bitmasks, shares = np.array([0, self.grand, *weights]), np.array([*weights.values()], float)
        cover = sum(share for bitmask, share in zip(weights, shares, strict=True) if bitmask & 1)
        return float(self.errors.at(bitmasks) @ np.r_[shares.sum() + cover, cover, shares])

    def is_too_coarse(self, payoff: Array) -> bool:
        """Whether floats may have lost a share, because the game has much larger ones."""
        if self.exact:
            return False
        shares, values = np.abs(self.to_game(payoff)), self.worths.values
        scale = max(float(self.unit) * 2**SCALE_BITS, sizes_as_floats(self.alone).max())
        small = shares < _SMALL_SHARE * scale
        if not small.any() or shares[small].max() > relative_error(self.n) * scale:
            return bool(small.any())
        # The small shares are 0. That is right if the game has no small numbers for them.
        among = values.reshape((2,) * self.n)[tuple(slice(None) if s else 0 for s in small[::-1])]
        last = values[-1] - values[self.grand - self.singles[small]]
        steps = np.abs(np.r_[among.ravel() - values[0], last])
        return bool(np.any((steps > 0) & (steps < _SMALL_SHARE * scale)))

    @property
    def grand(self) -> int:
        """The grand coalition's bitmask."""
        return len(self.table) - 1

    def gain(self, bitmask: int) -> Number:
        """One coalition's gain."""
        gain = scalar(self.gains[bitmask])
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
            bitmasks = close[start : start + 2**14]
            bitmasks = bitmasks[~span.holds(bitmasks)]
            gains = self.gains[bitmasks]
            if gains.dtype == np.int64 and denominator * (magnitude(gains) + 1) >= 2**60:
                gains = gains.astype(object)
            paid = masks_at(bitmasks, self.n).astype(np.int8) @ whole[:-1] + whole[-1]
            excesses = gains * denominator - paid
            if len(bitmasks) and excesses.max() > 0:
                return int(bitmasks[np.argmax(excesses)])
        return None
