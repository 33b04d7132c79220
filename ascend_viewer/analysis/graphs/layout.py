"""A layered drawing, from top to bottom, in time linear in the size of the graph.

Boxes get layers by longest path. An edge that skips layers is bent through a narrow placeholder in
each. Sweeps then move everything towards the mean of its neighbours, which both undoes crossings
and straightens chains. Positions are in columns and layers; the view gives them pixels.

The layout libraries are too slow here: fast-sugiyama needs over 8 s for some 10,000-node graphs.
"""

import math
from typing import NamedTuple

import numpy as np

from ascend_viewer.model.progress import Progress, no_progress

_BEND_WIDTH = 0.12
_SPARE_BENDS = 5000
"""There are at most this many bends plus one per box. The longest edges beyond are straight."""
_SWEPT_VERTICES = 60_000
_MOST_ROUNDS = 8
_TRUNK_DEPTH = 4
_UNCONNECTED_PER_ROW = 4
_PORT_PULL = 1e-4
"""Ports only break ties. Lining each edge up with its port would make the main path drift."""


class Layout(NamedTuple):
    centres: np.ndarray
    """Column and layer of each box, and then of each bend."""
    segments: np.ndarray
    """Rows of `centres`: from, to."""
    segment_edges: np.ndarray
    """The edge that each segment is part of."""


def lay_out(
    box_count: int, edges: np.ndarray, ports: np.ndarray, progress: Progress = no_progress
) -> Layout:
    """Places the boxes and routes the edges.

    `edges` are pairs of different boxes; cycles are fine. `ports` say how far from its boxes'
    middles each edge leaves and arrives, which puts producers in the order of the inputs.
    """
    pairs = edges.tolist()
    order = _forward_order(box_count, pairs)
    layers, depths = _layers(order, pairs)
    _place_unconnected(layers, edges)
    # Constants and other side inputs must not pull the model's main path sideways.
    weights = [4.0 ** min(depth, _TRUNK_DEPTH) for depth in depths]
    segments = _bend(pairs, layers, weights)
    sweeper = _Sweeper(box_count, order, layers, weights, segments, ports.tolist())
    rounds = min(max(_SWEPT_VERTICES // (2 * len(layers) + 1), 1), _MOST_ROUNDS)
    for done in range(rounds):
        progress(done / rounds)
        sweeper.sweep(downwards=True)
        sweeper.sweep(downwards=False)
    routed = np.array(segments, np.int32).reshape(-1, 3)
    return Layout(np.column_stack([sweeper.columns, layers]), routed[:, :2], routed[:, 2])


def _forward_order(box_count: int, edges: list[list[int]]) -> list[int]:
    """Producers first, and each chain together. Only an edge that closes a cycle points back."""
    import networkx

    upstream = networkx.DiGraph()
    upstream.add_nodes_from(range(box_count))
    upstream.add_edges_from((consumer, producer) for producer, consumer in edges)
    return list(networkx.dfs_postorder_nodes(upstream))


def _layers(order: list[int], edges: list[list[int]]) -> tuple[list[int], list[int]]:
    """Each box's layer, and the length of the longest path that leads to it."""
    place = {box: index for index, box in enumerate(order)}
    before: list[list[int]] = [[] for _box in order]
    after: list[list[int]] = [[] for _box in order]
    for edge in edges:
        first, second = sorted(edge, key=place.__getitem__)
        before[second].append(first)
        after[first].append(second)
    depths = [0] * len(order)
    is_side_chain = [False] * len(order)
    for box in order:
        depths[box] = 1 + max((depths[other] for other in before[box]), default=-1)
        is_side_chain[box] = all(is_side_chain[at] and len(after[at]) == 1 for at in before[box])
    layers = depths.copy()
    for box in reversed(order):
        # What only prepares an input moves down to where it is used.
        if after[box] and (is_side_chain[box] or len(after[box]) > len(before[box])):
            layers[box] = min(layers[other] for other in after[box]) - 1
    return layers, depths


def _place_unconnected(layers: list[int], edges: np.ndarray) -> None:
    """Boxes without any edge go in rows below the rest, instead of widening the first layer."""
    unconnected = np.flatnonzero(np.bincount(edges.ravel(), minlength=len(layers)) == 0).tolist()
    below = max(layers, default=0) + 1 if len(edges) else 0
    per_row = max(math.isqrt(len(unconnected) // 2), _UNCONNECTED_PER_ROW)
    for count, box in enumerate(unconnected):
        layers[box] = below + count // per_row


def _bend(edges: list[list[int]], layers: list[int], weights: list[float]) -> list[tuple[int, ...]]:
    """Each edge as segments (from, to, edge). Bends are appended to `layers` and `weights`."""
    spare = len(layers) + _SPARE_BENDS
    spans = [abs(layers[target] - layers[source]) for source, target in edges]
    segments: list[tuple[int, ...]] = []
    for edge in sorted(range(len(edges)), key=spans.__getitem__):
        start, target = edges[edge]
        spare -= spans[edge] - 1
        step = 1 if layers[target] > layers[start] else -1
        for layer in range(layers[start] + step, layers[target], step) if spare >= 0 else ():
            layers.append(layer)
            weights.append(weights[start])
            segments.append((start, len(layers) - 1, edge))
            start = len(layers) - 1
        segments.append((start, target, edge))
    return segments


class _Sweeper:
    """Finds a column for each vertex: a box or a bend."""

    def __init__(
        self,
        box_count: int,
        order: list[int],
        layers: list[int],
        weights: list[float],
        segments: list[tuple[int, ...]],
        ports: list[list[float]],
    ) -> None:
        self.columns = [0.0] * len(layers)
        self._weights = weights
        self._widths = [1.0] * box_count + [_BEND_WIDTH] * (len(layers) - box_count)
        # Neighbours, each with the side of it that the edge's ports favour.
        self._above: list[list[tuple[int, float]]] = [[] for _vertex in layers]
        self._below: list[list[tuple[int, float]]] = [[] for _vertex in layers]
        for source, target, edge in segments:
            leaves, arrives = ports[edge]
            shift = _PORT_PULL * (leaves * (source < box_count) - arrives * (target < box_count))
            if layers[target] - layers[source] == 1:
                self._above[target].append((source, shift))
                self._below[source].append((target, -shift))
            elif layers[source] - layers[target] == 1:
                self._above[source].append((target, -shift))
                self._below[target].append((source, shift))
        self._rows: list[list[int]] = [[] for _layer in range(max(layers, default=-1) + 1)]
        for vertex in (*order, *range(box_count, len(layers))):
            self._rows[layers[vertex]].append(vertex)
        for row in self._rows:
            self._pack(row, dict.fromkeys(row, 0.0))

    def sweep(self, downwards: bool) -> None:
        neighbours = self._above if downwards else self._below
        for row in self._rows if downwards else reversed(self._rows):
            targets = {vertex: self._mean_column(neighbours[vertex], vertex) for vertex in row}
            row.sort(key=targets.__getitem__)
            self._pack(row, targets)

    def _mean_column(self, neighbours: list[tuple[int, float]], vertex: int) -> float:
        if not neighbours:
            return self.columns[vertex]
        moment = weight = 0.0
        for other, shift in neighbours:
            moment += (self.columns[other] + shift) * self._weights[other]
            weight += self._weights[other]
        return moment / weight

    def _pack(self, row: list[int], targets: dict[int, float]) -> None:
        """Gives the row the columns nearest to `targets` that keep its order and overlap nothing.

        Measured from where each would be if all touched, that is an isotonic regression: runs
        of vertices that push against each other are merged and take their weighted mean.
        """
        offsets, edge = [], 0.0
        runs: list[tuple[float, float, int]] = []
        for vertex in row:
            offsets.append(edge + self._widths[vertex] / 2)
            edge += self._widths[vertex]
            weight, size = self._weights[vertex], 1
            moment = (targets[vertex] - offsets[-1]) * weight
            while runs and runs[-1][0] / runs[-1][1] >= moment / weight:
                other = runs.pop()
                moment, weight, size = moment + other[0], weight + other[1], size + other[2]
            runs.append((moment, weight, size))
        shifts = (moment / weight for moment, weight, size in runs for _member in range(size))
        for vertex, offset, shift in zip(row, offsets, shifts, strict=True):
            self.columns[vertex] = shift + offset
