"""Where the commands sit in the menu bar and the toolbar."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar, QToolBar, QToolButton, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui.shell.actions import Actions
from ascend_viewer.ui.widgets.basics import literal


def fill_menu_bar(bar: QMenuBar, actions: Actions) -> None:
    file = bar.addMenu(_("&File"))
    _fill_open_menu(file, actions)
    _add_groups(
        file, [actions.reload, actions.watch, actions.close_profile], [actions.save_workspace]
    )
    _fill_export_menu(file.addMenu(_("Export")), actions)
    _add_groups(file, [actions.settings], [actions.quit])
    _add_groups(
        bar.addMenu(_("&View")),
        actions.pages,
        [actions.back, actions.forward],
        [actions.profiles_pane, actions.inspector_pane],
    )
    bar.addMenu(_("&Help")).addAction(actions.about)


def tool_bar(actions: Actions, scope_bar: QWidget) -> QToolBar:
    bar = QToolBar(movable=False)
    bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
    for title, fill in ((_("Open"), _fill_open_menu), (_("Export"), _fill_export_menu)):
        opener = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        opener.setText(title)
        opener.setMenu(QMenu(opener))
        fill(opener.menu(), actions)
        bar.addWidget(opener)
    for action, arrow in ((actions.back, "←"), (actions.forward, "→")):
        action.setIconText(arrow)
        action.setToolTip(f"{action.text()} ({action.shortcut().toString()})")
        bar.addAction(action)
    bar.addWidget(scope_bar)
    return bar


def _fill_open_menu(menu: QMenu, actions: Actions) -> None:
    menu.addActions([actions.open_folder, actions.open_files])
    recent = menu.addMenu(_("Open recent"))
    recent.aboutToShow.connect(partial(_list_recent, recent, actions))
    menu.addAction(actions.demo)


def _list_recent(menu: QMenu, actions: Actions) -> None:
    menu.clear()
    for name in actions.state.settings.recent:
        menu.addAction(literal(name), partial(actions.open_paths, [Path(name)]))
    if menu.isEmpty():
        menu.addAction(_("none")).setEnabled(False)


def _fill_export_menu(menu: QMenu, actions: Actions) -> None:
    menu.addActions(
        [actions.export_table, actions.export_report, actions.export_vendor, actions.export_trace]
    )


def _add_groups(menu: QMenu, *groups: list[QAction]) -> None:
    for group in groups:
        menu.addSeparator()
        menu.addActions(group)
