"""Each method's least budget, its options, and how to run it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgt.core.limits import MAX_ENUMERATED, TooLargeError
from cgt.estimators import kernel, monte_carlo, permutation
from cgt.estimators.control import LEAST_PILOT, control_variate
from cgt.estimators.estimate import Snapshot
from cgt.estimators.run import Run
from cgt.estimators.stratified import stratified
from cgt.games.function import FunctionGame
from cgt.solutions.semivalues import shapley

MAX_STRATA = 20_000_000


@dataclass(frozen=True)
class Options:
    """The arguments that only some methods take. None means that the user gave none."""

    allocation: Any = None
    pilot: float | None = None
    surrogate: Any = None
    coefficient: float | None = None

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


def _is_neyman(allocation: Any) -> bool:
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
        return 2 * n * players * (2 if _is_neyman(allocation(options)) else 1)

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


def _enumerate(run: Run, _: Options) -> None:
    result = shapley(FunctionGame(run.evaluate, run.n, vectorized=True))
    zeros, run.baseline = np.zeros(len(run.players)), result.baseline
    run.snapshots.append(
        Snapshot(run.evaluate.spent, result.values[run.players], zeros, zeros + np.inf)
    )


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
    "kernel": Method(lambda run, _: kernel.kernel_shap(run), _kernel_least),
}
EXACT = Method(_enumerate, lambda n, *_: 1 << n)


def choose(n: int, budget: int, to_precision: bool) -> str:
    """The method that "auto" stands for."""
    if n <= MAX_ENUMERATED and budget >= 1 << n and (n <= 12 or not to_precision):
        return "exact"
    return "exact" if n <= 3 else "permutation"
