"""Write a file in one step, and tell a checkpoint from any other file."""

import errno
import os
import platform
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TextIO

CHECKPOINT_MARK = b"cgt\x01"


def is_checkpoint(path: Path) -> bool:
    """Whether a file's header marks it as a checkpoint. The file is neither locked nor changed."""
    if not path.is_file():
        return False
    if not os.access(path, os.R_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    import sqlite3

    # Closing a file drops all of the process's POSIX locks on it. SQLite knows to put that off.
    address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # A file that was cut short counts.
            (mark,) = database.execute("PRAGMA application_id").fetchone()
    except sqlite3.DatabaseError:
        return False
    return mark == int.from_bytes(CHECKPOINT_MARK)


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """A free name. While the folder can be locked it is always the same, so none pile up."""
    name = uuid.uuid4().hex
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The lock may not reach other hosts, and other users' drafts are not ours to drop.
                name = f"cgt-{zlib.crc32(f'{platform.node()} {os.getuid()}'.encode()):08x}"
        draft = folder / f".{name}.tmp"
        draft.unlink(missing_ok=True)
        stack.callback(draft.unlink, missing_ok=True)
        yield draft


def _write(file: TextIO, text: str) -> None:
    file.write(text)
    file.flush()
    os.fsync(file.fileno())


def _write_unnamed(draft: Path, text: str) -> bool:
    """Give the file its name only when it is whole, if the system can, as Linux mostly does."""
    if not hasattr(os, "O_TMPFILE"):
        return False
    with suppress(OSError), ExitStack() as stack:  # A real fault shows again on the other route.
        folder = os.open(draft.parent, os.O_PATH)
        stack.callback(os.close, folder)
        handle = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
        _write(stack.enter_context(open(handle, "w", encoding="utf-8")), text)
        os.link(f"/proc/self/fd/{handle}", draft.name, dst_dir_fd=folder)
        return True
    return False


def replace_file(path: Path, text: str) -> None:
    """Write beside the file and then rename, so that it is never half written.

    If a kill leaves a draft behind, the next save in the folder removes it.
    """
    try:
        with _draft_in(path.parent) as draft:
            if not _write_unnamed(draft, text):
                with draft.open("x", encoding="utf-8") as file:
                    _write(file, text)
            if path.is_file():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
