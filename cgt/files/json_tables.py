"""Read coalition worths from JSON."""

import json
from dataclasses import replace
from typing import Any

from cgt.base.enumeration import measure_table
from cgt.base.game import Game, Kind
from cgt.base.players import Roster, listing
from cgt.files.coalitions import (
    COALITION_WORDS,
    WORTH_WORDS,
    Reading,
    game_by_coalition,
    game_by_order,
    kind_named,
    require_worths,
    typed,
)
from cgt.files.layout import is_word
from cgt.files.loading import from_document, is_saved, unique_keys
from cgt.files.numerals import read_number
from cgt.files.selection import Where, option
from cgt.games.classical.dividend import DividendGame
from cgt.games.table import TableGame

_AMOUNT_WORDS = WORTH_WORDS | {"conversion"}
# The fields that may stand beside the worths.
_KNOWN = frozenset({"players", "kind", "type", "order", "n"})


def _worth(value: Any) -> Any:
    number = read_number(value, ".") if isinstance(value, str) and "," not in value else None
    return value if number is None else typed(number, value)


def _field(record: dict[str, Any], words: frozenset[str]) -> str | None:
    return next((key for key in record if is_word(key, words)), None)


def _record(number: int, item: Any, field: str | None) -> tuple[Any, Any, str]:
    """A coalition, its worth, and what the file calls that."""
    if isinstance(item, list) and len(item) == 2:
        return item[0], item[1], ""
    if isinstance(item, dict):
        coalition, worth = _field(item, COALITION_WORDS), field or _field(item, _AMOUNT_WORDS)
        if coalition and worth and worth in item:
            return item[coalition], item[worth], worth
    raise ValueError(f'item {number} must look like {{"coalition": ["A", "B"], "worth": 4}}')


def _unwrapped(document: Any, field: str | None) -> tuple[Any, str, dict[str, Any]]:
    """The worths, their field's name, and the other fields."""
    if not isinstance(document, dict):
        return document, "", {}
    nested = {key: value for key, value in document.items() if isinstance(value, dict | list)}
    worths = field if field in nested else _field(nested, _AMOUNT_WORDS)
    coalitions = _field(nested, COALITION_WORDS - {"player"})
    others = {key: value for key, value in document.items() if key not in (worths, coalitions)}
    if worths and coalitions:  # Two columns, as lists or as pandas writes them.
        columns = [nested[name] for name in (coalitions, worths)]
        keys, values = (list(c.values() if isinstance(c, dict) else c) for c in columns)
        if len(keys) != len(values):
            raise ValueError(f"there are {len(keys)} {coalitions} and {len(values)} {worths}")
        return [list(pair) for pair in zip(keys, values, strict=True)], worths, others
    if found := worths or coalitions:
        return nested[found], found, others
    if games := [key for key in nested if key != "players"]:
        raise ValueError(
            f"the JSON has tables under {listing(games)}: choose one, as in "
            f"{option('--worth', games[0])}"
        )
    return document, "", {}


def _from_records(
    items: list[Any], field: str | None, where: Where, reading: Reading, notices: list[str]
) -> tuple[list[Any], list[Any], str]:
    """The coalitions, the worths and their name, in the records that `where` chooses."""
    records = [(_record(k, item, field), item) for k, item in enumerate(items, 1)]
    for name, wanted in (where or {}).items():
        records = [r for r in records if name in r[1] and str(r[1][name]) == str(wanted)]
        if not records:
            raise ValueError(f"--where: no item has {wanted!r} as its {name!r}")
    (_, _, title), first = records[0]
    for name in first if isinstance(first, dict) else ():
        values = {str(item.get(name)) for _, item in records if isinstance(item, dict)}
        if len(values) > 1 and name not in (title, _field(first, COALITION_WORDS)):
            choice = f"choose one, as in {option('--where', f'{name}={first[name]}')}"
            distinct = len({str(record[0]) for record, _ in records}) == len(records)
            if not distinct and not reading.dividends:
                raise ValueError(f"coalitions repeat; if {name!r} names several games, {choice}")
            notices.append(f"did not read the field {name!r}; if it names several games, {choice}")
    return [r[0] for r, _ in records], [r[1] for r, _ in records], title


def _saved_game(document: dict[str, Any], reading: Reading) -> TableGame | DividendGame:
    if not isinstance(saved := from_document(document), Game):
        raise ValueError(f"the file holds a saved {type(saved).__name__}, not a game")
    if isinstance(saved, DividendGame):
        return from_document(document | {"kind": reading.kind}) if reading.kind else saved
    if reading.dividends:
        raise ValueError(f"the file holds a saved {type(saved).__name__}: leave out --dividends")
    worths = measure_table(saved, "a table")
    return TableGame.from_worths(worths, saved.players, reading.kind or saved.kind)


def game_from_json(
    text: str, field: str | None, where: Where, reading: Reading, notices: list[str]
) -> TableGame | DividendGame:
    """The game in a JSON document, with its worths under `field`. `reading` overrides its own."""
    try:
        document = json.loads(text, object_pairs_hook=unique_keys)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to be a table") from None
    if is_saved(document):
        return _saved_game(document, reading)
    values, title, fields = _unwrapped(document, field)
    if not isinstance(values, dict | list) or not values:
        raise ValueError(
            'the JSON must hold worths by coalition, such as {"A": 1, "B": 2, "A,B": 4}'
        )
    keys: list[Any] | None = None
    if isinstance(values, list) and isinstance(values[0], dict | list):
        keys, values, named = _from_records(values, field, where, reading, notices)
        title = named or title
    elif where:
        raise ValueError("--where chooses among records, and this JSON has none")
    elif isinstance(values, dict):
        keys, values = list(values), list(values.values())
    if field not in (None, title):
        raise ValueError(f"--worth: the JSON has no field {field!r} that holds worths")
    if unread := [name for name in fields if name not in _KNOWN]:
        if "baseline" in unread:
            raise ValueError('give the baseline among the worths, as that of the coalition ""')
        notices.append(f"did not read {listing(unread)}")
    kind: Kind = reading.kind or fields.get("kind") or kind_named(str(fields.get("type", title)))
    players, worths = fields.get("players"), list(map(_worth, values))
    if keys is None:
        require_worths([], title, reading)
        reading = replace(reading, order=reading.order or fields.get("order"))
        return game_by_order(worths, players, kind, reading)
    if all(isinstance(key, str) for key in keys):
        require_worths(keys, title, reading)
        keys = reading.coalitions(keys, notices)
    else:
        require_worths([], title, reading)
        keys = [tuple(map(str, key if isinstance(key, list) else [key])) for key in keys]
    labels = list(map(str, Roster(players))) if isinstance(players, list) else None
    return game_by_coalition(keys, worths, labels, kind, reading)
