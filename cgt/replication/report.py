"""Markdown output."""

from collections.abc import Iterable, Sequence
from typing import Any


def cell(value: Any) -> str:
    """A figure to three digits. A variance ratio past a million means an exact answer."""
    if value is None or isinstance(value, str | int):
        return "" if value is None else str(value)
    return "exact" if value > 1e6 else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A heading and a table."""
    lines = [header, ["---"] * len(header), *([cell(value) for value in row] for row in rows)]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"
