"""Lay trees out so that every other kernel is one pass over their nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.runtime import Kernel

Words = NDArray[np.uint64]
Floats = NDArray[np.float64]
Positions = NDArray[np.int64]
# Nodes come in preorder, and each describes the edge that leads to it.
Nodes = NDArray[Any]
NODE = np.dtype(
    [
        ("source", np.int32),  # its position before it was arranged
        ("parent", np.int32),
        ("end", np.int32),  # the position after its subtree, so the next one for a leaf
        ("depth", np.int32),
        ("condition", np.int32),
        ("player", np.int32),
        ("players", np.int32),  # how many distinct players the path has
        ("slot", np.int32),  # the place of `player` among those
        ("earlier", np.int32),  # the depth of the last edge above with the same player, or 0
        ("left", np.bool_),
        ("share", np.float64),  # the part of the parent's training weight that came this way
        ("passing", np.float64),  # the product of the path's shares for this player
    ],
    align=True,
)


@Kernel
def number_pairs(first: Positions, second: Positions) -> tuple[Positions, Positions]:
    """A number for each pair that equal pairs share, and where each number first occurs."""
    bits = int(np.log2(len(first) + 1)) + 2
    buckets = np.full(1 << bits, -1, np.int32)
    numbers, places, count = np.empty(len(first), np.int64), np.empty(len(first), np.int64), 0
    scatter = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
    for k in range(len(first)):
        mixed = np.uint64(first[k]) * scatter ^ np.uint64(second[k])
        bucket = np.int64(((mixed ^ mixed >> np.uint64(32)) * scatter) >> np.uint64(64 - bits))
        while buckets[bucket] >= 0:
            place = places[buckets[bucket]]
            if first[place] == first[k] and second[place] == second[k]:
                break
            bucket = (bucket + 1) & (len(buckets) - 1)
        if buckets[bucket] < 0:
            buckets[bucket], places[count] = count, k
            count += 1
        numbers[k] = buckets[bucket]
    return numbers, places[:count]


@Kernel
def arrange(
    starts: Positions,
    left: Positions,
    right: Positions,
    conditions: Positions,
    owners: Positions,
    weights: Floats,
    nodes: Nodes,
) -> int:
    """Fill in `nodes`, and count those that a root leads to.

    Each tree begins with its root at one of `starts`, and counts its children from there. `owners`
    has the player of each condition. Only the leaves' training `weights` are read.
    """
    latest = np.zeros(owners.max() + 1, np.int64)
    path, count = np.empty(len(left), np.int64), 0
    waiting = np.empty((len(left), 2), np.int64)
    for start in starts:
        waiting[0, 0], waiting[0, 1] = start, -1
        pending, depth = 1, -1
        while True:
            parent = waiting[pending - 1, 1] if pending else -1
            while depth >= 0 and path[depth] != parent:  # Leave the subtrees that are finished.
                done = nodes[path[depth]]
                done.end, latest[done.player] = count, done.earlier
                depth -= 1
            if not pending:
                break
            pending, depth = pending - 1, depth + 1
            node, source, path[depth] = nodes[count], waiting[pending, 0], count
            node.source, node.parent, node.depth = source, parent, depth
            if parent >= 0:
                above = nodes[parent]
                node.left, node.condition = parent + 1 == count, conditions[above.source]
                node.player = owners[node.condition]
                node.earlier = latest[node.player]
                node.slot = nodes[path[node.earlier]].slot if node.earlier else above.players
                node.players = max(above.players, node.slot + 1)
                latest[node.player] = depth
            if left[source] >= 0:
                for child in (right[source], left[source]):
                    waiting[pending, 0], waiting[pending, 1] = start + child, count
                    pending += 1
            count += 1

    totals = np.empty(count)
    for k in range(count - 1, -1, -1):
        leaf = nodes[k].end == k + 1
        totals[k] = weights[nodes[k].source] if leaf else totals[k + 1] + totals[nodes[k + 1].end]
    for k in range(count):
        node = nodes[k]
        path[node.depth], node.share, node.passing = k, 1.0, 1.0
        if node.depth:
            # Below a node that no training row reached, both ways are alike.
            node.share = totals[k] / totals[node.parent] if totals[node.parent] != 0 else 0.5
            node.passing = node.share * nodes[path[node.earlier]].passing
    return count
