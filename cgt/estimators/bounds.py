"""Intervals that hold at any sample size, given bounds on the marginal contributions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt._util.arguments import require_level
from cgt._util.display import show
from cgt.base.numbers import Array, Masks, as_numbers
from cgt.base.players import Roster, numbers_by_player
from cgt.base.saving import Savable

# Enough to pin a share to the last bit of a float.
_BISECTIONS = 60


@dataclass(frozen=True)
class Bounds:
    """The least and the greatest marginal contribution of the `players` at some positions."""

    roster: Roster
    players: Array
    low: Array
    high: Array

    def check(
        self, slots: Array, contributions: Array, rounding: Array, joined: Callable[[int], Masks]
    ) -> None:
        """Refuse a contribution out of bounds. The k-th is by `slots[k]`, to ``joined(k)``."""
        low, high = self.low[slots], self.high[slots]
        outside = (contributions < low - rounding) | (contributions > high + rounding)
        for k in np.flatnonzero(outside)[:1]:
            raise ValueError(
                f"player {self.roster[self.players[slots[k]]]!r} adds "
                f"{show(contributions[k], None)} to {self.roster.name(joined(k))}, which is "
                f"outside its bounds ({show(low[k], None)}, {show(high[k], None)})"
            )


def read_bounds(given: Any, roster: Roster, players: Array) -> Bounds:
    """A user's (low, high), each one number or one for each of the game's or the chosen players."""
    if isinstance(given, str | dict | set) or not hasattr(given, "__len__") or len(given) != 2:
        raise TypeError(f"bounds must be a pair (low, high), not {given!r}")

    def for_players(end: Any, noun: str) -> Array:
        if isinstance(end, str) or not isinstance(end, Iterable):
            return np.full(len(players), float(as_numbers([end], lambda _: f"the {noun}")[0]))
        end = end if hasattr(end, "__len__") else list(end)
        only_chosen = len(end) == len(players) < len(roster)
        labels = [roster[i] for i in players] if only_chosen else roster
        numbers = numbers_by_player(end, labels, noun, nonnegative=False)[1].astype(float)
        return numbers if only_chosen else numbers[players]

    low, high = map(for_players, given, ("lower bound", "upper bound"))
    for k in np.flatnonzero(low > high)[:1]:
        raise ValueError(
            f"bounds must be (low, high), but those of player {roster[players[k]]!r} are "
            f"({show(low[k])}, {show(high[k])})"
        )
    return Bounds(roster, players, low, high)


def _chernoff_upper(shares: Array, divergence: Array) -> Array:
    """The greatest mean in [0, 1] within this Kullback-Leibler divergence of each share."""
    from scipy.special import rel_entr

    inside, outside = shares, np.ones(len(shares))
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        near = rel_entr(shares, middle) + rel_entr(1 - shares, 1 - middle) <= divergence
        inside, outside = np.where(near, middle, inside), np.where(near, outside, middle)
    return outside


@dataclass(frozen=True)
class Guarantee(Savable):
    """What a guaranteed interval rests on.

    Each value is a weighted mean of independent samples between `low` and `high`, and no sample
    weighs more than 1 / `samples`. Hoeffding's inequality applies, in its Kullback-Leibler form.
    If the samples are identically distributed, `spread` is their standard deviation, and the
    empirical Bernstein bound of Maurer and Pontil applies too. A run that could have stopped at
    any of several `looks` shares its risk among them.
    """

    _since_format = 2

    low: Array
    high: Array
    samples: Array
    spread: Array | None = None
    looks: int = 1

    def interval(self, values: Array, level: float, tests: int = 1) -> tuple[Array, Array]:
        """The ends of intervals of which `tests` all hold with a chance of at least `level`."""
        require_level(level)
        if np.isinf(self.samples).all():
            return values.copy(), values.copy()
        inequalities = 1 if self.spread is None else 2
        risk = (1 - level) / (2 * tests * self.looks * inequalities)
        width = self.high - self.low
        shares = np.clip((values - self.low) / np.where(width > 0, width, 1), 0, 1)
        divergence = -np.log(risk) / self.samples
        low = self.high - width * _chernoff_upper(1 - shares, divergence)
        high = self.low + width * _chernoff_upper(shares, divergence)
        if self.spread is not None:
            log = np.log(2 / risk)
            margin = self.spread * np.sqrt(2 * log / self.samples)
            margin += 7 * width * log / (3 * np.maximum(self.samples - 1, 1))
            low, high = np.maximum(low, values - margin), np.minimum(high, values + margin)
        return np.minimum(low, values), np.maximum(high, values)
