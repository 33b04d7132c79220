"""Painting a scene: full captions close up, then types alone, then plain rectangles."""

from functools import cache, partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.graph.array_painting import draw_rectangles
from ascend_viewer.ui.pages.graph.captions import caption_of, edge_labels
from ascend_viewer.ui.pages.graph.colouring import Colouring, colour_of
from ascend_viewer.ui.pages.graph.edge_painting import paint_edges, paint_stubs, pen
from ascend_viewer.ui.pages.graph.lettering import Lettering
from ascend_viewer.ui.pages.graph.scene import BOX_PX, PITCH_PX, Marks, Scene

CAPTION_ZOOM = 0.6
TITLE_ZOOM = 0.3
_MOST_CURVES = 600
_FADED_OPACITY = 0.3
_TINT = 0.2
_WIDTH_PX, _HEIGHT_PX = BOX_PX.tolist()
_BAND_PX = 4
_INNER_PX = _WIDTH_PX - _BAND_PX - 11
_LEAST_LABEL_PX = 24


class Artist:
    """One scene under one set of marks. Its arrays are masks over boxes, or over lines."""

    def __init__(self, scene: Scene, marks: Marks, colouring: Colouring) -> None:
        self.scene, self.marks, self.colouring = scene, marks, colouring
        self.caption = cache(partial(caption_of, scene, marks))
        self.labels = cache(partial(edge_labels, scene, marks))
        self._title, self._plain = Lettering(12, is_bold=True), Lettering(11)
        self._small, self._large = Lettering(10), Lettering(27)
        boxes, listing = scene.boxes, marks.listing

        def holding(nodes: np.ndarray | list[int] | None) -> np.ndarray:
            return boxes.holding(np.asarray([] if nodes is None else nodes, np.int64))

        selected = holding(None if marks.selected is None else [marks.selected])
        blocked = holding(listing.inference.order.blocked if listing else None)
        ready = holding(
            listing.steps.ready(marks.step) if listing and marks.step is not None else None
        )
        self._lit = np.ones(len(boxes), bool)
        if listing:
            visited = listing.steps.visited[: marks.step]
            self._lit = holding(visited[~boxes.is_folded[visited]]) | blocked | ready | selected
            self._lit |= boxes.main_nodes >= len(listing.rows)
        self._lit_lines = selected[scene.line_boxes].any(axis=1)
        if marks.traced is not None:
            self._lit = holding(marks.traced)
            self._lit_lines = self._lit[scene.line_boxes].all(axis=1)
        dashed, solid = Qt.PenStyle.DashLine, Qt.PenStyle.SolidLine
        self._outlines = [
            (blocked, "worse", dashed),
            (holding(list(listing.inference.differing) if listing else None), "warning", dashed),
            (holding(marks.targets), "better", solid),
            (ready, "accent", dashed),
            (holding(marks.found), "communication", solid),
            (selected, "accent", solid),
        ]

    def paint(self, painter: QPainter, area: QRectF, zoom: float, is_whole: bool = False) -> None:
        """`painter` and `area` are in the scene's coordinates. A whole picture spares no detail."""
        scene, colours = self.scene, theme.current()
        boxes, lines = scene.boxes_in(area), scene.lines_in(area)
        # From afar, the look must not depend on the area: strips of one frame are painted apart.
        line_count = int(np.count_nonzero(lines)) if zoom >= TITLE_ZOOM else len(lines)
        is_few = is_whole or line_count <= _MOST_CURVES
        is_curved = is_few and zoom >= TITLE_ZOOM
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_few)
        plain = colours.muted if is_curved and colours.is_dark else colours.idle
        paint_edges(painter, scene, lines & ~self._lit_lines, plain, is_curved)
        paint_edges(painter, scene, lines & self._lit_lines, colours.accent, is_curved)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, zoom >= CAPTION_ZOOM)
        if zoom >= TITLE_ZOOM:
            paint_stubs(painter, scene, boxes, colours.muted)
            self._paint_labelled(painter, boxes, has_captions=zoom >= CAPTION_ZOOM)
        else:
            self.paint_plain(painter, boxes)
        if zoom >= CAPTION_ZOOM:
            self._number_ports(painter, boxes, lines)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for marked, role, style in self._outlines:
            if count := np.count_nonzero(marked & boxes):
                painter.setPen(
                    pen(getattr(colours, role), 2 if count <= _MOST_CURVES else 1, style)
                )
                draw_rectangles(painter, scene.rectangles[marked & boxes])

    def paint_plain(self, painter: QPainter, boxes: np.ndarray) -> None:
        groups = [(theme.current().border, boxes & ~self._lit), *self._by_colour(boxes & self._lit)]
        for colour, members in groups:
            # The outline keeps a box visible once it is smaller than a pixel.
            painter.setPen(pen(colour, 1))
            painter.setBrush(QColor(colour))
            draw_rectangles(painter, self.scene.rectangles[members])

    def _by_colour(self, boxes: np.ndarray) -> list[tuple[str, np.ndarray]]:
        names, of_box = self.colouring.names, self.colouring.of_box
        used = np.flatnonzero(np.bincount(of_box[boxes])).tolist()
        return [(colour_of(names[number]), boxes & (of_box == number)) for number in used]

    def _paint_labelled(self, painter: QPainter, boxes: np.ndarray, has_captions: bool) -> None:
        scene, colours = self.scene, theme.current()
        for chosen, opacity in ((boxes & ~self._lit, _FADED_OPACITY), (boxes & self._lit, 1)):
            painter.setOpacity(opacity)
            for colour, members in self._by_colour(chosen):
                painter.setPen(pen(colour, 1))
                painter.setBrush(_tinted(colours.panel, colour))
                draw_rectangles(painter, rectangles := scene.rectangles[members])
                rectangles[:, 2] = _BAND_PX
                painter.setBrush(QColor(colour))
                draw_rectangles(painter, rectangles)
            for box in np.flatnonzero(chosen).tolist():
                left, top = scene.rectangles[box, :2].tolist()
                if has_captions:
                    self._write_caption(painter, box, left + _BAND_PX + 6, top)
                    self._write_labels(painter, box, left + _WIDTH_PX / 2, top + _HEIGHT_PX + 11)
                elif not scene.boxes.scopes[box]:
                    at = left + _BAND_PX + 6, top + 27
                    self._large.write(painter, self.caption(box).title, colours.text, at, _INNER_PX)

    def _write_caption(self, painter: QPainter, box: int, left: float, top: float) -> None:
        colours, caption, right = theme.current(), self.caption(box), left + _INNER_PX
        upper, lower = top + 14, top + 28
        room = _INNER_PX - 5
        room -= self._small.write(painter, caption.number, colours.muted, (right, upper), 60, 1)
        used = self._title.write(painter, caption.title, colours.text, (left, upper), room) + 5
        details, at = caption.details, (left + used, upper)
        choices = (" ".join(details[:count]) for count in range(len(details), 0, -1))
        fitting = next((text for text in choices if self._small.fits(text, room - used)), "")
        self._small.write(painter, fitting, colours.text, at, room - used)
        if badge := self.colouring.badges.get(box, caption.badge):
            used = self._plain.write(
                painter, badge, colours.accent, (right, lower), _INNER_PX / 2, 1
            )
        else:
            left_over = details[0] if details and not fitting else ""
            used = self._small.write(
                painter, left_over, colours.text, (right, lower), _INNER_PX / 2, 1
            )
        self._plain.write(painter, caption.name, colours.muted, (left, lower), _INNER_PX - used - 4)

    def _write_labels(self, painter: QPainter, box: int, middle: float, baseline: float) -> None:
        labels, colours = self.labels(box), theme.current()
        room = PITCH_PX[0] / max(len(labels), 1) - 10
        for offset, origin, storage in labels if room > _LEAST_LABEL_PX else ():
            x = middle + offset
            if len(labels) > 1 or not storage:
                text = " · ".join(filter(None, (origin, storage)))
                self._small.write(painter, text, colours.text, (x + 4, baseline), room * 0.8)
            else:
                used = self._small.write(
                    painter, origin, colours.text, (x - 4, baseline), room / 2, 1
                )
                self._small.write(painter, storage, colours.muted, (x + 4, baseline), room - used)

    def _number_ports(self, painter: QPainter, boxes: np.ndarray, lines: np.ndarray) -> None:
        """Where a box has several inputs, each arrow has its index."""
        scene = self.scene
        arriving = np.flatnonzero(lines & scene.line_at_box[:, 1])
        links = scene.line_links[arriving]
        _sources, _outputs, targets, inputs = scene.boxes.links[links].T
        has_several = np.isin(targets, targets[(inputs >= 0) & (scene.ports_px[links, 1] != 0)])
        is_numbered = boxes[targets] & (inputs >= 0) & has_several
        ends = scene.lines[arriving[is_numbered], 2:].tolist()
        taken = set()
        for (x, y), index in zip(ends, inputs[is_numbered].tolist(), strict=True):
            if (place := (x // _LEAST_LABEL_PX, y)) not in taken:
                taken.add(place)
                self._small.write(painter, str(index), theme.current().muted, (x + 5, y - 2), 30)


def _tinted(ground: str, colour: str) -> QColor:
    parts = zip(QColor(ground).getRgbF(), QColor(colour).getRgbF(), strict=True)  # type: ignore[call-overload]
    return QColor.fromRgbF(*(under + (over - under) * _TINT for under, over in parts))
