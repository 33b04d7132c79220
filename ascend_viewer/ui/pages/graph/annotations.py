"""What is written over the drawing at a fixed size: the legend, and the names of far scopes."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QTransform

from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.graph.colouring import Colouring, colour_of
from ascend_viewer.ui.pages.graph.edge_painting import pen
from ascend_viewer.ui.pages.graph.lettering import Lettering
from ascend_viewer.ui.pages.graph.painting import Artist
from ascend_viewer.ui.pages.graph.scene import NO_FAMILY

LEGEND_LINE_PX = 18
_SWATCH_PX = 9
_TAG_HEIGHT_PX = 15
_WIDEST_PX = 200
_MOST_TAGS = 150
_TAG_ROWS = (0, 1, -1, 2, -2, 3, -3)


class Annotations:
    def __init__(self) -> None:
        self._lettering = Lettering(11)

    def legend_height(self, colouring: Colouring, width_px: float) -> int:
        places = self._legend_places(colouring, width_px)
        return (places[-1][1] + 1) * LEGEND_LINE_PX if places else 0

    def paint_legend(self, painter: QPainter, colouring: Colouring, area: QRectF) -> None:
        """Paints the legend at the bottom of `area`, in as many lines as it takes."""
        colours = theme.current()
        top = area.bottom() - self.legend_height(colouring, area.width())
        painter.fillRect(
            QRectF(QPointF(area.left(), top), area.bottomRight()), QColor(colours.panel)
        )
        places = self._legend_places(colouring, area.width())
        for (name, text), (left, line) in zip(colouring.legend, places, strict=True):
            x, y = area.left() + left, top + line * LEGEND_LINE_PX
            painter.fillRect(QRectF(x, y + 5, _SWATCH_PX, _SWATCH_PX), QColor(colour_of(name)))
            at = x + _SWATCH_PX + 4, y + 13
            self._lettering.write(painter, text, colours.muted, at, area.width() - 30)

    def paint_scope_tags(
        self, painter: QPainter, artist: Artist, area: QRectF, transform: QTransform
    ) -> None:
        """Names the collapsed scopes, largest first. A tag moves rather than cover another."""
        scene, colours, colouring = artist.scene, theme.current(), artist.colouring
        scopes = np.flatnonzero(scene.boxes_in(area) & (scene.families == NO_FAMILY))
        largest = scopes[np.argsort(-scene.node_counts[scopes], kind="stable")][:_MOST_TAGS]
        taken: list[QRectF] = []
        for box in largest.tolist():
            name = scene.boxes.scopes[box] or ""
            width = self._lettering.fit(name, _WIDEST_PX)[1] + 8
            middle = transform.map(scene.rectangle(box).center())
            own = QRectF(
                middle.x() - width / 2, middle.y() - _TAG_HEIGHT_PX / 2, width, _TAG_HEIGHT_PX
            )
            places = (own.translated(0, row * (_TAG_HEIGHT_PX + 1)) for row in _TAG_ROWS)
            tag = next((place for place in places if not any(map(place.intersects, taken))), None)
            if tag is not None:
                taken.append(tag)
                painter.setPen(pen(colour_of(colouring.names[colouring.of_box[box]]), 1))
                painter.setBrush(QColor(colours.panel))
                if tag != own:
                    painter.drawLine(middle, tag.center())
                if tag != own or not transform.mapRect(scene.rectangle(box)).contains(tag):
                    painter.drawRect(tag)
                at = tag.left() + 4, tag.bottom() - 3.5
                self._lettering.write(painter, name, colours.text, at, _WIDEST_PX)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _legend_places(self, colouring: Colouring, width_px: float) -> list[tuple[float, int]]:
        """Each entry's left end and line."""
        places: list[tuple[float, int]] = []
        left, line = 8.0, 0
        for _name, text in colouring.legend:
            width = _SWATCH_PX + 4 + self._lettering.fit(text, width_px - 30)[1]
            if places and left + width > width_px:
                left, line = 8.0, line + 1
            places.append((left, line))
            left += width + 14
        return places
