"""Paired KernelSHAP: the Shapley value as a weighted least-squares fit.

With z the memberships of S less their mean, half of v(S) - v(N - S) is fitted by the equal split
plus z . beta, where beta sums to 0. Sizes that the budget would exhaust are enumerated, and the
others sampled. Solving a sampled system makes the result consistent but not unbiased.
"""

import math
from collections.abc import Iterator
from itertools import combinations, islice, pairwise

import numpy as np

from cgt.base.draws import random_masks
from cgt.base.numbers import Array, Masks
from cgt.estimators.run import Run

LEAST_SAMPLED_PAIRS = 4
MAX_PLAYERS = 5000


class _Fit:
    """Normal equations of the enumerated and the sampled pairs, and the sandwich variance."""

    def __init__(self, run: Run, gain: float, sampled_mass: float) -> None:
        n, self._run, self._gain, self._mass = run.n, run, gain, sampled_mass
        # The constant matrix pins the sum of beta without touching anything else.
        self._exact = np.c_[np.full((n, n), 1 / n), np.zeros(n)]
        self._sampled, self._count = np.zeros((n, n + 1)), 0
        self._settled = np.zeros((n, n))
        self._recent: list[Array] = []

    def add(self, tag: tuple[Masks, float | None], worths: Array) -> None:
        masks, weight = tag
        shares = masks.mean(axis=1)
        targets = np.subtract(*np.split(worths, 2)) / 2 - (shares - 0.5) * self._gain
        rows = np.c_[masks - shares[:, None], targets]
        if weight is not None:
            self._exact += weight * (rows[:, :-1].T @ rows)
            return
        self._sampled += rows[:, :-1].T @ rows
        self._count += len(rows)
        self._recent.append(rows)
        # Once the fit has settled, residuals hardly change, and their rows can be let go.
        if sum(map(len, self._recent)) > max(2**14, 5 * self._run.n):
            self._settled, self._recent = self._solve()[2], []

    def _solve(self) -> tuple[Array, Array, Array]:
        weight = self._mass / max(self._count, 1)
        system = self._exact + weight * self._sampled
        inverse = np.linalg.inv(system[:, :-1])
        beta, scores = inverse @ system[:, -1], self._settled.copy()
        for rows in self._recent:
            z = rows[:, :-1]
            leverage = weight * np.einsum("ij,ij->i", z @ inverse, z)
            scaled = (
                z * ((rows[:, -1] - z @ beta) / np.maximum(1 - leverage, 1e-6) ** 0.75)[:, None]
            )
            scores += scaled.T @ scaled
        return beta, weight * inverse, scores

    def report(self) -> tuple[Array, Array, Array]:
        beta, bread, scores = self._solve()
        values, players = self._gain / self._run.n + beta, self._run.players
        stderr = np.sqrt(np.maximum(np.einsum("ij,ij->i", bread @ scores, bread), 0))[players]
        dof = np.full(len(players), max(self._count - 1, 1))
        weight = 1 / self._count if self._count else 0.0
        return values[players], *self._run.guard(stderr, dof, weight, np.ptp(np.r_[values, 0]))


def kernel_shap(run: Run) -> None:
    """Spend the budget on complementary pairs, by the Shapley kernel's weights."""
    n, (empty, grand) = run.n, run.evaluate.ends()
    sizes, step = np.arange(1, n // 2 + 1), max(run.evaluate.batch // 2, 1)
    masses = np.where(2 * sizes == n, 0.5, 1) / (sizes * (n - sizes))
    pairs, complete, run.baseline = run.evaluate.left // 2, 0, empty
    for size in sizes.tolist():
        population = math.comb(n, size) // (2 if 2 * size == n else 1)
        spare = 0 if size == n // 2 else LEAST_SAMPLED_PAIRS
        expected = 0 if run.precision else pairs * masses[complete] / masses[complete:].sum()
        if size > 1 and (expected < population or pairs < population + spare):
            break
        pairs, complete = pairs - population, size
    fit = _Fit(run, grand - empty, masses[complete:].sum())

    def paired(masks: Masks, weight: float | None) -> tuple[tuple[Masks, float | None], Masks]:
        return (masks, weight), np.concatenate([masks, ~masks])

    def requests(before: int, after: int) -> Iterator[tuple[tuple[Masks, float | None], Masks]]:
        for size in range(1, complete + 1) if before == 0 else ():
            population = math.comb(n, size) // (2 if 2 * size == n else 1)
            # The first half of the middle size holds one of each complementary pair.
            members = islice(combinations(range(n), size), population)
            while chosen := list(islice(members, step)):
                masks = np.zeros((len(chosen), n), dtype=bool)
                np.put_along_axis(masks, np.array(chosen), True, axis=1)
                yield paired(masks, masses[size - 1] / population)
        for start in range(before, after, step):
            chances = masses[complete:] / masses[complete:].sum()
            drawn = run.generator.choice(sizes[complete:], min(step, after - start), p=chances)
            yield paired(random_masks(run.generator, drawn, n), None)

    stages = run.stages(pairs, first=max(n, 30)) if complete < len(sizes) else [0]
    run.sample((requests(*ends) for ends in pairwise([0, *stages])), fit.add, fit.report)
