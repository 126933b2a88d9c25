"""Shapley and Banzhaf interaction indices."""

import math
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np

from cgt.core.arguments import require_choice, require_count
from cgt.core.display import Tabular, show
from cgt.core.enumeration import tabulate
from cgt.core.extras import optional
from cgt.core.game import Game, require_game
from cgt.core.lattice import without_and_with
from cgt.core.limits import MAX_TABULATED, TooLargeError, require_at_most
from cgt.core.marginals import sum_by_size
from cgt.core.numbers import Array, Number, keeps_type, scalar, summable, to_result
from cgt.core.players import Roster
from cgt.core.progress import Progress
from cgt.core.weighting import Banzhaf, Shapley

MAX_STEPS, MAX_SETS = 3 * 10**10, 10**6
_WEIGHTINGS = {"shapley": Shapley, "banzhaf": Banzhaf}


class Interactions(Tabular):
    """One number for each set of up to `order` players, indexed by any iterable of labels.

    Attributes
    ----------
    coalitions : list of tuple
        The sets, smallest first.
    values : numpy.ndarray
        The index of each.
    players : tuple

    Examples
    --------
    >>> import cgt
    >>> cgt.interactions(cgt.TableGame({"A": 1, "B": 2, "AB": 5})).to_matrix()
    array([[2., 2.],
           [2., 3.]])
    """

    def __init__(
        self, name: str, roster: Roster, sets: list[tuple[int, ...]], values: Array
    ) -> None:
        self.name, self.players, self.values, self.order = (
            name,
            roster.labels,
            values,
            len(sets[-1]),
        )
        self.coalitions = [tuple(roster.labels[i] for i in members) for members in sets]
        self._roster = roster

    @cached_property
    def _positions(self) -> dict[frozenset[Hashable], int]:
        return {frozenset(members): k for k, members in enumerate(self.coalitions)}

    def __getitem__(self, coalition: Iterable[Hashable] | Hashable) -> Number:
        members = self._roster.members([coalition] if coalition in self._roster else coalition)
        if not 0 < len(members) <= self.order:
            raise ValueError(
                f"these interactions are of 1 to {self.order} players, not {len(members)}"
            )
        return scalar(self.values[self._positions[frozenset(self.players[i] for i in members)]])

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Number]:
        return iter(self.values.tolist())

    def to_dict(self) -> dict[frozenset[Hashable], Number]:
        """The indices by coalition, as a dict with frozensets for keys."""
        return dict(zip(map(frozenset, self.coalitions), self, strict=True))

    def to_pandas(self) -> Any:
        """The indices by coalition, as a pandas Series."""
        return optional("pandas", "ml").Series(self.to_dict(), name=self.name)

    def to_matrix(self) -> Array:
        """The pairs as a symmetric array, with each player's own value on the diagonal."""
        return np.array([[self[[a, b]] for b in self.players] for a in self.players])

    def _title(self) -> str:
        return self.name

    def _header(self) -> list[str]:
        return ["coalition", "value"]

    def _row(self, position: int) -> list[str]:
        return [
            "{" + ", ".join(map(repr, self.coalitions[position])) + "}",
            show(self.values[position]),
        ]


def _derivatives(
    table: Array, members: tuple[int, ...], below: int, depth: int
) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Each set that adds up to `depth` lower players, with its differences summed by size."""
    for player in range(below):
        without, joined = without_and_with(table, player)
        difference = (joined - without).ravel()
        rows = difference.reshape(-1, min(len(difference), 1 << 10))
        by_both, sums = (
            sum_by_size(sum_by_size(rows).T),
            np.zeros(len(difference).bit_length(), table.dtype),
        )
        for size, part in enumerate(by_both):
            sums[size : size + len(part)] += part
        yield (player, *members), sums
        if depth > 1:
            yield from _derivatives(difference, (player, *members), player, depth - 1)


def interactions(
    game: Game,
    order: int = 2,
    index: Literal["shapley", "banzhaf"] = "shapley",
    exact: bool = False,
) -> Interactions:
    """The interaction index of Grabisch and Roubens, for every set of up to `order` players.

    For a pair it is the mean of v(S + i + j) - v(S + i) - v(S + j) + v(S), and for one player it
    is the Shapley or Banzhaf value. Pairs are computed for up to 28 players, and triples 26.

    Parameters
    ----------
    game : Game
    order : int
    index : {"shapley", "banzhaf"}
        Whether every size of S is equally likely, or every S.
    exact : bool
        Return Fractions. A game of Fractions or sympy expressions keeps its type anyway.

    Returns
    -------
    Interactions

    Examples
    --------
    >>> import cgt
    >>> found = cgt.interactions(cgt.games.GloveGame(["left"], ["right 1", "right 2"]))
    >>> found["left", "right 1"], found["right 1", "right 2"]
    (0.5, -0.5)
    """
    require_game(game)
    require_choice(index, "index", _WEIGHTINGS)
    require_at_most(game.n, MAX_TABULATED, "an interaction index", hint="")
    n, order = game.n, min(require_count(order, "order"), game.n)
    counts = {size: math.comb(n, size) for size in range(1, order + 1)}
    if (
        sum(counts.values()) > MAX_SETS
        or sum(c << (n - size) for size, c in counts.items()) > MAX_STEPS
    ):
        raise TooLargeError(
            f"interactions of order {order} among {n} players are over the limit of {MAX_SETS:,} "
            f"sets and {MAX_STEPS:,} differences: choose a lower order"
        )
    exact = exact or game._keeps_type
    table = tabulate(game._exact() if exact else game, "an interaction index")
    exact, sums = exact or keeps_type(table), {}
    with Progress(sum(counts.values()), "sets") as progress:
        for members, by_size in _derivatives(summable(table, 2 << n), (), n, order):
            sums[members] = by_size
            progress.advance()
    sets = sorted(sums, key=lambda members: (len(members), members))
    values = [
        _WEIGHTINGS[index](n - size + 1, exact).average(
            np.array([sums[s] for s in sets if len(s) == size])
        )
        for size in counts
    ]
    name = f"{index.capitalize()} interaction index"
    return Interactions(name, game._roster, sets, to_result(np.concatenate(values), exact))
