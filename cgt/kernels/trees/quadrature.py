"""The path-dependent game of deep trees, as an integral over each player's chance t of being present.

At a given t, a leaf's expected worth is its value times a factor for each player on its path:
t if the row passes, plus (1 - t) times the share of the training weight that passes. That is a
polynomial in t, so a few points of Gauss's rule give the integral exactly.
"""

import numpy as np
from numpy.typing import NDArray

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
    reach, below = np.ones((*size, out.shape[1])), np.zeros((*size, out.shape[1]))
    # By depth, for the edge's player: 1 for the rows that pass, and their factor and effect.
    passes = np.ones((depth + 1, out.shape[1]))
    factors, effects, if_failed = np.ones(size), np.zeros(size), -1 / (1 - points)
    path, latest = np.zeros(depth + 1, np.int64), np.zeros(depth + 1, np.int64)
    credit = np.empty(out.shape[1])
    k = level = 0
    while k < len(nodes) or level:
        if level and (k == len(nodes) or nodes[k].depth <= level):  # Credit the edge, and go up.
            node = nodes[path[level]]
            here, above, earlier = np.uint64(level), np.uint64(level - 1), np.uint64(node.earlier)
            player, leaf = np.uint64(node.player), node.end == path[level] + 1
            worths, value = (reach, values[path[level]]) if leaf else (below, 1.0)
            for q in range(np.uint64(len(points))):
                scale = value * weights[q]
                stays = scale * (effects[here, q] - effects[earlier, q])
                leaves = scale * (if_failed[q] - effects[earlier, q])
                for row in range(count):
                    now, before = passes[here, row], passes[earlier, row]
                    worth = worths[here, q, row]
                    change = worth * (now * stays + (before - now) * leaves)
                    below[above, q, row] += value * worth
                    credit[row] = change
                if order == 1:
                    for row in range(count):
                        out[player, row] += credit[row]
                    continue
                for slot in range(node.players):
                    if slot != node.slot:
                        other = np.uint64(latest[slot])
                        i, j = np.int64(player), np.int64(nodes[path[other]].player)
                        pair = np.uint64(max(i, j) * (max(i, j) - 1) // 2 + min(i, j))
                        effect, failed = effects[other, q], if_failed[q]
                        for row in range(count):
                            out[pair, row] += credit[row] * (
                                effect if passes[other, row] else failed
                            )
            latest[node.slot], level = node.earlier, level - 1
            continue
        node = nodes[k]
        if not walked[k] or not node.depth:
            k = k + 1 if walked[k] else node.end
            continue
        level = node.depth
        here, above, earlier = np.uint64(level), np.uint64(level - 1), np.uint64(node.earlier)
        path[level], latest[node.slot], k = k, level, k + 1
        for word in range(rows.shape[1]):
            bits, first = (
                rows[node.condition, word] ^ (np.uint64(node.left) - one),
                np.uint64(64 * word),
            )
            for row in range(min(count - first, np.uint64(64))):
                passes[here, first + row] = (
                    passes[earlier, first + row] if bits >> row & one else 0.0
                )
        for q in range(np.uint64(len(points))):
            absent = (1 - points[q]) * node.passing
            factors[here, q] = points[q] + absent
            effects[here, q] = (1 - node.passing) / factors[here, q]
            stays, leaves = factors[here, q] / factors[earlier, q], absent / factors[earlier, q]
            gone = node.share
            for row in range(count):
                now, before = passes[here, row], passes[earlier, row]
                step = stays if now else (leaves if before else gone)
                reach[here, q, row] = reach[above, q, row] * step
            if node.end > k:
                for row in range(count):
                    below[here, q, row] = 0.0
