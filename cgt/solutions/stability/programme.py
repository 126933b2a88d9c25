"""The sequence of linear programmes that lower the largest excess, on HiGHS."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np

from cgt.base.lattice import masks_at
from cgt.base.numbers import Array, Number, to_result
from cgt.solutions.stability.simplex import Basis, Row
from cgt.solutions.stability.span import Span
from cgt.solutions.stability.surplus import TOLERANCE, Surplus


@dataclass(frozen=True)
class Round:
    """The least excess `level` of the open coalitions, a payoff that reaches it, and the proof.

    The coalitions in `weights` have that excess at every such payoff, and the singletons in
    `floors` get nothing. Together, so weighted, they add up to a vector whose pay is settled.
    """

    level: Number
    payoff: Array
    weights: dict[int, Number]
    floors: dict[int, Number]
    basis: Basis | None = None


class Programme:
    """Minimise e, with x(S) + e >= gain(S) for the open coalitions.

    If `individually_rational`, also x >= 0. Rows are added only when they are violated, and the
    solver keeps its basis throughout. `fixed` and `span` have what the rounds before the latest
    one settled.
    """

    def __init__(self, surplus: Surplus, individually_rational: bool) -> None:
        import highspy

        self._surplus, self._floored, self.span = surplus, individually_rational, Span(surplus.n)
        self._highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self._optimal, self._error = highspy.HighsModelStatus.kOptimal, highspy.HighsStatus.kError
        # The row of each open coalition that the solver has.
        self._open: dict[int, int] = {}
        self.fixed: list[Row] = []
        options = {
            "output_flag": False,
            "presolve": "off",
            "primal_feasibility_tolerance": TOLERANCE,
        }
        for option in options.items():
            self._call("setOptionValue", *option)
        n, self._singles = surplus.n, 1 << np.arange(surplus.n)
        lows = np.r_[np.full(n, 0.0 if individually_rational else -np.inf), -np.inf]
        self._call("addVars", n + 1, lows, np.full(n + 1, np.inf))
        self._call("changeColCost", n, 1.0)
        total = surplus.gain(surplus.grand)
        self._fix(surplus.grand, max(total, 0 * total) if individually_rational else total)
        self._add_open(np.unique([self._singles, surplus.grand - self._singles]))

    def _call(self, method: str, *arguments: Any) -> None:
        if getattr(self._highs, method)(*arguments) == self._error:
            raise RuntimeError(f"the solver HiGHS failed in {method}")

    def _add_rows(self, bitmasks: Array, with_level: bool, lows: Array, highs: Array) -> None:
        flags = np.c_[masks_at(bitmasks, self._surplus.n), np.full(len(bitmasks), with_level)]
        rows, columns = np.nonzero(flags)
        starts = np.searchsorted(rows, np.arange(len(bitmasks)))
        self._call(
            "addRows", len(bitmasks), lows, highs, len(rows), starts, columns, np.ones(len(rows))
        )

    def _add_open(self, bitmasks: Array) -> None:
        self._open.update((p, k) for k, p in enumerate(bitmasks.tolist(), self._highs.getNumRow()))
        self._add_rows(
            bitmasks, True, self._surplus.table[bitmasks], np.full(len(bitmasks), np.inf)
        )

    def _fix(self, bitmask: int, pay: Number) -> None:
        self.fixed.append(Row(bitmask, "fixed", pay))
        bound = np.array([self._surplus.scaled(pay)])
        self._add_rows(np.array([bitmask]), False, bound, bound)

    def _solution(self) -> Any:
        """The solver's optimum, once no coalition outside its rows is worse off than those in."""
        while True:
            self._call("run")
            if (status := self._highs.getModelStatus()) != self._optimal:
                raise RuntimeError(f"the solver HiGHS stopped with {status.name}")
            solution = self._highs.getSolution()
            *payoff, level = solution.col_value
            worst = self._surplus.worst(
                np.array(payoff), level + TOLERANCE, self.span, 2 * len(payoff)
            )
            new = [bitmask for bitmask in worst.tolist() if bitmask not in self._open]
            if not new:
                return solution
            self._add_open(np.array(new))

    def _rounded(self, solution: Any) -> Round:
        """The solver's round. One that is about to be made exact stays in the solver's units."""
        unit, duals = 1 if self._surplus.exact else float(self._surplus.unit), solution.row_dual
        point = np.array(solution.col_value) * unit
        weights = {bitmask: duals[k] for bitmask, k in self._open.items() if duals[k] > TOLERANCE}
        floors = {1 << i: d for i, d in enumerate(solution.col_dual[:-1]) if d > TOLERANCE}
        return Round(float(point[-1]), point[:-1], weights, floors if self._floored else {})

    def _violated(self, point: Array) -> Row | None:
        if self._floored and point[:-1].min() < 0:
            return Row(1 << int(point[:-1].argmin()), "floor", Fraction(0))
        bitmask = self._surplus.worst_exactly(point[:-1], point[-1], self.span)
        return None if bitmask is None else Row(bitmask, "excess", self._surplus.gain(bitmask))

    def _made_exact(self, rough: Round) -> Round:
        n, bitmasks = self._surplus.n, np.array(list(self._open))
        paid = masks_at(bitmasks, n) @ rough.payoff
        tightest = bitmasks[np.argsort(paid - self._surplus.table[bitmasks])].tolist()

        def rows(chosen: Any) -> Iterator[Row]:
            return (Row(bitmask, "excess", self._surplus.gain(bitmask)) for bitmask in chosen)

        floors = [Row(bitmask, "floor", Fraction(0)) for bitmask in rough.floors]
        basis = Basis(n, chain(self.fixed, rows(rough.weights), floors, rows(tightest)))
        if min(basis.weights.values()) < 0:  # Rounding misled the solver. The singletons never do.
            singles = self._singles[~self.span.holds(self._singles)].tolist()
            basis = Basis(n, chain(self.fixed, rows(singles)))
        point = basis.optimise(self._violated)
        weights, held = (
            {row.bitmask: w for row, w in basis.weights.items() if w > 0 and row.kind == kind}
            for kind in ("excess", "floor")
        )
        return Round(point[-1], point[:-1], weights, held, basis)

    def rounds(self) -> Iterator[Round]:
        """Each round in turn, until one payoff is left."""
        if self._surplus.n == 1:  # No coalition is open, so no excess has a floor.
            yield Round(-math.inf, to_result(np.zeros(1, dtype=int), self._surplus.exact), {}, {})
        while self.span.freedom:
            found = self._rounded(self._solution())
            found = self._made_exact(found) if self._surplus.exact else found
            yield found
            # A dual value settles a coalition. Being tight at this one optimum does not.
            for bitmask in [*found.weights, *found.floors]:
                if self.span.add(bitmask):
                    members = masks_at(np.array([bitmask]), self._surplus.n)[0]
                    self._fix(bitmask, found.payoff[members].sum())
            bitmasks = np.array(list(self._open))
            for bitmask in bitmasks[self.span.holds(bitmasks)].tolist():
                self._call("changeRowBounds", self._open.pop(bitmask), -np.inf, np.inf)
