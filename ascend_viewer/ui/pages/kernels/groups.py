"""Titled groups of widgets, side by side in a tab."""

from PySide6.QtWidgets import QScrollArea, QWidget

from ascend_viewer.ui.widgets.basics import ElidedLabel, column, row, scrolling


class Group(QWidget):
    def __init__(self, title: str, *content: QWidget) -> None:
        super().__init__()
        self.heading = ElidedLabel(title, "heading")
        self.setLayout(column(self.heading, *content, None, spacing=5))


def side_by_side(*groups: QWidget) -> QScrollArea:
    """Lays groups out in equal widths, in an area that scrolls if the window is low."""
    layout = row(*groups, spacing=28)
    for place in range(len(groups)):
        layout.setStretch(place, 1)
    return scrolling(layout)
