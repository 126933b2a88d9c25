"""Run the cross-fitted estimator, and stream any budget past what it can hold."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

import numpy as np

from cgt._util.linear_algebra import one_blas_thread
from cgt.base.numbers import Array, Masks
from cgt.estimators.enumeration import enumerate_all
from cgt.estimators.learned.crossfit import CrossFit
from cgt.estimators.learned.design import draw_sample, least_pairs
from cgt.estimators.learned.pairs import Pairs
from cgt.estimators.learned.stream import Stream, Sums
from cgt.estimators.moments import TINY
from cgt.estimators.quantity import is_shapley
from cgt.estimators.repeated_pairs import RepeatedPairs, plan_repeats
from cgt.estimators.repeats import Error
from cgt.estimators.run import Report, Run
from cgt.estimators.sharing import apportion, at_most
from cgt.estimators.target import target_for
from cgt.estimators.task import Task
from cgt.estimators.unseen import Extremes, in_small_coalitions, range_with_zero
from cgt.surrogates.interface import Surrogate

# Pairs kept for fitting. Further ones only correct the fitted model, and are then forgotten.
MOST_PAIRS = 2**14
_MOST_CELLS = 6_000_000
# A run to a precision fits on this many pairs, or so many a player, and may then stop.
_FIRST_PAIRS, _FIRST_PAIRS_PER_PLAYER = 300, 20
# With one random pair for each player, a leader's error is up to this share of what its extremes
# leave unexplained. It was tuned for coverage on games with Pareto weights.
_MISSED_LEAN = 0.8


def most_kept(task: Task) -> int:
    """The most pairs to fit on."""
    if task.precision:
        return max(_FIRST_PAIRS_PER_PLAYER * task.n, _FIRST_PAIRS)
    return max(min(MOST_PAIRS, _MOST_CELLS // task.n), 4 * task.n)


def _folds(pairs: int, learns: bool) -> int:
    """More folds leave more to learn from, and cost more. Priors alone need little."""
    if not learns:
        return 2
    return 6 if pairs <= 400 else 4 if pairs <= 1300 else 3


def _dof(sums: Sums, rows: int) -> Array:
    """Degrees of freedom of a sum of squares, which fall when a few rows dominate it."""
    concentration = sums.fourths / np.maximum(sums.squares**2, TINY) - 1 / rows
    return np.clip(2 / np.maximum(concentration, TINY), 2, max(rows - 1, 2))


class _Sample:
    """The kept pairs with their fit, and in a noisy game their repeats."""

    def __init__(
        self, run: Run, ends: Array, total: int, surrogates: Mapping[str, Surrogate]
    ) -> None:
        self._run, self.target = run, target_for(run.quantity)
        self.pairs = pairs = Pairs(run.evaluate, run.generator, ends)
        self.repeated: RepeatedPairs | None = None
        repeats = at_most(self.planned_repeats(total), total - least_pairs(run.n))
        # A stratum is repeated in earnest only once it is exhausted.
        wanted = np.where(repeats[1:] >= pairs.populations / 2, pairs.populations, 0)
        variances, fixed = draw_sample(
            pairs, self.target, total - int(repeats.sum()), wanted.astype(np.int64)
        )
        self.shares = self.target.spreads * np.sqrt(variances)
        if run.noisy:
            self.repeated = RepeatedPairs(
                run,
                pairs.evaluate,
                self.target,
                pairs.ends,
                pairs.masks,
                pairs.worths,
                pairs.populations,
            )
            spare = total - len(pairs.strata)
            if spare > repeats.sum():  # Every stratum is exhausted.
                repeats = apportion(repeats + 1.0, spare, repeats, np.full(len(repeats), np.inf))
            self.repeated.grow_within(repeats, spare)
            pairs.ends, pairs.worths = self.repeated.worths[:, 0], self.repeated.worths[:, 1:]
            self._fitted_part = self.repeated.part()
        self._extremes = Extremes(*(pairs.first_and_last() + pairs.set_aside))
        self.fit = CrossFit(pairs, self.target, variances, fixed, run.generator)
        with one_blas_thread():
            self.fit.run(surrogates, _folds(len(pairs.strata), bool(surrogates)))
        terms = self.fit.variance_terms()
        self.sums = Sums(self.fit.values, terms.sum(axis=0), (terms**2).sum(axis=0))

    def planned_repeats(self, total: int) -> Array:
        """Of this many pairs, the repeats of the ends and of each stratum."""
        if not self._run.noisy:
            return np.zeros(len(self.pairs.counts) + 1, dtype=np.int64)
        return plan_repeats(self.target, self.pairs.populations, total, self._run.noise.loudness)

    def _of_thin_sample(self, values: Array, varies: Masks) -> Error:
        """Without any of a leader's small coalitions, the sample is off to one side."""
        n, drawn = self._run.n, len(self.pairs.strata)
        thinness = min(n / max(drawn - n, 1), 1) ** 2 * (1 - drawn / self.pairs.populations.sum())
        leans = np.minimum(self._extremes.leans(values), self.fit.largest_residual)
        return Error(_MISSED_LEAN * thinness * leans * varies, np.full(n, np.inf))

    def report(self, sums: Sums, counts: Array, reliance: Array | float = 1.0) -> Report:
        """The estimate in the game's own units, from these counts of random pairs by stratum."""
        run, fit, pairs, rows = self._run, self.fit, self.pairs, int(counts.sum())
        run.baseline = pairs.ends[0]
        values = fit.unit * sums.values + self.target.constant * (pairs.ends[1] - pairs.ends[0])
        weight = 1 / rows if rows else 0.0
        # A model that fits every row has seen no variation, which is not to say there is none.
        squares = np.where(sums.squares <= fit.negligible**2 * weight, 0, sums.squares)
        error = Error(fit.unit * np.sqrt(squares), _dof(sums, max(rows, 1)))
        misses = np.minimum(self._extremes.misses(values + pairs.set_aside), fit.largest_residual)
        unseen = 1 - pairs.counts / pairs.populations
        error = error.plus(
            in_small_coalitions(self.target, counts, unseen, np.where(squares > 0, misses, 0))
        )
        if is_shapley(run.quantity) and sums is self.sums:  # A streamed sample is not thin.
            error = error.plus(self._of_thin_sample(values + pairs.set_aside, squares > 0))
        if self.repeated is not None:
            values += self.repeated.part() - self._fitted_part
            error = error.plus(self.repeated.error(reliance))
            run.baseline, weight = self.repeated.worths[0, 0], weight or 2 / run.evaluate.spent
        chosen, jump = run.players, range_with_zero(values)
        values += pairs.set_aside
        return run.guard_flat(values[chosen], error.stderr[chosen], error.dof[chosen], weight, jump)


def cross_fitted(run: Run, surrogates: Mapping[str, Surrogate]) -> None:
    """Estimate with a linear control variate and those of `surrogates`."""
    ends, most = run.ends(), most_kept(run.task)
    available = run.evaluate.left // 2
    # What is streamed must reach every stratum twice.
    kept = available if available < most + run.n else most
    sample = _Sample(run, ends, kept, surrogates)
    run.details["weights"] = sample.fit.shares
    run.record(*sample.report(sample.sums, sample.fit.random_counts))
    if sample.fit.random_counts.any() and available > kept and not run.finished:
        _stream(run, sample, kept, available - kept)
    # Every pair has been drawn, and only faint noise stands in the way of the precision.
    if run.noisy and run.precision and run.evaluate.left >= 2**run.n and not run.finished:
        enumerate_all(run)


def _stream(run: Run, sample: _Sample, kept: int, more: int) -> None:
    """Spend `more` pairs in stages, on new ones and on repeats of the exhausted strata."""
    stream = Stream(run, sample.target, sample.pairs, sample.fit, sample.shares, more)
    repeated, spent = sample.repeated, run.evaluate.spent

    def requests(total: int) -> Iterator[tuple[Masks, Masks]]:
        if repeated is None:
            yield from stream.requests(total)
        else:
            room = total - (run.evaluate.spent - spent) // 2
            planned = np.where(repeated.exhausted, sample.planned_repeats(kept + total), 0)
            repeated.grow_within(planned, room - run.n)
            yield from stream.requests(stream.count + total - (run.evaluate.spent - spent) // 2)

    def report() -> Report:
        share = stream.share()
        all_seen = stream.exhausted and run.noisy is False
        counts = np.where(all_seen, 0, stream.counts + sample.fit.random_counts)
        reliance = np.r_[1, np.where(stream.replaced, 1 - share, 1)]
        return sample.report(sample.sums.blend(stream.sums(), share), counts, reliance)

    stages = takewhile(lambda _: not stream.exhausted, run.stages(more, max(kept // 4, run.n)))
    run.sample(map(requests, stages), stream.add, report, apart=True)
