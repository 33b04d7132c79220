"""An estimate on the screen: the answer, and how it comes about."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from ascend_viewer.analysis.gather.wording import Explanation
from ascend_viewer.ui.widgets.basics import ElidedLabel, clear, column, text_block

_WIDEST_TITLE_PX = 130


class Answer(QWidget):
    def __init__(self, role: str) -> None:
        """`role` is that of the headline."""
        super().__init__()
        self.headline, self.exact = text_block(role=role), text_block()
        self.warning, self.fusion = text_block(role="warning"), text_block(role="muted")
        self.setLayout(column(self.headline, self.exact, self.warning, self.fusion, spacing=3))

    def set_explanation(self, said: Explanation) -> None:
        for widget, text in (
            (self.headline, said.headline),
            (self.exact, said.size),
            (self.warning, said.warning),
            (self.fusion, said.fusion),
        ):
            widget.setText(text)
            widget.setVisible(bool(text))


class Workings(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.facts: dict[str, str] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(12)
        self._grid.setVerticalSpacing(5)
        self._grid.setColumnStretch(1, 1)

    def set_explanation(self, said: Explanation) -> None:
        self.facts = dict(said.lines)
        clear(self._grid)
        for line, (title, value) in enumerate(said.lines):
            heading = ElidedLabel(title, "muted")
            heading.setFixedWidth(min(heading.sizeHint().width() + 2, _WIDEST_TITLE_PX))
            self._grid.addWidget(heading, line, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(text_block(value), line, 1)
