"""Choose how to compute a voting rule's semivalue: the cheapest method that fits.

Costs are estimated from the weights alone, so the choice never depends on the machine.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import compress
from typing import TypeAlias

import numpy as np

from cgt._util.progress import Progress
from cgt.base.limits import ESTIMATOR_HINT, TooLargeError
from cgt.base.numbers import Array, Masks
from cgt.base.weighting import Banzhaf, Shapley, Weighting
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
# Below this share, too few digits are left, and the value is found another way at any cost.
UNRESOLVED = 1e-11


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
        to_block = sum(weights) + 1 - quota
        if to_block >= quota:
            return Quota(weights, quota), is_dual
        quota, is_dual = to_block, not is_dual


def _never_zero(power: Array, matters: Masks) -> Array:
    """The power, with the least float in place of a value that is too small for one."""
    return (
        np.where(matters, np.maximum(power, math.ulp(0)), 0.0) if power.dtype != object else power
    )


def _as_floats(power: Array) -> Array:
    return _never_zero(power.astype(float), power != 0)


def _by_total(rule: Quota, exact: bool) -> Array:
    power = counting.total_swings(rule) * Fraction(1, 2 ** (len(rule.weights) - 1))
    return power if exact else _as_floats(power)


def _counting_methods(rule: Rule, weighting: Weighting) -> list[Method]:
    def by_type() -> Array:
        swings, types = counting.swings_by_size(rule)
        if weighting.exact or weighting.n <= CLASSROOM_VOTERS:
            return weighting.average(swings)[types]
        return _as_floats(weighting.exactly().average(swings))[types]

    if weighting.n <= CLASSROOM_VOTERS:
        return [(0, by_type)]
    methods: list[Method] = [
        (counting.by_size_cost(rule), by_type),
        (halves.cost(rule), lambda: weighting.average(halves.swings_by_size(rule))),
    ]
    if isinstance(rule, Quota) and isinstance(weighting, Banzhaf):
        methods.append((counting.total_cost(rule), partial(_by_total, rule, weighting.exact)))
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


def _recounted(rule: Quota, weighting: Weighting, power: Array) -> Array | None:
    """The exact power, if floats left a voter faint and counting is quick."""
    if power[np.array(rule.weights) > 0].min() > FAINT * power.max():
        return None
    cost, recount = _cheapest(_counting_methods(rule, weighting.exactly()))
    return recount() if cost <= RECOUNT_COST else None


def _unresolved(rule: Quota, power: Array) -> tuple[Masks, Masks]:
    """The voters who are null, and the others whose power is lost in rounding."""
    null, lost = np.array(rule.weights) == 0, power <= UNRESOLVED * power.max()
    if np.any(lost & ~null):
        null = counting.null_voters(rule)
    return null, lost & ~null


def _resolved_shapley(rule: Quota, weighting: Weighting, power: Array) -> Array:
    """Float power in which faint values are right, and only null voters have 0."""
    if (exact := _recounted(rule, weighting, power)) is not None:
        return _as_floats(exact)
    null, lost = _unresolved(rule, power)
    if lost.any():
        return _run(rule, weighting, _counting_methods(rule, weighting))
    return np.where(null, 0.0, power)


def _scaled_banzhaf(rule: Quota) -> tuple[Array, Array]:
    """Banzhaf values as floats and the powers of two that scale them, so that none underflows."""
    n, (power, scale) = len(rule.weights), chances.banzhaf(rule.weights, rule.quota)
    null, lost = _unresolved(rule, power)
    scales = np.full(n, scale)
    if lost.any():
        light = np.array(rule.weights) <= max(compress(rule.weights, lost))
        power[light], scales[light] = _beside_heavy_voters(rule, light)
    return np.where(null, 0.0, power), scales


def _beside_heavy_voters(rule: Quota, light: Masks) -> tuple[Array, Array]:
    """The light voters' power, as a sum over what the heavy ones leave them to bring.

    Each such vote has its own scale, so a rare swing is not lost beside the heavy voters' own.
    """
    weights, heavy = tuple(compress(rule.weights, light)), list(compress(rule.weights, ~light))
    ways = counting.totals_within(heavy, rule.quota - sum(weights), rule.quota)
    votes = {t: _simplified(Quota(weights, rule.quota - t))[0] for t in ways or ()}
    if (
        ways is None
        or sum(chances.banzhaf_cost(v.weights, v.quota) for v in votes.values()) > MAX_COST
    ):
        exact = _run(rule, banzhaf := Banzhaf(len(light), True), _counting_methods(rule, banzhaf))
        bits = [math.log2(x.numerator) - math.log2(x.denominator) if x else -np.inf for x in exact]
        return np.ones(len(weights)), np.array(bits)[light]
    logs = np.full(len(weights), -np.inf)
    for total, vote in votes.items():
        power, scales = _scaled_banzhaf(vote)
        with np.errstate(divide="ignore"):
            logs = np.logaddexp2(logs, np.log2(power) + scales + math.log2(ways[total]))
    return np.ones(len(weights)), logs - len(heavy)


def _float_banzhaf(rule: Quota, weighting: Weighting, relative: bool) -> Array:
    power, scales = _scaled_banzhaf(rule)
    matters, scales = (power > 0) & np.isfinite(scales), np.nan_to_num(scales, neginf=-1e9)
    top = scales[np.argmax(rule.weights)]
    if (exact := _recounted(rule, weighting, power * np.exp2(scales - top))) is not None:
        return _as_floats(exact / exact.sum() if relative else exact)
    scales = scales - top if relative else scales
    whole = np.floor(scales).astype(np.int64)
    values = np.ldexp(power * np.exp2(scales - whole), whole)
    return _never_zero(values / values.sum() if relative else values, matters)


def _float_method(rule: Quota, weighting: Weighting, relative: bool) -> Method:
    def shapley() -> Array:
        power = chances.shapley_shubik(rule.weights, [rule.quota])[0]
        return _resolved_shapley(rule, weighting, power)

    if isinstance(weighting, Shapley):
        return chances.shapley_cost(rule.weights, [rule.quota]), shapley
    cost = chances.banzhaf_cost(rule.weights, rule.quota)
    return cost, partial(_float_banzhaf, rule, weighting, relative)


def _float_methods(rule: Rule, weighting: Weighting, relative: bool = False) -> list[Method]:
    usable = isinstance(weighting, Shapley | Banzhaf) and weighting.n > CLASSROOM_VOTERS
    if isinstance(rule, Quota) and usable and not weighting.exact:
        return [_float_method(rule, weighting, relative)]
    return []


def rule_semivalue(rule: Rule, weighting: Weighting) -> Array:
    """Each voter's semivalue under a rule."""
    given = rule
    if isinstance(rule, Quota):
        rule, is_dual = _simplified(rule)
        weighting = weighting.mirrored() if is_dual else weighting
    methods = _float_methods(rule, weighting)
    if not methods or methods[0][0] > 1e6:  # Pricing the others would take as long as the job.
        methods += _counting_methods(rule, weighting)
    return _run(given, weighting, methods)


def normalised_banzhaf(rule: Rule, n: int) -> Array:
    """The Banzhaf values over their sum, in floats, however small the values are."""
    given, rule = rule, _simplified(rule)[0] if isinstance(rule, Quota) else rule
    cost, count = _cheapest(_counting_methods(rule, Banzhaf(n, exact=True)))

    def counted() -> Array:
        power = count()
        return _as_floats(power / power.sum())

    weighting = Banzhaf(n, exact=False)
    return _run(given, weighting, [*_float_methods(rule, weighting, True), (cost, counted)])


def quota_curve(
    weights: Weights, quotas: Sequence[int], weighting: Weighting, relative: bool
) -> Array:
    """The semivalue at each quota; if `relative`, Banzhaf values over their sum."""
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
            return np.array(
                [_resolved_shapley(_simplified(r)[0], weighting, row) for r, row in rows]
            )[positions]
    curve = []
    with Progress(len(rules), "quotas") as progress:
        for rule in rules:
            scaled = relative and not weighting.exact
            curve.append(
                normalised_banzhaf(rule, weighting.n) if scaled else rule_semivalue(rule, weighting)
            )
            progress.advance()
    return np.array(curve)[positions]
