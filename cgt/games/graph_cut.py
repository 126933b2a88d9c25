"""Graph cut games."""

from typing import Any

import numpy as np

from cgt.core.game import Game, batch_size
from cgt.core.numbers import Array, Masks, as_parameters
from cgt.core.weighting import Weighting


class GraphCutGame(Game):
    """A set of nodes is worth the total weight of the edges that leave it.

    Parameters
    ----------
    graph : networkx.Graph
        Its nodes are the players. It may be directed, or have parallel edges.
    weight : str or None
        The edge attribute that holds the weight, not negative. As in networkx, an edge
        without it weighs 1.

    Examples
    --------
    >>> import cgt, networkx
    >>> cgt.games.GraphCutGame(networkx.path_graph(4))({1})
    2
    """

    _parameters = ("_weights",)

    def __init__(self, graph: Any, weight: str | None = "weight") -> None:
        if not hasattr(graph, "is_directed"):
            raise TypeError(f"graph must be a networkx graph, not {type(graph).__name__}")
        super().__init__(list(graph.nodes))
        edges = [(u, v, data) for u, v, data in graph.edges(data=True) if u != v]
        if edges and weight not in ("weight", None) and not any(weight in d for _, _, d in edges):
            raise ValueError(f"no edge of the graph has the attribute {weight!r}")
        if not graph.is_directed():
            edges += [(v, u, data) for u, v, data in edges]
        position = self._roster.positions
        self._tails = np.array([position[u] for u, _, _ in edges], dtype=np.intp)
        self._heads = np.array([position[v] for _, v, _ in edges], dtype=np.intp)
        self._weights = as_parameters(
            [data.get(weight, 1) for _, _, data in edges],
            lambda k: f"the weight of edge {edges[k][:2]!r}",
            nonnegative=True,
        )

    @property
    def _batch_size(self) -> int:
        return batch_size(self.n + len(self._weights))

    def _evaluate(self, masks: Masks) -> Array:
        inside = np.ascontiguousarray(masks.T)
        return self._weights @ (inside[self._tails] > inside[self._heads])

    @property
    def _properties(self) -> frozenset[str]:
        return frozenset({"submodular"})

    def _semivalue(self, weighting: Weighting) -> Array | None:
        if self.n == 1:
            return None
        # The tail gains an edge when the head is absent; the head loses it when the tail is in.
        absent = weighting.all_absent(np.array([1]))
        weights = self._weights.astype(absent.dtype)
        leaving, entering = np.zeros((2, self.n), dtype=absent.dtype)
        np.add.at(leaving, self._tails, weights)
        np.add.at(entering, self._heads, weights)
        return (leaving + entering) * absent - entering
