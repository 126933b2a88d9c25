"""Save games and results as versioned JSON, and load them again."""

import json
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from cgt.core.codec import decode, encode
from cgt.core.limits import TooLargeError
from cgt.files.records import fields_of, from_fields
from cgt.running.checkpoint import is_checkpoint

FORMAT_VERSION = 1
MAX_NUMBERS = 2**25
MAX_BYTES = 2**32


def _encoded(item: Any) -> dict[str, Any]:
    name, fields = fields_of(item)
    for key, value in fields.items():
        if isinstance(value, np.ndarray) and value.size > MAX_NUMBERS:
            raise TooLargeError(
                f"{key} has {value.size:,} numbers, and a file takes {MAX_NUMBERS:,}"
            )
    return {name: {key: encode(value, _encoded) for key, value in fields.items()}}


def _decoded(name: str, fields: dict[str, Any]) -> Any:
    return from_fields(name, {key: decode(value, _decoded) for key, value in fields.items()})


def _replace(path: Path, text: str) -> None:
    """Write beside the file and then rename, so that it is never half written."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def save(item: Any, path: str | os.PathLike[str]) -> None:
    """Write a game or a result as JSON. A failed write leaves an earlier file as it was.

    Labels may be strings, numbers, dates, None, and tuples or frozensets of those. An array may
    have 2^25 numbers, which is a table of 25 players.

    Parameters
    ----------
    item : Game or result
        A table, a voting game, a coverage game, or what a solution, estimator or check returned.
    path : path-like

    Examples
    --------
    >>> import cgt, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cgt.save(cgt.WeightedVotingGame({"A": 0.7, "B": 0.1}, 0.8), f"{folder}/votes.json")
    ...     cgt.load(f"{folder}/votes.json")
    WeightedVotingGame({'A': 0.7, 'B': 0.1}, quota=0.8)
    """
    target = Path(path).expanduser().resolve()
    if is_checkpoint(target) or (target.exists() and not target.is_file()):
        raise ValueError(f"{path} is a checkpoint or not a plain file, so it was left as it is")
    ((name, fields),) = _encoded(item).items()
    document = {"format": "cgt", "version": FORMAT_VERSION, "type": name, **fields}
    lines = (
        f" {json.dumps(key)}: {json.dumps(value, allow_nan=False)}"
        for key, value in document.items()
    )
    _replace(target, "{\n" + ",\n".join(lines) + "\n}\n")


def is_saved(document: Any) -> bool:
    """Whether parsed JSON says that `save` wrote it."""
    return isinstance(document, dict) and document.get("format") == "cgt"


def from_document(document: dict[str, Any]) -> Any:
    """What a saved document holds."""
    fields = {
        key: value for key, value in document.items() if key not in ("format", "version", "type")
    }
    if (version := document.get("version")) != FORMAT_VERSION:
        advice = ": upgrade it" * isinstance(version, int)
        raise ValueError(
            f"the file has format {version!r}, and this cgt reads {FORMAT_VERSION}{advice}"
        )
    try:
        return _decoded(document["type"], fields)
    except KeyError as error:
        raise ValueError(f"the file is damaged: {error} is missing or unknown") from None
    except (
        ArithmeticError,
        AttributeError,
        IndexError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"the file is damaged: {error}") from None


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    Game or result

    Examples
    --------
    >>> import cgt, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cgt.shapley(cgt.TableGame([0, 0, 0, 1]), exact=True).save(f"{folder}/shares.json")
    ...     cgt.load(f"{folder}/shares.json")[0]
    Fraction(1, 2)
    """
    source = Path(path).expanduser()
    if source.stat().st_size > MAX_BYTES:
        raise TooLargeError(f"{path} is over the limit of {MAX_BYTES:,} bytes")
    if is_checkpoint(source):
        raise ValueError(
            f"{path} is a checkpoint: pass it as checkpoint= to the call that wrote it"
        )
    try:
        document = json.loads(source.read_bytes())
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not is_saved(document):
        raise ValueError(f"{path} was not written by cgt.save; cgt.read_table reads other tables")
    return from_document(document)
