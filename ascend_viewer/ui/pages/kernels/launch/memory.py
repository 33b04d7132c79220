"""A diagram of the buffers, with the bytes and the bandwidth of each path between them."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from ascend_viewer.analysis.kernels.launch import Launch, ratio
from ascend_viewer.analysis.kernels.launch_roofline import miss_bytes
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts import painting
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.pages.kernels.launch.tab import LaunchTab
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel

Place = tuple[float, float]
"""Across from 0 to 1, and down in lines of the diagram."""

_HBM, _L2, _BUFFER, _L0, _UNIT = (0, 0.06), (0.2, 0.3), (0.45, 0.52), (0.68, 0.74), (0.9, 1)
_CUBE_LINES, _VECTOR_LINES = 7.2, 2.8
_CUBE_BOXES = {
    "L1": (_BUFFER, 0.2, 5.2), "L0A": (_L0, 0.2, 1.6), "L0B": (_L0, 2, 3.4), "L0C": (_L0, 3.8, 5.8),
    "Cube": (_UNIT, 0.2, 5.8),
}  # fmt: skip
_CUBE_PATHS: dict[str, list[Place]] = {
    "GM_to_L1": [(_L2[1], 2.3), (_BUFFER[0], 2.3)],
    "L1_to_GM": [(_BUFFER[0], 3.1), (_L2[1], 3.1)],
    "L1_to_L0A": [(_BUFFER[1], 1), (_L0[0], 1)],
    "L1_to_L0B": [(_BUFFER[1], 2.8), (_L0[0], 2.8)],
    "L0A_to_cube": [(_L0[1], 1), (_UNIT[0], 1)],
    "L0B_to_cube": [(_L0[1], 2.8), (_UNIT[0], 2.8)],
    "L0C_to_cube": [(_L0[1], 4.5), (_UNIT[0], 4.5)],
    "cube_to_L0C": [(_UNIT[0], 5.2), (_L0[1], 5.2)],
    "L0C_to_L1": [(_L0[0], 4.4), (_BUFFER[1], 4.4)],
    "L0C_to_GM": [(0.71, 5.8), (0.71, 6.3), (_L2[1], 6.3)],
}
_VECTOR_BOXES = {"UB": (_BUFFER, 0.4, 2.4), "Vector": (_UNIT, 0.4, 2.4)}
_VECTOR_PATHS: dict[str, list[Place]] = {
    "GM_to_UB": [(_L2[1], 1.1), (_BUFFER[0], 1.1)],
    "UB_to_GM": [(_BUFFER[0], 1.8), (_L2[1], 1.8)],
    "UB_to_vector": [(_BUFFER[1], 1.1), (_UNIT[0], 1.1)],
    "vector_to_UB": [(_UNIT[0], 1.8), (_BUFFER[1], 1.8)],
}
_TALLEST_LINE_PX, _HEAD_PX, _THICKEST_PX = 84, 9, 7


class Box(NamedTuple):
    across: Place
    top: float
    bottom: float
    title: str
    lines: tuple[str, ...] = ()
    is_unit: bool = False


class Arrow(NamedTuple):
    name: str
    places: list[Place]
    size: float | None
    gbps: float | None
    is_estimate: bool = False

    def text(self, has_room: bool = True) -> str:
        if self.size is None:
            return _("not counted")
        rate = (
            f" · {self.gbps:,.{0 if self.gbps >= 100 else 1}f} GB/s"
            if self.gbps and has_room
            else ""
        )
        return f"{'≈ ' * self.is_estimate}{bytes_text(self.size)}{rate}"


class Diagram(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    line_count: float


class MemoryDiagram(Chart):
    """The buffers and the paths between them. Its items are the arrows."""

    def __init__(self) -> None:
        super().__init__(_("Memory paths"))
        self.diagram = Diagram([], [], 1)

    def set_diagram(self, diagram: Diagram) -> None:
        self.diagram = diagram
        self.updateGeometry()
        self.items_changed()

    def minimumSizeHint(self) -> QSize:
        return QSize(500, round(self.diagram.line_count * 1.4 * self.fontMetrics().height()))

    def items(self) -> range:
        return range(len(self.diagram.arrows))

    def is_clickable(self, item: int) -> bool:
        return False

    def item_at(self, point: QPointF) -> int | None:
        areas = (self._label_area(arrow).adjusted(0, -6, 0, 6) for arrow in self.diagram.arrows)
        return next((item for item, area in enumerate(areas) if area.contains(point)), None)

    def describe(self, item: int) -> str:
        arrow = self.diagram.arrows[item]
        exact = "" if arrow.size is None else f"\n{arrow.size:,.0f} B"
        return f"{arrow.name}\n{arrow.text()}{exact}"

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box in self.diagram.boxes:
            self._paint_box(painter, box)
        largest = max(arrow.size or 0 for arrow in self.diagram.arrows) or 1
        for item, arrow in enumerate(self.diagram.arrows):
            self._paint_arrow(painter, arrow, (arrow.size or 0) / largest, item == self.pointed)

    def _paint_box(self, painter: QPainter, box: Box) -> None:
        colours, line_px = theme.current(), self.fontMetrics().height()
        area = QRectF(
            self._point((box.across[0], box.top)), self._point((box.across[1], box.bottom))
        )
        painter.setPen(QColor(colours.border))
        painter.setBrush(QColor(colours.selection if box.is_unit else colours.hover))
        painter.drawRoundedRect(area, 5, 5)
        line = QRectF(
            area.left(),
            area.center().y() - (len(box.lines) + 1) * line_px / 2,
            area.width(),
            line_px,
        )
        painter.save()
        font = painter.font()
        font.setBold(True)
        painter.setFont(font)
        painting.draw_text(painter, line, painting.CENTRE, box.title, colours.text)
        painter.restore()
        for text in box.lines:
            line.translate(0, line_px)
            shown = self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideLeft, int(area.width())
            )
            painting.draw_text(painter, line, painting.CENTRE, shown)

    def _paint_arrow(
        self, painter: QPainter, arrow: Arrow, weight: float, is_pointed: bool
    ) -> None:
        colours, points = theme.current(), list(map(self._point, arrow.places))
        colour = QColor(
            colours.text if is_pointed else colours.computing if weight else colours.faint
        )
        width_px, tip = 1 + (_THICKEST_PX - 1) * weight**0.5, points[-1]
        points[-1] = base = tip - QPointF(_HEAD_PX if tip.x() > points[-2].x() else -_HEAD_PX, 0)
        painter.setPen(
            QPen(colour, width_px, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.MiterJoin)
        )
        painter.drawPolyline(QPolygonF(points))
        wing = QPointF(0, 3 + width_px / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([tip, base + wing, base - wing]))
        area = self._label_area(arrow)
        text = arrow.text(self.fontMetrics().horizontalAdvance(arrow.text()) < area.width())
        painting.draw_text(painter, area, painting.CENTRE, text, colours.text if weight else None)

    def _label_area(self, arrow: Arrow) -> QRectF:
        """Above an arrow that leads towards the units, and below one that leads back."""
        start, end = map(self._point, arrow.places[-2:])
        line_px = self.fontMetrics().height()
        top_px = start.y() + (
            _THICKEST_PX / 2 + 1 if end.x() < start.x() else -line_px - _THICKEST_PX / 2 - 1
        )
        return QRectF(min(start.x(), end.x()), top_px, abs(end.x() - start.x()), line_px)

    def _point(self, place: Place) -> QPointF:
        line_px = min(self.height() / self.diagram.line_count, _TALLEST_LINE_PX)
        top_px = (self.height() - line_px * self.diagram.line_count) / 3
        return QPointF(1 + place[0] * (self.width() - 2), top_px + place[1] * line_px)


class MemoryTab(LaunchTab):
    title = N_("Memory")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.chart = MemoryDiagram()
        self.body.addWidget(self.chart, 1)
        caption = _(
            "Bytes of all cores, and those over the launch's duration. ≈ marks an estimate; that "
            "of HBM counts L2 misses."
        )
        self.body.addWidget(ElidedLabel(caption, "muted"))

    def describe(self, scope: Scope, launch: Launch) -> Diagram | None:
        return None if launch.gm_bytes is None else diagram_of(launch)

    def present(self, description: Diagram) -> None:
        self.chart.set_diagram(description)


def diagram_of(launch: Launch) -> Diagram:
    """Lays out the kinds of core that ran, the cube core above the vector core."""
    boxes, arrows, top = [], [], 0.0
    for kind, its_boxes, paths, line_count in (
        ("cube", _CUBE_BOXES, _CUBE_PATHS, _CUBE_LINES),
        ("vector", _VECTOR_BOXES, _VECTOR_PATHS, _VECTOR_LINES),
    ):
        if kind not in launch.sides:
            continue
        busy = launch.working.get(kind, launch.sides[kind]).share(f"{kind}_ns")
        for name, (across, first, last) in its_boxes.items():
            is_unit = across == _UNIT
            lines = (
                (_("{share:.0%} busy").format(share=busy),) if is_unit and busy is not None else ()
            )
            boxes.append(Box(across, top + first, top + last, name, lines, is_unit))
        for name, places in paths.items():
            moved = [(across, top + down) for across, down in places]
            arrows.append(
                Arrow(name, moved, launch.bytes_on(name), launch.gbps_on(name), name == "L1_to_GM")
            )
        top += line_count
    rates = {
        N_("{share:.1%} hits"): (),
        N_("reads {share:.1%}"): ("read",),
        N_("writes {share:.1%}"): ("write",),
    }
    shares = {text: launch.cores.l2_hit_share(*ways) for text, ways in rates.items()}
    hits = tuple(_(text).format(share=share) for text, share in shares.items() if share is not None)
    boxes += [Box(_HBM, 0.2, top - 0.2, "HBM"), Box(_L2, 0.2, top - 0.2, "L2", hits)]
    for name, way, places in (
        ("HBM_to_L2", "read", [(_HBM[1], top / 2 - 0.35), (_L2[0], top / 2 - 0.35)]),
        ("L2_to_HBM", "write", [(_L2[0], top / 2 + 0.35), (_HBM[1], top / 2 + 0.35)]),
    ):
        size = miss_bytes(launch, way)
        arrows.append(Arrow(name, places, size, ratio(size, launch.duration_ns), is_estimate=True))
    return Diagram(boxes, arrows, top or 1)
