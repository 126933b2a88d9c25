"""Run the cross-fitted estimator, and stream any budget past what it can hold."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from cgt._util.linear_algebra import one_blas_thread
from cgt.base.draws import random_masks
from cgt.base.numbers import Array, Masks
from cgt.estimators.estimate import Snapshot
from cgt.estimators.learned.crossfit import CrossFit
from cgt.estimators.learned.design import apportion, draw_sample, least_pairs
from cgt.estimators.learned.ends import measure_ends
from cgt.estimators.learned.pairs import Pairs
from cgt.estimators.learned.target import Target
from cgt.estimators.marginals import cells_in_batches
from cgt.estimators.run import Run
from cgt.surrogates.interface import Surrogate

MAX_PLAYERS = 2500
# Pairs kept for fitting. Further ones only correct the fitted model, and are then forgotten.
MOST_PAIRS = 2**14
_MOST_CELLS = 6_000_000


def least_budget(n: int) -> int:
    """The two ends, and both halves of the fewest pairs."""
    return 2 + 2 * least_pairs(n)


def _folds(pairs: int, learns: bool) -> int:
    """More folds leave more to learn from, and cost more. Priors alone need little."""
    if not learns:
        return 2
    return 6 if pairs <= 400 else 4 if pairs <= 1300 else 3


def _dof(squares: Array, fourths: Array, rows: int) -> Array:
    """Degrees of freedom of a sum of squares, which fall when a few rows dominate it."""
    concentration = fourths / np.maximum(squares**2, 1e-300) - 1 / rows
    return np.clip(2 / np.maximum(concentration, 1e-300), 2, max(rows - 1, 2))


def cross_fitted(run: Run, target: Target, surrogates: Mapping[str, Surrogate]) -> None:
    """Estimate the target with a linear control variate and those of `surrogates`."""
    n, budget = run.n, run.evaluate.left
    # A budget that covers every coalition once is spent on just that.
    spare = 0 if 0 <= budget - 2**n < 2 else budget - least_budget(n)
    ends = measure_ends(
        run.evaluate, spare * (n > 3), min(budget, 400 * n) if run.precision else budget
    )
    available, pairs = run.evaluate.left // 2, Pairs(run.evaluate, run.generator)
    most = max(20 * n, 300) if run.precision else max(min(MOST_PAIRS, _MOST_CELLS // n), 4 * n)
    # What is streamed must reach every stratum twice.
    kept = available if available < most + n else most
    noise, fixed = draw_sample(pairs, target, ends.worths, kept, ends.noisy)
    fit = CrossFit(pairs, target, noise, fixed, run.generator)
    with one_blas_thread():
        fit.run(surrogates, _folds(len(pairs.strata), bool(surrogates)))
    run.baseline, run.details = ends.worths[0], {"weights": fit.shares, "noisy": ends.noisy}

    terms, rows = fit.variance_terms(), fit.random_rows
    first = fit.values, terms.sum(axis=0), (terms**2).sum(axis=0)

    def report(
        values: Array, squares: Array, fourths: Array, count: int
    ) -> tuple[Array, Array, Array]:
        values = fit.unit * values + target.constant * (ends.worths[1] - ends.worths[0])
        from_ends = ends.variance * (target.constant / fit.unit) ** 2
        squares, fourths = squares + from_ends, fourths + 2 * from_ends**2 / ends.draws
        stderr, dof = fit.unit * np.sqrt(squares), _dof(squares, fourths, max(count, 1))
        chosen, weight = run.players, 1 / count if count else 0.0
        # A model that fits every row has seen no variation, which is not to say there is none.
        stderr[squares <= fit.negligible**2 * weight] = 0
        return values[chosen], *run.guard_flat(
            stderr[chosen], dof[chosen], weight, np.ptp(np.r_[values, 0])
        )

    run.snapshots.append(Snapshot(run.evaluate.spent, *report(*first, rows)))
    if rows and available > kept and not run.finished:
        stream = _Stream(run, target, fit, target.spreads * np.sqrt(noise))

        def pooled() -> tuple[Array, Array, Array]:
            share = stream.count / (stream.count + rows)
            parts = zip(first, stream.totals(), (1, 2, 4), strict=True)
            values, squares, fourths = ((1 - share) ** k * a + share**k * b for a, b, k in parts)
            return report(values, squares, fourths, stream.count + rows)

        stages = run.stages(available - kept, first=max(kept // 4, n))
        run.sample((stream.requests(*span) for span in pairwise([0, *stages])), stream.add, pooled)


class _Stream:
    """Independent pairs, which measure the error of a model that is now fixed."""

    def __init__(self, run: Run, target: Target, fit: CrossFit, shares: Array) -> None:
        self._run, self._target, self._fit, self._shares = run, target, fit, shares
        self._known = sum(
            weight * model.moments(np.outer(model.fit.coefficients, np.ones(len(shares))), target)
            for model, weight in fit.mixture
        )
        self._asked, self._counts = np.zeros((2, len(shares)), dtype=np.int64)
        self._sums = np.zeros((3, len(shares), run.n))

    @property
    def count(self) -> int:
        return int(self._counts.sum())

    def requests(self, before: int, after: int) -> Iterator[tuple[Masks, Masks]]:
        counts = apportion(
            self._shares, after, np.maximum(self._asked, 2), np.full(len(self._shares), np.inf)
        )
        new, self._asked = counts - self._asked, counts
        for strata in cells_in_batches(new, min(self._run.evaluate.batch // 2, 2048) or 1):
            masks = random_masks(self._run.generator, strata + 1, self._run.n)
            yield masks, np.vstack([masks, ~masks])

    def add(self, masks: Masks, worths: Array) -> None:
        strata = masks.sum(axis=1) - 1
        residuals = np.subtract(*np.split(worths, 2)) / self._fit.unit
        residuals -= sum(
            weight * model.predict(masks, strata) for model, weight in self._fit.mixture
        )
        terms = residuals[:, None] * self._target.weights(masks, strata)
        present, starts, counts = np.unique(strata, return_index=True, return_counts=True)
        squares = terms * terms
        self._sums[:, present] += np.add.reduceat(
            [terms, squares, squares * squares], starts, axis=1
        )
        self._counts[present] += counts

    def totals(self) -> tuple[Array, Array, Array]:
        """The estimate, its variance, and the sum of the squares of the variance's terms."""
        counts, (plain, squares, fourths) = self._counts[:, None].astype(float), self._sums
        variances = np.maximum(squares - plain**2 / counts, 0) / (counts * (counts - 1))
        return (
            self._known + (plain / counts).sum(axis=0),
            variances.sum(axis=0),
            (fourths / counts**4).sum(axis=0),
        )
