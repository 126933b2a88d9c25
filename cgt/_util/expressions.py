"""sympy expressions as trees of known operations, so that no text is ever parsed."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

_OPERATIONS = {
    operation.__name__: operation
    for operation in (
        sympy.Add, sympy.Mul, sympy.Pow, sympy.Min, sympy.Max, sympy.Abs, sympy.sign, sympy.floor,
        sympy.ceiling, sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.tan, sympy.tanh, sympy.Eq,
        sympy.Ne, sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt, sympy.And, sympy.Or, sympy.Not,
    )
}  # fmt: skip
_CONSTANTS = {str(c): c for c in (sympy.pi, sympy.E, sympy.oo, -sympy.oo, sympy.true, sympy.false)}
# A few characters can ask for a number that fills the memory.
_MOST_EXPONENT = 1000


def tree_of(expression: Any, encode: Callable[[Any], Any]) -> list[Any]:
    """An operation's name, followed by its arguments."""
    name = type(expression).__name__
    if isinstance(expression, sympy.Rational):
        return ["Rational", encode(Fraction(expression.p, expression.q))]
    if name == "Symbol":
        return [name, expression.name, dict(sorted(expression.assumptions0.items()))]
    if expression in _CONSTANTS.values():
        return ["Constant", str(expression)]
    if name not in _OPERATIONS or (name == "Pow" and _is_huge(*expression.args)):
        raise TypeError(f"an expression with this {name} cannot be stored: {expression}")
    return [name, *(tree_of(argument, encode) for argument in expression.args)]


def _is_huge(base: Any, exponent: Any) -> bool:
    large = any(max(abs(x.p), x.q) > 10**_MOST_EXPONENT for x in base.atoms(sympy.Rational))
    return large or any(abs(x) > _MOST_EXPONENT for x in exponent.atoms(sympy.Rational))


def from_tree(tree: list[Any], decode: Callable[[Any], Any]) -> Any:
    """The expression that a tree stands for."""
    name, *arguments = tree
    if name == "Rational":
        return sympy.Rational(*decode(*arguments).as_integer_ratio())
    if name == "Symbol":
        return sympy.Symbol(arguments[0], **arguments[1])
    if name == "Constant":
        return _CONSTANTS[arguments[0]]
    operation, parts = _OPERATIONS[name], [from_tree(part, decode) for part in arguments]
    if name == "Pow" and _is_huge(*parts):
        raise ValueError(f"a power may have an exponent of at most {_MOST_EXPONENT:,}")
    return operation(*parts)
