"""Labels, buttons and frames in the window's style. Users' text is never taken for HTML."""

import html
import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ascend_viewer.store.settings import Settings
from ascend_viewer.tables.names import shortened
from ascend_viewer.ui.icons import icon

_LONGEST_TOOLTIP = 2000
_LONGEST_WRAPPED = 160
_MAY_BREAK = "\N{ZERO WIDTH SPACE}"
_SENTENCE = re.compile(r"\w \w+ \w+ \w|[，。]")
_WORDS = re.compile(r"[A-Z]{0,6}[a-z0-9]{1,12}[\W_]?|[A-Z]{1,12}[\W_]?|.", re.DOTALL)


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label of plain text. Roles: muted, heading, lead, title, figure, warning, error."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def text_block(text: str = "", role: str = "") -> QLabel:
    """Running text that wraps and can be copied. A long name in it does not widen the page."""
    widget = label(text, role, wrap=True)
    widget.setMinimumWidth(1)
    widget.setAlignment(Qt.AlignmentFlag.AlignTop)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    """A push button. Roles: primary, link."""
    widget = QPushButton(literal(text))
    widget.setProperty("role", role)
    if role == "link":
        widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.clicked.connect(lambda: on_click())
    return widget


class IconButton(QToolButton):
    """Shows `resources/icons/NAME.svg` in the theme's colours. A click leaves the focus alone."""

    def __init__(self, name: str, hint: str) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._name = name
        self.setProperty("role", "icon")
        self.setIcon(icon(name))
        self.setToolTip(hint)
        self.setAccessibleName(hint)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.setIcon(icon(self._name))
        super().changeEvent(event)


def icon_button(
    name: str, hint: str, on_click: Callable[[], object], *, checkable: bool = False
) -> IconButton:
    widget = IconButton(name, hint)
    widget.setCheckable(checkable)
    widget.clicked.connect(lambda: on_click())
    return widget


def search_box(placeholder: str) -> QLineEdit:
    """A box to search in. Ctrl+F goes to the first one of a page."""
    widget = QLineEdit(placeholderText=placeholder, clearButtonEnabled=True)
    widget.setProperty("role", "search")
    widget.setAccessibleName(placeholder)
    return widget


def mark_invalid(box: QLineEdit, is_invalid: bool) -> None:
    """Gives a box the style of an error, or takes it away."""
    if bool(box.property("invalid")) != is_invalid:
        box.setProperty("invalid", is_invalid)
        box.style().polish(box)


def literal(text: str) -> str:
    """Escapes `&`, which buttons and menus would take for a shortcut."""
    return text.replace("&", "&&")


def is_sentence(text: str) -> bool:
    """Whether the text is prose, which is cut at its end, or a name, cut in the middle."""
    return bool(_SENTENCE.search(text))


def tooltip(text: str) -> str:
    """Plain text as a tooltip, which Qt would otherwise render if it looked like HTML."""
    shortened = text if len(text) <= _LONGEST_TOOLTIP else text[:_LONGEST_TOOLTIP] + "…"
    return f'<p style="white-space:pre-wrap">{html.escape(shortened)}</p>' if text else ""


def row(*items: QWidget | QLayout | None, spacing: int = 8) -> QHBoxLayout:
    """Side by side, without margins. None is a stretch."""
    layout = QHBoxLayout()
    _fill(layout, items, spacing)
    return layout


def column(*items: QWidget | QLayout | None, spacing: int = 8) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, spacing)
    return layout


def scrolling(layout: QLayout) -> QScrollArea:
    """A panel with this layout, which scrolls where it does not fit."""
    content = QWidget()
    content.setProperty("role", "panel")
    content.setLayout(layout)
    area = QScrollArea(widgetResizable=True)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


def _fill(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], spacing: int) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


class ElidedLabel(QLabel):
    """One line that is cut to fit, with the whole text as its tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self.shown_text)

    @property
    def shown_text(self) -> str:
        modes, text = Qt.TextElideMode, self.text()
        mode = modes.ElideRight if is_sentence(text) else modes.ElideMiddle
        return self.fontMetrics().elidedText(text, mode, self.contentsRect().width() + 1)


class WrappedName(QLabel):
    """A name that takes as many lines as it needs, broken where its words end if it can be."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", role)
        self.setMinimumWidth(1)

    def text(self) -> str:
        return super().text().replace(_MAY_BREAK, "")

    def setText(self, text: str) -> None:
        (shown,) = shortened([text], _LONGEST_WRAPPED)
        super().setText(_MAY_BREAK.join(_WORDS.findall(shown)))
        self.setToolTip(tooltip(text))


class Card(QFrame):
    """A raised panel with an optional heading; add to `body`."""

    def __init__(self, title: str = "", *content: QWidget, padding: int = 10) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.heading = ElidedLabel(title, "heading")
        self.heading.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.body = column(self.heading, *content, spacing=6)
        self.body.setContentsMargins(padding, padding, padding, padding)
        self.setLayout(self.body)
        if not title:
            self.heading.hide()


def splitter(
    settings: Settings, name: str, *panes: tuple[QWidget, int], vertical: bool = False
) -> QSplitter:
    """Panes with their shares of the space, remembered under `name`."""
    widget = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    widget.setProperty("role", "gap")
    widget.setHandleWidth(8)
    widget.setChildrenCollapsible(False)
    for pane, _share in panes:
        widget.addWidget(pane)
    widget.setSizes(settings.splitters.get(name) or [1000 * share for _pane, share in panes])

    def remember() -> None:
        if all(sizes := widget.sizes()):
            settings.splitters[name] = sizes

    widget.splitterMoved.connect(remember)
    return widget


def message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText, text=text)
    box.setWindowTitle(title)
    return box
