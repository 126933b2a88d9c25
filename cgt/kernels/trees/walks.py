"""Walk deep trees with every pair of a row and a background row that can still reach a leaf.

A mix of the two reaches a leaf if those who the background row fails are present, and those who
the row fails are absent. So no player may be failed by both, which soon rules out most pairs.
"""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.instructions import lowest_bit
from cgt.kernels.runtime import Kernel
from cgt.kernels.trees.layout import Floats, Nodes, Words


@Kernel
def walk_pairs(
    nodes: Nodes,
    values: Floats,
    walked: NDArray[np.bool_],
    depth: int,
    order: int,
    chances: Floats,
    background: Words,
    background_rows: int,
    rows: Words,
    out: Floats,
) -> None:
    """Add the walked leaves' values, summed over the background, to a row of `out` by target.

    ``chances[a, b]`` is the chance that a given players are present and b others absent.
    """
    zero, one, count, most = np.uint64(0), np.uint64(1), out.shape[1], len(chances)
    # By depth: who has passed the edge's player so far, of the rows and of 64 background rows.
    ours, theirs = np.full((depth + 1, rows.shape[1]), ~zero), np.full(depth + 1, ~zero)
    # By depth, an entry for each row that is still in play: its partners in the background, and
    # how many players it fails. The failed players of each side are a stack.
    entries = np.zeros(depth + 1, np.uint64)
    which, absent = (
        np.zeros((depth + 1, count + 1), np.uint32),
        np.zeros((depth + 1, count + 1), np.uint32),
    )
    partners, present = (
        np.empty((depth + 1, count + 1), np.uint64),
        np.zeros((depth + 1, 64), np.uint32),
    )
    we_fail, they_fail = np.empty((count, most + 1), np.uint32), np.empty((64, most + 1), np.uint32)
    entries[0], which[0, :count] = count, np.arange(count)
    for word in range(background.shape[1]):
        partners[0] = ~zero >> np.uint64(max(64 * (word + 1) - background_rows, 0))
        k = 0
        while k < len(nodes):
            node = nodes[k]
            if not walked[k] or not node.depth:
                k = k + 1 if walked[k] else node.end
                continue
            level, earlier = np.uint64(node.depth), np.uint64(node.earlier)
            above, condition, flip = (
                level - one,
                np.uint64(node.condition),
                np.uint64(node.left) - one,
            )
            passing = theirs[level] = theirs[earlier] & (background[condition, word] ^ flip)
            for part in range(np.uint64(rows.shape[1])):
                ours[level, part] = ours[earlier, part] & (rows[condition, part] ^ flip)
            kept = anyone = zero
            for entry in range(entries[above]):
                row, failures = np.uint64(which[above, entry]), absent[above, entry]
                part, shift = row >> np.uint64(6), row & np.uint64(63)
                passes, passed = (
                    ours[level, part] >> shift & one,
                    ours[earlier, part] >> shift & one,
                )
                live = partners[above, entry] & (passing | (zero - passes))
                we_fail[row, failures] = node.player
                which[level, kept], partners[level, kept] = row, live
                absent[level, kept] = failures + (passed ^ passes)
                kept, anyone = kept + np.uint64(live != 0), anyone | live
            if not kept:
                k = node.end
                continue
            entries[level] = kept
            for other in range(np.uint64(64)):
                present[level, other] = present[above, other]
            failing = anyone & theirs[earlier] & ~passing
            while failing:
                other = lowest_bit(failing)
                they_fail[other, present[level, other]] = node.player
                present[level, other] += 1
                failing &= failing - one
            k, value = k + 1, values[k]
            if node.end > k:
                continue

            for entry in range(kept):
                row, live, b = which[level, entry], partners[level, entry], absent[level, entry]
                loss = 0.0
                while live:
                    other = lowest_bit(live)
                    a, live = present[level, other], live & (live - one)
                    loss += chances[a, b - order] if b >= order else 0.0
                    if order == 1:
                        gain = value * chances[a - 1, b]
                        for first in range(a):
                            out[they_fail[other, first], row] += gain
                        continue
                    for first in range(a):
                        i = np.int64(they_fail[other, first])
                        for second in range(first):
                            j = np.int64(they_fail[other, second])
                            pair = max(i, j) * (max(i, j) - 1) // 2 + min(i, j)
                            out[pair, row] += value * chances[a - 2, b]
                        for second in range(b):
                            j = np.int64(we_fail[row, second])
                            pair = max(i, j) * (max(i, j) - 1) // 2 + min(i, j)
                            out[pair, row] -= value * chances[a - 1, b - 1]
                for first in range(b):
                    if order == 1:
                        out[we_fail[row, first], row] -= value * loss
                        continue
                    for second in range(first):
                        i, j = np.int64(we_fail[row, first]), np.int64(we_fail[row, second])
                        out[max(i, j) * (max(i, j) - 1) // 2 + min(i, j), row] += value * loss
