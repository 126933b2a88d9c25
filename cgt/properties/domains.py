"""The values of its symbols at which an expression is a real number."""

from collections.abc import Iterable
from typing import Any

import sympy


def _of_pieces(pieces: Iterable[Any]) -> Any:
    options, unmatched = [], sympy.true
    for value, condition in pieces:
        options.append(sympy.And(unmatched, condition, _defined(value)))
        unmatched = sympy.And(unmatched, sympy.Not(condition))
    return sympy.Or(*options).to_nnf()


def _of_power(base: Any, exponent: Any) -> Any:
    if exponent.is_integer is False:
        return base > 0 if exponent.is_negative else base >= 0
    return sympy.Ne(base, 0) if exponent.is_negative else sympy.true


def _defined(expression: Any) -> Any:
    if expression is sympy.nan or expression.is_finite is False:
        return sympy.false
    if isinstance(expression, sympy.Piecewise):
        total = expression.args[-1].cond is sympy.true
        if total and all(_defined(piece.expr) is sympy.true for piece in expression.args):
            return sympy.true
        return _of_pieces(expression.args)
    needs = [_defined(part) for part in expression.args if isinstance(part, sympy.Expr)]
    if isinstance(expression, sympy.Pow):
        needs.append(_of_power(*expression.args))
    elif isinstance(expression, sympy.log):
        needs.append(expression.args[0] > 0)
    elif isinstance(expression, sympy.asin | sympy.acos):
        needs += [expression.args[0] >= -1, expression.args[0] <= 1]
    return sympy.And(*needs)


def where_defined(worths: Iterable[Any]) -> list[Any]:
    """Relations that hold just where every worth is real. A difference of worths may hide them."""
    relations: set[Any] = set()
    for worth in set(worths):
        if isinstance(worth, sympy.Expr) and worth.free_symbols:
            # Symbols count as real, which settles cases such as 1 / (1 + a**2).
            real = {s: sympy.Dummy(real=True) for s in worth.free_symbols if s.is_real is None}
            for part in sympy.And.make_args(_defined(worth)):
                if part.xreplace(real) is not sympy.true:
                    relations.add(part)
    return sorted(relations, key=str)
