"""What stands in for a page or a pane that has nothing to show."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from ascend_viewer.ui.widgets.basics import button, column, label, literal, row


class Message(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.text = label(role="muted", wrap=True)
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.text.setMaximumWidth(560)
        self._action: Callable[[], object] | None = None
        self.button = button("", lambda: self._action and self._action())
        line = row(None, self.text, None)
        line.setStretch(1, 100)
        layout = column(None, line, row(None, self.button, None), None, spacing=12)
        layout.setContentsMargins(16, 4, 16, 4)
        self.setLayout(layout)
        self.set("")

    def set(self, text: str, action: tuple[str, Callable[[], object]] | None = None) -> None:
        self.text.setText(text)
        title, self._action = action or ("", None)
        self.button.setText(literal(title))
        self.button.setVisible(action is not None)
