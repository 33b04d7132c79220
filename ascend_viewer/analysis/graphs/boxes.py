"""What a drawing shows of a graph: a box for each node, or for each scope that is collapsed."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from ascend_viewer.model.graph import Graph

MAX_SCOPE_DEPTH = 16
"""Deeper parts of a name are not scopes of their own."""


@dataclass(frozen=True, eq=False)
class Boxes:
    of_node: np.ndarray
    """The box of each node."""
    first_nodes: np.ndarray
    scopes: list[str | None]
    """For each box, the scope that it stands for; None for a single node."""
    edges: np.ndarray
    """Distinct pairs of different boxes."""

    def __len__(self) -> int:
        return len(self.scopes)

    def holding(self, nodes: np.ndarray) -> np.ndarray:
        """Which boxes hold any of these nodes, given by position or as a mask."""
        flags = np.zeros(len(self), bool)
        flags[self.of_node[nodes]] = True
        return flags


def boxes_of(graph: Graph, collapsed: Set[str] = frozenset()) -> Boxes:
    """Of nested collapsed scopes, the outermost counts."""
    outermost = {
        scope: next((outer for outer in enclosing_scopes(scope) if outer in collapsed), None)
        for scope in {node.scope for node in graph.nodes}
    }
    numbers: dict[str | int, int] = {}
    keys = (outermost[node.scope] or position for position, node in enumerate(graph.nodes))
    of_node = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    sources, targets = of_node[edges_of(graph)].T
    packed = np.unique((sources * len(numbers) + targets)[sources != targets])
    return Boxes(
        of_node=of_node,
        first_nodes=np.unique(of_node, return_index=True)[1],
        scopes=[key if isinstance(key, str) else None for key in numbers],
        edges=np.column_stack(np.divmod(packed, max(len(numbers), 1))),
    )


def edges_of(graph: Graph) -> np.ndarray:
    """Pairs of positions: producer, consumer."""
    producers = np.fromiter(chain.from_iterable(node.producers for node in graph.nodes), np.int64)
    counts = np.array([len(node.producers) for node in graph.nodes], np.int64)
    return np.column_stack([producers, np.repeat(np.arange(len(counts)), counts)])


def enclosing_scopes(scope: str) -> Iterator[str]:
    """`a`, `a/b`, `a/b/c`."""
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
