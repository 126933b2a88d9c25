"""Power at many quotas or thresholds."""

from collections.abc import Hashable, Iterable, Sized
from typing import Any, Literal

import numpy as np

from cgt.core.allocation import look_up, player_index
from cgt.core.arguments import require_choice
from cgt.core.display import Tabular, show
from cgt.core.enumeration import tabulate
from cgt.core.extras import optional
from cgt.core.game import Game, require_game
from cgt.core.lattice import sweep
from cgt.core.marginals import marginal_sums
from cgt.core.numbers import Array, as_parameters, keeps_type, scalar, to_exact, to_result
from cgt.core.players import Roster
from cgt.core.progress import Progress
from cgt.core.weighting import Banzhaf, Shapley, Weighting
from cgt.solutions.semivalues import shares

_NAMES = {
    "shapley_shubik": "Shapley-Shubik index",
    "banzhaf": "Banzhaf value",
    "banzhaf_normalized": "Normalised Banzhaf value",
}
_MOST_COLUMNS = 8
MAX_CURVE_CELLS = 10**8


class PowerCurve(Tabular):
    """A power index at each of several thresholds. Indexing by label gives a player's curve.

    Attributes
    ----------
    values : numpy.ndarray, shape (len(thresholds), n)
    thresholds : tuple
    players : tuple
    name : str
    covered : numpy.ndarray of bool
        For each threshold, whether some coalition won only through one of its subsets.

    Examples
    --------
    >>> import cgt
    >>> cgt.power_curve(cgt.WeightedVotingGame({"A": 2, "B": 1}, 2), [1, 2, 3])["A"]
    array([0.5, 1. , 0.5])
    """

    def __init__(
        self, name: str, roster: Roster, thresholds: list[Any], values: Array, covered: Array
    ) -> None:
        self.name, self.players, self._roster = name, roster.labels, roster
        self.thresholds, self.values, self.covered = tuple(map(scalar, thresholds)), values, covered

    def __getitem__(self, player: Hashable) -> Array:
        return self.values[:, look_up(self._roster, player)]

    def __len__(self) -> int:
        return len(self.thresholds)

    def __iter__(self) -> Any:
        return iter(self.values)

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each threshold and a column for each player."""
        pandas = optional("pandas", "ml")
        index = pandas.Index(self.thresholds, name="threshold")
        return pandas.DataFrame(self.values, index, player_index(self._roster), copy=True)

    def _title(self) -> str:
        count = int(self.covered.sum())
        return self.name + (f" (monotone cover used at {count} of {len(self)})" if count else "")

    def _header(self) -> list[str]:
        hidden = len(self.players) - _MOST_COLUMNS
        more = [f"({hidden:,} more)"] if hidden > 0 else []
        return ["threshold", *map(str, self.players[:_MOST_COLUMNS]), *more]

    def _row(self, position: int) -> list[str]:
        more = ["..."] if len(self.players) > _MOST_COLUMNS else []
        cells = [show(value, 4) for value in self.values[position, :_MOST_COLUMNS]]
        return [show(self.thresholds[position]), *cells, *more]


def power_curve(
    game: Game,
    thresholds: Iterable[Any],
    index: Literal["shapley_shubik", "banzhaf", "banzhaf_normalized"] = "shapley_shubik",
    exact: bool = False,
) -> PowerCurve:
    """A power index at many quotas of a voting game, or at many thresholds of any other game.

    At a threshold, a coalition wins when it or any of its subsets is worth at least that much.
    This monotone cover changes nothing in a monotone game. The game is evaluated once, and may
    have up to 28 players; a weighted voting game needs no enumeration.

    Parameters
    ----------
    game : Game
    thresholds : iterable
        Quotas, in any form that `WeightedVotingGame` takes, or worths.
    index : {"shapley_shubik", "banzhaf", "banzhaf_normalized"}
    exact : bool
        Return Fractions.

    Returns
    -------
    PowerCurve

    Examples
    --------
    >>> import cgt
    >>> game = cgt.WeightedVotingGame({"A": 3, "B": 2, "C": 1}, quota=4)
    >>> cgt.power_curve(game, [3, 5, 6], exact=True)
    Shapley-Shubik index
    threshold    A    B    C
    3          2/3  1/6  1/6
    5          1/2  1/2    0
    6          1/3  1/3  1/3
    """
    require_game(game)
    require_choice(index, "index", _NAMES)
    if isinstance(thresholds, str) or not isinstance(thresholds, Iterable):
        raise TypeError(f"thresholds must be a sequence: write [{thresholds!r}]")
    if isinstance(thresholds, Sized) and len(thresholds) * game.n > MAX_CURVE_CELLS:
        raise ValueError(f"thresholds times players must be at most {MAX_CURVE_CELLS:,}")
    levels = list(thresholds)
    if not levels:
        raise ValueError("thresholds is empty")
    weighting = (Shapley if index == "shapley_shubik" else Banzhaf)(
        game.n, exact or game._keeps_type
    )
    relative = index == "banzhaf_normalized"
    values = game._quota_curve(levels, weighting, relative)
    covered = np.zeros(len(levels), dtype=bool)
    if values is None:
        values, covered = _score_curve(game, levels, weighting)
    values = to_result(values, values.dtype == object)
    if relative:
        values = np.array([shares(row) for row in values])
    return PowerCurve(_NAMES[index], game._roster, levels, values, covered)


def _score_curve(game: Game, thresholds: list[Any], weighting: Weighting) -> tuple[Array, Array]:
    levels = as_parameters(thresholds, lambda k: f"threshold number {k + 1}")
    worths = tabulate(game._exact() if weighting.exact else game, "a power curve")
    if keeps_type(worths):
        weighting = weighting.exactly()
        try:
            worths = as_parameters(worths, lambda place: f"the worth of {game._roster.name(place)}")
        except TypeError as error:
            raise TypeError(f"a symbol cannot be compared with a threshold: {error}") from None
    if worths.dtype != np.float64:
        levels = to_exact(levels)
    elif levels.dtype != np.float64:
        levels = levels.astype(float)
    # A worth of 0.1 + 0.7 reaches 0.8, although the floats say otherwise.
    levels = levels - game._rounding_error(worths)
    cover = worths.copy()
    sweep(cover, np.maximum)
    for given, level in zip(thresholds, levels, strict=True):
        if not cover[0] < level <= cover[-1]:
            raise ValueError(
                f"threshold {given} must be above the empty coalition's worth, "
                f"{show(cover[0], None)}, and at most the largest worth, {show(cover[-1], None)}"
            )
    rows, covered = [], np.zeros(len(levels), dtype=bool)
    width = min(len(cover), 1 << 20)
    with Progress(len(levels), "thresholds") as progress:
        for k, level in enumerate(levels.tolist()):
            level = -(-level // 1) if cover.dtype == np.int64 else level
            wins = cover >= level
            covered[k] = np.count_nonzero(wins) > np.count_nonzero(worths >= level)
            blocks = (block.astype(np.int64) for block in wins.reshape(-1, width))
            rows.append(weighting.average(marginal_sums(blocks, game.n)[0]))
            progress.advance()
    return np.array(rows), covered
