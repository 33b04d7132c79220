"""The open profiles and their ranks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QTreeWidget, QTreeWidgetItem

from ascend_viewer.i18n import _, ngettext
from ascend_viewer.ui.shell.scope_bar import compare_with
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import tooltip

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile, Rank


class _Item(QTreeWidgetItem):
    def __init__(self, text: str, profile: Profile, rank: Rank | None = None) -> None:
        super().__init__([text])
        self.profile, self.rank = profile, rank
        self.setToolTip(0, tooltip(f"{text}\n{rank.process.path if rank else profile.path}"))


class ProfileTree(QTreeWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setMinimumWidth(120)
        self._state = state
        self._items: list[_Item] = []
        self.setAccessibleName(_("Profiles"))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        state.profiles_changed.connect(self._rebuild)
        state.scope_changed.connect(self._follow)

    def _rebuild(self) -> None:
        self.clear()
        self._items = []
        for profile in self._state.profiles:
            parent = _Item(profile.name, profile)
            children = [_Item(rank.label, profile, rank) for rank in profile.ranks]
            if count := len(profile.graph_files):
                title = ngettext("{count:,} graph file", "{count:,} graph files", count)
                children.append(_Item(title.format(count=count), profile))
            font = self.font()
            font.setBold(True)
            parent.setFont(0, font)
            parent.addChildren(children)
            self.addTopLevelItem(parent)
            parent.setExpanded(len(children) <= 16)
            self._items += [parent, *children]
        self._follow()

    def _follow(self) -> None:
        rank = self._state.scope and self._state.scope.rank
        for item in self._items:
            if item.profile is self._state.profile and item.rank is rank:
                self.setCurrentItem(item)
                return

    def _choose(self, item: _Item) -> None:
        state = self._state
        if item.rank:
            state.show_rank(item.rank)
            return
        if item.profile is not state.profile:
            state.show_profile(item.profile)
        if item.parent() or not item.profile.ranks:
            state.show_page("graph")

    def _show_menu(self, at: QPoint) -> None:
        item = self.itemAt(at)
        if not isinstance(item, _Item):
            return
        state, profile = self._state, item.profile
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if profile.ranks and state.scope:
            menu.addAction(_("Use as baseline"), lambda: compare_with(state, profile, item.rank))
        menu.addAction(_("Close profile"), lambda: state.remove_profile(profile))
        menu.popup(self.viewport().mapToGlobal(at))
