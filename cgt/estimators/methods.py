"""Each method's least budget, its options, and how to run it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt.base.game import Game
from cgt.base.limits import MAX_ENUMERATED, TooLargeError, require_at_most
from cgt.base.numbers import Array, Masks
from cgt.estimators import kernel, monte_carlo, permutation
from cgt.estimators.control import LEAST_PILOT, control_variate
from cgt.estimators.estimate import Snapshot
from cgt.estimators.learned import estimator as learned
from cgt.estimators.learned.target import target_for
from cgt.estimators.run import Run
from cgt.estimators.stratified import stratified
from cgt.solutions.values.semivalues import solve
from cgt.surrogates import conjunctions, gaussian_process, network, single_index
from cgt.surrogates.interface import Surrogate

MAX_STRATA = 20_000_000
MOST_PLAYERS_TO_LEARN = 300


@dataclass(frozen=True)
class Options:
    """The arguments that only some methods take. None means that the user gave none."""

    allocation: Any = None
    pilot: float | None = None
    surrogate: Any = None
    coefficient: float | None = None
    surrogates: Any = None

    @property
    def pilot_share(self) -> float:
        """The share of the budget that a pilot gets."""
        return 0.2 if self.pilot is None else self.pilot

    @property
    def needs_trials(self) -> bool:
        """Whether a control variate must be fitted or weighed."""
        return self.surrogate is None or self.coefficient is None


@dataclass(frozen=True)
class Method:
    """`least(n, players, options)` is the least budget. `overhead` is None without `samples`."""

    run: Callable[[Run, Options], None]
    least: Callable[[int, int, Options], int]
    takes: tuple[str, ...] = ()
    overhead: int | None = None


def is_neyman(allocation: Any) -> bool:
    """Whether an allocation, which may be an array, is "neyman"."""
    return isinstance(allocation, str) and allocation == "neyman"


def _stratified_method(paired: bool, default: str, controlled: bool = False) -> Method:
    def allocation(options: Options) -> Any:
        return default if options.allocation is None else options.allocation

    def sampling_least(n: int, players: int, options: Options) -> int:
        if n * players > MAX_STRATA:
            raise TooLargeError(
                f"{players:,} players at {n:,} ranks are over the limit of {MAX_STRATA:,} strata: "
                "choose fewer with players=, or use method='permutation'"
            )
        return 2 * n * players * (2 if is_neyman(allocation(options)) else 1)

    def least(n: int, players: int, options: Options) -> int:
        return sampling_least(n, players, options) + LEAST_PILOT * (
            controlled and options.needs_trials
        )

    def run(run: Run, options: Options) -> None:
        control = None
        if controlled:
            spare = run.evaluate.left - sampling_least(run.n, len(run.players), options)
            pilot = min(max(round(options.pilot_share * run.evaluate.left), LEAST_PILOT), spare)
            pilot = min(pilot, 40 * run.n + LEAST_PILOT) if run.precision else pilot
            control = control_variate(run, options.surrogate, options.coefficient, pilot)
        stratified(run, paired, allocation(options), options.pilot_share, control)

    takes = (
        "pilot",
        *["allocation"] * (default == "equal"),
        *["surrogate", "coefficient"] * controlled,
    )
    return Method(run, least, takes, overhead=0)


def _named_surrogates(given: Any) -> dict[str, Surrogate]:
    if given is None:
        given = [conjunctions, gaussian_process, single_index, network]
    if not isinstance(given, Iterable) or not all(map(callable, listed := list(given))):
        raise TypeError("surrogates must be a list of functions, such as cgt.surrogates.network")
    names = [getattr(surrogate, "__name__", type(surrogate).__name__) for surrogate in listed]
    unique = len({*names, "linear"}) > len(names)
    return {name if unique else f"{name} {k}": listed[k] for k, name in enumerate(names)}


def _cross_fitted_method(learns: bool) -> Method:
    def least(n: int, players: int, options: Options) -> int:
        if n > learned.MAX_PLAYERS:
            raise TooLargeError(
                f"this method takes at most {learned.MAX_PLAYERS:,} players, not {n:,}"
            )
        return learned.least_budget(n)

    def run(run: Run, options: Options) -> None:
        surrogates = _named_surrogates(options.surrogates) if learns else {}
        learned.cross_fitted(run, target_for(run.weighting, run.n), surrogates)

    return Method(run, least, ("surrogates",) * learns)


class _Evaluated(Game):
    """A run's game without its closed forms, in the evaluator's large batches."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.evaluate.game.players)
        self._run = run

    def _evaluate(self, masks: Masks) -> Array:
        return self._run.evaluate(masks)


def _enumerate(run: Run, _: Options) -> None:
    result = solve(_Evaluated(run), run.weighting(run.n, False))
    zeros, run.baseline = np.zeros(len(run.players)), result.baseline
    run.snapshots.append(
        Snapshot(run.evaluate.spent, result.values[run.players], zeros, zeros + np.inf)
    )


def _exact_least(n: int, players: int, options: Options) -> int:
    require_at_most(n, MAX_ENUMERATED, "method 'exact'", "method='auto' samples")
    return 1 << n


def _kernel_least(n: int, players: int, options: Options) -> int:
    if n > kernel.MAX_PLAYERS:
        raise TooLargeError(
            f"method 'kernel' takes at most {kernel.MAX_PLAYERS:,} players, not {n:,}"
        )
    return min(2 + 2 * (n + kernel.LEAST_SAMPLED_PAIRS), 1 << n)


METHODS = {
    "mc": Method(
        lambda run, _: monte_carlo.monte_carlo(run),
        lambda n, players, _: 1 + 2 * players * monte_carlo.LEAST_SAMPLES,
        overhead=1,
    ),
    "ps": _stratified_method(False, "equal"),
    "neyman": _stratified_method(False, "neyman"),
    "ops": _stratified_method(True, "equal"),
    "ops-cv": _stratified_method(True, "equal", controlled=True),
    "permutation": Method(
        lambda run, _: permutation.permutation_walk(run),
        lambda n, *_: 2 + 2 * (n - 1) * permutation.LEAST_PAIRS,
    ),
    "linear": _cross_fitted_method(learns=False),
    "learned": _cross_fitted_method(learns=True),
    "kernel": Method(lambda run, _: kernel.kernel_shap(run), _kernel_least),
}
EXACT = Method(_enumerate, _exact_least)


def trial_budget(n: int, budget: int, to_precision: bool) -> int | None:
    """What "auto" may spend on sampling to a precision, if it could then still enumerate."""
    worthwhile = to_precision and 12 < n <= MAX_ENUMERATED and budget >= 5 << n - 2
    return 1 << n - 2 if worthwhile else None


def choose(n: int, budget: int) -> str:
    """The method that "auto" stands for."""
    if n <= 3 or (n <= MAX_ENUMERATED and budget >= 1 << n):
        return "exact"
    if n > learned.MAX_PLAYERS:
        return "permutation"
    return "learned" if n <= MOST_PLAYERS_TO_LEARN else "linear"
