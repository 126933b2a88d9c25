"""Read Universal Binary JSON, in which XGBoost hands over a model.

Its typed arrays become numpy arrays without a copy. Reading the same model as JSON text, or
through treelite, takes several times as long as explaining 2,000 rows with it.
"""

import struct
from typing import Any

import numpy as np

_CODES = dict(zip(b"iUIlLdD", "bBhiqfd", strict=True))
_NUMBERS = {marker: struct.Struct(f">{code}") for marker, code in _CODES.items()}
_DTYPES = {marker: np.dtype(f">{code}") for marker, code in _CODES.items()}
_CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}
_TEXT, _ARRAY, _OBJECT, _TYPE, _COUNT, _END_ARRAY, _END_OBJECT, _LONG = b"S[{$#]}L"
_LENGTH = _NUMBERS[_LONG].unpack_from
_LONG_ARRAYS = {b"[$%c#L" % marker: dtype for marker, dtype in _DTYPES.items()}


def loads(data: bytes) -> Any:
    """The value that the bytes hold."""
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts here, and where it ends."""
    marker = data[at]
    if marker == _ARRAY:
        return _array(data, at + 1)
    if marker == _TEXT:
        return _text(data, at + 1)
    if marker == _OBJECT:
        return _object(data, at + 1)
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    number = _NUMBERS[marker]
    return number.unpack_from(data, at + 1)[0], at + 1 + number.size


def _text(data: bytes, at: int) -> tuple[str, int]:
    number = _NUMBERS[data[at]]
    start = at + 1 + number.size
    stop = start + number.unpack_from(data, at + 1)[0]
    return data[start:stop].decode(), stop


def _array(data: bytes, at: int) -> tuple[Any, int]:
    if data[at] == _TYPE:
        count, start = _value(data, at + 3)
        array = np.frombuffer(data, _DTYPES[data[at + 1]], count, start)
        return array, start + array.nbytes
    count, at = _value(data, at + 1) if data[at] == _COUNT else (None, at)
    items: list[Any] = []
    while data[at] != _END_ARRAY if count is None else len(items) < count:
        item, at = _value(data, at)
        items.append(item)
    return items, at + 1 if count is None else at


def _object(data: bytes, at: int) -> tuple[dict[str, Any], int]:
    items = {}
    while data[at] != _END_OBJECT:
        if data[at] == _LONG:  # XGBoost gives every length so, and nearly every value is an array.
            start, at = at + 9, at + 9 + _LENGTH(data, at + 1)[0]
            key = data[start:at].decode()
        else:
            key, at = _text(data, at)
        if (dtype := _LONG_ARRAYS.get(data[at : at + 5])) is not None:
            items[key] = array = np.frombuffer(data, dtype, _LENGTH(data, at + 5)[0], at + 13)
            at += 13 + array.nbytes
        else:
            items[key], at = _value(data, at)
    return items, at + 1
