"""Tabs within a page."""

from collections.abc import Sequence

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget


class Tabs(QTabBar):
    """The bar alone, so that it can share its line. Lay `stack` out beneath it."""

    def __init__(self, *panes: tuple[str, QWidget]) -> None:
        super().__init__(expanding=False)
        self.setProperty("role", "flat")
        self.stack = QStackedWidget()
        self._panes: list[QWidget] = []
        self.currentChanged.connect(self._show_pane)
        self.set_panes(panes)

    def set_panes(
        self, panes: Sequence[tuple[str, QWidget]], current: QWidget | None = None
    ) -> None:
        """Replace the tabs. Qt would leave a hole where one was merely hidden."""
        if self._panes != [pane for _title, pane in panes]:
            self._panes = []
            while self.count():
                self.removeTab(0)
            self._panes = [pane for _title, pane in panes]
            for title, pane in panes:
                if self.stack.indexOf(pane) < 0:
                    self.stack.addWidget(pane)
                self.addTab(title)
        if current is not None:
            self.setCurrentIndex(self._panes.index(current))

    def _show_pane(self, index: int) -> None:
        if 0 <= index < len(self._panes):
            self.stack.setCurrentWidget(self._panes[index])
