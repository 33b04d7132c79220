"""The overlay that lists the keys."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from ascend_viewer.i18n import N_, _
from ascend_viewer.ui.widgets.basics import Card, label

_COLUMNS = (
    (
        (N_("W, S, wheel"), N_("Zoom in, out")),
        (N_("A, D, ←, →"), N_("Pan")),
        (N_("{Ctrl}drag"), N_("Pan and scroll")),
        (N_("↑, ↓, {Shift}wheel"), N_("Scroll the lanes")),
        (N_("{Alt}drag"), N_("Zoom to the dragged range")),
        ("F", N_("Zoom to the selected slice")),
        ("{Shift}Z", N_("Zoom to the selected range")),
        ("Backspace", N_("Undo a zoom or pan")),
        ("{Ctrl}0, Home", N_("Show the whole run")),
        ("L, R", N_("Align a rank by a slice's start or end")),
        ("C", N_("Show a collective on all its ranks")),
        ("?", N_("Show or hide this list")),
    ),
    (
        (N_("Click"), N_("Select a slice")),
        (N_("Drag"), N_("Select a range")),
        ("M", N_("Select the slice's time as the range")),
        ("Q", N_("Show or hide range statistics")),
        (N_("Comma, period"), N_("Previous, next slice")),
        ("[, ]", N_("Follow an arrow")),
        ("T", N_("Show in table")),
        ("/, {Ctrl}F", N_("Search")),
        ("Enter, {Shift}Enter", N_("Next, previous hit")),
        ("K", N_("Add a marker")),
        ("P", N_("Highlight the critical path")),
        ("Esc", N_("Clear the selection")),
    ),
)


class KeyHelp(Card):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(_("Keys and gestures"), padding=14)
        self.setParent(parent)
        modifiers = {name: _modifier_text(name) for name in ("Ctrl", "Alt", "Shift")}
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(5)
        for side, entries in enumerate(_COLUMNS):
            for line, (keys, meaning) in enumerate(entries):
                shown = label(_(keys).format(**modifiers))
                grid.addWidget(shown, line, 2 * side, Qt.AlignmentFlag.AlignRight)
                grid.addWidget(label(_(meaning), "muted"), line, 2 * side + 1)
        self.body.addLayout(grid)
        self.hide()

    def toggle(self) -> None:
        self.setVisible(self.isHidden())
        self.adjustSize()
        if parent := self.parentWidget():
            self.move(parent.rect().center() - self.rect().center())
        self.raise_()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()


def _modifier_text(name: str) -> str:
    """`Ctrl+` here, `⌘` on a Mac."""
    return QKeySequence(f"{name}+X").toString(QKeySequence.SequenceFormat.NativeText)[:-1]
