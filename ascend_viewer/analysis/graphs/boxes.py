"""What a drawing shows of a graph: a box for each node, or for several that are folded together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ascend_viewer.analysis.graphs.links import NO_PORT, all_links, edges_of
from ascend_viewer.analysis.graphs.weights import weight_hosts
from ascend_viewer.model.graph import Graph

MAX_SCOPE_DEPTH = 16
"""Deeper parts of a name are not scopes of their own."""
HIDDEN = -1
_CONTROL_PORT_AT = -0.45


@dataclass(frozen=True)
class Folding:
    """Which parts of a graph are folded together or left out of the drawing."""

    scopes: frozenset[str] = frozenset()
    """The scopes that are collapsed. Of nested ones, the outermost counts."""
    weights: bool = False
    unfolded: frozenset[int] = frozenset()
    """The nodes whose weights are drawn even though `weights` folds the others."""
    centre: int | None = None
    """If given, only the boxes within `reach` edges of this node's are drawn."""
    reach: int = 0


@dataclass(frozen=True, eq=False)
class Boxes:
    of_node: np.ndarray
    """The box of each node, or `HIDDEN`."""
    main_nodes: np.ndarray
    """For each box, its first node that is no folded weight."""
    scopes: list[str | None]
    """For each box, the scope that it stands for; None for a single node."""
    links: np.ndarray
    """Distinct `Link`s between different boxes. A scope has one input and one output."""
    is_folded: np.ndarray
    """By node: whether it is a weight inside another's box."""
    has_weights: bool
    """Whether the graph has any weights that could be folded."""
    is_cut: np.ndarray
    """Two flags for each box: whether it has producers, and consumers, that are not drawn."""

    def __len__(self) -> int:
        return len(self.scopes)

    @property
    def edges(self) -> np.ndarray:
        return self.links[:, ::2]

    def holding(self, nodes: np.ndarray) -> np.ndarray:
        """Which boxes hold any of these nodes, given by position or as a mask."""
        flags = np.zeros(len(self) + 1, bool)
        flags[self.of_node[nodes]] = True
        return flags[:HIDDEN]

    def port_offsets(self) -> np.ndarray:
        """Where each link leaves and arrives, in box widths from the middle, in index order."""
        return np.column_stack([_spread(*self.links[:, at : at + 2].T) for at in (0, 2)])


def boxes_of(graph: Graph, folding: Folding) -> Boxes:
    positions, hosts = np.arange(len(graph.nodes)), weight_hosts(graph)
    has_weights = bool((hosts != positions).any())
    is_folded = (hosts != positions) & folding.weights & ~np.isin(hosts, list(folding.unfolded))
    outermost = {
        scope: next((outer for outer in enclosing_scopes(scope) if outer in folding.scopes), None)
        for scope in {node.scope for node in graph.nodes}
    }
    numbers: dict[str | int, int] = {}
    owners = np.where(is_folded, hosts, positions).tolist()
    keys = (outermost[graph.nodes[owner].scope] or owner for owner in owners)
    of_node = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    scopes = [key if isinstance(key, str) else None for key in numbers]
    links = _links_between(graph, of_node, is_folded, np.array(list(map(bool, scopes)), bool))

    is_shown = np.ones(len(scopes), bool)
    if folding.centre is not None:
        is_shown = _within(links[:, ::2], len(scopes), of_node[folding.centre], folding.reach)
    renumbered = np.where(is_shown, np.cumsum(is_shown) - 1, HIDDEN)
    links[:, ::2] = renumbered[links[:, ::2]]
    is_drawn = links[:, ::2] != HIDDEN
    is_cut = np.zeros((len(scopes), 2), bool)
    is_cut[links[is_drawn[:, 1] & ~is_drawn[:, 0], 2], 0] = True
    is_cut[links[is_drawn[:, 0] & ~is_drawn[:, 1], 0], 1] = True
    mains = positions[~is_folded][np.unique(of_node[~is_folded], return_index=True)[1]]
    return Boxes(
        of_node=renumbered[of_node],
        main_nodes=mains[is_shown],
        scopes=[scope for scope, shown in zip(scopes, is_shown.tolist(), strict=True) if shown],
        links=links[is_drawn.all(axis=1)],
        is_folded=is_folded,
        has_weights=has_weights,
        is_cut=is_cut[: np.count_nonzero(is_shown)],
    )


def _links_between(
    graph: Graph, of_node: np.ndarray, is_folded: np.ndarray, is_scope: np.ndarray
) -> np.ndarray:
    links = all_links(graph)
    links = links[~is_folded[links[:, ::2]].any(axis=1)]
    ends, ports = of_node[links[:, ::2]], links[:, 1::2]
    links[:, ::2], links[:, 1::2] = ends, np.where(is_scope[ends], np.minimum(ports, 0), ports)
    return np.unique(links[ends[:, 0] != ends[:, 1]], axis=0)


def _within(edges: np.ndarray, box_count: int, centre: int, reach: int) -> np.ndarray:
    is_near = np.arange(box_count) == centre
    for _step in range(reach):
        is_near[edges[is_near[edges].any(axis=1)]] = True
    return is_near


def _spread(boxes: np.ndarray, ports: np.ndarray) -> np.ndarray:
    """Spreads the ports that a box uses evenly over its width. Control edges stay at its left."""
    offsets = np.full(len(boxes), _CONTROL_PORT_AT)
    has_data = ports != NO_PORT
    stride = ports.max(initial=0) + 1
    used, slots = np.unique((boxes * stride + ports)[has_data], return_inverse=True)
    first, past = (np.searchsorted(used // stride, boxes[has_data], s) for s in ("left", "right"))
    offsets[has_data] = (slots - first + 0.5) / (past - first) - 0.5
    return offsets


def enclosing_scopes(scope: str) -> Iterator[str]:
    """Yields `a`, `a/b` and `a/b/c` for the scope `a/b/c`."""
    parts = scope.split("/", MAX_SCOPE_DEPTH - 1) if scope else []
    return ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def scopes_by_depth(graph: Graph) -> list[set[str]]:
    """The outermost scopes, then those inside them, and so on."""
    levels: list[set[str]] = []
    for scope in {node.scope for node in graph.nodes}:
        for depth, enclosing in enumerate(enclosing_scopes(scope)):
            if depth == len(levels):
                levels.append(set())
            levels[depth].add(enclosing)
    return levels


def reachable(graph: Graph, position: int, side: Literal["upstream", "downstream"]) -> np.ndarray:
    """The positions of everything that a node depends on, or that depends on it."""
    import networkx

    network = networkx.DiGraph(edges_of(graph).tolist())
    network.add_node(position)
    found = (networkx.ancestors if side == "upstream" else networkx.descendants)(network, position)
    return np.fromiter(found, np.int64)
