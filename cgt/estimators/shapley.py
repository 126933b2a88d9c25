"""Estimate the Shapley or Banzhaf value from a limited number of evaluations."""

import math
import warnings
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from cgt._util.arguments import require_choice, require_count, require_level
from cgt._util.progress import Progress
from cgt.base.derived import for_sampling, rule_note
from cgt.base.game import Game, require_game
from cgt.base.players import Roster
from cgt.base.weighting import Banzhaf, Shapley, Weighting
from cgt.estimators.estimate import Estimate
from cgt.estimators.evaluator import Evaluator
from cgt.estimators.methods import EXACT, METHODS, Options, choose, is_neyman, trial_budget
from cgt.estimators.run import Run
from cgt.running.resources import CheckpointLike, resources, within

DEFAULT_CEILING = 10_000_000


def _require_between(value: Any, name: str, low: float, high: float) -> None:
    if value is not None and not (isinstance(value, Real) and low < float(value) < high):
        raise ValueError(f"{name} must be a number between {low} and {high}, not {value!r}")


def _budget(budget: Any, samples: Any, precision: Any, method: str, players: int) -> int:
    if samples is None:
        if budget is None and precision is None:
            raise ValueError("give a budget of evaluations, or samples= or precision=")
        return DEFAULT_CEILING if budget is None else require_count(budget, "budget", 0)
    if budget is not None:
        raise ValueError("give budget or samples, not both")
    overhead = METHODS[method].overhead if method in METHODS else None
    if overhead is None:
        raise ValueError(
            f"method {method!r} takes a budget: samples is for the OPS paper's methods"
        )
    return 2 * players * require_count(samples, "samples") + overhead


def estimate_shapley(
    game: Game,
    budget: int | None = None,
    method: str = "auto",
    rng: Any = None,
    n_jobs: int | None = None,
    checkpoint: CheckpointLike = None,
    *,
    samples: int | None = None,
    precision: float | None = None,
    level: float = 0.95,
    players: Iterable[Hashable] | None = None,
    allocation: Any = None,
    pilot: float | None = None,
    surrogate: Any = None,
    coefficient: float | None = None,
    surrogates: Any = None,
    cache: int = 0,
) -> Estimate:
    """Estimate the Shapley value, with standard errors, using nothing but evaluations.

    Parameters
    ----------
    game : Game
    budget : int, optional
        The most coalitions to evaluate, for all players together and pilots included.
    method : str
        "learned" is the most accurate, and takes a second or so of its own. "linear" is its
        cheap form. "auto" is "exact" if the budget covers all coalitions. Otherwise it is
        "learned" up to 300 players, "linear" up to 2,500, and "permutation" past that.
        The OPS paper's methods are "mc" (naive), "ps" (stratified by rank), "neyman" (with a
        pilot that sets the allocation), "ops" (with complementary pairs) and "ops-cv" (with a
        control variate too). The baselines are "permutation" (the antithetic walk) and "kernel"
        (paired KernelSHAP). All but "kernel" are unbiased.
    rng : int or numpy.random.Generator, optional
    n_jobs : int, optional
        Workers that evaluate the game, through joblib. -1 is every core. The result for a
        seed does not depend on their number, if a worth does not depend on its batch.
    checkpoint : path-like or Checkpoint, optional
        A file that keeps the worths as they finish, so that the same call resumes. Without
        `rng`, it keeps the seed too.
    samples : int, optional
        For the paper's methods, in place of `budget`: marginal contributions for each player,
        at two evaluations each.
    precision : float, optional
        Stop once every interval at `level` reaches at most this far to each side. `budget` is
        then a ceiling, of ten million by default, and a warning says if it came first.
        "auto" gives up sampling for enumeration once it has spent a quarter of what that takes.
    level : float
    players : iterable of hashable, optional
        The players to estimate. The paper's methods spend the whole budget on them.
    allocation : {"equal", "neyman"} or array_like, optional
        For "ps", "ops" and "ops-cv": how samples are shared among ranks. An array has the
        shares by rank, for all players or in a row for each. Every rank gets some samples.
    pilot : float, optional
        The share of the budget for a pilot, 0.2 by default.
    surrogate : Game or (Game, values), optional
        For "ops-cv": a cheap game on the same players, with its Shapley values unless `shapley`
        can compute them. The default is fitted to the pilot.
    coefficient : float, optional
        For "ops-cv": the surrogate's weight. By default the pilot sets it, to 0 if the
        surrogate does not help.
    surrogates : list of callable, optional
        For "learned": the models that it tries, in place of those in `cgt.surrogates`.
    cache : int
        Remember the worths of up to this many coalitions. The answer stays the same.

    Returns
    -------
    Estimate

    Raises
    ------
    ValueError
        If the budget is too small for the method. The message gives the least one.

    Examples
    --------
    >>> import cgt
    >>> game = cgt.games.random_coverage(40, rng=0)
    >>> estimate = cgt.estimate_shapley(game, method="ops", precision=0.1, players=[0, 1], rng=0)
    >>> bool(abs(estimate[0] - cgt.shapley(game)[0]) < 0.1)
    True
    """
    require_choice(method, "method", ["auto", "exact", *METHODS])
    options = Options(allocation, pilot, surrogate, coefficient, surrogates)
    return _estimate(
        Shapley,
        game,
        budget,
        method,
        rng,
        n_jobs,
        checkpoint,
        samples,
        precision,
        level,
        players,
        options,
        cache,
    )


def estimate_banzhaf(
    game: Game,
    budget: int | None = None,
    method: str = "auto",
    rng: Any = None,
    n_jobs: int | None = None,
    checkpoint: CheckpointLike = None,
    *,
    precision: float | None = None,
    level: float = 0.95,
    players: Iterable[Hashable] | None = None,
    surrogates: Any = None,
    cache: int = 0,
) -> Estimate:
    """Estimate the raw Banzhaf value, without bias and with standard errors.

    Parameters
    ----------
    game : Game
    budget : int, optional
    method : {"auto", "exact", "learned", "linear"}
    rng, n_jobs, checkpoint, precision, level, players, surrogates, cache
        As for `estimate_shapley`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> import cgt
    >>> game = cgt.games.random_coverage(40, rng=0)
    >>> estimate = cgt.estimate_banzhaf(game, 4000, "linear", rng=0)
    >>> bool(abs(estimate[0] - cgt.banzhaf(game)[0]) < 3 * estimate.stderr[0])
    True
    """
    require_choice(method, "method", ["auto", "exact", "learned", "linear"])
    options = Options(surrogates=surrogates)
    return _estimate(
        Banzhaf,
        game,
        budget,
        method,
        rng,
        n_jobs,
        checkpoint,
        None,
        precision,
        level,
        players,
        options,
        cache,
    )


def _estimate(
    weighting: type[Weighting],
    game: Game,
    budget: int | None,
    method: str,
    rng: Any,
    n_jobs: int | None,
    checkpoint: CheckpointLike,
    samples: int | None,
    precision: float | None,
    level: float,
    players: Iterable[Hashable] | None,
    options: Options,
    cache: int,
) -> Estimate:
    require_game(game)
    require_level(level)
    _require_between(precision, "precision", 0, math.inf)
    _require_between(options.pilot, "pilot", 0, 1)
    _require_between(options.coefficient, "coefficient", -math.inf, math.inf)
    positions = range(game.n) if players is None else game.players.ordered(players)
    roster = game.players if players is None else Roster([game.players[i] for i in positions])
    ceiling = _budget(budget, samples, precision, method, len(roster))

    takes = METHODS[method].takes if method in METHODS else ()
    for name, value in vars(options).items():
        if value is not None and name not in takes:
            raise ValueError(f"method {method!r} takes no {name}")
    if options.pilot is not None and method in ("ps", "ops") and not is_neyman(options.allocation):
        raise ValueError(f"method {method!r} has a pilot only with allocation='neyman'")
    trial = trial_budget(game.n, ceiling, precision is not None and method == "auto")
    chosen = choose(game.n, trial or ceiling) if method == "auto" else method
    if weighting is Banzhaf and chosen == "permutation":
        chosen = "linear"  # The walk has no Banzhaf form, and this one names its limit.
    chosen = "exact" if game.n == 1 else chosen
    game = game if chosen == "exact" else for_sampling(game)
    entry = METHODS.get(chosen, EXACT)
    least = entry.least(game.n, len(roster), options)
    if ceiling < least and samples is not None:
        fewest = math.ceil((least - (entry.overhead or 0)) / (2 * len(roster)))
        raise ValueError(f"samples must be at least {fewest} for method {method!r} on this game")
    if ceiling < least:
        raise ValueError(f"budget must be at least {least} for method {method!r} on this game")

    total, cache = 1 << game.n if chosen == "exact" else ceiling, require_count(cache, "cache", 0)
    with resources(n_jobs, checkpoint) as opened, Progress(total, "evaluations") as progress:
        game = within(opened, game)
        evaluator = Evaluator(game, trial or ceiling, cache, progress)
        run = Run(
            evaluator,
            np.random.default_rng(opened.seed(rng)),
            np.array(positions),
            precision,
            level,
            weighting,
        )
        entry.run(run, options)
        if trial and not run.converged:
            # Enumerating would not remove noise, so such a game starts again with all that is left.
            chosen = chosen if run.details["noisy"] else "exact"
            evaluator.budget, run.details = ceiling, {}
            METHODS.get(chosen, EXACT).run(run, options)
    converged = None if precision is None else run.converged
    if converged is False:
        why = "; the players who miss it showed no variation at all" * run.finished
        message = f"{evaluator.spent:,} evaluations did not reach a precision of {precision}{why}"
        warnings.warn(message, stacklevel=3)
    return Estimate.after(
        run.snapshots,
        name=f"{weighting.__name__} value",
        players=roster,
        baseline=run.baseline + float(evaluator.origin or 0),
        rule=rule_note(game),
        method=chosen,
        ranks=run.ranks,
        details=run.details,
        cached=evaluator.cached,
        converged=converged,
    )
