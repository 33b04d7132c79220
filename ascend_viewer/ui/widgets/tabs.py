"""Tabs within a page."""

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget


class Tabs(QTabBar):
    """The bar alone, so that it can share its line. Lay `stack` out beneath it."""

    def __init__(self, *panes: tuple[str, QWidget]) -> None:
        super().__init__(expanding=False)
        self.setProperty("role", "flat")
        self.stack = QStackedWidget()
        for title, pane in panes:
            self.addTab(title)
            self.stack.addWidget(pane)
        self.currentChanged.connect(self.stack.setCurrentIndex)
