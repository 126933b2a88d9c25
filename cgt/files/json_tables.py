"""Read coalition worths from JSON."""

import json
from typing import Any

from cgt.base.game import Game, Kind
from cgt.base.players import Roster
from cgt.files.coalitions import (
    COALITION_WORDS,
    WORTH_WORDS,
    Order,
    game_by_coalition,
    game_by_order,
    kind_named,
    read_coalitions,
    typed,
)
from cgt.files.layout import is_word
from cgt.files.loading import from_document, is_saved
from cgt.files.numerals import read_number
from cgt.games.table import TableGame, to_table


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice")
        found[key] = value
    return found


def _worth(value: Any) -> Any:
    number = read_number(value, ".") if isinstance(value, str) and "," not in value else None
    return value if number is None else typed(number, value)


def _field(record: dict[str, Any], words: frozenset[str]) -> str | None:
    return next((key for key in record if is_word(key, words)), None)


def _record(number: int, item: Any) -> tuple[Any, Any, str]:
    """A coalition, its worth, and what the file calls that."""
    if isinstance(item, list) and len(item) == 2:
        return item[0], item[1], ""
    if isinstance(item, dict):
        coalition, worth = _field(item, COALITION_WORDS), _field(item, WORTH_WORDS)
        if coalition and worth:
            return item[coalition], item[worth], worth
    raise ValueError(f'item {number} must look like {{"coalition": ["A", "B"], "worth": 4}}')


def _unwrapped(document: Any) -> tuple[Any, str, dict[str, Any]]:
    """The worths, their field's name, and the fields around them."""
    if not isinstance(document, dict):
        return document, "", {}
    nested = {key: value for key, value in document.items() if isinstance(value, dict | list)}
    worths, coalitions = _field(nested, WORTH_WORDS), _field(nested, COALITION_WORDS - {"player"})
    if worths and coalitions:  # Two columns, as lists or as pandas writes them.
        columns = [nested[name] for name in (coalitions, worths)]
        keys, values = (list(c.values() if isinstance(c, dict) else c) for c in columns)
        if len(keys) != len(values):
            raise ValueError(f"there are {len(keys)} {coalitions} and {len(values)} {worths}")
        return [list(pair) for pair in zip(keys, values, strict=True)], worths, document
    field = worths or coalitions
    return (nested[field], field, document) if field else (document, "", {})


def game_from_json(
    text: str, kind: Kind | None, order: Order | None, notices: list[str]
) -> TableGame:
    """The game in a JSON document. `kind` and `order` override the document's own."""
    try:
        document = json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to be a table") from None
    if is_saved(document):
        if not isinstance(saved := from_document(document), Game):
            raise ValueError(f"the file holds a saved {type(saved).__name__}, not a game")
        table = to_table(saved)
        return table if kind is None else TableGame(table.values, table.players, kind)
    values, title, fields = _unwrapped(document)
    if not isinstance(values, dict | list) or not values:
        raise ValueError(
            'the JSON must hold worths by coalition, such as {"A": 1, "B": 2, "A,B": 4}'
        )
    keys: list[Any] | None = None
    if isinstance(values, dict):
        keys, values = list(values), list(values.values())
    elif isinstance(values[0], dict | list):
        records = [_record(number, item) for number, item in enumerate(values, 1)]
        keys, values, title = (
            [r[0] for r in records],
            [r[1] for r in records],
            records[0][2] or title,
        )
    kind = kind or fields.get("kind") or kind_named(str(fields.get("type", title)))
    players, worths = fields.get("players"), list(map(_worth, values))
    if keys is None:
        order = order or fields.get("order")
        # With a place for the empty coalition, these are the arguments of TableGame.
        if order is None and fields and len(worths) > 4 and len(worths) % 2 == 0:
            order = "bitmask"
            notices.append("read the worths in bitmask order; --order size is the textbook's")
        return game_by_order(worths, players, kind, order)
    if all(isinstance(key, str) for key in keys):
        keys = read_coalitions(keys)
    else:
        keys = [tuple(map(str, key if isinstance(key, list) else [key])) for key in keys]
    labels = list(map(str, Roster(players))) if isinstance(players, list) else None
    return game_by_coalition(keys, worths, labels, kind)
