"""Closed forms of the Shapley value, the Banzhaf value and every other semivalue."""

from fractions import Fraction
from typing import Protocol

import numpy as np

from cgt.base.combination import LinearCombination, times
from cgt.base.game import Game, exact_twin
from cgt.base.numbers import Array, objects
from cgt.base.players import Roster
from cgt.base.shortcut import Shortcut
from cgt.base.weighting import Weighting
from cgt.games.derived.dual import DualGame
from cgt.games.derived.merged import MergedGame, merge
from cgt.structure.affine import is_additive, own_worths
from cgt.structure.rules import rule_of


class HasSemivalues(Protocol):
    """A game that knows each player's expected marginal contribution.

    Examples
    --------
    >>> import cgt
    >>> class Anyone(cgt.Game):  # A coalition is worth 1 unless it is empty.
    ...     def _evaluate(self, masks):
    ...         return masks.any(axis=1)
    ...     def known_semivalue(self, weighting):
    ...         return weighting.all_absent([self.n - 1] * self.n)
    >>> cgt.shapley(10 * Anyone(1000))[0]
    0.01
    """

    def known_semivalue(self, weighting: Weighting) -> Array | None:
        """The values, which must not be floats if ``weighting.exact``."""


semivalue_of = Shortcut(HasSemivalues.known_semivalue, read=np.asarray)


@semivalue_of.through(LinearCombination)
def _of_combination(game: LinearCombination, weighting: Weighting) -> Array | None:
    return game.total(lambda term: semivalue_of(term.game, weighting), weighting.exact)


@semivalue_of.through(DualGame)
def _of_dual(game: DualGame, weighting: Weighting) -> Array | None:
    return semivalue_of(game.inner[0], weighting.mirrored())


@semivalue_of.through(MergedGame)
def _of_reordered(game: MergedGame, weighting: Weighting) -> Array | None:
    values = semivalue_of(game.inner[0], weighting) if game.only_reorders else None
    return None if values is None else values[game.members]


def _weighted_sum(game: Game, weights: Array, exact: bool) -> Array | None:
    """Mean contributions by size, times weights that need not add up to 1."""
    if (total := weights.sum()) == 0:
        return np.zeros(game.n, dtype=int)
    values = semivalue_of(game, Weighting(game.n, exact, weights / total))
    return None if values is None else times(total, values, exact)


@semivalue_of.through(MergedGame)
def _of_subgame_of_dual(game: MergedGame, weighting: Weighting) -> Array | None:
    """Those who are absent from a dual are always present in the game itself.

    So make them one more player, weigh each size for the coalitions that hold it, and take away
    what those weights give to the coalitions that do not.
    """
    outer, n = game.inner[0], game.n
    if not isinstance(outer, DualGame) or game.has_everyone:
        return None
    if is_additive(game) or rule_of(game) is not None:  # They have quicker ways.
        return None
    absent = np.setdiff1d(np.arange(outer.n), game.members).tolist()
    with_absent = merge(outer.inner[0], Roster(n + 1), [*game.blocks, absent])
    without = merge(outer.inner[0], game.players, game.blocks)
    if weighting.exact:
        with_absent, without = exact_twin(with_absent), exact_twin(without)
    sizes = objects(range(n + 1))
    weights = np.r_[objects([Fraction(0)]), weighting.mirrored().chances * n / sizes[1:]]
    if (both := _weighted_sum(with_absent, weights, weighting.exact)) is None:
        return None
    unwanted = _weighted_sum(without, (weights * (n - sizes) / n)[:-1], weighting.exact)
    return None if unwanted is None else both[:-1] - unwanted


@semivalue_of.through(Game)
def _of_vote(game: Game, weighting: Weighting) -> Array | None:
    if (rule := rule_of(game)) is None:
        return None
    from cgt.games.voting.power import rule_semivalue

    return rule_semivalue(rule, weighting)


@semivalue_of.through(Game)
def _of_additive(game: Game, weighting: Weighting) -> Array | None:
    return own_worths(game, weighting.exact) if is_additive(game) else None
