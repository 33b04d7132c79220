"""A picture of the real window, once a page has loaded."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.settings import Settings
from ascend_viewer.ui import theme
from ascend_viewer.ui.app import prepare_application
from ascend_viewer.ui.exporting import write_png
from ascend_viewer.ui.window import MainWindow

# Pages chain queries through short timers, so one idle moment does not mean that they are done.
_QUIET_S = 0.3
_POLL_MS = 10


def save_screenshot(
    profile: Profile,
    scope: Scope | None,
    page: str,
    size: tuple[int, int],
    dark: bool,
    file: Path,
    others: Sequence[Profile] = (),
) -> None:
    from ascend_viewer.analysis.operators.columns import largest_types

    choice = "dark" if dark else "light"
    prepare_application(choice)
    window = MainWindow(Settings(theme=choice), remembers=False)
    try:
        window.setFixedSize(*size)
        window.show()
        if scope:
            theme.reserve_type_colours(largest_types(scope.rank))
        window.state.show_page(page)
        window.state.add_profiles([profile, *others])
        window.state.set_scope(scope, profile)
        wait_until_quiet(lambda: window.is_idle)
        if window.banner.isVisible():
            raise ProfileError(window.banner.details or window.banner.text.text())
        save_picture(window, file)
    finally:
        window.close()


def save_picture(widget: QWidget, file: Path) -> None:
    write_png(widget.grab().toImage(), file)


def wait_until_quiet(is_idle: Callable[[], bool], quiet_s: float = _QUIET_S) -> None:
    busy_at = time.monotonic()
    while time.monotonic() - busy_at < quiet_s or not is_idle():
        if not is_idle():
            busy_at = time.monotonic()
        loop = QEventLoop()
        QTimer.singleShot(_POLL_MS, loop.quit)
        loop.exec()
    QApplication.processEvents()
