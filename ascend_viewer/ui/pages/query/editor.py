"""The box in which a query is typed. It colours SQL and completes names."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QFontDatabase, QKeyEvent, QSyntaxHighlighter, QTextCursor
from PySide6.QtWidgets import QAbstractItemView, QCompleter, QPlainTextEdit

from ascend_viewer.i18n import _
from ascend_viewer.tables.sql.names import as_typed
from ascend_viewer.ui import theme

_KEYWORDS = (
    "all|and|as|asc|between|by|case|desc|describe|distinct|else|end|from|group|having|ilike|in|"
    "is|join|left|like|limit|not|null|on|or|order|over|partition|pivot|qualify|select|summarize|"
    "then|union|using|when|where|window|with"
)
_TOKENS = re.compile(
    rf"(?P<muted>--.*)|(?P<better>'[^']*'?)|(?P<text>\"[^\"]*\"?)|\b(?P<accent>{_KEYWORDS})\b",
    re.IGNORECASE,
)
"""Each group is named after its colour in the theme."""
_NAME_BEING_TYPED = re.compile(r'"?[A-Za-z_]\w*$')
_SHORTEST_COMPLETED = 2
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for token in _TOKENS.finditer(text):
            colour = QColor(getattr(theme.current(), token.lastgroup or "text"))
            self.setFormat(token.start(), len(token[0]), colour)


class QueryEditor(QPlainTextEdit):
    submitted = Signal()
    """By Ctrl+Enter."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("query")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.setTabChangesFocus(True)
        self.setAccessibleName(_("SQL query"))
        self.setPlaceholderText(
            _("Type a query, such as SELECT * FROM operator_types, or choose an example.")
        )
        self.highlighter = _Highlighter(self.document())
        self._names = QStringListModel(self)
        self.completer = QCompleter(self._names, self)
        self.completer.setWidget(self)
        self.completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completer.activated.connect(self._complete)

    @property
    def popup(self) -> QAbstractItemView:
        popup = self.completer.popup()
        assert popup is not None
        return popup

    def set_names(self, names: Iterable[str]) -> None:
        """The tables and columns to complete."""
        self._names.setStringList(sorted(set(names), key=str.lower))

    def insert_name(self, name: str) -> None:
        self.insertPlainText(as_typed(name))
        self.setFocus()

    def replace_text(self, text: str) -> None:
        """Replaces the whole text. Unlike `setPlainText`, this can be undone."""
        self.selectAll()
        self.insertPlainText(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, has_control = event.key(), event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if key in _ENTER and has_control:
            self.popup.hide()
            self.submitted.emit()
        elif key == Qt.Key.Key_Space and has_control:
            self._offer_names(shortest=0)
        elif self.popup.isVisible() and key in (*_ENTER, Qt.Key.Key_Tab, Qt.Key.Key_Escape):
            event.ignore()  # the completer takes them
        else:
            super().keyPressEvent(event)
            if (event.text().isprintable() and event.text()) or self.popup.isVisible():
                self._offer_names(_SHORTEST_COMPLETED)

    def focusNextPrevChild(self, is_forward: bool) -> bool:
        """While names are offered, Tab takes one."""
        return not self.popup.isVisible() and super().focusNextPrevChild(is_forward)

    def _typed_name(self) -> str:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        found = _NAME_BEING_TYPED.search(cursor.selectedText()[-200:])
        return found[0] if found else ""

    def _offer_names(self, shortest: int) -> None:
        """Offers completions, except for a whole word, after which Enter should begin a line."""
        typed = self._typed_name().removeprefix('"').lower()
        self.completer.setCompletionPrefix(typed)
        is_whole = typed in (*map(str.lower, self._names.stringList()), *_KEYWORDS.split("|"))
        if len(typed) < shortest or not self.completer.completionCount() or (shortest and is_whole):
            self.popup.hide()
            return
        area = self.cursorRect()
        area.setWidth(self.popup.sizeHintForColumn(0) + 30)
        self.completer.complete(area)
        self.popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _complete(self, name: str) -> None:
        cursor, typed = self.textCursor(), self._typed_name()
        cursor.movePosition(
            QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor, len(typed)
        )
        cursor.insertText(as_typed(name))
