"""The top of the Capture page: the rank's facts, and its notices."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import DASH
from ascend_viewer.tables.definitions.summary import scope_notices, summarise
from ascend_viewer.ui.widgets.basics import Card, clear, column, label, row
from ascend_viewer.ui.widgets.facts import FactList

_MOST_NOTICES = 200
_ROLES = {"info": "muted", "warning": "warning", "error": "error"}


class Description(NamedTuple):
    facts: Sequence[tuple[str, object]]
    notices: Sequence[Notice]


class CaptureHeader(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.facts = FactList()
        self.notices: Sequence[Notice] = ()
        self._lines = column(spacing=6)
        notices = QWidget()
        notices.setLayout(self._lines)
        layout = row(
            Card(_("Capture"), _scrolled(self.facts)), Card(_("Notices"), _scrolled(notices))
        )
        layout.setStretch(0, 1)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    @staticmethod
    def describe(scope: Scope) -> Description:
        scope.rank.read_everything()
        return Description(_facts(scope), scope_notices(scope))

    def present(self, description: Description) -> None:
        self.facts.set_facts(description.facts)
        self.notices = description.notices
        clear(self._lines)
        if not self.notices:
            self._lines.addWidget(
                label(_("Everything in this capture was read and joined."), "muted")
            )
        for notice in self.notices[:_MOST_NOTICES]:
            severity = label(notice.severity_name, _ROLES[notice.severity])
            severity.setAlignment(Qt.AlignmentFlag.AlignTop)
            severity.setFixedWidth(self.fontMetrics().horizontalAdvance("warning") + 6)
            message = label(notice.message, wrap=True)
            message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._lines.addLayout(row(severity, message))
        if (more := len(self.notices) - _MOST_NOTICES) > 0:
            self._lines.addWidget(label(_("{count:,} more").format(count=more), "muted"))


def _scrolled(widget: QWidget) -> QScrollArea:
    content = QWidget()
    content.setProperty("role", "panel")
    content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    content.setLayout(column(widget, None))
    area = QScrollArea(widgetResizable=True)
    area.setWidget(content)
    return area


def _facts(scope: Scope) -> list[tuple[str, object]]:
    facts, summary = scope.rank.facts, summarise(scope)
    cores = _("{cube} cube, {vector} vector").format(
        cube=facts.cube_cores, vector=facts.vector_cores or 0
    )
    started = facts.capture_start_ns
    return [
        (_("Folder"), scope.rank.process.path),
        (_("Rank"), scope.rank.label),
        (_("Chip"), summary.chip_text or DASH),
        (_("Cores"), cores if facts.cube_cores else None),
        (_("Clock"), f"{facts.core_mhz:g} MHz" if facts.core_mhz else None),
        (_("Level"), DASH if summary.level is None else summary.level),
        (_("Metrics"), facts.metrics),
        (_("Started"), _local_time(started) if started else None),
        ("CANN", facts.cann_version),
        (_("Framework"), facts.framework),
    ]


def _local_time(time_ns: int) -> str | None:
    """None for a time on the monotonic clock, which has no date."""
    moment = datetime.fromtimestamp(max(time_ns // 10**9, 0))
    return f"{moment:%Y-%m-%d %H:%M:%S}" if moment.year > 2000 else None
