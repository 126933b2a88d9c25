"""What one run of an estimator is given, and what it reports as it goes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from cgt.core.numbers import Array, Masks
from cgt.estimators.estimate import RankDiagnostics, Snapshot, critical_values
from cgt.estimators.evaluator import Evaluator
from cgt.estimators.moments import Moments

Tag = TypeVar("Tag")

# An event not seen in m samples has a chance below 3/m, at 95% confidence.
_UNSEEN = 3 / 1.96
_TRACE_POINTS = 8


@dataclass
class Run:
    """The evaluator, the positions of the players to report, and when to stop."""

    evaluate: Evaluator
    generator: np.random.Generator
    players: Array
    precision: float | None
    level: float
    baseline: float = np.nan
    snapshots: list[Snapshot] = field(default_factory=list)
    ranks: RankDiagnostics | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def n(self) -> int:
        """The number of players in the game."""
        return self.evaluate.game.n

    @property
    def converged(self) -> bool:
        """Whether every interval is as narrow as was asked for."""
        if self.precision is None or not self.snapshots:
            return False
        _, _, stderr, dof = self.snapshots[-1]
        return bool(np.all(stderr * critical_values(dof, self.level) <= self.precision))

    def stages(self, total: int, first: int) -> list[int]:
        """Growing sample sizes up to `total`, at which to report and perhaps to stop."""
        growth = 2 if self.precision is None else 1.25
        sizes = [total]
        while sizes[-1] / growth >= first and (self.precision or len(sizes) < _TRACE_POINTS):
            sizes.append(int(sizes[-1] / growth))
        return sizes[::-1]

    def sample(
        self,
        stages: Iterable[Iterable[tuple[Tag, Masks]]],
        add: Callable[[Tag, Array], None],
        report: Callable[[], tuple[Array, Array, Array]],
    ) -> None:
        """Evaluate each stage's requests, and record the estimate after it, until converged."""
        nothing = np.zeros((0, self.n), dtype=bool)

        def marked(group: Iterable[Iterable[tuple[Tag, Masks]]]) -> Iterator[tuple[Any, Masks]]:
            for stage in group:
                yield from stage
                yield None, nothing

        spent = self.evaluate.spent
        # Stages may share a batch only if the run cannot stop between them.
        for group in [stages] if self.precision is None else ([stage] for stage in stages):
            for tag, worths in self.evaluate.stream(marked(group)):
                spent += len(worths)
                if tag is None:
                    self.snapshots.append(Snapshot(spent, *report()))
                else:
                    add(tag, worths)
            if self.converged:
                return

    def guard(
        self, stderr: Array, dof: Array, weight: Array | float, step: float
    ) -> tuple[Array, Array]:
        """Give a sample without variation the error that an unseen rare event could cause.

        `weight` is the share of one sample in the estimate, and `step` the range of the marginal
        contributions seen, which stands in for the size of that event.
        """
        low, high, noise = self.evaluate.lowest, self.evaluate.highest, self.evaluate.rounding
        size = next(x for x in (step, high - low, abs(high), np.inf) if x > noise)
        floor = _UNSEEN * (1.0 if size == np.inf else size) * weight
        flat = stderr <= noise * np.sqrt(weight)
        return np.where(flat, np.maximum(floor, stderr), stderr), np.where(flat, np.inf, dof)


class RankRecorder:
    """Marginal contributions by player and rank, for diagnostics."""

    MOST_CELLS = 20_000_000

    def __init__(self, players: int, n: int) -> None:
        self._n = n
        self._moments = Moments((players, n)) if players * n <= self.MOST_CELLS else None
        self._low = self._high = 0.0

    @property
    def step(self) -> float:
        """The range of the contributions, and of 0."""
        return self._high - self._low

    def add(self, players: Array, ranks: Array, contributions: Array) -> None:
        """Record contributions."""
        if len(contributions):
            self._low = min(self._low, contributions.min())
            self._high = max(self._high, contributions.max())
            if self._moments is not None:
                self._moments.add(players * self._n + ranks, contributions)

    def diagnostics(self) -> RankDiagnostics | None:
        """What was recorded, unless there were too many players to keep it."""
        if self._moments is None:
            return None
        count = self._moments.count.astype(np.int64)
        mean = np.where(count > 0, self._moments.mean, np.nan)
        return RankDiagnostics(count, mean, np.where(count > 1, self._moments.spread, np.nan))
