"""Choose how to compute a voting rule's semivalue: the cheapest method that fits.

Costs are estimated from the weights alone, so the choice never depends on the machine.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from cgt.core.limits import ESTIMATOR_HINT, TooLargeError
from cgt.core.numbers import Array, to_result
from cgt.core.progress import Progress
from cgt.core.weighting import Banzhaf, Shapley, Weighting
from cgt.games.voting import chances, counting, halves
from cgt.games.voting.rule import Quota, Rule, Weights, as_array, tallies_in

Method: TypeAlias = tuple[float, Callable[[], Array]]

# Up to here, counting is so quick that loading a compiled kernel would only add a wait.
CLASSROOM_VOTERS = 12
MAX_COST = 1e12
# Floats resolve a voter's power to about 1e-15 of the largest. Below this share, the answer is
# counted exactly if that costs no more than RECOUNT_COST.
FAINT = 1e-7
RECOUNT_COST = 1e9
# Otherwise anything below this share of the largest is rounding noise, and is returned as 0.
RESOLUTION = 1e-13


def _without_bystanders(weights: Weights, quota: int) -> Weights:
    """Weights of 0 for everyone else, if the few heaviest voters settle every vote."""
    undecided, remaining = {0}, sum(weights)
    for weight in sorted(weights, reverse=True):
        if not undecided:
            return tuple(w if w > weight else 0 for w in weights)
        if len(undecided) > 1000:
            break
        remaining -= weight
        totals = undecided | {total + weight for total in undecided}
        undecided = {total for total in totals if quota - remaining <= total < quota}
    return weights


def _simplified(rule: Quota) -> tuple[Quota, bool]:
    """An equivalent rule with small numbers and a low quota, and whether it is the dual."""
    weights, quota, is_dual = rule.weights, rule.quota, False
    if sum(weights) > 10**5:
        weights = _without_bystanders(weights, quota)
    while True:
        if max(weights) > quota:
            weights = tuple(min(weight, quota) for weight in weights)
        if (unit := math.gcd(*weights)) > 1:
            weights, quota = tuple(weight // unit for weight in weights), -(-quota // unit)
        blocking = sum(weights) + 1 - quota
        if blocking >= quota:
            return Quota(weights, quota), is_dual
        quota, is_dual = blocking, not is_dual


def _counting_methods(rule: Rule, weighting: Weighting) -> list[Method]:
    def by_type() -> Array:
        swings, types = counting.swings_by_size(rule)
        return weighting.average(swings)[types]

    if weighting.n <= CLASSROOM_VOTERS:
        return [(0, by_type)]
    methods: list[Method] = [
        (counting.by_size_cost(rule), by_type),
        (halves.cost(rule), lambda: weighting.average(halves.swings_by_size(rule))),
    ]
    if isinstance(rule, Quota) and isinstance(weighting, Banzhaf):
        chance = Fraction(1, 2 ** (weighting.n - 1))
        methods.append(
            (
                counting.total_cost(rule),
                lambda: to_result(counting.total_swings(rule) * chance, weighting.exact),
            )
        )
    return methods


def _cheapest(methods: list[Method]) -> Method:
    return min(methods, key=lambda method: method[0])


def _run(rule: Rule, weighting: Weighting, methods: list[Method]) -> Array:
    cost, compute = _cheapest(methods)
    if cost <= MAX_COST:
        return compute()
    total = max(map(sum, tallies_in(rule)))
    size = f"{total:,}" if total < 10**18 else f"about 1e{round(math.log10(total))}"
    floats = weighting.exact and isinstance(rule, Quota) and sum(rule.weights) <= chances.MAX_CELLS
    raise TooLargeError(
        f"{weighting.n:,} voters with a total weight of {size}, in whole units, are too many to "
        + ("count in integers: floats reach further, " if floats else "solve exactly: ")
        + f"whole weights with fewer digits make a smaller game, and {ESTIMATOR_HINT}"
    )


def _tidy(rule: Quota, weighting: Weighting, power: Array, relative: bool = False) -> Array:
    """Float power in which faint values are right if possible, and null voters have exactly 0."""
    weighted = np.array(rule.weights) > 0
    if power[weighted].min() > FAINT * power.max():
        return power
    cost, recount = _cheapest(_counting_methods(rule, weighting.exactly()))
    if cost <= RECOUNT_COST:
        exact = recount()
        return (exact / exact.max() if relative else exact).astype(float)
    return np.where(counting.null_voters(rule) | (power < RESOLUTION * power.max()), 0.0, power)


def _float_method(rule: Quota, weighting: Weighting, relative: bool) -> Method:
    def shapley() -> Array:
        return _tidy(rule, weighting, chances.shapley_shubik(rule.weights, [rule.quota])[0])

    def banzhaf() -> Array:
        power, scale = chances.banzhaf(rule.weights, rule.quota)
        if relative:
            return _tidy(rule, weighting, power, relative)
        whole = math.floor(scale)
        return _tidy(rule, weighting, np.ldexp(power * 2 ** (scale - whole), whole))

    if isinstance(weighting, Shapley):
        return chances.shapley_cost(rule.weights, [rule.quota]), shapley
    return chances.banzhaf_cost(rule.weights, rule.quota), banzhaf


def _float_methods(rule: Rule, weighting: Weighting, relative: bool = False) -> list[Method]:
    usable = isinstance(weighting, Shapley | Banzhaf) and weighting.n > CLASSROOM_VOTERS
    if isinstance(rule, Quota) and usable and not weighting.exact:
        return [_float_method(rule, weighting, relative)]
    return []


def semivalue(rule: Rule, weighting: Weighting) -> Array:
    """Each voter's semivalue under a rule."""
    given = rule
    if isinstance(rule, Quota):
        rule, is_dual = _simplified(rule)
        weighting = weighting.mirrored() if is_dual else weighting
    methods = _float_methods(rule, weighting)
    if not methods or methods[0][0] > 1e6:  # Pricing the others would take as long as the job.
        methods += _counting_methods(rule, weighting)
    return _run(given, weighting, methods)


def relative_banzhaf(rule: Rule, n: int) -> Array:
    """Floats in proportion to the Banzhaf values, however small those are."""
    given, rule = rule, _simplified(rule)[0] if isinstance(rule, Quota) else rule
    cost, count = _cheapest(_counting_methods(rule, Banzhaf(n, exact=True)))

    def counted() -> Array:
        power = count()
        return (power / power.sum()).astype(float)

    weighting = Banzhaf(n, exact=False)
    return _run(given, weighting, [*_float_methods(rule, weighting, True), (cost, counted)])


def quota_curve(
    weights: Weights, quotas: Sequence[int], weighting: Weighting, relative: bool
) -> Array:
    """The semivalue at each quota; if `relative`, Banzhaf values up to a factor for each."""
    unit = math.gcd(*weights)
    weights = tuple(weight // unit for weight in weights)
    distinct, positions = np.unique(
        as_array([-(-quota // unit) for quota in quotas]), return_inverse=True
    )
    rules = [Quota(weights, quota) for quota in distinct.tolist()]
    if isinstance(weighting, Shapley) and _float_methods(rules[0], weighting):
        # One distribution for each node serves every quota.
        middle = rules[len(rules) // 2]
        separately = len(rules) * _cheapest(_counting_methods(middle, weighting))[0]
        if chances.shapley_cost(weights, distinct.tolist()) <= min(separately, MAX_COST):
            rows = zip(rules, chances.shapley_shubik(weights, distinct.tolist()), strict=True)
            return np.array([_tidy(_simplified(r)[0], weighting, row) for r, row in rows])[
                positions
            ]
    curve = []
    with Progress(len(rules), "quotas") as progress:
        for rule in rules:
            scaled = relative and not weighting.exact
            curve.append(
                relative_banzhaf(rule, weighting.n) if scaled else semivalue(rule, weighting)
            )
            progress.advance()
    return np.array(curve)[positions]
