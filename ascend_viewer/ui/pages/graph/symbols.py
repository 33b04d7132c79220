"""Boxes in which to give a graph's symbols values."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui.widgets.basics import ElidedLabel, clear, label, row

MOST_SHOWN = 10
_PER_LINE = 5


class SymbolBar(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, int] = {}
        """The typed values by the symbol's name, so that they hold from pass to pass."""
        self.boxes: dict[str, QLineEdit] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(4)
        self._note = ElidedLabel(role="muted")
        self._digits = QRegularExpressionValidator(QRegularExpression(r"-?[0-9]{0,18}"), self)
        self.setLayout(row(label(_("Symbols"), "muted"), self._grid, self._note, None))
        self.hide()

    def show_symbols(
        self, names: Sequence[str], total: int, ranges: Mapping[str, tuple[int, int | None]]
    ) -> None:
        """Show a box for each of `names`; the graph has `total` symbols."""
        names = names[:MOST_SHOWN]
        self.setVisible(total > 0)
        note = _(
            "The graph has {total:,} symbols. Select an operation to see the ones that it uses."
        ).format(total=total)
        self._note.setText(note if total > len(names) else "")
        if list(self.boxes) == list(names):
            return
        clear(self._grid)
        self.boxes = {name: self._box(name, ranges.get(name)) for name in names}
        for index, (name, box) in enumerate(self.boxes.items()):
            line, place = divmod(index, _PER_LINE)
            title = ElidedLabel(f"{name} =")
            title.setMaximumWidth(200)
            title.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self._grid.addWidget(title, line, 2 * place)
            self._grid.addWidget(box, line, 2 * place + 1)

    def set_values(self, values: Mapping[str, int]) -> None:
        self.values = dict(values)
        for name, box in self.boxes.items():
            box.setText(str(values.get(name, "")))

    def _box(self, name: str, limits: tuple[int, int | None] | None) -> QLineEdit:
        box = QLineEdit(str(self.values.get(name, "")))
        box.setFixedWidth(64)
        box.setValidator(self._digits)
        box.setAccessibleName(name)
        if limits:
            box.setPlaceholderText(f"{limits[0]}…{'' if limits[1] is None else limits[1]}")
        box.textEdited.connect(lambda text: self._set(name, text))
        return box

    def _set(self, name: str, text: str) -> None:
        if text.lstrip("-"):
            self.values[name] = int(text)
        else:
            self.values.pop(name, None)
        self.edited.emit()
