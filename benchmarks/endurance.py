"""The window under a day's abuse: opening and closing, interrupted loads, killed workers."""

import gc
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from ascend_viewer.demo import write_demo
from ascend_viewer.demo.kernel import write_kernel
from ascend_viewer.demo.serving_export import write_serving_demo
from ascend_viewer.model.profile import Rank
from ascend_viewer.store import cache
from ascend_viewer.store.settings import Settings
from ascend_viewer.ui.app import prepare_application
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.pages.graph.passes_panel import PassesPanel
from ascend_viewer.ui.screenshot import wait_until_quiet
from ascend_viewer.ui.state import Selection
from ascend_viewer.ui.window import MainWindow
from benchmarks.harness import VIEWER, demo_capture, empty_cache, made_once, report, run
from tests.support.passes import write_passes
from tests.support.pypto import write_run

_ROUNDS = 200
_WARM_UP_ROUNDS = 40
_PAGES_A_ROUND = 3
_QT_THREADS_END_MS = 32_000
"""Qt's painting threads each hold a file handle, and end after 30 s without work."""
_QUIT_WHILE_LOADING = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from ascend_viewer.cli import main
run_loop = QApplication.exec
def quit_soon(application):
    QTimer.singleShot(1500, lambda: (print(flush=True), application.closeAllWindows()))
    return run_loop()
QApplication.exec = quit_soon
sys.exit(main(sys.argv[1:]))
"""


def demo_variants() -> list[Path]:
    """A training job, its extract, serving, kernel captures, a PyPTO run, and a graph's passes."""
    demo, name = made_once("demo", write_demo), "demo.ascend-extract"
    return [
        demo,
        made_once("extract", lambda into: run(*VIEWER, "extract", demo, "-o", into / name)) / name,
        made_once("serving-demo", write_serving_demo),
        made_once("kernel-demo", write_kernel),
        made_once("pypto-run", write_run),
        made_once("graph-passes", write_passes),
    ]


def settle(window: MainWindow) -> None:
    wait_until_quiet(lambda: window.is_idle, quiet_s=0.005)
    if window.banner.details:
        raise SystemExit(window.banner.details)


def pause(milliseconds: int) -> None:
    QTimer.singleShot(milliseconds, (loop := QEventLoop()).quit)
    loop.exec()


def close_everything(window: MainWindow) -> None:
    while window.state.profile:
        window.commands.close_profile.trigger()
    settle(window)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def footprint() -> tuple[float, int, int]:
    pause(_QT_THREADS_END_MS)
    gc.collect()
    process = psutil.Process()
    return process.memory_info().rss / 2**20, process.num_fds(), len(process.children())


def show_pages(window: MainWindow, visit: int) -> None:
    """The next few pages that the open profile fills, with an operator selected and a baseline."""
    state = window.state
    if (scope := state.scope) and scope.rank.operators:
        state.select(Selection(scope.rank, operator=visit % len(scope.rank.operators)))
        if len(scope.ranks) > 1:
            state.change_scope(rank=scope.ranks[1], baseline=scope)
    names = [name for name, entry in PAGES.items() if entry.is_of_use(state)]
    for turn in range(_PAGES_A_ROUND):
        state.show_page(names[(_PAGES_A_ROUND * visit + turn) % len(names)])
        settle(window)
        if state.page == "graph":
            window.pages.current.show_panel(window.findChild(PassesPanel))
            settle(window)


def open_and_close(window: MainWindow, paths: list[Path]) -> None:
    """Each round opens the next of the paths."""
    for done in range(_WARM_UP_ROUNDS + _ROUNDS):
        if done == _WARM_UP_ROUNDS:
            before = footprint()
        visit, place = divmod(done, len(paths))
        window.open_paths([paths[place]])
        settle(window)
        show_pages(window, visit)
        close_everything(window)
    memory_mb, handles, processes = (
        now - then for now, then in zip(footprint(), before, strict=True)
    )
    report(f"{_ROUNDS} rounds of open and close: memory gained", memory_mb, "MB", at_most=30)
    report("  file handles gained", handles, "", at_most=0)
    report("  processes gained", processes, "", at_most=0)
    ranks = sum(isinstance(held, Rank) for held in gc.get_objects())
    report("  ranks still in memory", ranks, "", at_most=0)


def interrupt_loads(window: MainWindow, folders: list[Path]) -> None:
    chance, state = random.Random(0), window.state

    def kill_workers() -> None:
        for child in psutil.Process().children():
            if child.status() != psutil.STATUS_ZOMBIE and "spawn_main" in " ".join(child.cmdline()):
                child.kill()

    acts = [
        *[lambda: window.open_paths([chance.choice(folders)])] * 3,
        *[lambda: state.show_page(chance.choice(list(PAGES)))] * 4,
        lambda: state.scope and state.show_rank(chance.choice(state.scope.ranks)),
        state.cancel_requested.emit,
        window.commands.close_profile.trigger,
        window.commands.reload.trigger,
        kill_workers,
        cache.clear,
    ]
    for _act in range(300):
        chance.choice(acts)()
        pause(chance.choice((0, 5, 50, 400)))
        if window.banner.details:
            raise SystemExit(window.banner.details)
    settle(window)
    window.open_paths([folders[-1]])
    settle(window)
    what = "after 300 drops, cancels, closes and kills: operators read"
    report(what, len(state.scope.rank.operators), "", at_least=100_000)
    close_everything(window)


def quit_while_loading(folder: Path) -> None:
    command = [sys.executable, "-c", _QUIT_WHILE_LOADING, str(folder)]
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        time.sleep(1.5)
        workers = process.children(recursive=True)
        process.stdout.readline()
        asked = time.perf_counter()
        status = process.wait()
    report(
        f"quitting during a load, with status {status}", time.perf_counter() - asked, "s", at_most=1
    )
    _gone, alive = psutil.wait_procs(workers, timeout=2)
    left = [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]
    report("  processes left", len(left), "", at_most=0)


def main() -> None:
    os.environ["ASCEND_VIEWER_CONFIG"] = tempfile.mkdtemp()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    variants = demo_variants()
    prepare_application("light")
    window = MainWindow(Settings(), remembers=False)
    sys.excepthook = lambda _kind, error, _trace: window.banner.show_error(error)
    window.show()
    with empty_cache():
        open_and_close(window, variants)
        interrupt_loads(window, [*variants, demo_capture(100_000)])
        window.close()
    with empty_cache():
        quit_while_loading(demo_capture(1_000_000))


if __name__ == "__main__":
    main()
