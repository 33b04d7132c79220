"""A laid-out graph in pixels at full zoom, and what is marked on it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF

from ascend_viewer.analysis.graphs.boxes import Boxes
from ascend_viewer.analysis.graphs.layout import Layout
from ascend_viewer.model.graph import Graph
from ascend_viewer.ui import theme
from ascend_viewer.ui.graph.session import Listing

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
        corners = (self.centres - BOX_PX / 2).tolist()
        width, height = BOX_PX.tolist()
        self.rectangles = np.fromiter((QRectF(*at, width, height) for at in corners), object)
        start, end = points[layout.segments[:, 0]], points[layout.segments[:, 1]]
        # Edges leave a box at its foot and enter at its head; one that goes back does the reverse.
        inset = np.sign(end[:, 1] - start[:, 1]) * BOX_PX[1] / 2
        start[:, 1] += inset * (layout.segments[:, 0] < len(boxes))
        end[:, 1] -= inset * (layout.segments[:, 1] < len(boxes))
        self.lines = np.fromiter(
            (QLineF(*ends) for ends in np.hstack([start, end]).tolist()), object
        )
        self.line_boxes = boxes.edges[layout.segment_edges]
        """The two boxes that each line's edge joins."""
        self.ends_at_box = layout.segments[:, 1] < len(boxes)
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


def _corners(area: QRectF) -> tuple[np.ndarray, np.ndarray]:
    return np.array([area.left(), area.top()]), np.array([area.right(), area.bottom()])
