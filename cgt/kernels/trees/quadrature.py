"""The path-dependent game of deep trees, as an integral over the chance t of being present.

At a given t, a leaf's expected worth is its value times a factor for each player on its path:
t if the row passes, plus (1 - t) times the share of the training weight that passes. That is a
polynomial in t, so a few points of Gauss's rule give the integral exactly.
"""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.instructions import add_where, pair_of
from cgt.kernels.runtime import Kernel
from cgt.kernels.trees.layout import Floats, Nodes, Words


@Kernel
def integrate_paths(
    nodes: Nodes,
    values: Floats,
    walked: NDArray[np.bool_],
    depth: int,
    order: int,
    points: Floats,
    weights: Floats,
    rows: Words,
    out: Floats,
) -> None:
    """Add the walked leaves' values to a row of `out` by target.

    A player's *effect* is what its presence adds to its factor, over that factor. Each edge is
    credited with its change in the effect, times the expected worth of the leaves below it.
    """
    one, count, size = np.uint64(1), np.uint64(out.shape[1]), (depth + 1, len(points))
    # By depth: the product of the factors down to it, and the expected worth below it.
    worths, reach, below = np.ones((2, *size, out.shape[1])), np.uint64(0), np.uint64(1)
    # By depth, for the edge's player: the rows that pass, and their factor and effect.
    passing = np.full((depth + 1, rows.shape[1]), ~np.uint64(0))
    factors, effects, if_failed = np.ones(size), np.zeros(size), -1 / (1 - points)
    # By depth and row: 2 if it passes, 1 if it leaves the path at this edge, and 0 if it had left.
    states, flags = np.zeros((depth + 1, out.shape[1])), np.zeros(64 * rows.shape[1], np.uint16)
    path, latest = np.zeros(depth + 1, np.int64), np.zeros(depth + 1, np.int64)
    credits = np.zeros_like(out[:1]) if order == 2 else out
    k = level = 0
    while k < len(nodes) or level:
        going_up = level > 0 and (k == len(nodes) or nodes[k].depth <= level)
        if not going_up:
            if not walked[k] or not nodes[k].depth:
                k = k + 1 if walked[k] else nodes[k].end
                continue
            level = nodes[k].depth
            path[level], k = k, k + 1
        node = nodes[path[level]]
        here, above, earlier = np.uint64(level), np.uint64(level - 1), np.uint64(node.earlier)
        leaf = node.end == path[level] + 1

        if not going_up:
            latest[node.slot], flip = level, np.uint64(node.left) - one
            flags[:] = 0
            for word in range(np.uint64(rows.shape[1])):
                passing[here, word] = passing[earlier, word] & (rows[node.condition, word] ^ flip)
                add_where(flags, word << np.uint64(6), passing[here, word], 1)
                add_where(flags, word << np.uint64(6), passing[earlier, word], 1)
            for row in range(count):
                states[here, row] = flags[row]

        for q in range(np.uint64(len(points))):
            # What the edge multiplies by, in each state.
            stays = leaves = gone = 1.0
            if not going_up:
                absent, before = (1 - points[q]) * node.passing, 1 / factors[earlier, q]
                factors[here, q] = points[q] + absent
                effects[here, q] = (1 - node.passing) / factors[here, q]
                stays, leaves, gone = factors[here, q] * before, absent * before, node.share
            if not (going_up or leaf):
                for row in range(count):
                    state = states[here, row]
                    step = stays if state == 2 else (leaves if state == 1 else gone)
                    worths[reach, here, q, row] = worths[reach, above, q, row] * step
                    worths[below, here, q, row] = 0.0
                continue

            side, source, value = (
                (reach, above, values[path[level]]) if leaf else (below, here, 1.0)
            )
            stays, leaves, gone = value * stays, value * leaves, value * gone
            if_stays = stays * weights[q] * (effects[here, q] - effects[earlier, q])
            if_leaves = leaves * weights[q] * (if_failed[q] - effects[earlier, q])
            target = np.uint64(node.player if order == 1 else 0)
            for row in range(count):
                state, worth = states[here, row], worths[side, source, q, row]
                step = stays if state == 2 else (leaves if state == 1 else gone)
                change = if_stays if state == 2 else (if_leaves if state == 1 else 0.0)
                worths[below, above, q, row] += worth * step
                credits[target, row] += worth * change
            if order == 2:  # A pair gets the credit times the other player's effect.
                for slot in range(node.players):
                    if slot != node.slot:
                        other = np.uint64(latest[slot])
                        pair = pair_of(node.player, nodes[path[other]].player)
                        effect, failed = effects[other, q], if_failed[q]
                        for row in range(count):
                            theirs = effect if states[other, row] == 2 else failed
                            out[pair, row] += credits[0, row] * theirs
                credits[:] = 0.0
        if going_up or leaf:
            latest[node.slot], level = node.earlier, level - 1
