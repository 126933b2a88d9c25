"""Explain a model by calling it: choose between enumerating and estimating, row by row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt._util.jobs import count_workers
from cgt._util.progress import Progress
from cgt.base.game import Game, batch_size_of, measure
from cgt.base.limits import TooLargeError
from cgt.base.numbers import Array, Masks
from cgt.base.rounding import Worths
from cgt.base.weighting import INDICES
from cgt.estimators.estimate import Estimate, Snapshot
from cgt.estimators.methods import choose
from cgt.estimators.shapley import estimate_banzhaf, estimate_shapley
from cgt.models.enumeration import enumerate_rows
from cgt.models.explanation import Explanation
from cgt.models.maskers.masker import MaskedModel
from cgt.models.noise import differ, is_noisy
from cgt.models.question import Question, Subject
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
    masker: MaskedModel, active: Masks, budget: int | None, method: str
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
    estimate: Callable[..., Estimate]


def _estimate_noisy(job: _Job, game: Game, budget: int, seed: Any) -> tuple[Estimate, int]:
    """An estimate with errors, and its cost, even if the estimator's own check misses the noise."""
    spent = 0
    if budget >= 2 << game.n:
        found = job.estimate(game, budget, job.method, seed, n_jobs=1)
        if found.method != "exact":
            return found, found.evaluations
        spent = found.evaluations
    found = job.estimate(game, budget - spent, "linear", seed, n_jobs=1)
    if found.method == "exact":
        raise ValueError(f"predict has noise, which a budget of {budget} is too small to measure")
    return found, spent + found.evaluations


def _one_estimate(job: _Job, task: tuple[int, int, int, Any]) -> tuple[Snapshot, float, str]:
    row, output, budget, seed = task
    game = _ActiveGame(RowGame(job.source, row, output), job.active[row])
    usual = choose(game.n, budget)
    if job.noisy and usual == "exact":
        found, spent = _estimate_noisy(job, game, budget, seed)
    else:
        method = "linear" if job.hurried and usual == "learned" else job.method
        found = job.estimate(game, budget, method, seed, n_jobs=1)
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


def _baseline(masker: MaskedModel, first: Worths, baselines: Array) -> Array:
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


def _require_pairs(active: Masks, budgets: dict[int, int], noisy: bool, note: str | None) -> None:
    for row in list(budgets)[:1]:
        if noisy:
            raise ValueError("order=2 needs exact values, but predict has noise")
        raise TooLargeError(
            f"order=2 needs all coalitions of a black box, for up to {AFFORDABLE_PLAYERS} players "
            f"and within the budget and method given, but row {row} has {active[row].sum()}: "
            "groups= makes fewer" + (f" ({note})" if note else "")
        )


def explain_by_calls(
    subject: Subject,
    X: Any,
    background: Any,
    question: Question,
    checkpoint: CheckpointLike,
    note: str | None,
) -> Explanation:
    """The explanation from the model's predictions alone. `note` says why it was not read."""
    budget, method, n_jobs = question.budget, question.method, question.n_jobs
    masker = subject.masked(X, background, question, several=True)
    n, rows, local, active = len(masker.roster), masker.instances, Rows(masker), masker.active()
    first = masker.measure(np.zeros((1, n), dtype=bool), np.zeros(1, dtype=np.int64))
    outputs = len(masker.outputs)
    question.require_room(rows, n, outputs)
    arrays, baselines = np.zeros((3, rows, n, outputs)), np.empty((rows, outputs))
    arrays[2] = np.inf  # The values, their standard errors, and the degrees of freedom of those.
    pairs = np.zeros((rows, n, n, outputs)) if question.order == 2 else None
    with resources(n_jobs, checkpoint) as opened:
        source = local if opened.idle else ManagedRows(masker, opened)
        planned = "exact" if pairs is not None and method == "auto" else method
        exact_rows, budgets, noisy = _plan(masker, active, budget, planned)
        if pairs is not None:
            _require_pairs(active, budgets, noisy, note)
        weighting = INDICES[question.index]
        spent = enumerate_rows(source, active, exact_rows, weighting, arrays[0], baselines, pairs)
        methods: set[str] = set()
        if budgets:
            estimates = len(budgets) * outputs
            hurried = method == "auto" and estimates > MOST_ROWS_TO_LEARN
            seeds = np.random.default_rng(opened.seed(question.rng)).integers(2**63, size=rows)
            # Workers take whole rows if there are enough, and otherwise coalitions.
            by_row = opened.store is None and estimates >= count_workers(n_jobs)
            estimate = estimate_shapley if question.index == "shapley" else estimate_banzhaf
            job = _Job(local if by_row else source, active, method, hurried, noisy, estimate)
            workers = Workers(job, n_jobs if by_row else 1)
            methods, sampled = _estimate_rows(workers, active, budgets, seeds, arrays, baselines)
            spent += sampled
    return subject.explanation(
        question,
        X,
        masker.mixer.table(),
        masker.roster,
        masker.blocks,
        masker.outputs,
        values=arrays[0],
        stderr=arrays[1],
        dof=arrays[2],
        baseline=_baseline(masker, first, baselines),
        pairs=pairs,
        method=", ".join(sorted(methods - {"exact"})) or "exact",
        evaluations=spent,
        note=note,
        **masker.mixer.details(),
    )
