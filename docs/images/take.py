"""Take the manual's pictures of the demo again: `python docs/images/take.py`."""

import os
import tempfile
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import numpy as np
from PySide6.QtTest import QTest

from ascend_viewer.cli import main
from ascend_viewer.i18n import set_language
from ascend_viewer.store.settings import Settings
from ascend_viewer.ui.app import prepare_application
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.pages.graph.passes_panel import PassesPanel
from ascend_viewer.ui.screenshot import save_picture, wait_until_quiet
from ascend_viewer.ui.state import Selection
from ascend_viewer.ui.window import MainWindow

HERE = Path(__file__).parent
DEMO = Path(tempfile.gettempdir(), "synthetic-demo")
KERNEL_DEMO = DEMO.with_name("synthetic-kernel-demo")
SERVING_DEMO = DEMO.with_name("synthetic-serving-demo")
SIZE = 1366, 768


def opened(language: str, path: Path = DEMO) -> MainWindow:
    set_language(language)
    prepare_application("light")
    window = MainWindow(Settings(theme="light"), remembers=False)
    window.setFixedSize(*SIZE)
    window.show()
    window.open_paths([path])
    wait_until_quiet(lambda: window.is_idle)
    return window


def take(window: MainWindow, name: str, page: str) -> None:
    state = window.state
    scope = state.scope
    state.show_page(page)
    wait_until_quiet(lambda: window.is_idle)
    if page == "timeline":
        kernels = np.flatnonzero(scope.rank.operators["type"].isin("FlashAttentionScore"))
        state.reveal(page, Selection(scope.rank, int(kernels[len(kernels) // 2])))
    elif page == "compare":
        state.change_scope(rank=scope.ranks[2], baseline=scope)
    elif page == "path":
        QTest.keyClicks(window.pages.current.summary.box_of("MatMulV3"), "2")
    elif name == "passes":
        graph = window.pages.current
        graph.show_panel(graph.findChild(PassesPanel))
    elif page == "query":
        window.pages.current.examples.actions()[4].trigger()
    wait_until_quiet(lambda: window.is_idle, 1)
    save_picture(window, HERE / f"{name}.png")
    state.select(None)
    state.set_scope(scope)


if __name__ == "__main__":
    os.environ["ASCEND_VIEWER_CONFIG"] = tempfile.mkdtemp()
    if not DEMO.exists():
        main(["demo", "-o", str(DEMO)])
    english = {page: page for page in PAGES if page != "tasks"} | {"passes": "graph"}
    for language, pages in (("en", english), ("zh_CN", {"overview-zh": "overview"})):
        window = opened(language)
        for name, page in pages.items():
            take(window, name, page)
        window.close()
    main(["demo", "--serving", "-o", str(SERVING_DEMO)])
    take(opened("en", SERVING_DEMO), "serving", "overview")
    main(["demo", "--kernel", "-o", str(KERNEL_DEMO)])
    take(opened("en", KERNEL_DEMO), "kernel-capture", "kernels")
