"""A laid-out graph in pixels at full zoom, and what is marked on it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from ascend_viewer.analysis.graphs.boxes import HIDDEN, Boxes
from ascend_viewer.analysis.graphs.families import Family, family_of
from ascend_viewer.analysis.graphs.layout import Layout
from ascend_viewer.analysis.graphs.links import NO_PORT
from ascend_viewer.model.graph import Graph
from ascend_viewer.ui.pages.graph.listing import Listing
from ascend_viewer.ui.pages.graph.overlay import Overlay

BOX_PX = np.array([216.0, 34.0])
PITCH_PX = np.array([256.0, 66.0])
FAMILIES = list(Family)
NO_FAMILY = len(FAMILIES)
_REACH_PX = np.array([PITCH_PX[0] / 2 + 20, PITCH_PX[1] / 2 + 8])
"""From a box's middle to the end of its labels."""


class Scene:
    """The shapes of a graph, built in a background thread so that painting only picks them."""

    def __init__(self, graph: Graph, boxes: Boxes, layout: Layout) -> None:
        self.graph, self.boxes = graph, boxes
        points = layout.centres * PITCH_PX
        self.centres = points[: len(boxes)]
        self.node_counts = np.bincount(boxes.of_node - HIDDEN, minlength=len(boxes) + 1)[1:]
        self.rectangles = np.hstack([self.centres - BOX_PX / 2, np.tile(BOX_PX, (len(boxes), 1))])
        self.ports_px = boxes.port_offsets() * BOX_PX[0]
        """By link: how far from their boxes' middles it leaves and arrives."""
        self.lines, self.line_links, self.line_at_box = self._lines(points, layout)
        """Each line's ends, its link, and whether it starts and whether it ends at a box."""
        self.line_boxes = boxes.edges[self.line_links]
        self.is_control = (boxes.links[self.line_links, 1] == NO_PORT) & (graph.compiler == "GE")
        start, end = self.lines[:, :2], self.lines[:, 2:]
        self._line_bounds = np.hstack([np.minimum(start, end), np.maximum(start, end)]).T.copy()
        numbers = {family: number for number, family in enumerate(FAMILIES)}
        mains = zip(boxes.scopes, boxes.main_nodes.tolist(), strict=True)
        self.families = np.array(
            [NO_FAMILY if scope else numbers[family_of(graph.nodes[at])] for scope, at in mains]
        )
        low, high = points.min(0) - _REACH_PX, points.max(0) + _REACH_PX
        self.bounds = QRectF(QPointF(*low), QPointF(*high))

    def rectangle(self, box: int) -> QRectF:
        return QRectF(*self.rectangles[box].tolist())

    def box_of(self, position: int | None) -> int | None:
        of_node = self.boxes.of_node
        box = HIDDEN if position is None or position >= len(of_node) else int(of_node[position])
        return None if box == HIDDEN else box

    def boxes_in(self, area: QRectF, reach_px: np.ndarray = _REACH_PX) -> np.ndarray:
        (x, y), (across, down) = self.centres.T, reach_px
        is_level = (y >= area.top() - down) & (y <= area.bottom() + down)
        return is_level & (x >= area.left() - across) & (x <= area.right() + across)

    def lines_in(self, area: QRectF) -> np.ndarray:
        left, top, right, bottom = self._line_bounds
        is_level = (bottom >= area.top()) & (top <= area.bottom())
        return is_level & (right >= area.left()) & (left <= area.right())

    def box_at(self, point: QPointF) -> int | None:
        hits = np.flatnonzero(self.boxes_in(QRectF(point, point), BOX_PX / 2))
        return int(hits[0]) if len(hits) else None

    def outputs_of(self, box: int) -> list[tuple[int, float]]:
        """The outputs that leave the box, or else its first: the index, and the port's offset."""
        links = self.boxes.links
        own = slice(*np.searchsorted(links[:, 0], (box, box + 1)))
        ports = dict(zip(links[own, 1].tolist(), self.ports_px[own, 0].tolist(), strict=True))
        ports.pop(NO_PORT, None)
        return list(ports.items()) or [(0, 0.0)]

    def _lines(self, points: np.ndarray, layout: Layout) -> tuple[np.ndarray, ...]:
        """Makes a line for each segment, which spans the gap between two layers.

        Where a segment ends at a bend, one more line goes straight through that layer, clear of its
        boxes.
        """
        links, at_box = layout.segment_edges, layout.segments < len(self.boxes)
        ends = points[layout.segments]
        ends[:, :, 0] += self.ports_px[links] * at_box
        start, end = ends[:, 0], ends[:, 1]
        inset = np.sign(end - start) * (0, BOX_PX[1] / 2)
        bent = ~at_box[:, 1]
        return (
            np.vstack(
                [
                    np.hstack([start + inset, end - inset]),
                    np.hstack([end - inset, end + inset])[bent],
                ]
            ),
            np.concatenate([links, links[bent]]),
            np.vstack([at_box, np.zeros_like(at_box[bent])]),
        )


@dataclass(frozen=True, eq=False)
class Marks:
    """What is highlighted on the drawing. Arrays hold positions of nodes."""

    listing: Listing | None = None
    step: int | None = None
    """How many operations have been visited, while the user steps through the order."""
    selected: int | None = None
    traced: np.ndarray | None = None
    found: np.ndarray | None = None
    targets: np.ndarray | None = None
    overlay: Overlay | None = None
