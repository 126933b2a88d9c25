"""The condition on a game's symbols under which some relations all hold."""

from collections.abc import Callable, Iterable
from typing import Any

import sympy

from cgt.core.check import Check

_RELATIONS = {">=": sympy.Ge, "<=": sympy.Le, "=": sympy.Eq, ">": sympy.Gt, "<": sympy.Lt}


def relation_to_zero(expression: Any, relation: str) -> Any:
    """A relation with its constant on the right and its common factor removed."""
    constant, rest = sympy.expand(expression).as_coeff_Add()
    factor, rest = rest.as_content_primitive()
    stated = _RELATIONS[relation](rest, -constant / factor)
    return stated.canonical if stated.is_Relational else stated


def domain_of(symbol: Any) -> Any:
    """The real numbers that a symbol's sign allows."""
    low = 0 if symbol.is_nonnegative else -sympy.oo
    high = 0 if symbol.is_nonpositive else sympy.oo
    return sympy.Interval(low, high, bool(symbol.is_positive), bool(symbol.is_negative))


def solutions_of(relation: Any, symbol: Any) -> Any:
    """The real values of a symbol at which a relation holds."""
    if isinstance(relation, sympy.Or | sympy.And):
        join = sympy.Union if isinstance(relation, sympy.Or) else sympy.Intersection
        return join(*(solutions_of(part, symbol) for part in relation.args))
    real = sympy.Dummy(real=True)
    return sympy.solveset(relation.subs(symbol, real), real, sympy.Reals)


def _as_condition(values: Any, symbol: Any) -> Any:
    if isinstance(values, sympy.Union):
        return sympy.Or(*(_as_condition(part, symbol) for part in values.args))
    if not isinstance(values, sympy.Interval):
        return values.as_relational(symbol)
    above = symbol > values.start if values.left_open else symbol >= values.start
    below = symbol < values.end if values.right_open else symbol <= values.end
    return sympy.And(values.start.is_infinite or above, values.end.is_infinite or below)


def _tightest(relations: set[Any]) -> list[Any]:
    """Of the bounds on one expression from one side, only the tightest."""
    best: dict[Any, Any] = {}
    for relation in relations:
        if isinstance(relation, sympy.Ge | sympy.Le) and relation.rhs.is_number:
            key = type(relation), relation.lhs
            if key not in best or relation.func(relation.rhs, best[key].rhs):
                best[key] = relation
        else:
            best[relation] = relation
    return list(best.values())


def _contradict(relations: list[Any]) -> bool:
    """Whether the linear relations among these have no solution."""
    from scipy.optimize import linprog

    symbols, rows = sorted(sympy.And(*relations).free_symbols, key=str), []
    for relation in relations:
        signs = {sympy.Le: [1], sympy.Ge: [-1], sympy.Eq: [1, -1]}.get(type(relation), [])
        form = (relation.lhs - relation.rhs).as_poly(*symbols) if signs else None
        if form is not None and form.is_linear:
            row = [float(form.coeff_monomial(term)) for term in (*symbols, 1)]
            rows += [[sign * x for x in row] for sign in signs]
    if not rows:
        return False
    bounds = [(float(domain.start), float(domain.end)) for domain in map(domain_of, symbols)]
    left, right = [row[:-1] for row in rows], [-row[-1] for row in rows]
    return bool(linprog([0] * len(symbols), left, right, bounds=bounds).status == 2)


def condition_for(relations: Iterable[Any]) -> Any:
    """The conjunction, solved if it has one symbol. Symbols are real and keep their signs."""
    needed = _tightest(set(relations) - {sympy.true})
    stated = sympy.And(*needed)
    if len(stated.free_symbols) != 1:
        return sympy.false if _contradict(needed) else stated
    (symbol,) = stated.free_symbols
    try:
        values = sympy.Intersection(domain_of(symbol), *(solutions_of(r, symbol) for r in needed))
    except NotImplementedError:
        return stated
    parts = values.args if isinstance(values, sympy.Union) else [values]
    if values is sympy.EmptySet or values == domain_of(symbol):
        return sympy.false if values is sympy.EmptySet else sympy.true
    # sympy solves a periodic inequality over one period only.
    solved = all(isinstance(part, sympy.Interval | sympy.FiniteSet) for part in parts)
    periodic = stated.has(sympy.functions.elementary.trigonometric.TrigonometricFunction)
    return _as_condition(values, symbol) if solved and not periodic else stated


def verdict(name: str, relations: Iterable[tuple[Any, Callable[[], Any]]]) -> Check:
    """The verdict on a symbolic claim, from its relations and a way to get each one's witness."""
    needed = []
    for relation, witness in relations:
        if relation is sympy.false:
            return Check(name, False, "for all values of the symbols", witness(), 0, relation)
        needed.append(relation)
    condition = condition_for(needed)
    if condition is sympy.false:
        conflict = ", ".join(sorted({str(r) for r in needed if r is not sympy.true}))
        return Check(name, False, f"no value meets all of {conflict}", None, 0, condition)
    holds = True if condition is sympy.true else None
    return Check(name, holds, "for all values of the symbols", None, 0, condition)
