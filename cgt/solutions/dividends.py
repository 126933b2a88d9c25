"""Harsanyi dividends."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from cgt.core.display import Tabular, show
from cgt.core.enumeration import tabulate
from cgt.core.extras import optional
from cgt.core.game import Game, require_game
from cgt.core.lattice import sweep
from cgt.core.numbers import Array, Number, keeps_type, scalar, summable, to_result
from cgt.core.players import Roster

MAX_EXACT = 24


class Dividends(Tabular):
    """One number for each coalition, indexed by any iterable of labels.

    Attributes
    ----------
    values : numpy.ndarray
        All 2^n dividends, in bitmask order.
    players : tuple
        The labels.

    Examples
    --------
    >>> import cgt
    >>> cgt.dividends(cgt.TableGame({"A": 1, "B": 2, "AB": 5}))["A", "B"]
    2.0
    """

    def __init__(self, roster: Roster, values: Array) -> None:
        self.players, self.values, self._roster = roster.labels, values, roster

    def __getitem__(self, coalition: Iterable[Hashable] | Hashable) -> Number:
        alone = coalition in self._roster
        return scalar(self.values[self._roster.index([coalition] if alone else coalition)])

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Number]:
        return map(scalar, self.values)

    def to_dict(self) -> dict[frozenset[Hashable], Number]:
        """The dividends by coalition, as a dict with frozensets for keys."""
        return {frozenset(self._roster.coalition(place)): x for place, x in enumerate(self)}

    def to_pandas(self) -> Any:
        """The dividends by coalition, as a pandas Series."""
        return optional("pandas", "ml").Series(self.to_dict(), name=self._title())

    def _title(self) -> str:
        return "Harsanyi dividends"

    def _header(self) -> list[str]:
        return ["coalition", "dividend"]

    def _row(self, position: int) -> list[str]:
        return [self._roster.name(position), show(self.values[position])]


def dividends(game: Game, exact: bool = False) -> Dividends:
    """The Harsanyi dividends: what each coalition earns beyond all of its proper subsets.

    A coalition's worth is the sum of its subsets' dividends. The limit is 28 players in floats
    and 24 in Fractions.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions. A game of Fractions or sympy expressions keeps its type anyway.

    Returns
    -------
    Dividends

    Examples
    --------
    >>> import cgt
    >>> cgt.dividends(cgt.TableGame({"A": 1, "B": 2, "AB": 5}))
    Harsanyi dividends
    coalition   dividend
    {}                 0
    {'A'}              1
    {'B'}              2
    {'A', 'B'}         2
    """
    require_game(game)
    if exact or game._keeps_type:
        table, exact = tabulate(game._exact(), "listing exact dividends", MAX_EXACT), True
    else:
        table = tabulate(game, "listing the dividends")
        exact = keeps_type(table)
    table = np.require(summable(table, len(table)), requirements="W")
    sweep(table, np.subtract)
    return Dividends(game._roster, to_result(table, exact))
