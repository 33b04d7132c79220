"""What the window shows with nothing open."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.tables.names import shortened
from ascend_viewer.ui import theme
from ascend_viewer.ui.shell.actions import Actions
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, clear, column, label, row

_WIDTH_PX = 640
_RECENT_SHOWN = 6


class StartPage(QWidget):
    def __init__(self, state: AppState, actions: Actions) -> None:
        super().__init__()
        self._state, self._actions = state, actions
        icon = QLabel(pixmap=QIcon(str(theme.icon_path("app.svg"))).pixmap(64, 64))
        title = label(_("Drop a profile here"), "figure")
        kinds = label(
            _(
                "A raw msprof capture, a torch_npu or MindSpore folder, an operator CSV, a trace, "
                "a database, a graph dump, or an archive of any of them."
            ),
            "muted",
            wrap=True,
        )
        for centred in (icon, title, kinds):
            centred.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.demo = button(_("Try the demo"), actions.demo.trigger)
        buttons = row(
            None,
            button(_("Open folder…"), actions.open_folder.trigger, "primary"),
            button(_("Open files…"), actions.open_files.trigger),
            self.demo,
            None,
        )
        calculator = button(
            _("Gather buffer calculator"), partial(state.show_page, "gather"), "link"
        )
        serving = button(_("Open the serving demo"), actions.serving_demo.trigger, "link")
        kernel = button(_("Open the kernel demo"), actions.kernel_demo.trigger, "link")
        links = row(None, serving, kernel, calculator, None, spacing=20)
        inside = column(icon, title, kinds, buttons, links, spacing=14)
        inside.setContentsMargins(40, 36, 40, 24)
        drop_area = QFrame()
        drop_area.setProperty("role", "drop")
        drop_area.setLayout(inside)
        self.recent = column(spacing=2)
        middle = QWidget()
        middle.setFixedWidth(_WIDTH_PX)
        middle.setLayout(column(None, drop_area, self.recent, None, spacing=20))
        self.setLayout(row(None, middle, None))

    def showEvent(self, event: QShowEvent) -> None:
        clear(self.recent)
        paths = [Path(name) for name in self._state.settings.recent[:_RECENT_SHOWN]]
        if paths:
            self.recent.addWidget(label(_("Recent"), "heading"))
        for path, name in zip(paths, shortened([path.name for path in paths], 56), strict=True):
            link = button(name, partial(self._actions.open_paths, [path]), "link")
            self.recent.addLayout(row(link, ElidedLabel(str(path.parent), "muted"), None))
