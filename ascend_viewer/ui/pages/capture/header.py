"""The top of the Capture page: the rank's facts, and its notices."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QLayout, QScrollArea, QSizePolicy, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import DASH
from ascend_viewer.tables.definitions.summary import scope_notices, started_text, summarise
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, clear, column, label, row

_MOST_NOTICES = 200
_MOST_LINES = 8
_ROLES = {"info": "muted", "warning": "warning", "error": "error"}


class Description(NamedTuple):
    folder: str
    facts: Sequence[tuple[str, object]]
    notices: Sequence[Notice]


class CaptureHeader(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.folder = ElidedLabel(role="muted")
        self.facts: dict[str, str] = {}
        self.notices: Sequence[Notice] = ()
        self._facts, self._lines = row(spacing=28), column(spacing=6)
        self._all_read = label(_("Every record of this capture was read and matched."), "muted")
        self._listed = _Notices(self._lines)
        card = Card()
        card.body.addLayout(self._facts)
        card.body.addLayout(row(self.folder, None, self._all_read))
        self._notice_card = Card(_("Notices"), self._listed)
        self.setLayout(column(card, self._notice_card))

    @staticmethod
    def describe(scope: Scope) -> Description:
        scope.rank.read_everything()
        return Description(str(scope.rank.process.path), _facts(scope), scope_notices(scope))

    def present(self, description: Description) -> None:
        self.folder.setText(description.folder)
        self.facts = {name: str(value) for name, value in description.facts if value is not None}
        clear(self._facts)
        for name, value in self.facts.items():
            self._facts.addLayout(column(label(name, "muted"), ElidedLabel(value), spacing=2))
        self._facts.addStretch(1)
        self.notices = description.notices
        self._all_read.setVisible(not self.notices)
        self._notice_card.setVisible(bool(self.notices))
        clear(self._lines)
        for notice in self.notices[:_MOST_NOTICES]:
            severity = label(notice.severity_name, _ROLES[notice.severity])
            severity.setAlignment(Qt.AlignmentFlag.AlignTop)
            severity.setFixedWidth(self.fontMetrics().horizontalAdvance("warning") + 6)
            message = label(notice.message, wrap=True)
            message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._lines.addLayout(row(severity, message))
        if (more := len(self.notices) - _MOST_NOTICES) > 0:
            self._lines.addWidget(label(_("{count:,} more").format(count=more), "muted"))
        self._listed.fit()


class _Notices(QScrollArea):
    """As high as its lines, up to a few; then it scrolls."""

    def __init__(self, lines: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self._content = QWidget()
        self._content.setProperty("role", "panel")
        self._content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._content.setLayout(lines)
        self.setWidget(self._content)

    def fit(self) -> None:
        for line in self._content.findChildren(QLabel):
            line.show()  # or else the layout would leave it out until the next event
        needed_px = self._content.heightForWidth(self.maximumViewportSize().width())
        self.setFixedHeight(min(max(needed_px, 0), _MOST_LINES * self.fontMetrics().height()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()


def _facts(scope: Scope) -> list[tuple[str, object]]:
    facts, summary = scope.rank.facts, summarise(scope)
    cores = _("{cube} cube, {vector} vector").format(
        cube=facts.cube_cores, vector=facts.vector_cores or 0
    )
    return [
        (_("Rank"), scope.rank.label),
        (_("Chip"), summary.chip_text or DASH),
        (_("Cores"), cores if facts.cube_cores else None),
        (_("Clock"), f"{facts.core_mhz:g} MHz" if facts.core_mhz else None),
        (_("Level"), DASH if summary.level is None else summary.level),
        (_("Metrics"), facts.metrics),
        (_("Started"), started_text(facts)),
        ("CANN", facts.cann_version),
        (_("Framework"), facts.framework),
    ]
