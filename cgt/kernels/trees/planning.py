"""Choose, leaf by leaf, between a look-up table and a walk down the tree.

A table belongs to a subtree. Its index has a bit for each player on the path to the subtree, set
if the row fails that player, and a bit for each condition inside it, set if the row goes right.
Its columns are the players, or the pairs of players, that its leaves depend on.
"""

import numpy as np
from numpy.typing import NDArray

from cgt.kernels.instructions import pair_of
from cgt.kernels.runtime import Kernel
from cgt.kernels.trees.layout import Floats, Nodes, Positions

# An index is 16 bits wide, and no table should push the others out of the processor's cache.
MOST_BITS, MOST_CELLS = 16, 2**20

# Nanoseconds for each step of a route. Only their ratios matter, and only to the speed.
_LOOK_UP, _INDEX_BIT, _CELL, _SCATTER, _TRANSFORM, _COUNT_WORD = 0.5, 0.04, 2.0, 0.8, 0.7, 0.5
_TABLE, _VISIT, _ENTRY, _PAIR, _CREDIT, _QUADRATURE = 60.0, 50.0, 8.0, 5.0, 0.6, 0.7


@Kernel
def choose_routes(
    nodes: Nodes,
    values: Floats,
    conditions: int,
    players: int,
    order: int,
    rows: float,
    background: int,
) -> tuple[Positions, Positions, NDArray[np.bool_], float]:
    """The subtrees that get a table, the bits of each, the nodes left to walk, and the cost.

    A `background` of 0 rows stands for the path-dependent game.
    """
    count, words = len(nodes), (background + 63) // 64
    # The chance that some mix of two random rows reaches a node, were the players independent.
    mixed, path = np.ones(count), np.empty(count, np.int64)
    for k in range(count):
        node = nodes[k]
        path[node.depth] = k
        if node.depth:
            now, before = node.passing, nodes[path[node.earlier]].passing
            mixed[k] = mixed[node.parent] * node.share * (2 - now) / max(2 - before, 1.0)

    # For each subtree: its least cost, and for its leaves the cost of solving them for every
    # index, and the columns that they fill.
    least, solving, filled = np.zeros(count), np.zeros(count), np.zeros(count)
    bits, tabled = np.full(count, MOST_BITS + 1), np.zeros(count, np.bool_)
    seen = np.full(conditions, -1)
    for k in range(count - 1, -1, -1):
        node = nodes[k]
        if node.end == k + 1:
            bits[k] = held = node.players
            if values[k] == 0 or held < order:
                continue
            filled[k] = held if order == 1 else held * (held - 1) / 2
            steps = _TRANSFORM * ((order + 1) * held / 2 + 2**order * filled[k] / 2 + 6)
            solving[k] = _TABLE + (1 << min(held, MOST_BITS)) * (steps + _COUNT_WORD * words)
            if background:
                entries = rows * words * min(1.0, min(background, 64) * mixed[k])
                least[k] = _ENTRY * entries + _VISIT * min(entries, words * (1 + rows / 1024))
                least[k] += rows * background * mixed[k] * (_PAIR + _CREDIT * order * filled[k])
            else:
                least[k] = _VISIT + _QUADRATURE * rows * (held / 2 + 2) * (1 + filled[k] / held)
        else:
            left, right = k + 1, nodes[k + 1].end
            least[k] = least[left] + least[right]
            solving[k], filled[k] = solving[left] + solving[right], filled[left] + filled[right]
            if max(bits[left], bits[right]) <= MOST_BITS:
                bits[k] = node.players
                for inner in range(k + 1, node.end):
                    bits[k] += seen[nodes[inner].condition] != k
                    seen[nodes[inner].condition] = k
        if bits[k] <= MOST_BITS and filled[k]:
            held, entries = min(bits[k], players), 1 << bits[k]
            columns = min(held if order == 1 else held * (held - 1) / 2, filled[k])
            cost = solving[k] + entries * (_CELL * columns + _SCATTER * filled[k])
            cost += _TABLE + rows * (_LOOK_UP * columns + _INDEX_BIT * bits[k])
            if entries * columns <= MOST_CELLS and cost < least[k]:
                least[k], tabled[k] = cost, True

    anchors, walked, found, k = np.empty(count, np.int64), np.zeros(count, np.bool_), 0, 0
    cost = 0.0
    while k < count:
        cost += 0 if nodes[k].depth else least[k]
        if tabled[k]:
            anchors[found], found = k, found + 1
        elif nodes[k].end == k + 1 and filled[k]:
            above = k
            while above >= 0 and not walked[above]:
                walked[above], above = True, nodes[above].parent
        k = nodes[k].end if tabled[k] else k + 1
    return anchors[:found], bits[anchors[:found]], walked, cost


@Kernel
def describe_tables(
    nodes: Nodes,
    values: Floats,
    conditions: int,
    players: int,
    order: int,
    anchors: Positions,
    bits: Positions,
) -> tuple[Positions, NDArray[np.uint32], NDArray[np.uint32]]:
    """Where each table's tests, targets and cells start, and all the tests and targets.

    A test is a condition, the decision that passes it, and the index bit that failing it sets.
    A target is a column's player, or `pair_of` its two players.
    """
    most_tests = sum([nodes[anchor].depth for anchor in anchors]) + bits.sum()
    tests, targets = np.empty((most_tests, 3), np.uint32), np.empty((bits**order).sum(), np.uint32)
    starts = np.zeros((len(anchors) + 1, 3), np.int64)
    seen = np.full(conditions, -1)
    listed = np.full(players if order == 1 else players * (players - 1) // 2, -1, np.int32)
    holders = np.empty(MOST_BITS, np.int64)
    test = target = 0
    for table, anchor in enumerate(anchors):
        node, bit = nodes[anchor], nodes[anchor].players
        while node.depth:
            tests[test, 0], tests[test, 1], tests[test, 2] = node.condition, node.left, node.slot
            holders[node.slot], node, test = node.player, nodes[node.parent], test + 1
        for k in range(anchor, nodes[anchor].end):
            node = nodes[k]
            if k > anchor:
                holders[node.slot] = node.player
                if seen[node.condition] != table:
                    tests[test, 0], tests[test, 1], tests[test, 2] = node.condition, 1, bit
                    seen[node.condition], test, bit = table, test + 1, bit + 1
            if node.end > k + 1 or values[k] == 0:
                continue
            for slot in range(node.players):
                for other in range(1 if order == 1 else slot):
                    i, j = holders[slot], holders[other]
                    column = i if order == 1 else np.int64(pair_of(i, j))
                    if listed[column] != table:
                        listed[column], targets[target], target = table, column, target + 1
        starts[table + 1, 0], starts[table + 1, 1] = test, target
        starts[table + 1, 2] = starts[table, 2] + ((target - starts[table, 1]) << bits[table])
    return starts, tests[:test], targets[:target]
