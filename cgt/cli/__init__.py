"""The ``cgt`` command."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import cgt
from cgt._util.display import printable
from cgt.cli import check, power, replicate, solve
from cgt.cli.output import notice


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"cgt: {message} (see {self.prog} --help)\n")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    notice(str(message))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = _Parser(prog="cgt", description="Cooperative game theory from the command line.")
    parser.add_argument("--version", action="version", version=f"cgt {cgt.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    power.register(commands)
    solve.register(commands)
    check.register(commands)
    replicate.register(commands)
    options = parser.parse_args(arguments)
    if not hasattr(options, "run"):
        parser.print_help()
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # In any locale, names come out as they went in.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = _show_warning
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = "" if error.filename is None else f"{error.filename}: "
        cause = error.strerror or str(error) or type(error).__name__
        print(f"cgt: {printable(where + cause)}", file=sys.stderr)
        return 1
    except (ImportError, OverflowError, TypeError, ValueError) as error:
        print(f"cgt: {printable(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
