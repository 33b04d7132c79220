"""The list of pages at the window's left. Those with nothing to show are under More."""

from functools import partial

from PySide6.QtCore import QItemSelectionModel, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu

from ascend_viewer.i18n import N_, _
from ascend_viewer.ui import icons
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.page_choice import empty_pages
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import literal

_MORE = "more"
_ANY_PROFILE = N_("needs a profile")
_CHOOSING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space, Qt.Key.Key_Right)
_ROW_PX = 32
_ICONS_ONLY_PX = 44
_AFTER_TITLE_PX = 8


class PageList(QListWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setIconSize(QSize(icons.SIDE_PX, icons.SIDE_PX))
        self.setObjectName("pages")
        self.setAccessibleName(_("Pages"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)  # `_follow` selects
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self._state = state
        self._checking = state.channel(self)
        self._empty: set[str] = set()
        self._titles = {name: _(entry.title) for name, entry in PAGES.items()} | {_MORE: _("More")}
        self._items = {name: QListWidgetItem(self) for name in self._titles}
        for name, item in self._items.items():
            item.setSizeHint(QSize(0, _ROW_PX))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, self._titles[name])
            key = f" ({PAGES[name].key})" if name in PAGES else ""
            item.setToolTip(self._titles[name] + key)
        self.more = QMenu(self)
        self.itemPressed.connect(self._choose)
        state.page_changed.connect(self._follow)
        state.profiles_changed.connect(self._follow)
        state.scope_changed.connect(self._check)
        state.theme_changed.connect(self._draw_icons)
        self._draw_icons()
        self._follow()

    @property
    def listed(self) -> list[str]:
        """The pages that have something to show."""
        return [
            name
            for name, entry in PAGES.items()
            if entry.is_of_use(self._state) and name not in self._empty
        ]

    def show_titles(self, are_shown: bool) -> None:
        for name, item in self._items.items():
            item.setText(self._titles[name] if are_shown else "")
        widest_px = max(map(self.fontMetrics().horizontalAdvance, self._titles.values()))
        self.setFixedWidth(_ICONS_ONLY_PX + (widest_px + _AFTER_TITLE_PX if are_shown else 0))

    def step(self, by: int) -> None:
        """Goes to a neighbouring page of the list, wrapping around at its ends."""
        names = [name for name in PAGES if not self._items[name].isHidden()]
        self._state.show_page(names[(names.index(self._state.page) + by) % len(names)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Arrows only move along the list: a page may take the focus when it is shown."""
        if event.key() in _CHOOSING_KEYS:
            self._choose(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _check(self) -> None:
        if scope := self._state.scope:
            # A failed import is reported by the page that needs it.
            check = partial(empty_pages, scope.profile, scope.rank)
            self._checking.run(check, self._hide, lambda _error: None)
        self._hide(self._empty if scope else set())

    def _hide(self, empty: set[str]) -> None:
        self._empty = empty
        self._follow()

    def _follow(self) -> None:
        shown = {*self.listed, self._state.page}
        for name, item in self._items.items():
            item.setHidden(len(shown) == len(PAGES) if name == _MORE else name not in shown)
        current = self.indexFromItem(self._items[self._state.page])
        self.selectionModel().setCurrentIndex(
            current, QItemSelectionModel.SelectionFlag.ClearAndSelect
        )

    def _choose(self, item: QListWidgetItem) -> None:
        if (name := list(self._items)[self.row(item)]) == _MORE:
            self._offer_more(item)
        else:
            self._state.show_page(name)

    def _offer_more(self, item: QListWidgetItem) -> None:
        self.more.clear()
        for name, entry in PAGES.items():
            if self._items[name].isHidden():
                needs = entry.needs if self._state.scope or name == "graph" else _ANY_PROFILE
                text = f"{self._titles[name]}\t{literal(_(needs or _ANY_PROFILE))}"
                action = self.more.addAction(icons.icon(name), text)
                action.triggered.connect(partial(self._state.show_page, name))
        self.more.popup(self.viewport().mapToGlobal(self.visualItemRect(item).topRight()))

    def _draw_icons(self) -> None:
        for name, item in self._items.items():
            item.setIcon(icons.icon(name))
