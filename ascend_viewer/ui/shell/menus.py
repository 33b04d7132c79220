"""Where the commands sit in the menu bar and the toolbar."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QMenu, QMenuBar, QToolButton, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui.shell.actions import Actions
from ascend_viewer.ui.widgets.basics import IconButton, icon_button, literal, row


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
        [actions.next_page, actions.previous_page, actions.back, actions.forward],
        [actions.search],
        [actions.page_titles, actions.inspector_pane],
    )
    _add_groups(bar.addMenu(_("&Help")), [actions.page_help, actions.manual], [actions.about])


def toolbar(actions: Actions, profile_chooser: QWidget, scope_bar: QWidget) -> QFrame:
    opener, exporter = IconButton("open", _("Open")), IconButton("export", _("Export"))
    for widget, fill in ((opener, _fill_open_menu), (exporter, _fill_export_menu)):
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        widget.setMenu(QMenu(widget))
        fill(widget.menu(), actions)
    exporter.setText(_("Export"))
    exporter.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    profile = row(opener, profile_chooser, _button("close", actions.close_profile), spacing=2)
    history = row(_button("back", actions.back), _button("forward", actions.forward), spacing=2)
    layout = row(history, profile, scope_bar, exporter)
    layout.setStretch(2, 1)
    layout.setContentsMargins(8, 3, 8, 5)
    bar = QFrame()
    bar.setObjectName("toolbar")
    bar.setLayout(layout)
    return bar


def _button(icon: str, action: QAction) -> IconButton:
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    widget = icon_button(icon, f"{action.text()} ({keys})", action.trigger)
    widget.setEnabled(action.isEnabled())
    action.enabledChanged.connect(widget.setEnabled)
    return widget


def _fill_open_menu(menu: QMenu, actions: Actions) -> None:
    menu.addActions([actions.open_folder, actions.open_files])
    recent = menu.addMenu(_("Open recent"))
    recent.aboutToShow.connect(partial(_list_recent, recent, actions))
    menu.addActions([actions.demo, actions.serving_demo, actions.kernel_demo])


def _list_recent(menu: QMenu, actions: Actions) -> None:
    menu.clear()
    for name in actions.state.settings.recent:
        menu.addAction(literal(name), partial(actions.open_paths, [Path(name)]))
    if menu.isEmpty():
        menu.addAction(_("Nothing yet")).setEnabled(False)


def _fill_export_menu(menu: QMenu, actions: Actions) -> None:
    menu.addActions(
        [actions.export_table, actions.export_report, actions.export_vendor, actions.export_trace]
    )
    _add_groups(menu, [actions.export_extract, actions.export_rank_extract])


def _add_groups(menu: QMenu, *groups: list[QAction]) -> None:
    for group in groups:
        menu.addSeparator()
        menu.addActions(group)
