"""Weighted voting games."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from cgt.core.display import html_table, shortened, show
from cgt.core.game import Game
from cgt.core.numbers import (
    Array,
    Number,
    as_fraction,
    as_numbers,
    common_denominator,
    plain,
    read_only,
)
from cgt.core.players import Players, Roster, by_player
from cgt.core.simpler import simpler_arrays
from cgt.core.weighting import Weighting
from cgt.games.voting import power
from cgt.games.voting.compound import VotingGame
from cgt.games.voting.rule import Quota

_DECIMAL = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?"


class WeightedVotingGame(VotingGame):
    """A coalition wins, and is worth 1, when its weight is at least the quota.

    Games on the same players combine: ``a & b`` needs both rules, and ``a | b`` either.

    Parameters
    ----------
    weights : sequence, dict or Series
        Each player's weight, not negative. Weights are taken exactly, whatever their size:
        0.1 means 1/10.
    quota : number or str
        The least weight that wins. A string gives it as a share of the total: "majority"
        (more than half), "2/3" or "65%" (at least that share).
    players : sequence of hashable, optional
        The labels, if `weights` has none.

    Examples
    --------
    >>> import cgt
    >>> votes = cgt.WeightedVotingGame({"A": 50, "B": 49, "C": 1}, quota="majority")
    >>> votes.quota, votes({"A", "C"})
    (51, 1)
    >>> heads = cgt.WeightedVotingGame({"A": 1, "B": 1, "C": 1}, quota=3)
    >>> (votes & heads)({"A", "C"})
    0
    """

    def __init__(self, weights: Any, quota: Number | str, players: Players | None = None) -> None:
        roster, items = by_player(weights, players, "weights")
        exact = [
            item if type(item) is int else as_fraction(item, f"the weight of player {player!r}")
            for player, item in zip(roster, items, strict=True)
        ]
        for player, item, weight in zip(roster, items, exact, strict=True):
            if weight < 0:
                raise ValueError(f"the weight of player {player!r} must not be negative: {item}")
        # Shares such as votes / votes.sum() have more digits than a float holds.
        if (
            all(isinstance(item, float) for item in items)
            and any(w.denominator > 10**12 for w in exact)
            and (total := common_denominator(items))
        ):
            exact = [Fraction(round(weight * total), total) for weight in exact]
        # Weights are held as whole numbers of 1/scale.
        self._scale = math.lcm(*(weight.denominator for weight in exact))
        self._units = tuple(w.numerator * (self._scale // w.denominator) for w in exact)
        self._quota = self._read_quota(quota)
        super().__init__(roster, Quota(self._units, math.ceil(self._quota * self._scale)))

    def _read_quota(self, given: Number | str) -> Fraction:
        total = Fraction(sum(self._units), self._scale)
        if not isinstance(given, str):
            quota = as_fraction(given, "quota")
            # A computed float such as 0.07 * 100 must not ask for one more vote than it means.
            nearest = Fraction(round(quota * self._scale), self._scale)
            if isinstance(given, float) and abs(quota - nearest) <= 4 * math.ulp(given) < Fraction(
                1, 1000 * self._scale
            ):
                quota = nearest
        elif (text := given.strip().lower().replace(" ", "")) == "majority":
            quota = Fraction(sum(self._units) // 2 + 1, self._scale)
        elif share := re.fullmatch(r"(\d+)/(0*[1-9]\d*)", text):
            quota = total * Fraction(int(share[1]), int(share[2]))
        elif number := re.fullmatch(f"({_DECIMAL})(%?)", text):
            quota = Fraction(number[1]) * (total / 100 if number[2] else 1)
        else:
            raise ValueError(
                f"quota must be a number, 'majority', or a share such as '2/3' or '65%', "
                f"not {given!r}"
            )
        if not 0 < quota <= total:
            raise ValueError(
                f"quota must be above 0 and at most the total weight, {decimal_text(total)}, "
                f"not {given}"
            )
        return quota

    @property
    def weights(self) -> Array:
        """Each player's weight, read-only: integers if all are whole, and otherwise Fractions."""
        return read_only(as_numbers([plain(Fraction(u, self._scale)) for u in self._units], str))

    @property
    def quota(self) -> int | Fraction:
        """The least weight that wins."""
        return plain(self._quota)

    @property
    def _properties(self) -> frozenset[str]:
        margin = 2 * math.ceil(self._quota * self._scale) - sum(self._units)
        known = {"weighted": True, "superadditive": margin >= 1, "constant-sum": margin == 1}
        return super()._properties | {name for name, holds in known.items() if holds}

    def _simpler(self) -> Iterator[Game]:
        for *weights, quota in simpler_arrays(as_numbers([*self.weights, self.quota], str)):
            if 0 < quota <= sum(weights):
                yield WeightedVotingGame(weights, quota, self.players)

    def _quota_curve(self, quotas: Sequence[Any], weighting: Weighting, relative: bool) -> Array:
        whole = [math.ceil(self._read_quota(quota) * self._scale) for quota in quotas]
        return power.quota_curve(self._units, whole, weighting, relative)

    def _whole_weights(self) -> tuple[tuple[int, ...], int]:
        unit = math.gcd(*self._units)
        quota = math.ceil(self._quota * self._scale / unit)
        return tuple(min(weight // unit, quota) for weight in self._units), quota

    def _merged(self, roster: Roster, blocks: list[list[int]]) -> Game | None:
        weights = [Fraction(sum(self._units[i] for i in block), self._scale) for block in blocks]
        if sum(weights) < self._quota:
            return None
        return WeightedVotingGame(weights, self._quota, roster.labels)

    def __repr__(self) -> str:
        if self.n <= 20:
            pairs = zip(self.players, self.weights.tolist(), strict=True)
            weights = ", ".join(f"{player!r}: {decimal_text(weight)}" for player, weight in pairs)
            return f"WeightedVotingGame({{{weights}}}, quota={decimal_text(self._quota)})"
        return f"{super().__repr__()[:-1]}, quota={decimal_text(self._quota)})"

    def _repr_html_(self) -> str:
        weights = self.weights.tolist()
        rows = shortened(self.n, lambda i: [str(self.players[i]), decimal_text(weights[i])])
        title = f"Weighted vote: {decimal_text(self._quota)} of {decimal_text(sum(weights))} wins"
        return html_table(title, ["player", "weight"], rows)


def decimal_text(value: int | Fraction) -> str:
    """A weight in full: as a decimal if one is exact, and otherwise as a fraction."""
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if value.denominator == 1 or scaled.denominator != 1:
        return show(value)
    sign, digits, _ = Decimal(scaled.numerator).as_tuple()
    return f"{Decimal((sign, digits, -places)):f}".rstrip("0")
