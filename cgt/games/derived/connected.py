"""Bound how many connected parts the coalitions of a graph can have between them."""

from collections.abc import Iterable, Iterator, Sequence

# Listing more connected sets than this would take over a second.
_MOST_LISTED = 200_000


def _members(bitmask: int) -> Iterator[int]:
    while bitmask:
        yield (bitmask & -bitmask).bit_length() - 1
        bitmask &= bitmask - 1


class ConnectedSets:
    """The connected sets of a graph on n players, counted by size as far as they are needed."""

    def __init__(self, n: int, links: Iterable[Sequence[int]]) -> None:
        self._n, self._near = n, [0] * n
        for u, v in links:
            self._near[u] |= 1 << v
            self._near[v] |= 1 << u
        self.most_parts = self._count_cliques()
        # How many have at most 0, 1, 2 ... members, and the largest so far with their neighbours.
        self._up_to = [0, n]
        self._largest: dict[int, int] | None = {1 << i: self._near[i] for i in range(n)}

    def _count_cliques(self) -> int:
        """Cliques that cover the graph. No two parts of a coalition meet the same one."""
        left, count = (1 << self._n) - 1, 0
        for first in sorted(range(self._n), key=lambda i: self._near[i].bit_count()):
            candidates = left & 1 << first
            count += bool(candidates)
            while candidates:
                member = next(_members(candidates))
                left &= ~(1 << member)
                candidates = (left if member == first else candidates) & self._near[member] & left
        return count

    def _list_next_size(self, largest: dict[int, int]) -> None:
        grown: dict[int, int] = {}
        for members, near in largest.items():
            for i in _members(near & ~members):
                grown[members | 1 << i] = near | self._near[i]
            if self._up_to[-1] + len(grown) > _MOST_LISTED:
                self._largest = None
                return
        self._up_to.append(self._up_to[-1] + len(grown))
        self._largest = grown

    def most_among(self, coalitions: int) -> int:
        """The most different parts of so many: all small connected sets, and a few large each."""
        most, size = coalitions * self.most_parts, 1
        while self._up_to[size] < most:
            larger = min(self._n // (size + 1), self.most_parts)
            if self._up_to[size] == self._up_to[size - 1]:
                larger = 0
            most = min(most, self._up_to[size] + coalitions * larger)
            if size + 1 == len(self._up_to) and self._largest:
                self._list_next_size(self._largest)
            if (size := size + 1) == len(self._up_to):
                break
        return most
