"""New games from old: duals, subgames and groups of players."""

from collections.abc import Hashable, Iterable

import numpy as np

from cgt.core.game import Game, require_game
from cgt.core.guarantees import implied_by
from cgt.core.numbers import Array, Masks, common_type
from cgt.core.players import Groups, Roster
from cgt.core.weighting import Weighting


class DualGame(Game):
    """What a coalition adds when it joins last."""

    _parameters = ("_game",)

    def __init__(self, game: Game) -> None:
        super().__init__(game._roster, game.kind)
        self._game = game
        # By arithmetic, because the exact twin shares this dict and has other numbers.
        self._ends: dict[bool, Array] = {}

    @property
    def _batch_size(self) -> int:
        return self._game._batch_size

    def _evaluate(self, masks: Masks) -> Array:
        if self._worths_are_exact not in self._ends:
            self._ends[self._worths_are_exact] = self._game._empty_and_grand()
        ends, rest = common_type(self._ends[self._worths_are_exact], self._game.evaluate(~masks))
        return np.where(masks.all(axis=1), ends[1:], ends[1:] - rest + ends[:1])

    @property
    def _properties(self) -> frozenset[str]:
        kept = {
            "simple",
            "monotone",
            "additive",
            "constant-sum",
            "weighted",
        } & self._game._properties
        swaps = {"convex": "submodular", "submodular": "convex"}
        return frozenset(kept | {swaps[name] for name in swaps.keys() & self._game._properties})

    def _semivalue(self, weighting: Weighting) -> Array | None:
        return self._game._semivalue(weighting.mirrored())

    def _relative_banzhaf(self) -> Array | None:
        return self._game._relative_banzhaf()


class MergedGame(Game):
    """Each player stands for a block of another game's players; those in no block are absent."""

    _parameters = ("_game",)

    def __init__(self, game: Game, roster: Roster, blocks: list[list[int]]) -> None:
        super().__init__(roster, game.kind)
        self._game = game
        self._members = np.concatenate(blocks)
        self._owners = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))

    @property
    def _batch_size(self) -> int:
        return self._game._batch_size

    def _evaluate(self, masks: Masks) -> Array:
        expanded = np.zeros((len(masks), self._game.n), dtype=bool)
        expanded[:, self._members] = masks[:, self._owners]
        return self._game.evaluate(expanded)

    @property
    def _properties(self) -> frozenset[str]:
        # Without some players, the rest may be unable to win.
        lost = {"simple", "constant-sum"} if len(self._members) < self._game.n else set()
        return implied_by(self._game._properties) - lost


def merge(game: Game, roster: Roster, blocks: list[list[int]]) -> Game:
    """The game in which each block acts as one, and everyone else is absent."""
    return game._merged(roster, blocks) or MergedGame(game, roster, blocks)


def dual(game: Game) -> Game:
    """The game in which a coalition is worth what it adds by joining last.

    Its worth is v(N) - v(N - S) + v(empty). The last term is 0 in the textbook, and makes the
    dual of the dual the game itself in every case.

    Parameters
    ----------
    game : Game

    Returns
    -------
    Game

    Examples
    --------
    >>> import cgt
    >>> blocking = cgt.dual(cgt.WeightedVotingGame([1, 1, 1], quota=3))
    >>> blocking({0})
    1
    """
    require_game(game)
    return game._game if isinstance(game, DualGame) else DualGame(game)


def subgame(game: Game, players: Iterable[Hashable]) -> Game:
    """The game among some of the players, with everyone else absent.

    Parameters
    ----------
    game : Game
    players : iterable of hashable
        Who stays, in this order. A set keeps the game's order.

    Returns
    -------
    Game

    Examples
    --------
    >>> import cgt
    >>> game = cgt.WeightedVotingGame({"A": 3, "B": 2, "C": 2}, quota=4)
    >>> cgt.shapley(cgt.subgame(game, ["B", "C"])).to_dict()
    {'B': 0.5, 'C': 0.5}
    """
    require_game(game)
    members = game._roster.ordered(players)
    return merge(game, Roster([game.players[i] for i in members]), [[i] for i in members])


def group(game: Game, groups: Groups) -> Game:
    """The game in which each group acts as one player.

    Parameters
    ----------
    game : Game
    groups : dict or sequence of iterables
        The members of each group, by name. Without names, a group's label is the tuple of its
        members. Players in no group stay as they are, and follow the groups.

    Returns
    -------
    Game

    Examples
    --------
    >>> import cgt
    >>> game = cgt.WeightedVotingGame({"A": 3, "B": 2, "C": 2}, quota=4)
    >>> cgt.shapley(cgt.group(game, {"pact": ["B", "C"]})).to_dict()
    {'pact': 1.0, 'A': 0.0}
    """
    require_game(game)
    return merge(game, *game._roster.partition(groups))
