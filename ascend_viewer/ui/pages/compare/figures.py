"""One time before and after, with its change."""

from PySide6.QtWidgets import QSizePolicy

from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, label


class ChangeFigure(Card):
    def __init__(self, state: AppState, title: str) -> None:
        self.change, self.times = label(role="figure"), ElidedLabel(role="muted")
        super().__init__(title, self.change, self.times, padding=8)
        self.body.setSpacing(0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._growth_ns = 0.0
        state.theme_changed.connect(self._colour)

    def set_times(self, before_ns: float | None, after_ns: float | None) -> None:
        self.times.setText(f"{duration_text(before_ns)} → {duration_text(after_ns)}")
        self.change.setText(_change_text(before_ns, after_ns))
        self._growth_ns = 0 if before_ns is None or after_ns is None else after_ns - before_ns
        self._colour()

    def _colour(self) -> None:
        colours = theme.current()
        colour = colours.worse if self._growth_ns > 0 else colours.better
        self.change.setStyleSheet(f"color: {colour if self._growth_ns else colours.muted}")


def _change_text(before_ns: float | None, after_ns: float | None) -> str:
    if before_ns is None or after_ns is None:
        return DASH
    if before_ns == after_ns:
        return _("unchanged")
    if before_ns == 0:
        return _("new")
    arrow = "▲" if after_ns > before_ns else "▼"
    return f"{arrow} {100 * (after_ns - before_ns) / before_ns:+,.1f} %"
