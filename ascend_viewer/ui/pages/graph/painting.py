"""Painting a scene: labelled boxes close up, and plain rectangles when zoomed out."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF

from ascend_viewer.i18n import _, ngettext
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import LEFT, RIGHT
from ascend_viewer.ui.pages.graph.array_painting import draw_lines, draw_rectangles
from ascend_viewer.ui.pages.graph.scene import Marks, Scene

_LEGIBLE_ZOOM = 0.42
_MOST_SMOOTH_LINES = 600
_FADED_OPACITY = 0.3
_ARROW_PX = 7
_TEXT_PX = 11
_LONGEST_TEXT = 120


class Artist:
    """One scene under one set of marks. Its arrays are masks over boxes, or over lines."""

    def __init__(self, scene: Scene, marks: Marks) -> None:
        self.scene, self._marks = scene, marks
        boxes, listing = scene.boxes, marks.listing
        nothing = np.zeros(0, np.int64)

        def holding(nodes: np.ndarray | list[int] | None) -> np.ndarray:
            return boxes.holding(nothing if nodes is None or not len(nodes) else np.asarray(nodes))

        self._rows = np.full(len(boxes.of_node), -1)
        if listing:
            self._rows[: len(listing.rows)] = listing.rows
        selected = holding(None if marks.selected is None else [marks.selected])
        self._blocked = holding(listing.inference.order.blocked if listing else None)
        self._differing = holding(list(listing.inference.differing) if listing else None)
        self._lit = np.ones(len(boxes), bool)
        if listing:
            self._lit = holding((self._rows >= 0) & (self._rows < marks.step)) | self._blocked
            self._lit |= boxes.first_nodes >= len(listing.rows)
        ends = scene.line_boxes
        self._lit_lines = selected[ends].any(axis=1)
        if marks.traced is not None:
            self._lit = holding(marks.traced)
            self._lit_lines = self._lit[ends].all(axis=1)
        self._outlines = [
            (self._blocked, "worse", Qt.PenStyle.DashLine),
            (self._differing, "warning", Qt.PenStyle.DashLine),
            (holding(marks.targets), "better", Qt.PenStyle.SolidLine),
            (holding(marks.found), "communication", Qt.PenStyle.SolidLine),
            (selected, "accent", Qt.PenStyle.SolidLine),
        ]

    def paint(self, painter: QPainter, area: QRectF, zoom: float) -> None:
        """`painter` and `area` are in the scene's coordinates."""
        boxes, lines = self.scene.boxes_in(area), self.scene.lines_in(area)
        is_close = zoom >= _LEGIBLE_ZOOM
        is_smooth = bool(np.count_nonzero(lines) <= _MOST_SMOOTH_LINES)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_smooth)
        colours = theme.current()
        for chosen, colour in (
            (~self._lit_lines, colours.faint),
            (self._lit_lines, colours.accent),
        ):
            self._paint_lines(painter, lines & chosen, colour, has_arrows=is_close and is_smooth)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_close)
        if is_close:
            self._paint_labelled(painter, np.flatnonzero(boxes).tolist())
        else:
            self._paint_plain(painter, boxes)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for marked, role, style in self._outlines:
            is_few = np.count_nonzero(marked & boxes) <= _MOST_SMOOTH_LINES
            painter.setPen(_pen(getattr(colours, role), 2 if is_few else 1, style))
            draw_rectangles(painter, self.scene.rectangles[marked & boxes])

    def describe(self, box: int) -> tuple[str, str, str]:
        """A box's title, what stands beside it, and its second line."""
        scene, listing = self.scene, self._marks.listing
        if scope := scene.boxes.scopes[box]:
            count = int(scene.node_counts[box])
            size = ngettext("{count:,} operation", "{count:,} operations", count)
            return f"▸ {scope}", "", size.format(count=count)
        position = int(scene.boxes.first_nodes[box])
        kind = scene.graph.nodes[position].type
        row = int(self._rows[position])
        if listing is None or row < 0:
            return kind, "", ""
        if self._blocked[box]:
            return kind, "", _("blocked")
        shape = ""
        if row < self._marks.step and scene.graph.nodes[position].outputs:
            shape = f"[{listing.table.data['outputShape'][row]}]".replace(";", "] [")
        if shape and self._differing[box]:
            shape = f"≠ {shape}"
        mean_ns = listing.measured.mean_ns[position] if listing.measured else np.nan
        return f"{row + 1}  {kind}", "" if np.isnan(mean_ns) else duration_text(mean_ns), shape

    def _paint_lines(
        self, painter: QPainter, shown: np.ndarray, colour: str, has_arrows: bool
    ) -> None:
        painter.setPen(_pen(colour, 1))
        painter.setBrush(QColor(colour))
        draw_lines(painter, self.scene.lines[shown])
        for ends in self.scene.lines[shown & self.scene.ends_at_box] if has_arrows else ():
            line = QLineF(*ends.tolist())
            barbs = (QLineF.fromPolar(_ARROW_PX, line.angle() + turn).p2() for turn in (158, 202))
            painter.drawPolygon(QPolygonF([line.p2(), *(line.p2() + barb for barb in barbs)]))

    def _paint_plain(self, painter: QPainter, boxes: np.ndarray) -> None:
        groups = {colour: of & self._lit for colour, of in self.scene.boxes_by_colour().items()}
        for colour, members in ((theme.current().border, ~self._lit), *groups.items()):
            # The outline keeps a box visible once it is smaller than a pixel.
            painter.setPen(_pen(colour, 1))
            painter.setBrush(QColor(colour))
            draw_rectangles(painter, self.scene.rectangles[members & boxes])

    def _paint_labelled(self, painter: QPainter, boxes: list[int]) -> None:
        colours = theme.current()
        font = QFont(painter.font())
        font.setPixelSize(_TEXT_PX)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        painter.setFont(font)
        metrics = QFontMetricsF(font)

        def write(area: QRectF, text: str, colour: str, side: int = LEFT) -> None:
            painter.setPen(QColor(colour))
            fitted = metrics.elidedText(
                text[:_LONGEST_TEXT], Qt.TextElideMode.ElideRight, area.width()
            )
            painter.drawText(area, side | Qt.TextFlag.TextSingleLine, fitted)

        for box in boxes:
            rectangle, colour = self.scene.rectangle(box), QColor(self.scene.colour_of(box))
            position, overlay = int(self.scene.boxes.first_nodes[box]), self._marks.overlay
            if overlay:
                name = overlay.colours.get(position, "idle")
                colour = QColor(getattr(colours, name, name))
            painter.fillRect(rectangle, QColor(colours.panel))
            painter.setOpacity(1 if self._lit[box] else _FADED_OPACITY)
            painter.setPen(_pen(colour.name(), 1))
            colour.setAlpha(56)
            painter.setBrush(colour)
            painter.drawRect(rectangle)
            title, aside, detail = self.describe(box)
            aside = overlay.badges.get(position, aside) if overlay else aside
            upper = rectangle.adjusted(6, 2, -5, -rectangle.height() / 2)
            write(upper.adjusted(0, 0, -metrics.horizontalAdvance(aside), 0), title, colours.text)
            write(upper.translated(0, upper.height()), detail, colours.muted)
            if aside:
                write(upper, aside, colours.accent, RIGHT)
            painter.setOpacity(1)


def _pen(colour: str, width_px: int, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    pen = QPen(QColor(colour), width_px, style)
    pen.setCosmetic(True)
    return pen
