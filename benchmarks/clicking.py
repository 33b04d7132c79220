"""Random clicks, drags, wheel turns and keys on every page: the errors, and the longest stall.

A seed always draws the same numbers. What they hit also depends on how far the pages have loaded.
"""

import argparse
import faulthandler
import os
import random
import sys
import tempfile
import time
import traceback
from collections import Counter, deque
from contextlib import chdir
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer, qInstallMessageHandler
from PySide6.QtGui import QDesktopServices, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QMenuBar,
    QPlainTextEdit,
    QWidget,
)

from ascend_viewer import i18n
from ascend_viewer.jobs.workers import WorkerDied
from ascend_viewer.model.errors import Cancelled, ProfileError
from ascend_viewer.store.settings import Settings
from ascend_viewer.ui.app import prepare_application
from ascend_viewer.ui.launch import warm_up
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.screenshot import wait_until_quiet
from ascend_viewer.ui.system import draw_offscreen
from ascend_viewer.ui.window import MainWindow
from benchmarks.endurance import close_everything, demo_variants, pause
from benchmarks.harness import empty_cache, report
from tests.support.window import watch_the_ui_thread

_ACTS_ON_A_PAGE = 30
_TICK_MS = 5
_LEFT, _RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
_PLAIN = Qt.KeyboardModifier.NoModifier
_MODIFIERS = (*[_PLAIN] * 6, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier)
_KEYS = (
    "Up", "Down", "Left", "Right", "Home", "End", "PgUp", "PgDown", "Return", "Space", "Esc", "Tab",
    "Backspace", "Del", "W", "A", "S", "D", "F", "M", "0", "+", "-", "[", "]", "Shift+Down",
    "Ctrl+A", "Ctrl+C", "Ctrl+E", "Ctrl+F", "Ctrl+I", "Ctrl+Return", "Alt+Left", "Alt+Right", "F5",
)  # fmt: skip
_TEXTS = (
    "", "", "2", "0", "-1", "0.5", "inf", "1e30", ">10", "1..5", "4,8", "mat", "!a", "~(", "<b>",
    "算子", "SELECT * FROM operators",
)  # fmt: skip


class Watch:
    """Notes every error and the longest stall, each with the acts that led to it."""

    def __init__(self) -> None:
        self.acts: deque[str] = deque(["opening"], maxlen=6)
        self.errors: Counter[str] = Counter()
        self.stall_s, self.stall_cpu_s, self.stalled_by = 0.0, 0.0, ""
        self._ticked = time.perf_counter(), time.thread_time()
        self._timer = QTimer(interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def note_error(self, error: BaseException) -> None:
        if not isinstance(error, ProfileError | WorkerDied | Cancelled):
            self.note_fault("".join(traceback.format_exception(error)))

    def note_fault(self, text: str) -> None:
        if text not in self.errors:
            print("After", "; ".join(self.acts), text, sep="\n", flush=True)
        self.errors[text] += 1

    def _tick(self) -> None:
        """Dialogs are closed from here, since a modal one does not return to its caller."""
        before, self._ticked = self._ticked, (time.perf_counter(), time.thread_time())
        wall_s, cpu_s = (now - then for now, then in zip(self._ticked, before, strict=True))
        self.stall_s = max(self.stall_s, wall_s)
        if cpu_s > self.stall_cpu_s:
            self.stall_cpu_s, self.stalled_by = cpu_s, self.acts[-1]
        if dialog := QApplication.activeModalWidget():
            dialog.close()


class Hand:
    """Its events go to the window, which hands them on as it does a real mouse's."""

    def __init__(self, window: MainWindow, chance: random.Random) -> None:
        self._window, self._chance = window, chance
        self._handle = window.windowHandle()

    def act(self) -> str:
        """Returns what was done."""
        acts = {self.click: 9, self.double_click: 2, self.right_click: 1, self.drag: 2}
        acts |= {self.turn_wheel: 2, self.press_key: 4}
        (act,) = self._chance.choices(list(acts), list(acts.values()))
        widget = self._pick_widget()
        at = widget.mapTo(self._window, self._point_in(widget))
        name = widget.text() if isinstance(widget, QAbstractButton) else widget.accessibleName()
        where = f"{self._window.state.page}, {type(widget).__name__} {name}".strip()
        return f"{act.__name__} {act(at) or ''} on {where} at {at.x()},{at.y()}"

    def click(self, at: QPoint) -> str:
        """A box that takes text is then given some."""
        QTest.mouseMove(self._handle, at)
        QTest.mouseClick(self._handle, _LEFT, self._chance.choice(_MODIFIERS), at)
        box = QApplication.focusWidget()
        is_typed = isinstance(box, QLineEdit | QPlainTextEdit | QAbstractSpinBox)
        if not (is_typed and box.underMouse()):
            return ""
        QApplication.clipboard().setText(text := self._chance.choice(_TEXTS))
        for keys in ("Ctrl+A", "Del", "Ctrl+V"):
            QTest.keySequence(self._handle, QKeySequence(keys))
        return repr(text)

    def double_click(self, at: QPoint) -> None:
        QTest.mouseDClick(self._handle, _LEFT, _PLAIN, at)

    def right_click(self, at: QPoint) -> None:
        QTest.mouseClick(self._handle, _RIGHT, _PLAIN, at)

    def drag(self, at: QPoint) -> None:
        modifier = self._chance.choice(_MODIFIERS)
        to = at + (self._point_in(self._window) - at) / 4
        QTest.mousePress(self._handle, _LEFT, modifier, at)
        for point in ((at + to) / 2, to):
            QTest.mouseMove(self._handle, point)
        QTest.mouseRelease(self._handle, _LEFT, modifier, to)

    def turn_wheel(self, at: QPoint) -> None:
        places = QPointF(at), QPointF(self._window.mapToGlobal(at))
        angle = QPoint(0, 120 * self._chance.choice((-10, -1, 1, 10)))
        held = Qt.MouseButton.NoButton, self._chance.choice(_MODIFIERS)
        event = QWheelEvent(*places, QPoint(), angle, *held, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(self._handle, event)

    def press_key(self, at: QPoint) -> str:
        QTest.mouseMove(self._handle, at)
        QTest.keySequence(self._handle, QKeySequence(keys := self._chance.choice(_KEYS)))
        return keys

    def close_menus(self) -> None:
        """By choosing an entry at random, if that does close them."""
        for _level in range(2):
            if menu := QApplication.activePopupWidget():
                target = menu.findChild(QAbstractItemView) or menu
                for key in (*[Qt.Key.Key_Down] * self._chance.randrange(9), Qt.Key.Key_Return):
                    QTest.keyClick(target, key)
        while menu := QApplication.activePopupWidget():
            menu.close()

    def _pick_widget(self) -> QWidget:
        """Mostly on the page, where a large widget counts for more. The menu bar holds Quit."""
        window = self._window
        parent = self._chance.choice((*[window.pages] * 8, window.inspector, window))
        widgets = [
            widget
            for widget in parent.findChildren(QWidget)
            if widget.isVisible() and widget.window() is window and _can_be_used(widget)
        ] or [window.centralWidget()]
        return self._chance.choices(widgets, [(w.width() * w.height()) ** 0.3 for w in widgets])[0]

    def _point_in(self, widget: QWidget) -> QPoint:
        """Nearer the top, where a short table has its rows."""
        across, down = self._chance.random(), self._chance.random() ** 2
        return QPoint(int(across * widget.width()), int(down * widget.height()))


def _can_be_used(widget: QWidget) -> bool:
    if isinstance(widget, QLabel | QMenuBar) or widget.visibleRegion().isEmpty():
        return False
    return widget.isEnabled() and (isinstance(widget, QComboBox) or widget.layout() is None)


def _print_warning(_kind: object, _context: object, text: str) -> None:
    """Qt's own, but for what the offscreen platform says of every menu."""
    if not text.startswith("This plugin does not support"):
        print(text, file=sys.stderr)


def click_through(window: MainWindow, paths: list[Path], seed: int, seconds: float) -> int:
    """Every page that the paths can fill has its turn. Returns the number of errors."""
    chance, state = random.Random(seed), window.state
    hand, count = Hand(window, chance), 0
    window.open_paths(paths)
    wait_until_quiet(lambda: window.is_idle)
    if not state.profiles:
        raise SystemExit(window.banner.text.text())
    pages = [name for name, entry in PAGES.items() if entry.is_of_use(state)]
    watch, deadline = Watch(), time.monotonic() + seconds
    sys.excepthook = lambda _kind, error, _trace: watch.note_error(error)
    state.background.failed.connect(watch.note_error)
    with watch_the_ui_thread() as waits:
        while time.monotonic() < deadline or count < len(pages) * _ACTS_ON_A_PAGE:
            turn, done = divmod(count, _ACTS_ON_A_PAGE)
            if not state.profiles:
                window.open_paths(paths)
            if not done or not state.profiles:
                watch.acts.append(f"showing {pages[turn % len(pages)]}")
                wait_until_quiet(lambda: not window.loader.is_busy, 0)
                state.show_page(pages[turn % len(pages)])
                wait_until_quiet(lambda: window.is_idle, 0)
            elif done % 5 == 0:  # a click may have led elsewhere
                state.show_page(pages[turn % len(pages)])
            window.activateWindow()
            watch.acts.append(hand.act())
            hand.close_menus()
            pause(chance.choice((0, 10, 30, 120)))
            while waits:
                watch.note_fault(f"The UI thread waited for a result:\n{waits.pop()}")
            count += 1
        wait_until_quiet(lambda: window.is_idle)
    state.background.failed.disconnect(watch.note_error)
    print(f"{' and '.join(path.name for path in paths)}: {count:,} acts on {len(pages)} pages")
    report("  errors", watch.errors.total(), "", at_most=0)
    report("  longest stall", watch.stall_s * 1000, "ms")
    report("  longest in the UI thread's own processor time", watch.stall_cpu_s * 1000, "ms")
    print(f"    after {watch.stalled_by}")
    window.banner.show_message("")
    close_everything(window)
    return watch.errors.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="without any, the demo's variants")
    parser.add_argument("--together", action="store_true", help="open the paths at once")
    parser.add_argument("--seconds", type=float, default=30, help="at least, for each path")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--language", choices=i18n.LANGUAGES, default="en")
    options = parser.parse_args()
    paths = [path.absolute() for path in options.paths] or demo_variants()
    faulthandler.enable()
    qInstallMessageHandler(_print_warning)
    draw_offscreen()
    with (
        tempfile.TemporaryDirectory() as folder,
        empty_cache(),
        chdir(folder),
        mock.patch.object(QDesktopServices, "openUrl"),
    ):
        os.environ["ASCEND_VIEWER_CONFIG"] = folder
        i18n.set_language(options.language)
        prepare_application("light")
        window = MainWindow(Settings(), remembers=False)
        window.show()
        warm_up(window)
        errors = sum(
            click_through(window, opened, options.seed, options.seconds)
            for opened in ([paths] if options.together else [[path] for path in paths])
        )
        window.close()
    return int(errors > 0)


if __name__ == "__main__":
    sys.exit(main())
