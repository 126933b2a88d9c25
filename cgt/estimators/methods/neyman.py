"""Marginal contributions, stratified by rank, with Neyman's allocation."""

from dataclasses import dataclass

from cgt.estimators.stratified.method import StratifiedMethod


@dataclass(frozen=True, kw_only=True)
class Neyman(StratifiedMethod):
    """`PositionStratified`, with more samples at the ranks where a pilot saw more spread: "neyman".

    Parameters
    ----------
    pilot : float, optional
        The pilot's share of the budget, 0.2 by default.

    Examples
    --------
    >>> import cgt
    >>> method = cgt.estimators.Neyman(pilot=0.1)
    >>> cgt.estimate_shapley(cgt.games.GloveGame(2, 3), 2000, method, rng=0).method
    'neyman'
    """

    name = "neyman"
    allocation = "neyman"

    pilot: float | None = None
