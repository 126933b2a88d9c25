"""Marginal contributions, stratified by rank."""

from dataclasses import dataclass
from typing import Any

from cgt.estimators.stratified.method import StratifiedMethod


@dataclass(frozen=True, kw_only=True)
class PositionStratified(StratifiedMethod):
    """Each player's marginal contributions, sampled at every rank: "ps".

    Parameters
    ----------
    allocation : {"equal", "neyman"} or array_like
        How samples are shared among ranks. An array has the shares by rank, for all players or
        in a row for each. Every rank gets some samples.
    pilot : float, optional
        The share of the budget for Neyman's pilot, 0.2 by default.

    Examples
    --------
    >>> import cgt
    >>> method = cgt.estimators.PositionStratified(allocation=[1, 4, 1])
    >>> cgt.estimate_shapley(cgt.games.GloveGame(1, 2), method=method, samples=60).ranks.samples[0]
    array([10, 40, 10])
    """

    name = "ps"

    allocation: Any = "equal"
    pilot: float | None = None
