import gc
import os
import sys

import pytest
from hypothesis import settings

from ascend_viewer.ui.system import draw_offscreen, install_command

draw_offscreen()
os.environ["LANGUAGE"] = "en"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

if sys.platform == "linux" and (command := install_command(on_x11=False)):
    sys.exit(
        f"The tests need system libraries that are missing. Install them with:\n\n    {command}"
    )

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all the modules and tests


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """Keep the tests away from the user's cache and settings."""
    os.environ["ASCEND_VIEWER_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["ASCEND_VIEWER_CONFIG"] = str(tmp_path_factory.mktemp("config"))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of the synthetic demo. Copy it before changing it."""
    from ascend_viewer.demo import write_demo

    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


@pytest.fixture
def window(qtbot):
    """The real main window, shown, with default settings. See `tests.support.window`.

    The test fails if the UI thread asks for a table or result that has yet to be worked out.
    """
    from ascend_viewer.store.settings import Settings
    from ascend_viewer.ui.app import prepare_application
    from ascend_viewer.ui.window import MainWindow
    from tests.support.window import watch_the_ui_thread

    prepare_application("light")
    main = MainWindow(Settings(), remembers=False)
    qtbot.addWidget(main)
    with qtbot.waitExposed(main):
        main.show()
    main.activateWindow()
    with watch_the_ui_thread() as waits:
        yield main
    assert not waits, waits[0]
