"""Worths on disk, in SQLite."""

import json
import os
import random
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from cgt._util.codec import decode, encode
from cgt._util.storage import CHECKPOINT_MARK, is_checkpoint

FORMAT_VERSION = 1
_KEYS_AT_ONCE = 400

# A packed coalition, and how often this call has asked for it before. A repeat is evaluated and
# stored anew, as an estimator expects of a game with noise.
Draw: TypeAlias = tuple[bytes, int]


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint with settings. Wherever one is taken, a plain path will do for the defaults.

    Parameters
    ----------
    path : path-like
    tolerance : float, optional
        How far a stored worth may be from a fresh one before the file is refused as another
        game's. The default allows for rounding. A game with noise of its own needs more.
    seconds : float
        The most work that a crash may lose. Raise it if each call of a vectorised game takes a
        second or more whatever its size, so that batches can grow.

    Examples
    --------
    >>> import cgt, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     checkpoint = cgt.Checkpoint(f"{folder}/worths.db", tolerance=0.05)
    ...     cgt.shapley(cgt.FunctionGame(len, 3), checkpoint=checkpoint).values
    array([1., 1., 1.])
    """

    path: str | os.PathLike[str]
    tolerance: float | None = None
    seconds: float = 2.0

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike) or not os.fspath(self.path):
            raise TypeError(f"checkpoint must be a path, not {self.path!r}")
        if not (
            self.tolerance is None or (isinstance(self.tolerance, Real) and self.tolerance >= 0)
        ):
            raise ValueError(f"tolerance must be a number of at least 0, not {self.tolerance!r}")
        if not (isinstance(self.seconds, Real) and self.seconds > 0):
            raise ValueError(f"seconds must be a number above 0, not {self.seconds!r}")


def _to_cell(worth: Any) -> Any:
    stored = encode(worth)
    return stored if isinstance(stored, int | float) else json.dumps(stored)


def _from_cell(cell: Any) -> Any:
    return decode(json.loads(cell)) if isinstance(cell, str) else cell


class Store:
    """An open checkpoint: some named facts, and worths by arithmetic, coalition and draw."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        if (
            self.path.exists()
            and not is_checkpoint(self.path)
            and (not self.path.is_file() or self.path.stat().st_size)
        ):
            raise ValueError(
                f"{self.path} is not a cgt checkpoint, so it was left as it is: choose another path"
            )
        with self._translating():
            self._database = sqlite3.connect(self.path.absolute(), timeout=60)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        with self._translating():
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                self._database.executescript(f"""
                    BEGIN IMMEDIATE;
                    PRAGMA application_id = {int.from_bytes(CHECKPOINT_MARK)};
                    PRAGMA user_version = {FORMAT_VERSION};
                    CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
                    CREATE TABLE IF NOT EXISTS worths (
                        exact INTEGER, coalition BLOB, draw INTEGER, worth,
                        PRIMARY KEY (exact, coalition, draw)
                    ) WITHOUT ROWID;
                    COMMIT;
                """)
            self._database.execute(
                "CREATE TEMP TABLE asked (exact, coalition, times, "
                "PRIMARY KEY (exact, coalition)) WITHOUT ROWID"
            )
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{self.path} has checkpoint format {version}, "
                f"and this cgt reads up to {FORMAT_VERSION}: upgrade it"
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

    def _rows(self, query: str, values: Sequence[Any]) -> list[Any]:
        with self._translating():
            return self._database.execute(query, values).fetchall()

    def fact(self, name: str, value: Any) -> Any:
        """What is stored under a name, which is `value` if nothing was."""
        with self._translating(), self._database:
            self._database.execute(
                "INSERT OR IGNORE INTO facts VALUES (?, ?)", (name, json.dumps(value))
            )
        return json.loads(self._rows("SELECT value FROM facts WHERE name = ?", [name])[0][0])

    def draws(self, exact: bool, keys: list[bytes]) -> list[Draw]:
        """Number each request for a coalition. The counts are on disk, so memory stays flat."""
        times: dict[bytes, int] = {}
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            query = "SELECT coalition, times FROM asked WHERE exact = ? AND coalition IN"
            times.update(self._rows(f"{query} ({','.join('?' * len(some))})", [exact, *some]))
        draws = []
        for key in keys:
            draws.append((key, times.get(key, 0)))
            times[key] = draws[-1][1] + 1
        with self._translating(), self._database:
            rows = [(exact, *pair) for pair in times.items()]
            self._database.executemany("INSERT OR REPLACE INTO asked VALUES (?, ?, ?)", rows)
        return draws

    def find(self, exact: bool, draws: list[Draw]) -> dict[Draw, Any]:
        """The stored worths among those of some draws."""
        query = "SELECT worth FROM worths WHERE exact = ? AND coalition = ? AND draw = ?"
        with self._translating():
            cells = {d: self._database.execute(query, (exact, *d)).fetchone() for d in draws}
        return {draw: _from_cell(*cell) for draw, cell in cells.items() if cell}

    def telling(self, exact: bool, count: int) -> dict[bytes, Any]:
        """Stored worths on which another game would differ: the extremes, then a scattering."""
        source = "FROM worths WHERE exact = ? AND draw = 0"
        ((stored,),) = self._rows(f"SELECT COUNT(*) {source}", [exact])
        offsets = random.Random(stored).sample(range(stored), min(count - 2, stored))
        orders = [
            "worth LIMIT 1",
            "worth DESC LIMIT 1",
            *(f"coalition LIMIT 1 OFFSET {k}" for k in offsets),
        ]
        rows = (
            self._rows(f"SELECT coalition, worth {source} ORDER BY {o}", [exact]) for o in orders
        )
        return {key: _from_cell(cell) for found in rows for key, cell in found}

    def add(self, exact: bool, worths: dict[Draw, Any]) -> None:
        """Store worths, all or none."""
        rows = [(exact, *draw, _to_cell(worth)) for draw, worth in worths.items()]
        with self._translating(), self._database:
            self._database.executemany("INSERT OR IGNORE INTO worths VALUES (?, ?, ?, ?)", rows)

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()
