"""Part way through the order: which operations are ready, and what the others wait for."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.graphs.links import edges_of
from ascend_viewer.analysis.graphs.order import Order
from ascend_viewer.model.graph import Graph


@dataclass(frozen=True, eq=False)
class Steps:
    """The state of the order at each step, where a step is the number of operations visited."""

    graph: Graph
    visited: np.ndarray
    rows: np.ndarray
    """Each node's place in the order, from 0, with the blocked last; -1 if it is no target."""
    ready_from: np.ndarray
    """By position: the step that visits its last producer."""

    def ready(self, step: int) -> np.ndarray:
        """Returns the unvisited operations whose producers are all visited, in their order."""
        later = self.visited[step:]
        return later[self.ready_from[later] <= step]

    def awaited_by(self, position: int, step: int) -> list[int]:
        producers = self.graph.nodes[position].producers
        return [other for other in producers if other != position and self.rows[other] >= step]


def steps_of(graph: Graph, order: Order) -> Steps:
    listed = order.visited + order.blocked
    rows = np.full(len(graph.nodes), -1)
    rows[listed] = np.arange(len(listed))
    edges = edges_of(graph)
    producers, consumers = edges[edges[:, 0] != edges[:, 1]].T
    ready_from = np.zeros(len(rows), np.int64)
    np.maximum.at(ready_from, consumers, rows[producers] + 1)
    return Steps(graph, np.array(order.visited, np.int64), rows, ready_from)
