"""The waterfall from the baseline's time to the candidate's."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from ascend_viewer.i18n import _
from ascend_viewer.tables.definitions.compare.pictures import WaterfallEntry
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.line_items import LineItemChart
from ascend_viewer.ui.charts.painting import LEFT, RIGHT, draw_text
from ascend_viewer.ui.pages.compare.verdict import tone_colour

_GAP_PX = 10


class Waterfall(LineItemChart):
    """Draws a line for each entry. One that names an operator type can be clicked."""

    def __init__(self) -> None:
        super().__init__(_("What made the difference"))
        self.entries: Sequence[WaterfallEntry] = ()

    def set_entries(self, entries: Sequence[WaterfallEntry]) -> None:
        self.entries = entries
        self.items_changed()

    def items(self) -> range:
        return range(len(self.entries))

    def describe(self, item: int) -> str:
        entry = self.entries[item]
        remarks = {
            "noise": _("This does not stand out from the noise."),
            "cut": _("The start of this bar is left out."),
        }
        return "\n".join(
            filter(None, (entry.title, entry.detail, entry.text, remarks.get(entry.tone)))
        )

    def is_clickable(self, item: int) -> bool:
        return self.entries[item].type is not None

    def paint(self, painter: QPainter) -> None:
        colours, metrics = theme.current(), self.fontMetrics()
        text_px = max(metrics.horizontalAdvance(entry.text) for entry in self.entries) + _GAP_PX
        name_px = (
            max(metrics.horizontalAdvance(entry.title) for entry in self.entries) + 2 * _GAP_PX
        )
        name_px = min(name_px, (self.width() - text_px) // 2)
        track_px = self.width() - name_px - text_px
        for item, entry in enumerate(self.entries):
            line = QRectF(0, item * self.line_px, self.width(), self.line_px)
            if item == self.pointed and self.is_clickable(item):
                painter.fillRect(line, QColor(colours.hover))
            start_px, end_px = (name_px + track_px * place for place in (entry.start, entry.end))
            if item + 1 < len(self.entries):
                link = QRectF(end_px, line.center().y(), 1, self.line_px)
                painter.fillRect(link, QColor(colours.faint))
            bar = line.adjusted(0, 3, 0, -3)
            bar.setLeft(min(start_px, end_px))
            bar.setWidth(max(abs(end_px - start_px), 2))
            plain = colours.idle if entry.tone in ("noise", "unequal") else colours.computing
            painter.fillRect(bar, QColor(tone_colour(entry.tone, plain)))
            if entry.tone == "cut":
                painter.setPen(QPen(QColor(colours.panel), 2))
                for x_px in (bar.left() + 8, bar.left() + 13):
                    painter.drawLine(QLineF(x_px, bar.bottom(), x_px + 4, bar.top() - 1))
            name = metrics.elidedText(entry.title, Qt.TextElideMode.ElideMiddle, name_px - _GAP_PX)
            draw_text(painter, line, LEFT, name, colours.text)
            plain = colours.muted if entry.tone == "noise" else colours.text
            draw_text(painter, line, RIGHT, entry.text, tone_colour(entry.tone, plain))
