"""The verdict, and the figures and settings beside it."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from ascend_viewer.analysis.compare.verdict import Outcome
from ascend_viewer.i18n import _, paragraph
from ascend_viewer.tables.definitions.compare.figures import Line
from ascend_viewer.tables.definitions.compare.wording import Statement
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.line_items import LineItemChart
from ascend_viewer.ui.charts.painting import LEFT, RIGHT, draw_text
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, column, label, row

_GAP_PX = 10
_TONES = {Outcome.FASTER: "better", Outcome.SLOWER: "worse"}


def tone_of(outcome: str | None) -> str:
    return next((tone for known, tone in _TONES.items() if known == outcome), "")


def tone_colour(tone: str, otherwise: str) -> str:
    colours = theme.current()
    return {"better": colours.better, "worse": colours.worse}.get(tone, otherwise)


class VerdictCard(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.title, self.text = label(role="figure"), label(wrap=True)
        self.caveats = label(role="warning", wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        line = row(self.title, column(self.text, self.caveats, spacing=2), spacing=18)
        line.setStretch(1, 1)
        self.body.addLayout(line)
        self.tone = ""
        state.theme_changed.connect(self._colour)

    def set_statement(self, said: Statement) -> None:
        self.title.setText(said.title)
        self.text.setText(paragraph(*said.sentences))
        self.caveats.setText(paragraph(*said.caveats))
        self.caveats.setVisible(bool(said.caveats))
        self.tone = tone_of(said.outcome)
        self._colour()

    def _colour(self) -> None:
        self.title.setStyleSheet(f"color: {tone_colour(self.tone, theme.current().text)}")


class LineList(LineItemChart):
    """Figures before and after, one on each line. Its items are the lines."""

    def __init__(self) -> None:
        super().__init__(_("Also compared"))
        self.lines: Sequence[Line] = ()

    def set_lines(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        self.items_changed()

    def items(self) -> range:
        return range(len(self.lines))

    def describe(self, item: int) -> str:
        line = self.lines[item]
        return f"{line.title}\n{line.before} → {line.after}  {line.change}"

    def is_clickable(self, item: int) -> bool:
        return False

    def paint(self, painter: QPainter) -> None:
        colours, metrics = theme.current(), self.fontMetrics()
        change_px = max(metrics.horizontalAdvance(line.change) for line in self.lines) + _GAP_PX
        title_px = max(metrics.horizontalAdvance(line.title) for line in self.lines) + _GAP_PX
        title_px = min(title_px, self.width() * 2 // 5)
        for item, line in enumerate(self.lines):
            area = QRectF(0, item * self.line_px, self.width(), self.line_px)
            room_px = self.width() - title_px - change_px * bool(line.change)
            title = metrics.elidedText(line.title, Qt.TextElideMode.ElideRight, title_px - 4)
            values = f"{line.before} → {line.after}"
            values = metrics.elidedText(values, Qt.TextElideMode.ElideRight, room_px)
            draw_text(painter, area, LEFT, title)
            draw_text(painter, area.adjusted(title_px, 0, 0, 0), LEFT, values, colours.text)
            draw_text(painter, area, RIGHT, line.change, tone_colour(line.tone, colours.muted))
