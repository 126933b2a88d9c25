"""Worths on disk, in SQLite."""

import json
import os
import random
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cgt._util.codec import decode, encode
from cgt._util.storage import CHECKPOINT_MARK, is_checkpoint
from cgt.base.numbers import Masks, as_numbers
from cgt.base.rounding import Worths, relative_error

FORMAT_VERSION = 1
_KEYS_AT_ONCE = 400
# Other runs on the same file hold it for milliseconds at a time.
_SECONDS_TO_WAIT = 60

# A packed coalition, and how often this call has asked for it before. A repeat is evaluated and
# stored anew, as an estimator expects of a game with noise.
Draw: TypeAlias = tuple[bytes, int]


class Entry(NamedTuple):
    """One of some `Worths`. Its value is a list if there are several outputs."""

    value: Any
    relative: float
    absolute: Any


def entries_of(worths: Worths) -> list[Entry]:
    """The worths one by one."""
    absolute = [None] * len(worths) if worths.absolute is None else worths.absolute.tolist()
    pairs = zip(worths.values.tolist(), absolute, strict=True)
    return [Entry(value, worths.relative, error) for value, error in pairs]


def worths_of(entries: Sequence[Entry]) -> Worths:
    """The entries together, in one type of number."""
    items, relative, absolute = zip(*entries, strict=True)
    values = np.array(items) if isinstance(items[0], list) else as_numbers(items, str)
    if all(error is None for error in absolute):
        return Worths(values, max(relative))
    zero = np.zeros(values.shape[1:]).tolist()
    return Worths(values, max(relative), np.array([error or zero for error in absolute]))


def keys_of(masks: Masks) -> list[bytes]:
    """Each row of flags, packed."""
    return [row.tobytes() for row in np.packbits(masks, axis=1, bitorder="little")]


def masks_of(keys: Sequence[bytes], width: int) -> Masks:
    """The rows of flags again."""
    packed = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").view(bool)


def _to_cell(number: Any) -> Any:
    stored = encode(number)
    return stored if isinstance(stored, int | float | None) else json.dumps(stored)


def _from_cell(cell: Any) -> Any:
    return decode(json.loads(cell)) if isinstance(cell, str) else cell


def _is_float(value: Any) -> bool:
    return isinstance(value, float | list)


class Store:
    """An open checkpoint: some named facts, and shelves of worths."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        # The size comes first, because another run may be turning an empty file into a checkpoint.
        occupied = self.path.exists() and (not self.path.is_file() or self.path.stat().st_size)
        if occupied and not is_checkpoint(self.path):
            raise ValueError(
                f"{self.path} is not a cgt checkpoint, so it was left as it is: choose another path"
            )
        with self._translating():
            self._database = sqlite3.connect(self.path.absolute(), timeout=_SECONDS_TO_WAIT)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        ((version,),) = self.rows("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{self.path} has checkpoint format {version}, "
                f"and this cgt reads up to {FORMAT_VERSION}: upgrade it"
            )
        if version == 0:
            with self.writing() as database:
                database.execute(f"PRAGMA application_id = {int.from_bytes(CHECKPOINT_MARK)}")
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT)"
                )
                database.execute(
                    "CREATE TABLE IF NOT EXISTS worths (exact INTEGER, coalition BLOB, "
                    "draw INTEGER, worth, PRIMARY KEY (exact, coalition, draw)) WITHOUT ROWID"
                )
        self.rows(
            "CREATE TEMP TABLE asked (exact, coalition, times, "
            "PRIMARY KEY (exact, coalition)) WITHOUT ROWID"
        )

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(
                f"checkpoint {self.path} cannot be used: {error}; what it held is kept"
            ) from error
        except sqlite3.DatabaseError as error:
            raise ValueError(f"checkpoint {self.path} is damaged: {error}") from error

    @contextmanager
    def writing(self, lock: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction. With `lock`, no other run writes from its start to its end."""
        with self._translating(), self._database:
            self._database.execute("BEGIN IMMEDIATE" if lock else "BEGIN")
            yield self._database

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        """The answer to a query."""
        with self._translating():
            return self._database.execute(query, values).fetchall()

    def recall(self, name: str) -> Any:
        """What is stored under a name, or None."""
        found = self.rows("SELECT value FROM facts WHERE name = ?", [name])
        return json.loads(found[0][0]) if found else None

    def revise(self, name: str, change: Callable[[Any], Any]) -> Any:
        """Replace a fact by ``change(fact)`` in one step, and return that."""
        with self.writing() as database:
            before = self.recall(name)
            if (after := change(before)) != before:
                database.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(after)))
        return after

    def fact(self, name: str, value: Any) -> Any:
        """What is stored under a name, which is `value` if nothing was."""
        if (stored := self.recall(name)) is not None:
            return stored
        return self.revise(name, lambda before: value if before is None else before)

    def refusal(self, reason: str) -> ValueError:
        """The error for a checkpoint that is not this game's."""
        return ValueError(f"checkpoint {self.path} belongs to a different game: {reason}")

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()


class Shelf:
    """One game's worths in one arithmetic, by coalition and draw.

    Floats mostly share one relative rounding error, which is a fact of the shelf, and other numbers
    have none. Table `errors` has the exceptions.
    """

    def __init__(self, store: Store, part: int, exact: bool) -> None:
        self._store, self._number = store, 2 * part + exact
        self._usual_name = f"rounding {self._number}"

    def __len__(self) -> int:
        """The number of distinct coalitions."""
        query = "SELECT COUNT(*) FROM worths WHERE exact = ? AND draw = 0"
        return self._store.rows(query, [self._number])[0][0]

    def __bool__(self) -> bool:
        query = "SELECT 1 FROM worths WHERE exact = ? LIMIT 1"
        return bool(self._store.rows(query, [self._number]))

    def draws(self, keys: list[bytes]) -> list[Draw]:
        """Number each request for a coalition. The counts are on disk, so memory stays flat."""
        times: dict[bytes, int] = {}
        query = "SELECT coalition, times FROM asked WHERE exact = ? AND coalition IN"
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            marks = ",".join("?" * len(some))
            times.update(self._store.rows(f"{query} ({marks})", [self._number, *some]))
        draws = []
        for key in keys:
            draws.append((key, times.get(key, 0)))
            times[key] = draws[-1][1] + 1
        with self._store.writing(lock=False) as database:
            rows = [(self._number, *pair) for pair in times.items()]
            database.executemany("INSERT OR REPLACE INTO asked VALUES (?, ?, ?)", rows)
        return draws

    def find(self, draws: list[Draw]) -> dict[Draw, Entry]:
        """The stored worths among those of some draws."""
        found = {}
        with self._store.writing(lock=False) as database:
            source = "worth, NULL, NULL FROM worths"
            if self._store.rows("SELECT 1 FROM sqlite_master WHERE name = 'errors'"):
                source = "worth, relative, absolute FROM worths NATURAL LEFT JOIN errors"
            query = f"SELECT {source} WHERE exact = ? AND coalition = ? AND draw = ?"
            usual = self._store.recall(self._usual_name) or relative_error(1)
            for draw in draws:
                for cell, relative, absolute in database.execute(query, (self._number, *draw)):
                    value = _from_cell(cell)
                    if relative is None:
                        relative = usual if _is_float(value) else 0.0
                    found[draw] = Entry(value, relative, _from_cell(absolute))
        return found

    def telling(self, count: int) -> list[bytes]:
        """Coalitions on which another game would differ: the extremes, then a scattering."""
        source = "SELECT coalition FROM worths WHERE exact = ? AND draw = 0 ORDER BY"
        keys = [
            key
            for order in ("worth", "worth DESC")
            for (key,) in self._store.rows(f"{source} {order} LIMIT 1", [self._number])
        ]
        stored = len(self)
        chosen = dict.fromkeys(random.Random(stored).sample(range(stored), min(count, stored)), b"")
        with self._store.writing(lock=False) as database:
            for offset, (key,) in enumerate(
                database.execute(f"{source} coalition", [self._number])
            ):
                if offset in chosen:
                    chosen[offset] = key
        return [*keys, *chosen.values()]

    def repeats(self, count: int) -> list[Draw]:
        """Some draws of coalitions that were evaluated more than once."""
        query = "SELECT coalition, draw FROM worths WHERE exact = ? AND draw > 0 LIMIT ?"
        return self._store.rows(query, [self._number, count])

    def usual_error(self, relative: float) -> float:
        """The relative error of floats that state none, which the first to be seen settle."""
        return self._store.fact(self._usual_name, relative)

    def add(self, entries: dict[Draw, Entry]) -> None:
        """Store worths, all or none. Where another run was first, its worth stays."""
        if not entries:
            return
        floats = (e.relative for e in entries.values() if _is_float(e.value) and e.relative)
        usual = next(map(self.usual_error, floats), None)
        with self._store.writing() as database:
            errors = []
            for draw, (value, relative, absolute) in entries.items():
                row = (self._number, *draw, _to_cell(value))
                new = database.execute("INSERT OR IGNORE INTO worths VALUES (?, ?, ?, ?)", row)
                implied = usual if _is_float(value) else 0.0
                if new.rowcount and (relative != implied or absolute is not None):
                    errors.append((self._number, *draw, relative, _to_cell(absolute)))
            if errors:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS errors (exact INTEGER, coalition BLOB, "
                    "draw INTEGER, relative, absolute, PRIMARY KEY (exact, coalition, draw)) "
                    "WITHOUT ROWID"
                )
                database.executemany("REPLACE INTO errors VALUES (?, ?, ?, ?, ?)", errors)
