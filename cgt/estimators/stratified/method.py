"""The base of the methods that stratify by rank."""

from typing import Any, ClassVar

from cgt.base.limits import TooLargeError
from cgt.estimators.method import Method
from cgt.estimators.run import Run
from cgt.estimators.stratified.control import ControlVariate
from cgt.estimators.stratified.estimator import stratified
from cgt.estimators.task import Task, require_between

MAX_STRATA = 20_000_000
# Enough to steer by, at the cost of a fifth of the samples.
_PILOT_SHARE = 0.2


class StratifiedMethod(Method):
    """A subclass sets `paired`, and says which of `allocation` and `pilot` are its options."""

    sample_overhead = 0
    paired: ClassVar[bool] = False
    allocation: Any
    pilot: float | None

    def __post_init__(self) -> None:
        require_between(self.pilot, "pilot", 0, 1)
        if self.pilot is not None and not self._allocates_by("neyman"):
            raise ValueError(f"method {self.name!r} has a pilot only with allocation='neyman'")

    def _allocates_by(self, rule: str) -> bool:
        return isinstance(self.allocation, str) and self.allocation == rule

    @property
    def pilot_share(self) -> float:
        """The share of the budget that a pilot gets."""
        return _PILOT_SHARE if self.pilot is None else self.pilot

    def honours_bounds(self) -> bool:
        """With equal allocation. Otherwise the rank with the fewest samples would set the width."""
        return self._allocates_by("equal")

    def least_budget(self, task: Task) -> int:
        """One sample for each player and rank, and as many again for Neyman's pilot."""
        n, players = task.n, len(task.players)
        if n * players > MAX_STRATA:
            raise TooLargeError(
                f"{players:,} players at {n:,} ranks are over the limit of {MAX_STRATA:,} strata: "
                "choose fewer with players=, or use method='permutation'"
            )
        return 2 * n * players * (2 if self._allocates_by("neyman") else 1)

    def control(self, run: Run) -> ControlVariate | None:
        """What to subtract from the game's contributions."""
        return None

    def run(self, run: Run) -> None:
        """Spend the budget equally on the players."""
        stratified(run, self.paired, self.allocation, self.pilot_share, self.control(run))
