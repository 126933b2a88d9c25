"""Explain many predictions of a model at once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt.core.allocation import look_up, player_index
from cgt.core.arguments import require_count
from cgt.core.display import Tabular, show
from cgt.core.enumeration import masks_at
from cgt.core.extras import optional
from cgt.core.game import Game
from cgt.core.marginals import marginal_sums_of_columns
from cgt.core.numbers import Array, Masks, as_numbers
from cgt.core.players import Groups, Roster
from cgt.core.progress import Progress
from cgt.core.weighting import Shapley
from cgt.estimators.estimate import Estimate, Snapshot, critical_values
from cgt.estimators.methods import choose
from cgt.estimators.shapley import estimate_shapley
from cgt.games.models.masker import Masker

# Without a budget, a row is enumerated if that takes no more than this.
AFFORDABLE_PLAYERS = 16
AFFORDABLE_PREDICTIONS = 2**21
# Learning takes about a second for each row and output.
MOST_ROWS_TO_LEARN = 50


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Tabular):
    """Shapley values for many rows. It prints each feature's mean absolute value.

    Attributes
    ----------
    values, stderr, dof : numpy.ndarray, shape (rows, n)
        With several outputs there is a third axis for them. `stderr` is 0 where exact.
    baseline : float or numpy.ndarray
        The mean prediction on the background, for each output if there are several.
    method : str
        "exact", or the estimator that ran.
    evaluations : int
        The coalitions evaluated for all rows together.
    outputs : tuple or None
        The labels of the outputs, if there are several.
    data : numpy.ndarray, shape (rows, n)
        The features' values, with NaN for a group.
    index : sequence
        The rows' labels.

    Examples
    --------
    >>> import cgt
    >>> explanation = cgt.explain(lambda rows: rows @ [1, 10], [[1, 1], [2, -3]], [0, 0])
    >>> explanation.row(1).to_dict(), explanation[1]
    ({0: 2.0, 1: -30.0}, array([ 10., -30.]))
    """

    values: Array
    stderr: Array
    dof: Array
    baseline: Any
    method: str
    evaluations: int
    outputs: tuple[Hashable, ...] | None
    data: Array
    index: Any
    _roster: Roster

    @property
    def players(self) -> tuple[Hashable, ...]:
        """The labels of the features or groups."""
        return self._roster.labels

    @property
    def exact(self) -> bool:
        """Whether all coalitions were enumerated."""
        return self.method == "exact"

    def __getitem__(self, player: Hashable) -> Array:
        return self.values[:, look_up(self._roster, player)]

    def __len__(self) -> int:
        return len(self.players)

    def __iter__(self) -> Any:
        return iter(self.players)

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The lower and upper ends of each value's confidence interval."""
        margin = self.stderr * critical_values(self.dof, level)
        return self.values - margin, self.values + margin

    def row(self, position: int, output: Hashable | None = None) -> Estimate:
        """The explanation of one row, by position, and of one output if there are several."""
        column = () if self.outputs is None else (Roster(self.outputs, "output").position(output),)
        arrays = (array[position][:, *column] for array in (self.values, self.stderr, self.dof))
        snapshot = Snapshot(self.evaluations // len(self.values), *arrays)
        baseline = np.asarray(self.baseline)[column]
        return Estimate("Shapley value", self._roster, float(baseline), self.method, [snapshot])

    def to_pandas(self) -> Any:
        """The values as a DataFrame, with a column for each feature, or each output and feature."""
        pandas, columns = optional("pandas", "ml"), player_index(self._roster)
        if self.outputs is None:
            return pandas.DataFrame(self.values, self.index, columns, copy=True)
        frames = [pandas.DataFrame(v, self.index, columns) for v in np.moveaxis(self.values, 2, 0)]
        return pandas.concat(frames, axis=1, keys=self.outputs, names=["output"])

    def to_shap(self) -> Any:
        """A ``shap.Explanation``, for shap's plots."""
        return optional("shap", None).Explanation(
            self.values.copy(),
            base_values=np.array([self.baseline] * len(self.values)),
            data=self.data.copy(),
            feature_names=list(map(str, self.players)),
            output_names=None if self.outputs is None else list(map(str, self.outputs)),
            error_std=None if self.exact else self.stderr.copy(),
        )

    def _title(self) -> str:
        how = "exact" if self.exact else f"estimated by {self.method!r}"
        rows = f"{len(self.values):,} row" + "s" * (len(self.values) > 1)
        return f"Shapley values of {rows}, {how} from {self.evaluations:,} evaluations"

    def _header(self) -> list[str]:
        return ["player", "mean |value|", "mean stderr"]

    def _row(self, position: int) -> list[str]:
        size, error = np.abs(self.values[:, position]).mean(), self.stderr[:, position].mean()
        return [str(self.players[position]), show(size), show(error, 2)]


class _RowGame(Game):
    """The masked game of one row and one output."""

    def __init__(self, masker: Masker, row: int, output: int) -> None:
        super().__init__(masker.roster)
        self._masker, self._row, self._output = masker, row, output

    @property
    def _batch_size(self) -> int:
        return self._masker.batch_size

    @property
    def _precision(self) -> float:
        return self._masker.precision

    def _evaluate(self, masks: Masks) -> Array:
        return self._masker.means(masks, np.full(len(masks), self._row))[:, self._output]


def _enumerated(masker: Masker, outputs: int) -> Array:
    """Values by row, player and output. Rows share calls, and outputs share predictions."""
    n, rows = len(masker.roster), masker.instances
    masks, values = masks_at(np.arange(1 << n), n), np.empty((rows, n, outputs))
    step = max(min(masker.batch_size * 8, 2**16) >> n, 1)
    with Progress(rows, "rows") as progress:
        for start in range(0, rows, step):
            which = np.arange(start, min(start + step, rows))
            means = masker.means(np.tile(masks, (len(which), 1)), np.repeat(which, len(masks)))

            def describe(k: int, start: int = start) -> str:
                row, place = divmod(k // outputs, len(masks))
                return f"the prediction for row {start + row} with {masker.roster.name(place)}"

            tables = as_numbers(means, describe).reshape(len(which), len(masks), outputs)
            sums = marginal_sums_of_columns(tables.transpose(1, 0, 2).reshape(len(masks), -1))
            found = Shapley(n, exact=False).average(sums.transpose(0, 2, 1))
            values[which] = found.reshape(n, len(which), outputs).transpose(1, 0, 2)
            progress.advance(len(which))
    return values


def _shown_data(masker: Masker) -> Array:
    rows, width = masker.instances, len(masker.mixer.features)
    table = np.asarray(masker.mixer.mix(np.ones((rows, width), dtype=bool), np.arange(rows), 0, 1))
    data = table[:, [block[0] for block in masker.blocks]]
    grouped = [len(block) > 1 for block in masker.blocks]
    return np.where(grouped, np.nan, data) if any(grouped) else data


def explain(
    predict: Callable[[Any], Any],
    X: Any,
    background: Any,
    budget: int | None = None,
    rng: Any = None,
    *,
    groups: Groups | None = None,
    output: Any = None,
    method: str = "auto",
) -> Explanation:
    """The Shapley values of the features for each row, as in `MaskedGame`.

    Each row's values add up to its prediction less the mean prediction on the background.

    Parameters
    ----------
    predict : callable
        Such as a pipeline's `predict` or `predict_proba`.
    X : array_like or DataFrame
        The rows to explain.
    background : array_like, Series or DataFrame
        One baseline row, or several. All are used, and the cost grows with their number.
    budget : int, optional
        Coalitions to evaluate for each row and output. If it covers them all, the values are
        exact. By default they are exact for up to 16 features if that takes at most 2^21
        predictions a row. Otherwise the budget is 40 a feature, and at least 1,024.
    rng : int or numpy.random.Generator, optional
    groups : dict or sequence of iterables, optional
        Features that act as one player, as for `group`.
    output : int, label, list or "all", optional
        Which outputs to explain, if there are several. A list or "all" adds an axis.
    method : str
        As for `estimate_shapley`. "learned" takes about a second a row, so "auto" picks
        "linear" in its place for more than 50 rows, counting each output as a row.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> import cgt
    >>> cgt.explain(lambda rows: rows[:, 0] * rows[:, 1], [[2, 3], [4, 1]], [0, 0]).values
    array([[3., 3.],
           [2., 2.]])
    """
    masker = Masker(predict, X, background, groups, output, several=True)
    n, rows, generator = len(masker.roster), masker.instances, np.random.default_rng(rng)
    if budget is None:
        affordable = n <= AFFORDABLE_PLAYERS and masker.mixer.rows << n <= AFFORDABLE_PREDICTIONS
        budget = 1 << n if affordable and method == "auto" else max(40 * n, 1024)
    budget = require_count(budget, "budget")
    baseline = masker.means(np.zeros((1, n), dtype=bool), np.zeros(1, dtype=np.int64))[0]
    shape = rows, n, len(baseline)
    values, stderr, dof = np.empty(shape), np.zeros(shape), np.full(shape, np.inf)
    if method == "auto" and n <= AFFORDABLE_PLAYERS and budget >= 1 << n:
        values, method, spent = _enumerated(masker, len(baseline)), "exact", rows << n
    else:
        spent, asked = 0, method
        if method == "auto" and rows * len(baseline) > MOST_ROWS_TO_LEARN:
            asked = "linear" if choose(n, budget) == "learned" else method
        with Progress(rows, "rows") as progress:
            for row, seed in enumerate(generator.integers(2**63, size=rows)):
                for k in range(len(baseline)):
                    found = estimate_shapley(_RowGame(masker, row, k), budget, asked, seed)
                    values[row, :, k], stderr[row, :, k], dof[row, :, k] = (
                        found.values,
                        found.stderr,
                        found.dof,
                    )
                    spent, method = spent + found.evaluations, found.method
                progress.advance()
    several = isinstance(output, list) or (isinstance(output, str) and output == "all")
    if not several:
        values, stderr, dof, baseline = (
            values[..., 0],
            stderr[..., 0],
            dof[..., 0],
            float(baseline[0]),
        )
    index = X.index.copy() if hasattr(X, "columns") else range(rows)
    outputs = masker.outputs if several else None
    return Explanation(
        values,
        stderr,
        dof,
        baseline,
        method,
        spent,
        outputs,
        _shown_data(masker),
        index,
        masker.roster,
    )
