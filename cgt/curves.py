"""Power at many quotas or thresholds."""

from collections.abc import Hashable, Iterable, Sized
from typing import Any, Literal

import numpy as np

from cgt.core.allocation import look_up, player_index
from cgt.core.arguments import require_choice, require_count
from cgt.core.display import Tabular, show
from cgt.core.extras import optional
from cgt.core.game import Game, require_game
from cgt.core.limits import MAX_TABULATED, require_at_most
from cgt.core.marginals import marginal_sums
from cgt.core.numbers import Array, keeps_type, scalar, to_result
from cgt.core.players import Roster
from cgt.core.progress import Progress
from cgt.core.weighting import Banzhaf, Shapley, Weighting
from cgt.estimators.crossing import RULE, first_crossings
from cgt.estimators.estimate import critical_values
from cgt.games.threshold import Cover
from cgt.running.managed import within
from cgt.running.runner import CheckpointLike, resources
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
    rule : str or None
        How winners were decided, if the monotone cover was needed or the curve is estimated.
    stderr : numpy.ndarray
        The standard errors, which are 0 unless the curve is estimated.
    evaluations : int or None
        What an estimate spent.

    Examples
    --------
    >>> import cgt
    >>> cgt.power_curve(cgt.WeightedVotingGame({"A": 2, "B": 1}, 2), [1, 2, 3])["A"]
    array([0.5, 1. , 0.5])
    """

    def __init__(
        self,
        name: str,
        roster: Roster,
        thresholds: list[Any],
        values: Array,
        covered: Array | None = None,
        orderings: int | None = None,
        evaluations: int | None = None,
    ) -> None:
        self.name, self.players, self._roster = name, roster.labels, roster
        self.thresholds, self.values = tuple(map(scalar, thresholds)), values
        self.covered = np.zeros(len(thresholds), dtype=bool) if covered is None else covered
        self.evaluations, self._orderings = evaluations, orderings
        count, self.stderr = int(self.covered.sum()), np.zeros(values.shape)
        self.rule = (
            f"monotone cover: needed at {count} of {len(self)} thresholds" if count else None
        )
        if orderings:
            # One added pivot and one added miss keep the error above 0 for a share of 0 or 1.
            smoothed = (values * orderings + 1) / (orderings + 2)
            self.rule, self.stderr = RULE, np.sqrt(smoothed * (1 - smoothed) / orderings)

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The lower and upper ends of each value's confidence interval, by Wilson's method."""
        if not self._orderings:
            return self.values, self.values
        z, m = critical_values(np.array(np.inf), level), self._orderings
        middle = self.values + z * z / (2 * m)
        margin = z * np.sqrt(self.values * (1 - self.values) / m + (z / (2 * m)) ** 2)
        low, high = ((middle + sign * margin) / (1 + z * z / m) for sign in (-1, 1))
        return np.where(self.values == 0, 0, low), np.where(self.values == 1, 1, high)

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

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the curves, as `cgt.plots.plot_power_curve` does."""
        from cgt.plots import plot_power_curve

        return plot_power_curve(self, ax, **options)

    def _title(self) -> str:
        error = f", with standard errors up to {show(self.stderr.max(), 2)}" * bool(self._orderings)
        return self.name + (f" ({self.rule})" if self.rule else "") + error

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
    *,
    budget: int | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
    checkpoint: CheckpointLike = None,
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
    budget : int, optional
        Where this many evaluations do not cover all coalitions, estimate the Shapley-Shubik
        index from random orderings. The pivot is then whoever first lifts an ordering to the
        threshold. That gives the same index in a monotone game, and otherwise a close relative.
    rng : int or numpy.random.Generator, optional
    n_jobs, checkpoint
        As for `shapley`.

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
    with resources(n_jobs, checkpoint) as opened:
        return _curve(within(opened, game), levels, index, exact, budget, opened.seed(rng))


def _curve(
    game: Game, levels: list[Any], index: str, exact: bool, budget: int | None, rng: Any
) -> PowerCurve:
    weighting = (Shapley if index == "shapley_shubik" else Banzhaf)(
        game.n, exact or game._keeps_type
    )
    relative = index == "banzhaf_normalized"
    values = game._quota_curve(levels, weighting, relative)
    covered = None
    if (
        values is None
        and budget is not None
        and (game.n > MAX_TABULATED or require_count(budget, "budget") < 1 << game.n)
    ):
        if exact or index != "shapley_shubik":
            raise ValueError("a budget estimates only index='shapley_shubik', and only in floats")
        pivots, orderings, spent = first_crossings(game, levels, budget, rng)
        return PowerCurve(
            _NAMES[index], game._roster, levels, pivots / orderings, None, orderings, spent
        )
    if values is None:
        values, covered = _score_curve(game, levels, weighting)
    values = to_result(values, values.dtype == object)
    if relative:
        values = np.array([shares(row) for row in values])
    return PowerCurve(_NAMES[index], game._roster, levels, values, covered)


def _score_curve(game: Game, thresholds: list[Any], weighting: Weighting) -> tuple[Array, Array]:
    require_at_most(game.n, MAX_TABULATED, "an exact power curve", "pass budget= to estimate it")
    cover = Cover(game._exact() if weighting.exact else game, "an exact power curve")
    weighting = weighting.exactly() if keeps_type(cover.worths) else weighting
    rows, covered = [], np.zeros(len(thresholds), dtype=bool)
    with Progress(len(thresholds), "thresholds") as progress:
        for k, bar in enumerate(cover.bars(thresholds)):
            wins, covered[k] = cover.wins(bar)
            blocks = (block.astype(np.int64) for block in wins.reshape(-1, min(len(wins), 1 << 20)))
            rows.append(weighting.average(marginal_sums(blocks, game.n)[0]))
            progress.advance()
    return np.array(rows), covered
