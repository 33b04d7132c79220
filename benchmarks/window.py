"""The window: its start, a first table, and sorting, filtering and regrouping big ones."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.sources import Process, Reading, Source
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.store.settings import Settings
from ascend_viewer.ui.app import prepare_application
from ascend_viewer.ui.launch import warm_up
from ascend_viewer.ui.screenshot import wait_until_quiet
from ascend_viewer.ui.window import MainWindow
from benchmarks.harness import demo_capture, empty_cache, report, run, run_cold

# The real start-up, ending where the event loop would take over from the painted window.
_UNTIL_FIRST_WINDOW = """
import os
from PySide6.QtWidgets import QApplication
QApplication.exec = lambda self: os._exit(0)
import ascend_viewer.ui.launch as launch
launch.warm_up = lambda window: None
from ascend_viewer.cli import main
main([])
"""
_TICK_MS = 16


class Stopwatch:
    """Times actions on a window, and the longest gap between UI ticks while they run."""

    def __init__(self, window: MainWindow) -> None:
        self.window = window
        self.longest_gap_s = 0.0
        self._ticked = time.perf_counter()
        self._timer = QTimer(window, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def until_table(self, act: Callable[[], object]) -> float:
        """From the action until the Operators page has painted a new view."""
        wait_until_quiet(lambda: self.window.is_idle, 0.1)
        before = self._view()
        started = self._ticked = time.perf_counter()
        self._timer.start()
        act()
        while (view := self._view()) is None or view is before:
            QTimer.singleShot(3, (loop := QEventLoop()).quit)
            loop.exec()
        self.window.repaint()
        elapsed = time.perf_counter() - started
        wait_until_quiet(lambda: self.window.is_idle, 0.05)
        self._timer.stop()
        return elapsed

    def _view(self) -> object:
        page = self.window.pages.pages.get("operators")
        table = page.table if page and not page.is_loading else None
        view = table.grid.table_model.view if table else None
        return view if view is not None and view.table is table.table else None

    def _tick(self) -> None:
        now = time.perf_counter()
        self.longest_gap_s, self._ticked = max(self.longest_gap_s, now - self._ticked), now


def repeated(rank: Rank, times: int) -> Profile:
    """The rank's operators, run again and again."""
    operators = rank.operators
    span_ns = operators["start_ns"][-1] - operators["start_ns"][0] + 10**6
    tiled: Frame = operators.take(np.tile(np.arange(len(operators)), times))
    shift_ns = np.repeat(np.arange(times) * span_ns, len(operators))
    reading = Reading(
        {"operators": tiled.assign(start_ns=tiled["start_ns"] + shift_ns)}, rank.facts
    )
    process = Process(Path("memory"), (Source("raw", Path("memory"), (), {"operators": 1}),))
    return Profile(
        "memory", process.path, [Rank(process, rank.device, lambda _source, _table: [reading])]
    )


def first_window() -> None:
    walls = [run(sys.executable, "-c", _UNTIL_FIRST_WINDOW).wall_s for _run in range(5)]
    report("first window, whole process, median of 5", statistics.median(walls), "s", at_most=0.5)


def first_table(watch: Stopwatch) -> None:
    capture = demo_capture(100_000)
    command_s = run_cold("table", capture, "operator-types").wall_s
    report("100,000 raw operators, `table`, whole process", command_s, "s", at_most=1.5)
    state = watch.window.state
    state.profiles_changed.connect(lambda: state.show_page("operators"))
    with empty_cache():
        drop_s = watch.until_table(lambda: watch.window.open_paths([capture]))
    report("100,000 raw operators, drop to table", drop_s, "s", at_most=1.5)


def big_table(watch: Stopwatch, profile: Profile, limit_s: float) -> None:
    state, page = watch.window.state, watch.window.pages.current
    size = f"{len(profile.ranks[0].operators) // 10**6}M rows"
    state.queries.clear()
    page.group_by("communication-types")
    watch.until_table(lambda: state.add_profiles([profile]))
    actions = {
        "regroup by type": lambda: page.group_by("operator-types"),
        "regroup by name and shape": lambda: page.group_by("operator-shapes"),
        "regroup as single executions": lambda: page.group_by("operators"),
        "sort by duration": lambda: page.table.sort_by("duration"),
        "sort by name": lambda: page.table.sort_by("name"),
        "sort by a counter": lambda: page.table.sort_by("aiv_vec_ratio"),
        "filter by name": lambda: page.table.set_filter("name", "mul"),
        "filter by a range too": lambda: page.table.set_filter("duration", ">20"),
    }
    for title, act in actions.items():
        report(f"{size}: {title}", watch.until_table(act), "s", at_most=limit_s)


def main() -> None:
    os.environ["ASCEND_VIEWER_CONFIG"] = tempfile.mkdtemp()
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    first_window()
    prepare_application("light")
    window = MainWindow(Settings(), remembers=False)
    window.resize(1600, 900)
    window.show()
    warm_up(window)
    wait_until_quiet(lambda: window.is_idle, 1)  # the user finds the folder
    watch = Stopwatch(window)
    first_table(watch)
    with empty_cache():
        rank = open_profiles([demo_capture(1_000_000)])[0].ranks[0]
        big_table(watch, repeated(rank, 1), limit_s=0.15)
        big_table(watch, repeated(rank, 10), limit_s=1)
    report(
        "longest gap between UI ticks in all of the above",
        watch.longest_gap_s * 1000,
        "ms",
        at_most=100,
    )
    window.close()


if __name__ == "__main__":
    main()
