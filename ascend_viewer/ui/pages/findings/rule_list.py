"""Every rule in one list, the largest saving first. Those that explain another stand under it."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from ascend_viewer.analysis.diagnosis.rule import Finding, State
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.findings import MINOR, STATE_NAMES, priority_of
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import LEFT, RIGHT, draw_text, fill_rounded
from ascend_viewer.ui.pages.findings.colours import priority_colour
from ascend_viewer.ui.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex

_BAR_PX = 3
_INDENT_PX = 16


class RuleList(QListWidget):
    chosen = Signal(object)
    """A `Finding`."""

    def __init__(self) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.setAccessibleName(_("Rules"))
        self.setItemDelegate(_RuleDelegate(self))
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self._announce)

    def set_findings(self, findings: Sequence[Finding]) -> None:
        self.blockSignals(True)
        self.clear()
        self.blockSignals(False)
        self.findings = findings
        for finding in findings:
            item = QListWidgetItem(_(finding.rule.title), self)
            item.setToolTip(tooltip(f"{item.text()}\n{_(finding.rule.threshold)}"))

    def choose(self, rule_id: str | None) -> None:
        """Select that rule, or else the first."""
        ids = [finding.rule.id for finding in self.findings]
        self.setCurrentRow(-1)
        self.setCurrentRow(ids.index(rule_id) if rule_id in ids else 0)

    def _announce(self, index: int) -> None:
        if index >= 0:
            self.chosen.emit(self.findings[index])


class _RuleDelegate(QStyledItemDelegate):
    """Findings that matter get a bar. Minor ones are muted, like the clean and unchecked rules."""

    def __init__(self, rules: RuleList) -> None:
        super().__init__(rules)
        self._rules = rules

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        extra_px = 16 if _matters(self._rules.findings[index.row()]) else 7
        return QSize(200, self._rules.fontMetrics().height() + extra_px)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, finding = theme.current(), self._rules.findings[index.row()]
        area = QRectF(option.rect)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(colours.selection))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(area, QColor(colours.hover))
        full_px = area.width() - 16 - self._rules.fontMetrics().horizontalAdvance("W00 ")
        area.adjust(
            8 + _INDENT_PX * bool(finding.parent), 0, -8, -2 * _BAR_PX if _matters(finding) else 0
        )
        title_area = area.adjusted(self._rules.fontMetrics().horizontalAdvance("W00 "), 0, 0, 0)
        if _matters(finding):
            largest_ns = max(one.saving_ns or 1 for one in self._rules.findings if _matters(one))
            width_px = max(full_px * (finding.saving_ns or 0) / largest_ns, _BAR_PX)
            width_px = min(width_px, title_area.width())
            bar = QRectF(title_area.left(), area.bottom() - 2, width_px, _BAR_PX)
            fill_rounded(painter, bar, priority_colour(finding))
        self._draw_texts(painter, finding, area, title_area)
        painter.restore()

    def _draw_texts(self, painter: QPainter, finding: Finding, area: QRectF, title: QRectF) -> None:
        colours, metrics = theme.current(), self._rules.fontMetrics()
        is_found = finding.state is State.FOUND
        verdict = duration_text(finding.saving_ns) if is_found else _(STATE_NAMES[finding.state])
        room_px = int(title.width()) - metrics.horizontalAdvance(verdict) - 8
        ink = colours.text if _matters(finding) else colours.muted
        elided = metrics.elidedText(_(finding.rule.title), Qt.TextElideMode.ElideRight, room_px)
        draw_text(painter, area, LEFT, finding.rule.id)
        draw_text(painter, title, LEFT, elided, ink)
        is_clean = finding.state is State.CLEAN
        draw_text(painter, area, RIGHT, verdict, colours.better if is_clean else ink)


def _matters(finding: Finding) -> bool:
    return priority_of(finding) not in (None, MINOR)
