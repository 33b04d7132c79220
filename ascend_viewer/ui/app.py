"""The Qt application around the window."""

import gc
import sys

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase, QFontInfo, QIcon
from PySide6.QtWidgets import QApplication

from ascend_viewer.ui import theme
from ascend_viewer.ui.state import AppState

_CHINESE_FONTS = ("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "WenQuanYi Micro Hei")
_COLLECT_EVERY_MS = 1000
# Painting calls into Python hundreds of times a frame, and each call waits this long for a busy
# query thread to release the interpreter. At Python's 5 ms, a table paints twice as slowly.
_SWITCH_INTERVAL_S = 0.0001


def prepare_application(theme_choice: str) -> QApplication:
    """Make or find the application, and style it."""
    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    if not application.property("is_prepared"):
        application.setProperty("is_prepared", True)
        application.setApplicationName("ascend-viewer")
        application.setDesktopFileName("ascend-viewer")
        application.setStyle("Fusion")
        application.setWindowIcon(QIcon(str(theme.icon_path("app.svg"))))
        _choose_chinese_font(application)
        _collect_garbage_on_the_ui_thread(application)
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
    theme.apply(application, theme_choice)
    return application


def apply_theme(state: AppState) -> None:
    prepare_application(state.settings.theme)
    state.theme_changed.emit()


def _choose_chinese_font(application: QApplication) -> None:
    """Names a Chinese font, or fontconfig may pick a Japanese or a bold one."""
    if sys.platform == "linux" and (chinese := [*filter(QFontDatabase.hasFamily, _CHINESE_FONTS)]):
        font = application.font()
        font.setFamilies([QFontInfo(font).family(), *chinese])
        application.setFont(font)


def _collect_garbage_on_the_ui_thread(application: QApplication) -> None:
    """Replaces automatic garbage collection by a timer that uses Python's own thresholds.

    Python collects in whichever thread allocates, and Qt crashes if that destroys a widget.
    """
    gc.disable()

    def collect() -> None:
        due = [
            count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)
        ]
        if due[0]:
            gc.collect(2 if due[2] else 1 if due[1] else 0)

    timer = QTimer(application, interval=_COLLECT_EVERY_MS)
    timer.timeout.connect(collect)
    timer.start()
