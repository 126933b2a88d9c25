"""Processor instructions that a kernel may call. Importing this file loads numba."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _count_bits(_: Any, word: Any) -> Any:
    """How many bits of a 64-bit word are set."""
    return types.uint64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


def _lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not 0."""

    def emit(context: Any, builder: Any, _: Any, words: Any) -> Any:
        return builder.cttz(words[0], context.get_constant(types.boolean, True))

    return types.uint64(types.uint64), emit


count_bits, lowest_bit = intrinsic(_count_bits), intrinsic(_lowest_bit)
