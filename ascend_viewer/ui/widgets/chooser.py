"""A captioned list to choose from."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QComboBox, QWidget

from ascend_viewer.ui.widgets.basics import label, row

Choices = Sequence[tuple[str, Any]]


class Chooser(QWidget):
    """A captioned list whose entries stand for Python objects."""

    def __init__(self, caption: str, width_chars: int) -> None:
        super().__init__()
        self.box = QComboBox(maxVisibleItems=20, minimumContentsLength=width_chars)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.setMinimumWidth(64)  # so that a narrow window has room for all
        self.box.setAccessibleName(caption)
        self._values: list[Any] = []
        self._titles: list[str] = []
        layout = row(label(caption, "muted"), self.box, spacing=5)
        layout.setContentsMargins(6, 0, 0, 0)
        self.setLayout(layout)

    @property
    def value(self) -> Any:
        return self._values[self.box.currentIndex()]

    def set_choices(self, choices: Choices, current: Any) -> None:
        values = [value for _title, value in choices]
        titles = [title for title, _value in choices]
        if (values, titles) != (self._values, self._titles):
            self._values, self._titles = values, titles
            self.box.clear()
            self.box.addItems(titles)
            widest = max(titles, key=len, default="")
            self.box.view().setMinimumWidth(
                min(self.fontMetrics().horizontalAdvance(widest) + 40, 700)
            )
        self.box.setCurrentIndex(values.index(current) if current in values else 0)
        self.box.setEnabled(len(values) > 1)
