"""Each step as a bar of computing, exposed communication and idle time."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.overview import PARTS
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import tooltip

PART_COLOURS = dict(zip(PARTS, ("computing", "communication", "idle"), strict=True))
MOST_BARS = 120

_MOST_LINES = 7
_LINE_PX = 25
_TALLEST_LINE_PX = 56
_COLUMNS_PX = 150
_MARGIN_PX = 10
_DIMMED = 0.35
_INK = QColor("#10151d")
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        rest = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for part, colour in PART_COLOURS.items():
                _fill(painter, QRectF(rest.left(), rest.center().y() - 4.5, 9, 9), colour)
                painter.setPen(QColor(theme.current().muted))
                text = painter.drawText(rest.adjusted(14, 0, 0, 0), _MIDDLE, _(PARTS[part]))
                rest.setLeft(text.right() + 16)


class StepChart(QWidget):
    """A few steps lie one under the other, with their figures; more stand side by side."""

    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__(accessibleName=_("Steps"))
        self.steps: list[dict] = []
        self._chosen: int | None = None
        self._pointed = -1
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.MinimumExpanding)

    def set_steps(self, steps: list[dict], chosen: int | None) -> None:
        """Rows of the `steps` table."""
        self.steps, self._chosen, self._pointed = steps, chosen, -1
        self.setMaximumHeight(_TALLEST_LINE_PX * min(len(steps), _MOST_LINES))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(300, _LINE_PX * len(self.steps) if self._lies else _COLUMNS_PX)

    def slot(self, index: int) -> QRectF:
        """The area that belongs to a step."""
        if self._lies:
            height_px = self.height() / len(self.steps)
            return QRectF(0, index * height_px, self.width(), height_px)
        left_px = self._widest("000.0 ms") + _MARGIN_PX
        width_px = (self.width() - left_px) / len(self.steps)
        return QRectF(left_px + index * width_px, 0, width_px, self.height() - _LINE_PX + 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.steps:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._pointed >= 0:
                painter.fillRect(self.slot(self._pointed), QColor(theme.current().hover))
            if not self._lies:
                self._draw_axes(painter)
            for index, step in enumerate(self.steps):
                painter.setOpacity(1 if self._chosen in (None, step["step"]) else _DIMMED)
                (self._draw_line if self._lies else self._draw_column)(painter, index, step)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._index_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(-1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._index_at(event.position()))
        self._click()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves = {Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1}
        if self.steps and (move := moves.get(Qt.Key(event.key()))):
            self._point_at((self._pointed + move) % len(self.steps))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self._click()
        else:
            super().keyPressEvent(event)

    @property
    def _lies(self) -> bool:
        return len(self.steps) <= _MOST_LINES

    @property
    def _longest_ns(self) -> int:
        return max(1, *(step["total"] for step in self.steps))

    def _widest(self, *texts: str) -> int:
        return max(map(self.fontMetrics().horizontalAdvance, texts))

    def _draw_line(self, painter: QPainter, index: int, step: dict) -> None:
        colours, line = theme.current(), self.slot(index)
        left_px = float(self._widest(*map(_name, self.steps)) + _MARGIN_PX)
        totals_px = self._widest(*(duration_text(one["total"]) for one in self.steps))
        px_per_ns = (line.width() - left_px - totals_px - _MARGIN_PX) / self._longest_ns
        painter.setPen(QColor(colours.muted))
        painter.drawText(line, _MIDDLE, _name(step))
        painter.setPen(QColor(colours.text))
        painter.drawText(line, _MIDDLE | Qt.AlignmentFlag.AlignRight, duration_text(step["total"]))
        for part, colour in PART_COLOURS.items():
            area = QRectF(left_px, line.top(), step[part] * px_per_ns, line.height())
            area.adjust(0, line.height() / 8, 0, -line.height() / 8)
            fill = _fill(painter, area.adjusted(0, 0, -min(1, area.width() / 2), 0), colour)
            if self._widest(text := duration_text(step[part])) + _MARGIN_PX < area.width():
                painter.setPen(_INK if fill.lightnessF() > 0.54 else QColor("white"))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
            left_px = area.right()

    def _draw_column(self, painter: QPainter, index: int, step: dict) -> None:
        slot = self.slot(index)
        inset_px = slot.width() * 0.12
        bottom_px, px_per_ns = slot.bottom(), (slot.height() - _MARGIN_PX) / self._longest_ns
        for part, colour in PART_COLOURS.items():
            height_px = step[part] * px_per_ns
            bottom_px -= height_px
            area = QRectF(slot.left() + inset_px, bottom_px, slot.width() - 2 * inset_px, height_px)
            _fill(painter, area, colour)

    def _draw_axes(self, painter: QPainter) -> None:
        colours, first = theme.current(), self.slot(0)
        for y_px, text in ((_MARGIN_PX, duration_text(self._longest_ns)), (first.bottom(), "0")):
            painter.fillRect(QRectF(first.left(), y_px, self.width(), 1), QColor(colours.border))
            painter.setPen(QColor(colours.muted))
            beside = QRectF(0, y_px - _MARGIN_PX, first.left() - 6, 2 * _MARGIN_PX)
            painter.drawText(beside, _MIDDLE | Qt.AlignmentFlag.AlignRight, text)
        numbers = [str(step["step"]) for step in self.steps]
        stride = int((self._widest(*numbers) + 2 * _MARGIN_PX) // max(first.width(), 1)) + 1
        for index in range(0, len(numbers) - stride // 2, stride):
            below = QRectF(self.slot(index).center().x() - 50, first.bottom(), 100, _LINE_PX - 6)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, numbers[index])

    def _index_at(self, point: QPointF) -> int:
        return next((i for i in range(len(self.steps)) if self.slot(i).contains(point)), -1)

    def _point_at(self, index: int) -> None:
        self._pointed = index
        self.setToolTip(tooltip(_describe(self.steps[index])) if index >= 0 else "")
        self.update()

    def _click(self) -> None:
        if self._pointed >= 0 and (number := self.steps[self._pointed]["step"]) is not None:
            self.clicked.emit(number)


def _name(step: dict) -> str:
    return _("Whole run") if step["step"] is None else _("Step {step}").format(step=step["step"])


def _describe(step: dict) -> str:
    lines = (f"{_(title)}: {duration_text(step[part])}" for part, title in PARTS.items())
    return "\n".join([f"{_name(step)}: {duration_text(step['total'])}", *lines])


def _fill(painter: QPainter, area: QRectF, colour_name: str) -> QColor:
    colour = QColor(getattr(theme.current(), colour_name))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(area, 2, 2)
    return colour
