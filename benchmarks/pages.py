"""Opens a profile in the real window and shows every page, printing a line as each comes to rest.

    python -m benchmarks.pages PATH [verdict]

With `verdict` it stays on the Overview. Other benchmarks run this as a process, and
watch its time and memory.
"""

import os
import sys
import tempfile
from pathlib import Path

from ascend_viewer.store.settings import Settings
from ascend_viewer.ui.app import prepare_application
from ascend_viewer.ui.launch import warm_up
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.screenshot import wait_until_quiet
from ascend_viewer.ui.window import MainWindow


def ready_window() -> MainWindow:
    """As it stands while the user looks for the folder."""
    os.environ["ASCEND_VIEWER_CONFIG"] = tempfile.mkdtemp()
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    prepare_application("light")
    window = MainWindow(Settings(), remembers=False)
    window.resize(1600, 900)
    window.show()
    warm_up(window)
    wait_until_quiet(lambda: window.is_idle, 1)
    return window


def _announce_overview(window: MainWindow) -> None:
    """Its first figures, which may be those of the first steps; then the whole run's verdict."""

    def has_figures() -> bool:
        page = window.pages.pages.get("overview")
        return bool(page and page.facts.text())

    def has_verdict() -> bool:
        is_whole = not window.loader.is_busy and not window.pages.current.is_loading
        return is_whole and window.pages.current.verdict.to_evidence.isEnabled()

    for stage, is_reached in (("figures", has_figures), ("verdict", has_verdict)):
        wait_until_quiet(is_reached, 0)
        print(stage, flush=True)


def main(path: str, only: str = "") -> None:
    window = ready_window()

    def announce(stage: str) -> None:
        wait_until_quiet(lambda: window.is_idle, 0.05)
        if window.banner.details:
            raise SystemExit(window.banner.details)
        print(stage, flush=True)

    announce("start")
    window.open_paths([Path(path)])
    if only:
        _announce_overview(window)
    announce("open")
    for name in () if only else PAGES:
        if PAGES[name].is_of_use(window.state):
            window.state.show_page(name)
            announce(name)
    window.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
