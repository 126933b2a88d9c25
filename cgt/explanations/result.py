"""What `explain` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt.core.allocation import look_up, player_index
from cgt.core.display import Tabular, show
from cgt.core.extras import optional
from cgt.core.numbers import Array
from cgt.core.players import Roster
from cgt.estimators.estimate import Estimate, Snapshot, critical_values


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

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw one prediction, as `cgt.plots.plot_waterfall` does."""
        from cgt.plots import plot_waterfall

        return plot_waterfall(self, ax, **options)

    def _title(self) -> str:
        how = "exact" if self.exact else f"estimated by {self.method!r}"
        rows = f"{len(self.values):,} row" + "s" * (len(self.values) > 1)
        return f"Shapley values of {rows}, {how} from {self.evaluations:,} evaluations"

    def _header(self) -> list[str]:
        return ["player", "mean |value|", "mean stderr"]

    def _row(self, position: int) -> list[str]:
        size, error = np.abs(self.values[:, position]).mean(), self.stderr[:, position].mean()
        return [str(self.players[position]), show(size), show(error, 2)]
