"""How many of the top rows to keep."""

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QLineEdit

from ascend_viewer.i18n import _

_CHOICES = ("15", "50", "100", "1000")


class TopBox(QComboBox):
    """A box that takes a whole number. Empty means all rows."""

    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=5)
        self.setAccessibleName(_("Top"))
        self.setLineEdit(edit := QLineEdit(placeholderText=_("all")))
        edit.setValidator(QRegularExpressionValidator(QRegularExpression("([1-9][0-9]{0,8})?")))
        self.setCompleter(None)  # type: ignore[arg-type]
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.addItems([_("all"), *_CHOICES])
        self.setEditText("")
        self.editTextChanged.connect(self._announce)

    def show_count(self, count: int | None) -> None:
        if self.currentText() != (text := str(count or "")):
            self.setEditText(text)

    def _announce(self, text: str) -> None:
        if text.isdecimal():
            self.changed.emit(int(text))
        elif text:
            self.setEditText("")
        else:
            self.changed.emit(None)
