"""Send rows down trees, 64 at a time."""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.instructions import lowest_bit
from cgt.kernels.runtime import Kernel
from cgt.kernels.trees.layout import Floats, Nodes, Positions, Words


@Kernel
def decide(
    columns: Floats,
    tested: Positions,
    thresholds: Floats,
    missing_left: NDArray[np.bool_],
    sets: Positions,
    members: NDArray[np.uint8],
) -> Words:
    """The decisions of each condition, which tests one row of `columns`.

    A number goes left if it is at most the threshold. But if the condition's row of `sets` is a
    range of bytes in `members`, it is a category, and goes left if its bit is set there.
    """
    rows, one = columns.shape[1], np.uint64(1)
    decisions = np.empty((len(tested), (rows + 63) // 64), np.uint64)
    for condition in range(len(tested)):
        column, threshold = np.uint64(tested[condition]), thresholds[condition]
        start, stop = sets[condition, 0], sets[condition, 1]
        for word in range(decisions.shape[1]):
            first, count = np.uint64(64 * word), np.uint64(min(rows - 64 * word, 64))
            bits = np.uint64(0)
            if stop > start:
                for k in range(count):
                    value = columns[column, first + k]
                    if 0 <= value < 8 * (stop - start):
                        code = np.int64(value)
                        bits |= np.uint64(members[start + (code >> 3)] >> (code & 7) & 1) << k
                    elif value != value and missing_left[condition]:
                        bits |= one << k
            elif missing_left[condition]:
                for k in range(count):
                    bits |= np.uint64(not columns[column, first + k] > threshold) << k
            else:
                for k in range(count):
                    bits |= np.uint64(columns[column, first + k] <= threshold) << k
            decisions[condition, word] = bits
    return decisions


@Kernel
def add_leaves(nodes: Nodes, values: Floats, depth: int, decisions: Words, totals: Floats) -> None:
    """Add the value of each leaf to the rows that end in it."""
    words, one = decisions.shape[1], np.uint64(1)
    here = np.full((depth + 1, words), ~np.uint64(0))
    here[0, -1] >>= np.uint64(-len(totals) % 64)
    k = 0
    while k < len(nodes):
        node, anyone = nodes[k], np.uint64(0)
        level = np.uint64(node.depth)
        if level:
            condition, flip = np.uint64(node.condition), np.uint64(node.left) - one
            for word in range(np.uint64(words)):
                here[level, word] = here[level - one, word] & (decisions[condition, word] ^ flip)
                anyone |= here[level, word]
        if node.end == k + 1:
            for word in range(np.uint64(words)):
                rows = here[level, word]
                while rows:
                    totals[(word << np.uint64(6)) + lowest_bit(rows)] += values[k]
                    rows &= rows - one
        k = k + 1 if anyone or not level else node.end


@Kernel
def mean_by_weight(nodes: Nodes, values: Floats) -> float:
    """The sum of the trees' means, with each leaf weighed as in training."""
    reached, total = np.ones(len(nodes)), 0.0
    for k in range(len(nodes)):
        if nodes[k].depth:
            reached[k] = reached[nodes[k].parent] * nodes[k].share
        if nodes[k].end == k + 1:
            total += reached[k] * values[k]
    return total
