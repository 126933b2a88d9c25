"""Choose between enumerating and estimating, and go through the rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cgt._util.arguments import require_count
from cgt._util.progress import Progress
from cgt.base.lattice import masks_at
from cgt.base.marginals import marginal_sums_of_columns
from cgt.base.numbers import Array
from cgt.base.players import Groups
from cgt.base.weighting import Shapley
from cgt.estimators.estimate import Snapshot
from cgt.estimators.methods import choose
from cgt.estimators.shapley import estimate_shapley
from cgt.models.explanation import Explanation
from cgt.models.maskers.masker import Masker
from cgt.models.rows import ManagedRows, RowGame, Rows
from cgt.running.resources import CheckpointLike, count_workers, resources
from cgt.running.workers import Workers

# Without a budget, a row is enumerated if that takes no more than this.
AFFORDABLE_PLAYERS = 16
AFFORDABLE_PREDICTIONS = 2**21
# Learning takes about a second for each row and output.
MOST_ROWS_TO_LEARN = 50


def _enumerated(source: Rows, outputs: int) -> Array:
    """Values by row, player and output. Rows share calls, and outputs share predictions."""
    n, rows = source.n, source.masker.instances
    masks, values = masks_at(np.arange(1 << n), n), np.empty((rows, n, outputs))
    step = max(min(source.batch_size * 8, 2**16) >> n, 1)
    with Progress(rows << n, "coalitions") as progress:
        for start in range(0, rows, step):
            which = np.arange(start, min(start + step, rows))
            means = source.means(np.tile(masks, (len(which), 1)), np.repeat(which, len(masks)))
            tables = means.reshape(len(which), len(masks), outputs)
            sums = marginal_sums_of_columns(tables.transpose(1, 0, 2).reshape(len(masks), -1))
            found = Shapley(n, exact=False).average(sums.transpose(0, 2, 1))
            values[which] = found.reshape(n, len(which), outputs).transpose(1, 0, 2)
            progress.advance(len(means))
    return values


def _one_estimate(job: tuple[Rows, int, str], task: tuple[int, int, Any]) -> tuple[Snapshot, str]:
    (source, budget, method), (row, output, seed) = job, task
    found = estimate_shapley(RowGame(source, row, output), budget, method, seed, n_jobs=1)
    return Snapshot(found.evaluations, found.values, found.stderr, found.dof), found.method


def _estimated(
    workers: Workers, seeds: Array, shape: tuple[int, int, int]
) -> tuple[Array, str, int]:
    """The values, standard errors and degrees of freedom; the method; and what it spent."""
    arrays, spent = np.empty((3, *shape)), 0
    tasks = ((row, output, seed) for row, seed in enumerate(seeds) for output in range(shape[2]))
    with Progress(shape[0] * shape[2], "rows") as progress:
        for (row, output, _), result in workers.map(_one_estimate, tasks):
            snapshot, method = result
            arrays[:, row, :, output], spent = snapshot[1:], spent + snapshot.evaluations
            progress.advance()
    return arrays, method, spent


def _shown_data(source: Rows) -> Array:
    data = source.table()[:, [block[0] for block in source.masker.blocks]]
    grouped = [len(block) > 1 for block in source.masker.blocks]
    return np.where(grouped, np.nan, data) if any(grouped) else data


def explain(
    predict: Callable[[Any], Any],
    X: Any,
    background: Any,
    budget: int | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
    checkpoint: CheckpointLike = None,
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
    n_jobs, checkpoint
        As for `estimate_shapley`.
    groups : dict or sequence of iterables, optional
        Features that act as one player, as for `group`.
    output : int, label, list or "all", optional
        Which outputs to explain, if there are several. A list or "all" adds an axis. A number
        is a column's position, also where a classifier's classes are other numbers.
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
    output = (
        list(output) if isinstance(output, range | np.ndarray) or type(output) is tuple else output
    )
    masker = Masker(predict, X, background, groups, output, several=True)
    n, rows, local = len(masker.roster), masker.instances, Rows(masker)
    if budget is None:
        affordable = n <= AFFORDABLE_PLAYERS and masker.mixer.rows << n <= AFFORDABLE_PREDICTIONS
        budget = (
            1 << n if (affordable and method == "auto") or method == "exact" else max(40 * n, 1024)
        )
    budget = require_count(budget, "budget")
    baseline = masker.means(np.zeros((1, n), dtype=bool), np.zeros(1, dtype=np.int64))[0]
    shape = rows, n, len(baseline)
    with resources(n_jobs, checkpoint) as opened:
        source = local if opened.idle else ManagedRows(masker, opened)
        if method in ("auto", "exact") and n <= AFFORDABLE_PLAYERS and budget >= 1 << n:
            values, method, spent = _enumerated(source, len(baseline)), "exact", rows << n
            stderr, dof = np.zeros(shape), np.full(shape, np.inf)
        else:
            many = method == "auto" and rows * len(baseline) > MOST_ROWS_TO_LEARN
            method = "linear" if many and choose(n, budget) == "learned" else method
            seeds = np.random.default_rng(opened.seed(rng)).integers(2**63, size=rows)
            # Workers take whole rows if there are enough, and otherwise coalitions.
            by_row = opened.store is None and rows * len(baseline) >= count_workers(n_jobs)
            pool = Workers((local if by_row else source, budget, method), n_jobs if by_row else 1)
            (values, stderr, dof), method, spent = _estimated(pool, seeds, shape)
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
        masker.roster,
        values,
        stderr,
        dof,
        baseline,
        method,
        spent,
        outputs,
        _shown_data(local),
        index,
    )
