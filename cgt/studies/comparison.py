"""Compare estimators on one game, over budgets and seeded repetitions."""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt._util.arguments import require_count, require_level
from cgt._util.display import show
from cgt._util.progress import Progress
from cgt.base.derived import DerivedGame, hidden_evaluations
from cgt.base.game import Game, Reader, require_game
from cgt.base.limits import TooLargeError
from cgt.base.numbers import Array, Masks
from cgt.base.players import numbers_by_player
from cgt.base.rounding import Worths, relative_error
from cgt.estimators.estimate import critical_values
from cgt.estimators.ledger import beneath_transforms
from cgt.estimators.method import Method
from cgt.estimators.noise import has_noise, table_allowance
from cgt.estimators.shapley import estimate_shapley
from cgt.games.table import to_table
from cgt.results.table import Drawable, Table, Tabular
from cgt.running.resources import CheckpointLike, resources
from cgt.running.workers import Workers
from cgt.solutions.values.semivalues import shapley

_RESAMPLES = 2000
# The share of an estimate that sums over many samples may lose.
_OWN_ROUNDING = 1e-12
_SHOWN = (
    "method",
    "budget",
    "evaluations",
    "seconds",
    "bias",
    "variance",
    "mse",
    "vrf",
    "width",
    "coverage",
    "p_value",
)


@dataclass(repr=False, eq=False)
class Comparison(Tabular, Drawable):
    """A tidy table with a row for each method and budget. Indexing by name gives a column.

    Figures are means over the players. The columns are:

    - `method`, `budget`, and the mean `evaluations` and `seconds` of a run;
    - `bias`, the root mean square of the mean errors, which has a floor of
      sqrt(variance / repetitions), and `bias_p`, a t-test of them corrected for the players;
    - `variance`, and `mse` with its bootstrap interval `mse_low`, `mse_high`;
    - `vrf`, the first method's variance over this one's, with `vrf_low`, `vrf_high`;
    - the `width` and `coverage` of the method's own intervals, or NaN if it has none;
    - `p_value`, a paired t-test of the squared errors against the first method's, with
      Bonferroni's correction for all such tests in the table.

    Attributes
    ----------
    rows : list of dict
    estimates : dict
        By (method, budget), an array with a row for each repetition.
    truth : numpy.ndarray

    Examples
    --------
    >>> import cgt
    >>> table = cgt.compare_estimators(cgt.games.random_coverage(8, rng=0), ["mc", "ps"], [2000])
    >>> table["method"], bool(table["vrf"][1] > 1)
    (array(['mc', 'ps'], dtype='<U2'), True)
    """

    rows: list[dict[str, Any]]
    estimates: dict[tuple[str, int], Array]
    truth: Array

    def __getitem__(self, column: str) -> Array:
        if column not in self.rows[0]:
            raise KeyError(f"there is no column {column!r}; there are {', '.join(self.rows[0])}")
        return np.array([row[column] for row in self.rows])

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Any:
        return iter(self.rows)

    def _table(self) -> Table:
        return Table(
            f"Estimators over {len(next(iter(self.estimates.values())))} repetitions",
            {column: [row[column] for row in self.rows] for column in self.rows[0]},
            shown=_SHOWN,
            cell_text=lambda _, value: _brief(value),
        )


def _brief(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else show(value, 3)


class _Counted(DerivedGame):
    """A game that hides its structure, and counts its evaluations."""

    def __init__(self, game: Game) -> None:
        super().__init__([game], game.players, game.kind)
        self.count = [0]

    @property
    def stays_here(self) -> bool:
        """The count must stay in this process."""
        return True

    def _derive(self, masks: Masks, read: Reader) -> Worths:
        self.count[0] += len(masks)
        return read(self.inner[0], masks)


@dataclass(frozen=True)
class _Trial:
    values: Array
    interval: tuple[Array, Array] | None
    evaluations: int
    seconds: float


def _vector(values: Any, game: Game, positions: list[int], noun: str) -> Array:
    """Values for the chosen players, from values for them or for everyone."""
    named = values.to_dict() if hasattr(values, "to_dict") else values
    everyone = hasattr(named, "__len__") and len(named) == game.n
    labels = game.players if everyone else [game.players[i] for i in positions]
    numbers = numbers_by_player(named, labels, noun, nonnegative=False)[1].astype(float)
    return numbers[positions] if everyone else numbers


def _trial(
    study: tuple[Game, Mapping[str, Any], list[int], float], run: tuple[int, str, int, Any]
) -> _Trial:
    (game, methods, positions, level), (_, name, budget, seed) = study, run
    method = methods[name]
    generator, start = np.random.default_rng(seed), time.perf_counter()
    if callable(method):
        counted = _Counted(game)
        result, evaluations = method(counted, budget, generator), counted.count[0]
        if evaluations > budget:
            raise ValueError(f"{name!r} used {evaluations:,} evaluations on a budget of {budget:,}")
    else:
        options = method if isinstance(method, Mapping) else {"method": method}
        players = [game.players[i] for i in positions]
        result = estimate_shapley(game, budget, rng=generator, n_jobs=1, players=players, **options)
        evaluations = result.evaluations
    seconds, interval = time.perf_counter() - start, None
    if isinstance(result, tuple) and len(result) == 2 and np.ndim(result[0]) == 1:
        result, stderr = (_vector(part, game, positions, "estimate") for part in result)
        margin = stderr * critical_values(np.array(np.inf), level)
        return _Trial(result, (result - margin, result + margin), evaluations, seconds)
    if hasattr(result, "interval"):
        low, high = (dict(zip(result.players, end, strict=True)) for end in result.interval(level))
        interval = _vector(low, game, positions, "bound"), _vector(high, game, positions, "bound")
    return _Trial(_vector(result, game, positions, "estimate"), interval, evaluations, seconds)


def _p_values(samples: Array, rounding: Array | float) -> Array:
    """Two-sided t-tests that each column has a mean of 0, give or take `rounding`."""
    from scipy.special import stdtr

    means = np.maximum(np.abs(samples.mean(axis=0)) - rounding, 0)
    errors = np.maximum(samples.std(axis=0, ddof=1) / np.sqrt(len(samples)), 1e-150)
    return 2 * stdtr(len(samples) - 1, -means / errors)


def _resampled_variance(values: Array, weights: Array) -> Array:
    centred = values - values.mean(axis=0)
    return np.maximum(
        weights @ (centred**2).mean(axis=1) - ((weights @ centred) ** 2).mean(axis=1), 0
    )


def _summary(
    trials: list[_Trial],
    reference: Array,
    truth: Array,
    rounding: Array,
    weights: Array,
    level: float,
    tests: int,
) -> dict[str, Any]:
    values = np.array([trial.values for trial in trials])
    errors, ends = values - truth, [(1 - level) / 2, (1 + level) / 2]
    squared, variance = (errors**2).mean(axis=1), values.var(axis=0, ddof=1).mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        vrf = reference.var(axis=0, ddof=1).mean() / variance
        ratios = _resampled_variance(reference, weights) / _resampled_variance(values, weights)
    bounds = np.array([t.interval or np.full((2, len(truth)), np.nan) for t in trials])
    covered = (bounds[:, 0] - rounding <= truth) & (truth <= bounds[:, 1] + rounding)
    gains = ((reference - truth) ** 2).mean(axis=1) - squared
    figures = {
        "evaluations": np.mean([trial.evaluations for trial in trials]),
        "seconds": np.mean([trial.seconds for trial in trials]),
        "bias": np.sqrt(np.mean(errors.mean(axis=0) ** 2)),
        "bias_p": min(_p_values(errors, rounding).min() * len(truth), 1),
        "variance": variance,
        "mse": squared.mean(),
        **dict(zip(("mse_low", "mse_high"), np.quantile(weights @ squared, ends), strict=True)),
        "vrf": vrf,
        **dict(
            zip(
                ("vrf_low", "vrf_high"),
                np.quantile(np.nan_to_num(ratios, nan=1, posinf=np.inf), ends, method="nearest"),
                strict=True,
            )
        ),
        "width": np.mean(bounds[:, 1] - bounds[:, 0]),
        "coverage": np.nan if np.isnan(bounds).any() else covered.mean(),
        "p_value": min(_p_values(gains, 0) * tests, 1) if tests else np.nan,
    }
    return {name: float(figure) for name, figure in figures.items()}


def _label(method: Any) -> str:
    return method.name if isinstance(method, Method) else getattr(method, "__name__", str(method))


def _require_no_noise(game: Game) -> None:
    if has_noise(game, 2 * table_allowance(game.n))[0]:
        raise ValueError(
            "the game has noise, so one table of it is not the truth: pass the values of its mean "
            "as truth=, and give any ThresholdGame cover=False"
        )


def _solved(game: Game) -> Any:
    _require_no_noise(game)
    try:
        return shapley(game, n_jobs=1)
    except TooLargeError:
        raise TooLargeError(
            "the game is too large to solve exactly: pass its values as truth="
        ) from None


def _covered(game: Game, truth: Any) -> Game:
    """The table of a game with a monotone cover, which a sampler would swap for the raw rule."""
    if truth is not None:
        raise ValueError(
            "truth may be that of the monotone cover or of the raw rule: leave it out or pass "
            "cgt.to_table(game) for the cover, or give ThresholdGame cover=False for the raw rule"
        )
    _require_no_noise(game)
    return to_table(game, n_jobs=1)


def compare_estimators(
    game: Game,
    methods: Iterable[str | Method | Callable[..., Any]] | Mapping[str, Any],
    budgets: int | Iterable[int],
    repetitions: int = 50,
    *,
    truth: Any = None,
    players: Iterable[Hashable] | None = None,
    level: float = 0.95,
    rng: Any = 0,
    n_jobs: int | None = None,
    checkpoint: CheckpointLike = None,
) -> Comparison:
    """Run estimators at equal budgets, and measure them against the truth and each other.

    Parameters
    ----------
    game : Game
    methods : sequence or dict
        Each is a method or its name, a dict of arguments for `estimate_shapley`, or your own
        function ``f(game, budget, rng)``. That gets a game which counts its evaluations, and
        returns values, a pair (values, stderr) or an `Estimate`. A dict gives the labels. The
        first method is the one that the others are held against.
    budgets : int or iterable of int
    repetitions : int
        Runs for each method and budget. Run k of every method starts from the same seed.
    truth : Allocation, dict or sequence, optional
        The Shapley values. By default they are computed exactly, which a game with noise refuses.
    players : iterable of hashable, optional
        The players to estimate and score.
    level : float
        The confidence of all intervals.
    rng : int or numpy.random.Generator
    n_jobs, checkpoint
        As for `estimate_shapley`. Workers take whole runs. With a checkpoint they take coalitions
        instead, and the `seconds` count only those that were not stored yet.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import cgt
    >>> methods = {"naive": "mc", "tuned": {"method": "ops", "allocation": "neyman"}}
    >>> table = cgt.compare_estimators(cgt.games.random_coverage(10, rng=0), methods, 4000)
    >>> bool(table["p_value"][1] < 0.001)
    True
    """
    require_game(game)
    require_level(level)
    repetitions = require_count(repetitions, "repetitions", 3)
    sizes = [
        require_count(b, "budget")
        for b in (budgets if isinstance(budgets, Iterable) else [budgets])
    ]
    if not isinstance(methods, Mapping):
        alone = isinstance(methods, str | Method) or callable(methods)
        listed: list[Any] = [methods] if alone else list(methods)
        methods = {_label(method): method for method in listed}
        if len(methods) < len(listed):
            raise ValueError("two methods have the same name: label them in a dict")
    if not methods or not sizes:
        raise ValueError("methods and budgets must not be empty")
    positions = list(range(game.n)) if players is None else game.players.ordered(players)
    cells = [(name, size) for size in dict.fromkeys(sizes) for name in methods]
    with resources(n_jobs, checkpoint) as opened:
        costly = beneath_transforms(opened, game)
        generator = np.random.default_rng(opened.seed(rng))
        if hidden_evaluations(game):
            game = costly = _covered(costly, truth)
        truth = _vector(_solved(costly) if truth is None else truth, game, positions, "true value")
        seeds = generator.integers(2**63, size=(repetitions, len(sizes)))
        # One round of everything comes first, so that a bad budget or option fails at once.
        runs = [
            (k, name, size, row[sizes.index(size)])
            for k, row in enumerate(seeds)
            for name, size in cells
        ]
        whole_runs, found = opened.store is None, {}
        workers = Workers(
            (game if whole_runs else costly, methods, positions, level), n_jobs if whole_runs else 1
        )
        with Progress(len(runs), "runs") as progress:
            for run, trial in workers.map(_trial, runs):
                found[run[:3]] = trial
                progress.advance()

    trials = {cell: [found[k, *cell] for k in range(repetitions)] for cell in cells}
    estimates = {cell: np.array([trial.values for trial in done]) for cell, done in trials.items()}
    weights = (
        generator.multinomial(repetitions, np.full(repetitions, 1 / repetitions), _RESAMPLES)
        / repetitions
    )
    # A value has its own rounding, and the last digits of the worths that it is a difference of.
    rounding = _OWN_ROUNDING * np.abs(truth) + relative_error(game.n) * np.abs(truth).sum()
    first, rows = next(iter(methods)), []
    for (name, size), done in trials.items():
        tests = 0 if name == first else len(trials) - len(set(sizes))
        summary = _summary(done, estimates[first, size], truth, rounding, weights, level, tests)
        rows.append({"method": name, "budget": size, **summary})
    return Comparison(rows, estimates, truth)
