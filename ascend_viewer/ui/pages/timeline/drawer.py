"""The tables under the lanes."""

from PySide6.QtWidgets import QWidget

from ascend_viewer.ui.widgets.basics import column, row
from ascend_viewer.ui.widgets.tabs import Tabs


class Drawer(QWidget):
    """The lower pane. It shows only while a table is open, with tabs only while several are."""

    def __init__(self, *panes: tuple[str, QWidget]) -> None:
        super().__init__()
        self.tabs = Tabs(*panes)
        self._open: list[QWidget] = []
        self.setLayout(column(row(self.tabs, None), self.tabs.stack, spacing=2))
        self.hide()

    def is_in_front(self, pane: QWidget) -> bool:
        return pane in self._open and self.tabs.stack.currentWidget() is pane

    def set_open(self, pane: QWidget, is_open: bool) -> None:
        """A pane that is opened comes to the front."""
        self._open = [other for other in self._open if other is not pane] + [pane] * is_open
        if self._open:
            self.tabs.setCurrentIndex(self.tabs.stack.indexOf(self._open[-1]))
        self.tabs.setVisible(len(self._open) > 1)
        self.setVisible(bool(self._open))
