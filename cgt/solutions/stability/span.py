"""The coalitions whose pay is settled once that of some others is."""

import math

import numpy as np

from cgt.base.lattice import masks_at
from cgt.base.numbers import Array, objects


class Span:
    """The linear span of some coalitions, held as whole vectors that are orthogonal to it.

    It starts with the grand coalition. `keys` has a number for each player, and those of a
    coalition add up to 0 modulo 2^64 if it is in the span, and otherwise almost surely do not.
    """

    def __init__(self, n: int) -> None:
        self._n, self._normals = n, np.eye(n, dtype=np.int64).astype(object)
        self._salt = np.random.default_rng(0).integers(2**63, size=n)
        self.add((1 << n) - 1)

    @property
    def freedom(self) -> int:
        """How many dimensions of the payoff are still open."""
        return len(self._normals)

    @property
    def keys(self) -> Array:
        """A random combination of the normals, which wraps around."""
        return self._salt[: self.freedom] @ self._normals.astype(np.int64)

    def add(self, bitmask: int) -> bool:
        """Take in a coalition, and say whether the span grew."""
        dots = self._normals @ masks_at(np.array([bitmask]), self._n)[0].astype(int)
        if not np.count_nonzero(dots):
            return False
        pivot = np.flatnonzero(dots)[0]
        normals = self._normals * dots[pivot] - np.outer(dots, self._normals[pivot])
        normals = np.delete(normals, pivot, axis=0)
        self._normals = normals // objects(math.gcd(*row) for row in normals)[:, None]
        return True

    def holds(self, bitmasks: Array) -> Array:
        """Whether each coalition is in the span."""
        dots = masks_at(bitmasks, self._n) @ self._normals.astype(np.int64).T
        return np.asarray(~dots.any(axis=1))

    def holds_vector(self, vector: Array) -> bool:
        """Whether a vector of Fractions is in the span."""
        return not np.count_nonzero(self._normals @ vector)
