"""Coalitions and worths as files write them."""

import re
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from cgt.base.game import Kind
from cgt.base.numbers import plain
from cgt.games.listings import table_from_items
from cgt.games.table import TableGame

Order: TypeAlias = Literal["bitmask", "size"]

COALITION_WORDS = frozenset({"coalition", "player", "member", "set", "subset", "s"})
WORTH_WORDS = frozenset({"worth", "value", "v", "v(s)", "payoff", "score", "cost", "c(s)"})
_NOBODY = frozenset({"0", "∅", "ø", "-", "empty", "empty set", "none", "nobody"})
_EVERYONE = frozenset({"n", "all", "everyone", "grand", "grand coalition"})


def kind_named(title: str) -> Kind:
    """The kind of game that the title of its worths implies."""
    costly = re.search(r"(?<![a-z])(costs?|kosten)(?![a-z])|^c\(s\)$", title.casefold())
    return "cost" if costly and "sav" not in title.casefold() else "value"


def typed(number: Fraction, text: object) -> int | float | Fraction:
    """A decimal may be a rounded float, and must not be compared as if it were exact."""
    if "/" in str(text) or (number.denominator == 1 and not re.search("[eE]", str(text))):
        return plain(number)
    return float(number) if abs(number) < 10**308 else number


def _members(texts: list[str]) -> list[tuple[str, ...]]:
    """Split on the mark that most coalitions use, or into letters if there is none."""
    joiners = [",", r"\+", ";", r"\|", "&", r"\sand\s"]
    counts = [sum(bool(re.search(joiner, text)) for text in texts) for joiner in joiners]
    spaced = any(" " in text for text in texts)
    if max(counts) or spaced:
        joiner = joiners[counts.index(max(counts))] if max(counts) else " "
        names = ([name.strip().strip("'\"") for name in re.split(joiner, text)] for text in texts)
        return [tuple(filter(None, members)) for members in names]
    letters = {text for text in texts if len(text) == 1}
    return [tuple(text) if not text or letters & set(text) else (text,) for text in texts]


def read_coalitions(texts: list[str]) -> list[tuple[str, ...]]:
    """The members of coalitions such as "A+B", "{A, B}", "A B", "AB" or "101"."""
    bare = [re.sub(r"^(?:[vc]|frozenset|set)?\((.*)\)$", r"\1", text.strip()) for text in texts]
    bare = [re.sub(r"^[{\[](.*)[}\]]$", r"\1", text).strip() for text in bare]
    if len(bare[0]) > 1 and all(re.fullmatch(f"[01]{{{len(bare[0])}}}", text) for text in bare):
        return [tuple(str(k) for k, bit in enumerate(text, 1) if bit == "1") for text in bare]
    words = _NOBODY | _EVERYONE
    listed = _members(["" if text.casefold() in words else text for text in bare])
    players = tuple(dict.fromkeys(name for members in listed for name in members))
    # Such a word is a player's name if it is also inside another coalition.
    return [
        (text,) if text in players else players if text.casefold() in _EVERYONE else members
        for text, members in zip(bare, listed, strict=True)
    ]


def game_by_coalition(keys: list[Any], worths: list[Any], players: Any, kind: Kind) -> TableGame:
    """The game with these coalitions and worths."""
    roster, table = table_from_items(list(zip(keys, worths, strict=True)), players)
    return TableGame(table, roster, kind)


def game_by_order(worths: list[Any], players: Any, kind: Kind, order: Order | None) -> TableGame:
    """The game with these worths, whose order must be known from three players on."""
    if order is None and len(worths) > 4:
        raise ValueError(
            "the worths come without their coalitions, so say their order: --order bitmask "
            "(A, B, AB, C, ...) or --order size (A, B, C, AB, ...)"
        )
    return TableGame(worths, players, kind, order or "bitmask")
