"""One number for each player: what most solutions return."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from cgt.core.display import Tabular, show
from cgt.core.extras import optional
from cgt.core.numbers import Array, Number, scalar
from cgt.core.players import Roster


class UnknownPlayerError(KeyError, ValueError):
    """A look-up by a label that no player has."""

    __str__ = ValueError.__str__


def look_up(roster: Roster, label: Hashable) -> int:
    """A player's position, or an error that `except KeyError` also catches."""
    try:
        return roster.position(label)
    except ValueError as error:
        raise UnknownPlayerError(str(error)) from None


def player_index(roster: Roster) -> Any:
    """The labels as a pandas index, in which tuples stay single labels."""
    return optional("pandas", "ml").Index(roster.labels, name="player", tupleize_cols=False)


class Allocation(Tabular):
    """One number for each player.

    Like a pandas Series, it is indexed by label and iterates over its values.

    Attributes
    ----------
    values : numpy.ndarray
        The numbers, in player order.
    players : tuple
        The labels.
    baseline : number
        The worth of the empty coalition, which is not shared out.
    name : str
        The solution concept.
    rule : str or None
        For a `ThresholdGame`, how it decided who wins.

    Examples
    --------
    >>> import cgt
    >>> result = cgt.shapley(cgt.TableGame([0, 1, 2, 5], players=["A", "B"]))
    >>> result
    Shapley value
    player  value
    A           2
    B           3
    >>> result["B"], result.to_dict()
    (3.0, {'A': 2.0, 'B': 3.0})
    """

    def __init__(
        self, name: str, roster: Roster, values: Array, baseline: Number, rule: str | None = None
    ) -> None:
        self.name, self.rule = name, rule
        self.players = roster.labels
        self.values = values
        self.baseline = scalar(baseline)
        self._roster = roster

    def __getitem__(self, player: Hashable) -> Number:
        return scalar(self.values[look_up(self._roster, player)])

    def __len__(self) -> int:
        return len(self.players)

    def __iter__(self) -> Iterator[Number]:
        return iter(self.values.tolist())

    def __contains__(self, player: object) -> bool:
        return player in self._roster

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def to_dict(self) -> dict[Hashable, Number]:
        """The values by player, as a dict."""
        return dict(zip(self.players, self, strict=True))

    def to_pandas(self) -> Any:
        """The values by player, as a pandas Series."""
        index = player_index(self._roster)
        return optional("pandas", "ml").Series(self.values, index, name=self.name, copy=True)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw one bar for each player, as `cgt.plots.plot_allocation` does."""
        from cgt.plots import plot_allocation

        return plot_allocation(self, ax, **options)

    def _title(self) -> str:
        notes = [f"baseline {show(self.baseline)}"] * (self.baseline != 0) + [self.rule] * bool(
            self.rule
        )
        return self.name + "".join(f" ({note})" for note in notes)

    def _header(self) -> list[str]:
        return ["player", "value"]

    def _row(self, position: int) -> list[str]:
        return [str(self.players[position]), show(self.values[position])]
