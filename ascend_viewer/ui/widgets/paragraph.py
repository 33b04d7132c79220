"""Running text that may hold users' names."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from ascend_viewer.ui.widgets.basics import label


def paragraph(text: str = "", role: str = "") -> QLabel:
    """It wraps and can be copied, and a long name in it does not widen the page."""
    widget = label(text, role, wrap=True)
    widget.setMinimumWidth(1)
    widget.setAlignment(Qt.AlignmentFlag.AlignTop)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget
