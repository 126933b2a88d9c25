"""Checks on plain arguments."""

from collections.abc import Collection
from numbers import Real
from typing import Any


def require_count(value: Any, name: str, least: int = 1) -> int:
    """The argument as an integer of at least `least`. 1e6 counts as whole."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not float(value).is_integer() or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def require_choice(value: Any, name: str, choices: Collection[str]) -> None:
    """Refuse an argument that is not one of the named choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def require_level(level: Any) -> None:
    """Refuse a confidence level that is not strictly between 0 and 1."""
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}")
