"""Tables as LaTeX that needs no package. Users' labels stay text."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from cgt.base.numbers import is_symbolic

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # They mean more after \\ or ! or ?.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def escaped(text: str) -> str:
    """Text that LaTeX sets as it is."""
    return text.translate(_ESCAPES).replace("--", "-{}-{}")


def formula(number: Any, shown: str) -> str:
    """A number in math mode. `shown` is its plain form."""
    if is_symbolic(number):
        import sympy

        names = {
            s: rf"\textit{{{escaped(s.name)}}}"
            for s in number.free_symbols
            if not (s.name.isascii() and s.name.isalnum())
        }
        return f"${sympy.latex(number, symbol_names=names)}$"
    if isinstance(number, Fraction) and number.denominator > 1:
        top, bottom = shown.removeprefix("-").split("/")
        sign = "-" if number < 0 else ""
        return rf"${sign}\frac{{{top}}}{{{bottom}}}$"
    digits, _, exponent = shown.partition("e")
    return rf"${digits} \times 10^{{{int(exponent)}}}$" if exponent else f"${shown}$"


def tabular(sections: Sequence[Sequence[Sequence[str]]], alignment: str) -> str:
    """Rows of finished cells, with a rule between sections."""
    lines = [r"\hline"]
    for section in filter(None, sections):
        lines += [*(" & ".join(row) + r" \\" for row in section), r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}"])
