"""What an estimator returns."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from cgt._util.arguments import require_level
from cgt._util.display import show
from cgt._util.extras import optional
from cgt.base.numbers import Array
from cgt.base.saving import Savable
from cgt.results.allocation import Allocation
from cgt.results.table import Table, pandas_index, require_shape


def critical_values(dof: Array, level: float, tests: int = 1) -> Array:
    """How many standard errors an interval reaches to each side."""
    from scipy.special import stdtrit

    require_level(level)
    return stdtrit(np.minimum(dof, 1e9), 1 - (1 - level) / (2 * tests))


class Snapshot(NamedTuple):
    """An estimate part of the way through a run."""

    evaluations: int
    values: Array
    stderr: Array
    dof: Array


@dataclass(frozen=True)
class Trace(Savable):
    """The estimate as the run went on: a row of `values` and `stderr` for each `evaluations`."""

    evaluations: Array
    values: Array
    stderr: Array


@dataclass(frozen=True)
class RankDiagnostics(Savable):
    """The sampled marginal contributions, by player and rank. Unknown entries are NaN."""

    samples: Array
    mean: Array
    std: Array


@dataclass(repr=False, eq=False, kw_only=True)
class Estimate(Allocation):
    """An `Allocation` with error bars.

    Attributes
    ----------
    stderr : numpy.ndarray
        The standard error of each value. It is 0 only if the value is exact.
    dof : numpy.ndarray
        The degrees of freedom of each standard error.
    method : str
        The method that ran, which is "exact" if the game was enumerated.
    evaluations : int
        The coalitions asked for, pilots included.
    cached : int
        How many of them the cache answered.
    converged : bool or None
        Whether the `precision` asked for was reached.
    trace : Trace
        The arrays `evaluations`, `values` and `stderr` at stages of the run.
    ranks : RankDiagnostics or None
        The arrays `samples`, `mean` and `std` by player and rank, from the methods that sample
        marginal contributions.
    details : dict
        What the method chose, such as the control variate's "coefficient".

    Examples
    --------
    >>> import cgt
    >>> college = cgt.games.voting_body("us-electoral-college")
    >>> estimate = cgt.estimate_shapley(college, 50_000, "permutation", rng=0)
    >>> low, high = estimate.interval()
    >>> bool(low[0] < cgt.shapley(college)["California"] < high[0])
    True
    """

    stderr: Array
    dof: Array
    method: str
    evaluations: int
    cached: int = 0
    converged: bool | None = None
    trace: Trace
    ranks: RankDiagnostics | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_shape("stderr", self.stderr, 0, self.players)
        require_shape("dof", self.dof, 0, self.players)

    @classmethod
    def after(cls, snapshots: list[Snapshot], **fields: Any) -> Self:
        """The estimate at the last of some snapshots, with the others as its trace."""
        trace = Trace(*map(np.array, list(zip(*snapshots, strict=True))[:3]))
        return cls(**snapshots[-1]._asdict(), trace=trace, **fields)

    def interval(self, level: float = 0.95, simultaneous: bool = False) -> tuple[Array, Array]:
        """The lower and upper ends of each player's confidence interval.

        Parameters
        ----------
        level : float
            The chance that an interval holds its true value.
        simultaneous : bool
            Make `level` the chance that all do at once, by Bonferroni's correction.

        Returns
        -------
        low, high : numpy.ndarray

        Examples
        --------
        >>> import cgt
        >>> cgt.estimate_shapley(cgt.WeightedVotingGame([1, 1], 2), 1000).interval()
        (array([0.5, 0.5]), array([0.5, 0.5]))
        """
        margin = self.stderr * critical_values(self.dof, level, len(self) if simultaneous else 1)
        return self.values - margin, self.values + margin

    def to_frame(self, level: float = 0.95) -> Any:
        """A pandas DataFrame by player, with the value, its standard error and its interval."""
        low, high = self.interval(level)
        columns = {"value": self.values, "stderr": self.stderr, "low": low, "high": high}
        return optional("pandas", "ml").DataFrame(columns, pandas_index(self.players, "player"))

    def _table(self) -> Table:
        table = super()._table()
        how = "exact" if self.method == "exact" else f"estimated by {self.method!r}"
        short = ", short of the precision asked for" if self.converged is False else ""
        return replace(
            table,
            title=f"{table.title}, {how} from {self.evaluations:,} evaluations{short}",
            columns={**table.columns, "stderr": self.stderr},
            cell_text=lambda column, value: show(value, 2 if column == "stderr" else 6),
        )
