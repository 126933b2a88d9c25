"""Product games: a factor for each player, which depends on whether it is in or out."""

import numpy as np

from cgt.base.numbers import Array


def product_game_values(inside: Array, outside: Array) -> Array:
    """The Shapley values of the product game in each row, whose factors must be positive.

    If the others join with chance p, a player's mean contribution is a polynomial of degree
    n - 1, which Gauss-Legendre integrates. Past 128 players, 64 nodes reach rounding error
    unless a product spans dozens of orders of magnitude.
    """
    nodes, weights = np.polynomial.legendre.leggauss(min(inside.shape[1] // 2 + 1, 64))
    values = np.zeros_like(inside)
    for p, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        factors = outside + p * (inside - outside)
        values += weight * factors.prod(axis=1, keepdims=True) / factors
    return values * (inside - outside)
