"""Definitions written out plainly. They share no code with the package."""

from fractions import Fraction
from itertools import combinations, permutations
from math import comb, factorial

import numpy as np


def subsets(items):
    items = list(items)
    return [frozenset(c) for size in range(len(items) + 1) for c in combinations(items, size)]


def all_masks(n):
    return (np.arange(1 << n)[:, None] >> np.arange(n) & 1).astype(bool)


def lookup(table):
    return lambda coalition: table[sum(1 << i for i in coalition)]


def shapley_by_orderings(worth, players):
    totals = dict.fromkeys(players, 0)
    for order in permutations(players):
        for k, player in enumerate(order):
            totals[player] += worth(frozenset(order[: k + 1])) - worth(frozenset(order[:k]))
    return [totals[player] * Fraction(1, factorial(len(totals))) for player in players]


def semivalue(worth, players, weights):
    table = {s: worth(s) for s in subsets(players)}
    return [
        sum(weights[len(s)] * (table[s | {i}] - table[s]) for s in table if i not in s)
        for i in players
    ]


def shapley_weights(n):
    return [Fraction(1, n * comb(n - 1, s)) for s in range(n)]


def banzhaf_weights(n):
    return [Fraction(1, 2 ** (n - 1))] * n


def binomial_weights(n, p=Fraction(1, 5)):
    return [p**s * (1 - p) ** (n - 1 - s) for s in range(n)]


def voting_semivalue(weights, quota, by_size):
    """For each distinct weight, count the other voters' coalitions afresh by size and weight."""
    result = {}
    for own in set(weights):
        others = list(weights)
        others.remove(own)
        ways = np.zeros((len(weights), quota), dtype=object)
        ways[0, 0] = 1
        for weight in others:
            if weight < quota:
                ways[1:, weight:] += ways[:-1, : quota - weight].copy()
        swings = ways[:, max(quota - own, 0) :].sum(axis=1)
        result[own] = sum(w * count for w, count in zip(by_size, swings, strict=True))
    return [result[weight] for weight in weights]


def solve_exactly(rows, right):
    """The one solution of a square system in Fractions, or None."""
    matrix = [[*map(Fraction, row), b] for row, b in zip(rows, right, strict=True)]
    for k in range(len(matrix)):
        pivot = next((r for r in range(k, len(matrix)) if matrix[r][k]), None)
        if pivot is None:
            return None
        matrix[k], matrix[pivot] = matrix[pivot], matrix[k]
        top = [x / matrix[k][k] for x in matrix[k]]
        matrix = [[x - row[k] * y for x, y in zip(row, top, strict=True)] for row in matrix]
        matrix[k] = top
    return tuple(row[-1] for row in matrix)


def core_vertices(worth, n, sign):
    """Every point at which n - 1 coalitions are tight and none is short."""
    everyone, empty = frozenset(range(n)), worth(frozenset())
    proper, found = subsets(everyone)[1:-1], set()
    for tight in combinations(proper, n - 1):
        chosen = (*tight, everyone)
        x = solve_exactly(
            [[i in s for i in range(n)] for s in chosen], [worth(s) - empty for s in chosen]
        )
        if x and all(sign * (sum(x[i] for i in s) - worth(s) + empty) >= 0 for s in proper):
            found.add(x)
    return sorted(found)
