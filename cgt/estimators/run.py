"""What one run of an estimator is given, and what it reports as it goes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.weighting import Weighting
from cgt.estimators.estimate import RankDiagnostics, Snapshot, critical_values
from cgt.estimators.evaluator import Evaluator
from cgt.estimators.moments import Moments

Tag = TypeVar("Tag")

# An event not seen in m samples has a chance below 3/m, at 95% confidence.
_UNSEEN = 3 / 1.96
_TRACE_POINTS = 8
_RARE_DOF = 8
_SAMPLES_TO_GIVE_UP = 3000


@dataclass
class Run:
    """The evaluator, the positions of the players to report, and when to stop."""

    evaluate: Evaluator
    generator: np.random.Generator
    players: Array
    precision: float | None
    level: float
    weighting: type[Weighting]
    baseline: float = np.nan
    snapshots: list[Snapshot] = field(default_factory=list)
    ranks: RankDiagnostics | None = None
    details: dict[str, Any] = field(default_factory=dict)
    _idle: Masks | bool = False

    @property
    def n(self) -> int:
        """The number of players in the game."""
        return self.evaluate.game.n

    def _precise(self) -> Masks:
        _, _, stderr, dof = self.snapshots[-1]
        return stderr * critical_values(dof, self.level) <= (self.precision or 0)

    @property
    def converged(self) -> bool:
        """Whether every interval is as narrow as was asked for."""
        return bool(self._precise().all())

    @property
    def finished(self) -> bool:
        """Whether every interval is narrow enough, or is wide only for fear of unseen events."""
        return self.precision is not None and bool(np.all(self._precise() | self._idle))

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
            if self.finished:
                return

    def guard_flat(
        self, stderr: Array, dof: Array, weight: Array | float, step: float
    ) -> tuple[Array, Array]:
        """Give a sample with no variation the error of an unseen event of size `step`.

        `weight` is the share of one sample in the estimate.
        """
        noise, span = self.evaluate.rounding, self.evaluate.highest - self.evaluate.lowest
        size = next(x for x in (step, span, 1 + 2 * noise) if x > noise)
        flat = stderr <= noise * np.sqrt(weight)
        self._idle = flat & (np.asarray(weight) <= 1 / _SAMPLES_TO_GIVE_UP)
        return np.maximum(flat * _UNSEEN * size * weight, stderr), np.where(flat, np.inf, dof)

    def guard(
        self, stderr: Array, dof: Array, weight: Array | float, step: float
    ) -> tuple[Array, Array]:
        """As `guard_flat`, for players with samples of their own, who learn from each other's."""
        stderr, dof = self.guard_flat(stderr, dof, weight, step)
        varies = np.isfinite(dof)
        # Where several players owe their variance to a few jumps, others may have missed theirs.
        rare = varies & (dof <= _RARE_DOF) & (3 * np.minimum(dof, _RARE_DOF) * weight < 1)
        missed = np.zeros(len(dof), dtype=bool)
        if np.count_nonzero(rare) >= max(2, len(stderr) / 10):
            jump = np.median(stderr[rare] / np.sqrt(np.maximum(dof[rare] / 2, 1)))
            missed = varies & (stderr < jump / 2)
            stderr = np.where(missed, _UNSEEN * jump, stderr)
        if varies.any():  # A sample that missed the tail looks tame, so doubt is shared.
            dof = np.where(varies, np.minimum(dof, 1 / np.mean(1 / dof[varies])), dof)
        return stderr, np.where(missed, np.inf, dof)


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
