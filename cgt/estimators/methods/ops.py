"""Orthogonal permutation sampling: stratified by rank, in complementary pairs."""

from dataclasses import dataclass

from cgt.estimators.methods.ps import PositionStratified


@dataclass(frozen=True, kw_only=True)
class OPS(PositionStratified):
    """Each sampled coalition comes with its complement among the other players: "ops".

    Parameters
    ----------
    allocation, pilot
        As for `PositionStratified`. The ranks k and n - 1 - k must have equal shares.

    Examples
    --------
    >>> import cgt
    >>> method = cgt.estimators.OPS(allocation="neyman")
    >>> cgt.estimate_shapley(cgt.games.GloveGame(2, 3), 2000, method, rng=0).method
    'ops'
    """

    name = "ops"
    paired = True
