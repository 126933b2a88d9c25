"""Choose between enumerating and estimating, and go through the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt._util.arguments import require_count
from cgt._util.jobs import count_workers
from cgt._util.progress import Progress
from cgt.base.game import Game, batch_size_of, measure
from cgt.base.numbers import Array, Masks
from cgt.base.players import Groups
from cgt.base.rounding import Worths
from cgt.estimators.estimate import Estimate, Snapshot
from cgt.estimators.methods import choose
from cgt.estimators.shapley import estimate_shapley
from cgt.models.enumeration import enumerate_rows
from cgt.models.explanation import Explanation
from cgt.models.kinds import is_pandas
from cgt.models.maskers.masker import Masker
from cgt.models.noise import differ, is_noisy
from cgt.models.rows import ManagedRows, RowGame, Rows
from cgt.running.resources import CheckpointLike, resources
from cgt.running.workers import Workers

# Without a budget, a row is enumerated if that takes no more than this.
AFFORDABLE_PLAYERS = 16
AFFORDABLE_PREDICTIONS = 2**21
# Otherwise it gets what the estimators need to be accurate.
BUDGET_PER_PLAYER, LEAST_BUDGET = 40, 1024
# Learning takes about a second for each row and output.
MOST_ROWS_TO_LEARN = 50


class _ActiveGame(Game):
    """A row's game among the players that differ from the background."""

    def __init__(self, game: Game, active: Masks) -> None:
        super().__init__(game.players.coalition(active))
        self._game, self._active = game, active

    @property
    def _batch_size(self) -> int:
        return batch_size_of(self._game)

    def _evaluate(self, masks: Masks) -> Array:
        return self._evaluate_with_errors(masks).values

    def _evaluate_with_errors(self, masks: Masks) -> Worths:
        everyone = np.ones((len(masks), len(self._active)), dtype=bool)
        everyone[:, self._active] = masks
        return measure(self._game, everyone)


def _default_budget(players: int, background: int, method: str, noisy: bool) -> int:
    affordable = players <= AFFORDABLE_PLAYERS and background << players <= AFFORDABLE_PREDICTIONS
    sampled = max(BUDGET_PER_PLAYER * players, LEAST_BUDGET)
    if not (method == "exact" or (affordable and method == "auto")):
        return sampled
    # Noise is measured by seeing each coalition twice.
    return max(2 << players, sampled) if noisy else 1 << players


def _plan(
    masker: Masker, active: Masks, budget: int | None, method: str
) -> tuple[Array, dict[int, int], bool]:
    """The rows to enumerate, the budget of each of the others, and whether noise was seen."""
    counts = active.sum(axis=1).tolist()

    def allowed(players: int, noisy: bool) -> int:
        return budget or _default_budget(players, masker.mixer.rows, method, noisy)

    def covered(players: int) -> bool:
        small = method in ("auto", "exact") and players <= AFFORDABLE_PLAYERS
        return players == 0 or (small and allowed(players, False) >= 1 << players)

    exact = np.array([covered(players) for players in counts])
    # The estimators look for noise themselves.
    noisy = bool(exact.any()) and is_noisy(masker, active, np.flatnonzero(exact))
    if noisy:
        exact = np.equal(counts, 0)
    others = np.flatnonzero(~exact).tolist()
    return np.flatnonzero(exact), {row: allowed(counts[row], noisy) for row in others}, noisy


@dataclass(frozen=True)
class _Job:
    """What the estimates of all rows share. A `hurried` one has too many rows to learn."""

    source: Rows
    active: Masks
    method: str
    hurried: bool
    noisy: bool


def _estimate_noisy(game: Game, budget: int, method: str, seed: Any) -> tuple[Estimate, int]:
    """An estimate with errors, and its cost, even if the estimator's own check misses the noise."""
    spent = 0
    if budget >= 2 << game.n:
        found = estimate_shapley(game, budget, method, seed, n_jobs=1)
        if found.method != "exact":
            return found, found.evaluations
        spent = found.evaluations
    found = estimate_shapley(game, budget - spent, "linear", seed, n_jobs=1)
    if found.method == "exact":
        raise ValueError(f"predict has noise, which a budget of {budget} is too small to measure")
    return found, spent + found.evaluations


def _one_estimate(job: _Job, task: tuple[int, int, int, Any]) -> tuple[Snapshot, float, str]:
    row, output, budget, seed = task
    game = _ActiveGame(RowGame(job.source, row, output), job.active[row])
    usual = choose(game.n, budget)
    if job.noisy and usual == "exact":
        found, spent = _estimate_noisy(game, budget, job.method, seed)
    else:
        method = "linear" if job.hurried and usual == "learned" else job.method
        found = estimate_shapley(game, budget, method, seed, n_jobs=1)
        spent = found.evaluations
    snapshot = Snapshot(spent, found.values, found.stderr, found.dof)
    return snapshot, float(found.baseline), found.method


def _estimate_rows(
    workers: Workers,
    active: Masks,
    budgets: dict[int, int],
    seeds: Array,
    arrays: Array,
    baselines: Array,
) -> tuple[set[str], int]:
    """Fill in these rows' results. Returns the methods that ran, and what they spent."""
    outputs, methods, spent = baselines.shape[1], set(), 0
    tasks = ((row, k, budgets[row], seeds[row]) for row in budgets for k in range(outputs))
    with Progress(len(budgets) * outputs, "rows") as progress:
        for (row, output, *_), (snapshot, baseline, method) in workers.map(_one_estimate, tasks):
            arrays[:, row, active[row], output], baselines[row, output] = snapshot[1:], baseline
            methods.add(method)
            spent += snapshot.evaluations
            progress.advance()
    return methods, spent


def _baseline(masker: Masker, first: Worths, baselines: Array) -> Array:
    """One for all rows, unless the model may have told them apart by their labels."""
    if len(baselines) == 1:
        return baselines[0]
    if not differ(first, baselines, masker.precision).any():
        return first.values[0]
    if masker.mixer.index is None:
        return baselines.mean(axis=0)
    # In a batch like the first, the furthest row has the same last digits unless its label counts.
    furthest = np.abs(baselines - first.values).max(axis=1).argmax(keepdims=True)
    again = masker.means(np.zeros((1, len(masker.roster)), dtype=bool), furthest)
    return baselines if differ(first, again, masker.precision).any() else first.values[0]


def _shown_data(masker: Masker) -> Array:
    data = masker.mixer.table()[:, [block[0] for block in masker.blocks]]
    grouped = [len(block) > 1 for block in masker.blocks]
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
    A feature that equals the background in every row gets exactly 0, and counts in no budget.
    Before enumerating, a few coalitions are evaluated twice, outside the budget. If that shows
    noise, as from dropout, the values are estimated instead.

    Parameters
    ----------
    predict : callable
        Such as a pipeline's `predict` or `predict_proba`.
    X : array_like, DataFrame or sparse matrix
        The rows to explain. The model gets rows of the same kind, as in `MaskedGame`.
    background : array_like, Series, DataFrame or sparse matrix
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
        Which outputs to explain, if there are several. A list or "all" adds an axis. Each is
        a label or a position, as in `MaskedGame`.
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
    budget = None if budget is None else require_count(budget, "budget")
    if isinstance(output, range | np.ndarray) or type(output) is tuple:
        output = list(output)
    masker = Masker(predict, X, background, groups, output, several=True)
    n, rows, local, active = len(masker.roster), masker.instances, Rows(masker), masker.active()
    first = masker.measure(np.zeros((1, n), dtype=bool), np.zeros(1, dtype=np.int64))
    outputs = len(masker.outputs)
    arrays, baselines = np.zeros((3, rows, n, outputs)), np.empty((rows, outputs))
    arrays[2] = np.inf  # The values, their standard errors, and the degrees of freedom of those.
    with resources(n_jobs, checkpoint) as opened:
        source = local if opened.idle else ManagedRows(masker, opened)
        exact_rows, budgets, noisy = _plan(masker, active, budget, method)
        spent = enumerate_rows(source, active, exact_rows, arrays[0], baselines)
        methods: set[str] = set()
        if budgets:
            estimates = len(budgets) * outputs
            hurried = method == "auto" and estimates > MOST_ROWS_TO_LEARN
            seeds = np.random.default_rng(opened.seed(rng)).integers(2**63, size=rows)
            # Workers take whole rows if there are enough, and otherwise coalitions.
            by_row = opened.store is None and estimates >= count_workers(n_jobs)
            job = _Job(local if by_row else source, active, method, hurried, noisy)
            workers = Workers(job, n_jobs if by_row else 1)
            methods, sampled = _estimate_rows(workers, active, budgets, seeds, arrays, baselines)
            spent += sampled
    baseline: Any = _baseline(masker, first, baselines)
    several = isinstance(output, list) or (isinstance(output, str) and output == "all")
    if not several:
        arrays, baseline = (
            arrays[..., 0],
            baseline[:, 0] if baseline.ndim > 1 else float(baseline[0]),
        )
    return Explanation(
        players=masker.roster,
        values=arrays[0],
        stderr=arrays[1],
        dof=arrays[2],
        baseline=baseline,
        method=", ".join(sorted(methods - {"exact"})) or "exact",
        evaluations=spent,
        outputs=masker.outputs if several else None,
        data=_shown_data(masker),
        index=X.index.copy() if is_pandas(X) else range(rows),
    )
