"""Flow games."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from cgt.base.game import Game, batch_size
from cgt.base.lattice import masks_at
from cgt.base.numbers import Array, Masks, as_numbers, to_exact
from cgt.base.players import is_missing
from cgt.games.graphs import edge_numbers, require_graph, require_node

# Up to here, trying every cut is quicker than finding one flow for each coalition.
_MOST_NODES_TO_CUT = 14


def _owner(label: Any) -> Any:
    """None for an empty cell, however a table of edges marks it."""
    return None if is_missing(label) or label == "" else label


class FlowGame(Game):
    """Players own edges, and a coalition is worth the largest flow that its edges can carry.

    Parameters
    ----------
    graph : networkx.Graph
        It may be directed, or have parallel edges.
    source, sink : hashable
    capacity : str or None
        The edge attribute that holds the capacity, which every edge must have. None makes it 1.
    owner : str
        The edge attribute that names a player. An edge without it is open to all. If no edge has
        it, each edge is a player, labelled as in ``graph.edges``.

    Examples
    --------
    >>> import cgt, networkx
    >>> graph = networkx.DiGraph()
    >>> graph.add_edge("s", "m", capacity=3, owner="A")
    >>> graph.add_edge("m", "t", capacity=2, owner="B")
    >>> graph.add_edge("s", "t", capacity=1, owner="A")
    >>> cgt.shapley(cgt.games.FlowGame(graph, "s", "t")).to_dict()
    {'A': 2.0, 'B': 1.0}
    """

    _parameters = ("_capacities",)
    _steady = True
    _caches = ("_cuts_by_type",)

    def __init__(
        self,
        graph: Any,
        source: Hashable,
        sink: Hashable,
        capacity: str | None = "capacity",
        owner: str = "owner",
    ) -> None:
        require_graph(graph)
        require_node(graph, source, "source")
        require_node(graph, sink, "sink")
        if source == sink:
            raise ValueError(f"the source and the sink are both {source!r}")
        edges, capacities = edge_numbers(graph, capacity)
        for u, v, data in edges:
            if capacity is not None and capacity not in data:
                raise ValueError(f"edge {(u, v)!r} has no {capacity!r}")
        owners = [_owner(data.get(owner)) for _, _, data in edges]
        if all(label is None for label in owners):
            if owner != "owner":
                raise ValueError(f"no edge of the graph has the attribute {owner!r}")
            owners = [edge for edge in graph.edges if edge[0] != edge[1]]
        super().__init__(list(dict.fromkeys(label for label in owners if label is not None)))
        nodes = {node: k for k, node in enumerate(dict.fromkeys([source, sink, *graph]))}
        # An edge that is open to all belongs to player n, who is always there.
        arcs = [
            (nodes[u], nodes[v], self.players.positions.get(label, self.n))
            for (u, v, _), label in zip(edges, owners, strict=True)
        ]
        if not graph.is_directed():
            arcs, capacities = arcs + [(v, u, i) for u, v, i in arcs], np.tile(capacities, 2)
        self._nodes, self._arcs, self._capacities = len(nodes), np.array(arcs).T, capacities
        self._cuts_by_type: dict[np.dtype[Any], Array] = {}

    @property
    def _batch_size(self) -> int:
        return (
            batch_size(self.n + (1 << self._nodes - 2)) if self._nodes <= _MOST_NODES_TO_CUT else 64
        )

    def _evaluate(self, masks: Masks) -> Array:
        present, owners = np.c_[masks, np.ones(len(masks), dtype=bool)], self._arcs[2]
        if self._nodes > _MOST_NODES_TO_CUT:
            # networkx can miss the largest flow in floats, so it gets exact numbers.
            capacities = to_exact(self._capacities)
            flows = [
                self._largest_flow(self._arcs[:2, row], capacities[row])
                for row in present[:, owners]
            ]
            return as_numbers(flows, str).astype(self._capacities.dtype)
        cuts = self._cuts()
        return (present.astype(cuts.dtype) @ cuts).min(axis=1)

    def _cuts(self) -> Array:
        """How much of each cut each owner has. The exact twin shares the cache, by its type."""
        (tails, heads, owners), dtype = self._arcs, self._capacities.dtype
        if dtype not in self._cuts_by_type:
            with_source = masks_at(np.arange(1, 1 << self._nodes, 4), self._nodes).T
            crossing = with_source[tails] > with_source[heads]
            cuts = np.zeros((self.n + 1, crossing.shape[1]), dtype=dtype)
            np.add.at(cuts, owners, crossing * self._capacities[:, None])
            self._cuts_by_type[dtype] = cuts
        return self._cuts_by_type[dtype]

    @staticmethod
    def _largest_flow(arcs: Array, capacities: Array) -> Any:
        import networkx

        network = networkx.empty_graph(2, networkx.DiGraph)
        for tail, head, capacity in zip(*arcs.tolist(), capacities.tolist(), strict=True):
            parallel = network.get_edge_data(tail, head, {"capacity": 0})["capacity"]
            network.add_edge(tail, head, capacity=parallel + capacity)
        return networkx.maximum_flow_value(network, 0, 1)

    @property
    def _properties(self) -> frozenset[str]:
        owned = self._arcs[2].max() < self.n
        return frozenset({"monotone", "superadditive"} if owned else {"monotone"})
