"""What a function's code does and names, apart from where and how it was written down."""

import dis
import inspect
import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from itertools import takewhile
from types import CodeType
from typing import Any, NamedTuple

# These come and go with line breaks, and with whether an import is in the same notebook cell.
_LAYOUT = {"NOP", "EXTENDED_ARG", "RESUME", "PUSH_NULL", "NOT_TAKEN"}
_SYNONYMS = {"LOAD_METHOD": "LOAD_ATTR"}
_GLOBAL_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_CELL_LOADS = {"LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"}
_CALLING_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR
# Methods of the built-in containers that give nothing back.
_ADDING = {"append", "appendleft", "extend", "add", "update"}


class Access(IntEnum):
    """How much of a variable can reach a function's result."""

    ADDS = 0  # A counter or a log: nothing.
    LOOKS_UP = 1  # By key, so the order of a dict does not.
    READS = 2


class Use(NamedTuple):
    """One mention of a global or closure variable, with the attributes that follow it."""

    name: str
    is_global: bool
    attributes: tuple[str, ...]
    access: Access
    # The text in `name["text"]`, which is then all of the variable that is touched.
    key: str | None


def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in _LAYOUT]


def _operation(step: dis.Instruction) -> str:
    return _SYNONYMS.get(step.opname, step.opname)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def meaning(code: CodeType) -> list[Any]:
    """The signature and the steps, without the name, file, line numbers or docstring."""
    steps = _instructions(code)
    offsets = [step.offset for step in steps]
    listed = [
        (
            _operation(step),
            bisect_left(offsets, step.argval) if step.opcode in dis.hasjrel else step.argval,
        )
        for step in steps
    ]
    handlers = [
        [bisect_left(offsets, offset) for offset in (entry.start, entry.end, entry.target)]
        for entry in getattr(dis.Bytecode(code), "exception_entries", ())
    ]
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [arguments, code.co_argcount, code.co_flags & _CALLING_FLAGS, listed, handlers]


def _access(load: dis.Instruction, after: list[dis.Instruction], stores: set[Any]) -> Access:
    first, second, third = [*map(_operation, after[:3]), "", "", ""][:3]
    method = after[0].argval if first == "LOAD_ATTR" else None
    # `count += 1` loads and stores at one place in the source, and `count[0] += 1` copies twice.
    adds_in_place = (load.argval, load.positions) in stores or second == third == "COPY"
    if method in _ADDING or (adds_in_place and first.startswith("LOAD_") and method is None):
        return Access.ADDS
    by_key = first.startswith("LOAD_") and method is None and second == "BINARY_SUBSCR"
    return Access.LOOKS_UP if by_key or method == "get" or first == "CONTAINS_OP" else Access.READS


def _key(after: list[dis.Instruction]) -> str | None:
    first, second, third = [*map(_operation, after[:3]), "", "", ""][:3]
    subscript = second in ("BINARY_SUBSCR", "STORE_SUBSCR") or second == third == "COPY"
    written_out = subscript and first == "LOAD_CONST" and isinstance(after[0].argval, str)
    return after[0].argval if written_out else None


def uses(code: CodeType) -> Iterator[Use]:
    """Every mention of a variable from outside, in the code and in functions within it."""
    for part in _with_nested(code):
        steps = _instructions(part)
        stores = {
            (step.argval, step.positions)
            for step in steps
            if step.opname in ("STORE_DEREF", "STORE_GLOBAL")
            and step.positions
            and step.positions.col_offset is not None
        }
        for k, step in enumerate(steps):
            is_global = step.opname in _GLOBAL_LOADS
            if is_global or (step.opname in _CELL_LOADS and step.argval in code.co_freevars):
                after = steps[k + 1 :]
                chain = takewhile(lambda later: _operation(later) == "LOAD_ATTR", after)
                attributes = tuple(later.argval for later in chain)
                access = _access(step, after, stores)
                yield Use(step.argval, is_global, attributes, access, _key(after))


def attribute_uses(code: CodeType) -> Iterator[tuple[str, Access]]:
    """Every attribute that the code loads, with what it does to it."""
    for part in _with_nested(code):
        steps = _instructions(part)
        for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
            if _operation(step) in ("LOAD_ATTR", "LOAD_SUPER_ATTR"):
                adding = _operation(after) == "LOAD_ATTR" and after.argval in _ADDING
                # `self.count += 1` copies `self` first.
                adds = adding or before.opname == "COPY"
                yield step.argval, Access.ADDS if adds else Access.READS


def imports(code: CodeType) -> Iterator[tuple[str, int, tuple[str, ...]]]:
    """The module, its number of leading dots and the names taken, for each import in the code."""
    for part in _with_nested(code):
        steps = _instructions(part)
        for k, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":
                yield step.argval, steps[k - 2].argval, steps[k - 1].argval or ()


def names_in(code: CodeType) -> set[str]:
    """Every global and attribute that the code mentions."""
    return {name for part in _with_nested(code) for name in part.co_names}


def names_in_queries(code: CodeType) -> set[str]:
    """The variables that pandas looks up for a text such as ``"age > @limit"``."""
    if names_in(code).isdisjoint({"query", "eval"}):
        return set()
    texts = (c for part in _with_nested(code) for c in part.co_consts if isinstance(c, str))
    return {name for text in texts for name in re.findall(r"@(\w+)", text)}
