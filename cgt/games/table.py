"""Games given by the worth of every coalition."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import count
from numbers import Integral
from typing import Any, Literal, cast

import numpy as np

from cgt.core.arguments import require_choice
from cgt.core.display import html_table, shortened, show
from cgt.core.enumeration import places_of, size_order, tabulate
from cgt.core.game import Game, Kind, require_game
from cgt.core.limits import MAX_ENUMERATED, require_at_most
from cgt.core.numbers import Array, Masks, as_numbers, keeps_type, read_only, scalar
from cgt.core.players import Players, Roster, listing
from cgt.core.simpler import simpler_tables
from cgt.running.managed import managed
from cgt.running.runner import CheckpointLike


class TableGame(Game):
    """A game given by the worth of every coalition.

    Parameters
    ----------
    values : sequence or dict
        The 2^n worths, or the 2^n - 1 that follow the empty coalition's, which is then 0. Or a
        dict by coalition, whose keys are tuples, frozensets, single labels or strings such as
        "AB". Worths may be floats, integers, Fractions or sympy expressions. They are copied.
    players : int or sequence of hashable, optional
        The labels. The default is 0..n-1, or the labels that the dict uses.
    kind : {"value", "cost"}
        Whether the worths are gains or costs.
    order : {"bitmask", "size"}
        The order of a sequence. In "bitmask" order, bit i of the index stands for player i:
        {}, A, B, AB, C, AC, BC, ABC. "size" is the textbook order: {}, A, B, C, AB, AC, BC, ABC.

    Examples
    --------
    >>> import cgt
    >>> cgt.TableGame({"A": 1, "B": 2, "AB": 5})({"A", "B"})
    5
    >>> cgt.TableGame([1, 2, 3, 5, 6, 7, 9], players="ABC", order="size")("AC")
    6
    """

    def __init__(
        self,
        values: Any,
        players: Players | None = None,
        kind: Kind = "value",
        order: Literal["bitmask", "size"] = "bitmask",
    ) -> None:
        require_choice(order, "order", ("bitmask", "size"))
        if isinstance(values, str | set) or not isinstance(values, Iterable):
            raise TypeError(f"values must be a sequence or a dict of worths, not {values!r}")
        if (dimensions := getattr(values, "ndim", 1)) != 1:
            raise ValueError(f"values must be flat, but it has {dimensions} dimensions")
        if _is_keyed_by_coalition(values):
            roster, table = table_from_items(list(cast(Any, values).items()), players)
        else:
            roster, table = _from_sequence(values, players, order)
        super().__init__(roster, kind)
        self._worths = read_only(table)
        self._note_precision(values)

    @property
    def values(self) -> Array:
        """The 2^n worths in bitmask order, read-only."""
        return read_only(self._worths)

    @property
    def _keeps_type(self) -> bool:
        return keeps_type(self._worths)

    def _evaluate(self, masks: Masks) -> Array:
        return self._worths[places_of(masks)]

    def _merged(self, roster: Roster, blocks: list[list[int]]) -> Game:
        places = np.zeros(1, dtype=np.int64)
        for block in blocks:
            places = np.r_[places, places + sum(1 << i for i in block)]
        merged = TableGame(self._worths[places], roster.labels, self.kind)
        merged._coarsest_epsilon = self._coarsest_epsilon
        return merged

    def _simpler(self) -> Iterator[Game]:
        for worths in simpler_tables(self._worths):
            yield TableGame(worths, self.players, self.kind)

    def _table(self) -> Array:
        return self.values

    def __repr__(self) -> str:
        if self.n > 5:
            return super().__repr__()
        worths = {self._roster.coalition(p): scalar(self._worths[p]) for p in size_order(self.n)}
        return f"TableGame({worths}{self._kind_argument})"

    def _repr_html_(self) -> str:
        places = size_order(self.n) if self.n <= 12 else range(len(self._worths))
        rows = shortened(
            len(places), lambda k: [self._roster.name(places[k]), show(self._worths[places[k]])]
        )
        worth = "worth" if self.kind == "value" else "cost"
        return html_table(
            f"{self.kind.capitalize()} game of {self.n} players", ["coalition", worth], rows
        )


def to_table(
    game: Game, *, n_jobs: int | None = None, checkpoint: CheckpointLike = None
) -> TableGame:
    """Evaluate every coalition once, so that many solutions and checks can share the worths.

    Parameters
    ----------
    game : Game
        Of at most 28 players.
    n_jobs, checkpoint
        As for `shapley`.

    Returns
    -------
    TableGame

    Examples
    --------
    >>> import cgt
    >>> cgt.to_table(cgt.WeightedVotingGame([2, 1], 2)).values
    array([0, 1, 0, 1])
    """
    require_game(game)
    with managed(game, n_jobs, checkpoint) as game:
        table = TableGame(tabulate(game, "a table"), game.players, game.kind)
    table._coarsest_epsilon = game._precision
    return table


def _is_keyed_by_coalition(values: Any) -> bool:
    """A dict is, and so is a Series unless its index merely numbers the rows."""
    if isinstance(values, Mapping):
        return True
    return hasattr(values, "items") and values.index.dtype.kind not in "iu"


def _from_sequence(values: Any, players: Players | None, order: str) -> tuple[Roster, Array]:
    values = values if hasattr(values, "__len__") else list(values)
    length = len(values)
    if players is None:
        n = max((length - 1).bit_length(), 1)
        if length not in (1 << n, (1 << n) - 1):
            raise ValueError(
                f"values has {length} worths, but n players need 2^n of them, "
                "or 2^n - 1 without the empty coalition"
            )
        players = n
    roster = Roster(players)
    require_at_most(len(roster), MAX_ENUMERATED, "a table", "cgt.FunctionGame has no such limit")
    skipped = (1 << len(roster)) - length
    if skipped not in (0, 1):
        raise ValueError(
            f"values has {length} worths, but {len(roster)} players need {1 << len(roster)}, "
            "or one fewer without the empty coalition"
        )
    places = (
        size_order(len(roster))[skipped:] if order == "size" else range(skipped, length + skipped)
    )
    table = as_numbers(values, lambda i: f"the worth of {roster.name(places[i])}")
    if order == "bitmask" and not skipped:
        return roster, table
    return roster, _placed(table, slice(1, None) if order == "bitmask" else places, len(roster))


def table_from_items(items: list[tuple[Any, Any]], players: Players | None) -> tuple[Roster, Array]:
    """The players and the table in bitmask order, from (coalition, worth) pairs."""
    if not items:
        raise ValueError("values is empty")
    roster = Roster(_labels_in([key for key, _ in items]) if players is None else players)
    keys: dict[int, Any] = {}
    for key, _ in items:
        alone = key in roster or not isinstance(key, Iterable)
        place = roster.index([key] if alone else key)
        if place in keys:
            raise ValueError(
                f"coalition {roster.name(place)} is given twice, as {keys[place]!r} and {key!r}"
            )
        keys[place] = key
    absent = (1 << len(roster)) - 1 - len(keys.keys() - {0})
    if absent:
        first = next(place for place in count(1) if place not in keys)
        # A misspelt name adds a player, and with it many missing coalitions.
        others = f", among others; the players are {listing(roster.labels, 30)}" * (absent > 1)
        raise ValueError(f"the worth of coalition {roster.name(first)} is missing{others}")
    places = list(keys)
    worths = as_numbers([v for _, v in items], lambda i: f"the worth of {roster.name(places[i])}")
    return roster, _placed(worths, places, len(roster))


def _placed(worths: Array, places: Any, n: int) -> Array:
    table = np.empty(1 << n, dtype=worths.dtype)
    table[0] = worths[0] - worths[0]  # A zero of the worths' own type.
    table[places] = worths
    return table


def _labels_in(keys: list[Any]) -> list[Hashable]:
    """The labels in a dict's keys: integers in order, others as their own keys appear."""
    words = [key for key in keys if isinstance(key, str)]
    coalitions = [
        list(key) if isinstance(key, Iterable) and not isinstance(key, str) else [key]
        for key in keys
        if key != ""
    ]
    named = {label for key in keys if isinstance(key, tuple | frozenset) for label in key}
    letters = {word for word in words if len(word) == 1}
    # "AB" spells two players when one of its letters is a key, and no tuple uses it as a label.
    spelled = {word for word in words if word not in named and letters & set(word)}
    coalitions = [list(c[0]) if len(c) == 1 and c[0] in spelled else c for c in coalitions]
    labels = list(dict.fromkeys(label for c in sorted(coalitions, key=len) for label in c))
    return sorted(labels) if all(isinstance(label, Integral) for label in labels) else labels
