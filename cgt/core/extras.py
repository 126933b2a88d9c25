"""Import an optional library, or say how to get it."""

from importlib import import_module
from typing import Any


def optional(module: str, extra: str) -> Any:
    """The module, which the named extra of the package installs."""
    try:
        return import_module(module)
    except ImportError as error:
        library = module.partition(".")[0]
        raise ImportError(
            f"this needs {library}: run `pip install {library}`, or install cgt's [{extra}] extra"
        ) from error
