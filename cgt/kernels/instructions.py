"""The few steps that a kernel may call. Importing this file loads numba.

numba's disk cache misses a change here, so a step whose meaning changes needs a new name.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable


def _count_bits(_: Any, word: Any) -> Any:
    """How many bits of a 64-bit word are set."""
    return types.uint64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


def _lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not 0."""

    def emit(context: Any, builder: Any, _: Any, words: Any) -> Any:
        return builder.cttz(words[0], context.get_constant(types.boolean, True))

    return types.uint64(types.uint64), emit


def _add_where(_: Any, array: Any, start: Any, word: Any, amount: Any) -> Any:
    """Add `amount` to ``array[start + k]`` for each set bit k of a word, all 64 at once."""
    if array != types.uint16[::1]:
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        start, word, amount = arguments[1:]
        lanes, first = ir.VectorType(ir.IntType(16), 64), ir.IntType(32)(0)
        address = builder.bitcast(builder.gep(data, [start]), lanes.as_pointer())
        single = builder.insert_element(lanes(None), amount, first)
        amounts = builder.shuffle_vector(single, single, ir.VectorType(first.type, 64)(None))
        chosen = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
        added = builder.select(chosen, amounts, lanes(None))
        builder.store(builder.add(builder.load(address, align=2), added), address, align=2)

    return types.void(array, types.uint64, types.uint64, types.uint16), emit


def _pair_of(i: Any, j: Any) -> Any:
    """The place of two different numbers among (0, 1), (0, 2), (1, 2), (0, 3) and so on."""
    low, high = np.int64(min(i, j)), np.int64(max(i, j))
    return np.uint64(high * (high - 1) // 2 + low)


count_bits, lowest_bit, add_where = map(intrinsic, (_count_bits, _lowest_bit, _add_where))
pair_of = register_jitable(_pair_of)
