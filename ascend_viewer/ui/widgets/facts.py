"""A short list of names and values."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from ascend_viewer.ui.widgets.basics import ElidedLabel, clear, label


class FactList(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(12)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)
        self.facts: dict[str, str] = {}

    def set_facts(self, facts: Iterable[tuple[str, object]]) -> None:
        """A value of None leaves its line out."""
        clear(self._grid)
        lines = [(name, str(value)) for name, value in facts if value is not None]
        self.facts = dict(lines)
        for line, (name, value) in enumerate(lines):
            shown = ElidedLabel(value)
            shown.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self._grid.addWidget(label(name, "muted"), line, 0)
            self._grid.addWidget(shown, line, 1)
