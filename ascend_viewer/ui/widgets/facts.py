"""A short list of names and values."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from ascend_viewer.ui.widgets.basics import ElidedLabel, clear, column, label, row


class FactList(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._lines = column(spacing=3)
        self.setLayout(self._lines)
        self.facts: dict[str, str] = {}

    def set_facts(self, facts: Iterable[tuple[str, object]]) -> None:
        """A value of None leaves its line out."""
        clear(self._lines)
        lines = [(name, str(value)) for name, value in facts if value is not None]
        self.facts = dict(lines)
        for name, value in lines:
            shown = ElidedLabel(value)
            shown.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            line = row(label(name, "muted"), shown, spacing=12)
            line.setStretch(1, 1)
            self._lines.addLayout(line)
