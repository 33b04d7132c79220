"""A laid-out graph in pixels at full zoom, and what is marked on it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from ascend_viewer.analysis.graphs.boxes import Boxes
from ascend_viewer.analysis.graphs.layout import Layout
from ascend_viewer.model.graph import Graph
from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.graph.overlay import Overlay
from ascend_viewer.ui.pages.graph.session import Listing

BOX_PX = np.array([156.0, 38.0])
_PITCH_PX = np.array([172.0, 66.0])
_MARGIN_PX = BOX_PX / 2 + 12


class Scene:
    """Built in a background thread, so that painting only picks from ready-made shapes."""

    def __init__(self, graph: Graph, boxes: Boxes, layout: Layout) -> None:
        self.graph, self.boxes = graph, boxes
        points = layout.centres * _PITCH_PX
        self.centres = points[: len(boxes)]
        self.node_counts = np.bincount(boxes.of_node, minlength=len(boxes))
        self.rectangles = np.hstack([self.centres - BOX_PX / 2, np.tile(BOX_PX, (len(boxes), 1))])
        start, end, segments = _line_ends(points, layout.segments, len(boxes))
        self.lines = np.hstack([start, end])
        self.line_boxes = boxes.edges[layout.segment_edges[segments]]
        """The two boxes that each line's edge joins."""
        self.ends_at_box = layout.segments[segments, 1] < len(boxes)
        self._line_low, self._line_high = np.minimum(start, end), np.maximum(start, end)
        kinds = [
            None if scope else graph.nodes[position].type
            for scope, position in zip(boxes.scopes, boxes.first_nodes.tolist(), strict=True)
        ]
        numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        self._kinds = list(numbers)
        self._kind_of_box = np.array([numbers[kind] for kind in kinds], np.int64)
        low, high = points.min(0) - _MARGIN_PX, points.max(0) + _MARGIN_PX
        self.bounds = QRectF(QPointF(*low), QPointF(*high))

    def rectangle(self, box: int) -> QRectF:
        return QRectF(*self.rectangles[box].tolist())

    def boxes_in(self, area: QRectF) -> np.ndarray:
        low, high = _corners(area)
        inside = (self.centres >= low - BOX_PX / 2) & (self.centres <= high + BOX_PX / 2)
        return inside[:, 0] & inside[:, 1]

    def lines_in(self, area: QRectF) -> np.ndarray:
        low, high = _corners(area)
        inside = (self._line_high >= low) & (self._line_low <= high)
        return inside[:, 0] & inside[:, 1]

    def box_at(self, point: QPointF) -> int | None:
        hits = np.flatnonzero(self.boxes_in(QRectF(point, point)))
        return int(hits[0]) if len(hits) else None

    def colour_of(self, box: int) -> str:
        return theme.type_colour(self._kinds[self._kind_of_box[box]])

    def boxes_by_colour(self) -> dict[str, np.ndarray]:
        colours = np.array([theme.type_colour(kind) for kind in self._kinds])
        return {colour: (colours == colour)[self._kind_of_box] for colour in set(colours.tolist())}


@dataclass(frozen=True, eq=False)
class Marks:
    """Arrays hold positions of nodes."""

    listing: Listing | None = None
    step: int = 0
    selected: int | None = None
    traced: np.ndarray | None = None
    found: np.ndarray | None = None
    targets: np.ndarray | None = None
    overlay: Overlay | None = None


def _line_ends(
    points: np.ndarray, segments: np.ndarray, box_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each line's start, end and segment. A segment spans the gap between two layers; where it
    ends at a bend, one more line goes straight through that layer, clear of its boxes."""
    start, end = points[segments[:, 0]], points[segments[:, 1]]
    inset = np.sign(end - start) * (0, BOX_PX[1] / 2)
    bent = np.flatnonzero(segments[:, 1] >= box_count)
    return (
        np.concatenate([start + inset, (end - inset)[bent]]),
        np.concatenate([end - inset, (end + inset)[bent]]),
        np.concatenate([np.arange(len(segments)), bent]),
    )


def _corners(area: QRectF) -> tuple[np.ndarray, np.ndarray]:
    return np.array([area.left(), area.top()]), np.array([area.right(), area.bottom()])
