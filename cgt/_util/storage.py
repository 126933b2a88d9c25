"""Write a file in one step, and tell a checkpoint from any other file."""

import os
import shutil
import uuid
from pathlib import Path

CHECKPOINT_MARK = b"cgt\x01"


def is_checkpoint(path: Path) -> bool:
    """Whether a file's header marks it as a checkpoint. SQLite is not let near any other file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == CHECKPOINT_MARK


def replace_file(path: Path, text: str) -> None:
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
