import shutil
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QApplication

from ascend_viewer import i18n
from ascend_viewer.store.settings import Settings, load_settings
from ascend_viewer.ui import theme
from ascend_viewer.ui.launch import Launcher
from ascend_viewer.ui.shell.settings_dialog import SettingsDialog
from ascend_viewer.ui.window import MainWindow
from tests.support.commands import write_kernels
from tests.support.window import click_row, drop, page, settle


def open_settings(window):
    window.commands.settings.trigger()
    settle(window)
    return window.findChild(SettingsDialog)


def test_theme_columns_and_recent_survive_a_restart(window, qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CONFIG", str(tmp_path / "config"))
    qtbot.addWidget(first := MainWindow(Settings()))
    first.show()
    drop(first, write_kernels(tmp_path / "run"))
    grid = page(first, "operators").table.grid
    grid.set_column_shown(1, False)
    grid.setColumnWidth(0, 333)
    dialog = open_settings(first)
    dialog.theme.setCurrentText("Dark")
    assert theme.current().is_dark
    dialog.accept()
    first.close()

    qtbot.addWidget(second := MainWindow(load_settings()))
    second.show()
    assert second.state.settings.theme == "dark"
    drop(second, second.state.settings.recent[0])
    grid = page(second, "operators").table.grid
    assert (grid.columnWidth(0), grid.isColumnHidden(1)) == (333, True)


def test_clear_empties_the_cache_under_an_open_profile(empty_cache, window, tmp_path):
    drop(window, write_kernels(tmp_path / "run"))
    dialog = open_settings(window)
    assert not dialog.cache_size.text().startswith("0 B")
    dialog.clear_cache.click()
    settle(window)
    # Windows cannot delete a file that is mapped.
    expected = "in use, and kept" if sys.platform == "win32" else "0 B of at most"
    assert expected in dialog.cache_size.text()
    dialog.accept()
    assert len(page(window, "operators").table.view) == 3


def test_clear_says_that_an_open_archive_was_kept(empty_cache, window, tmp_path):
    drop(window, Path(shutil.make_archive(tmp_path / "sent", "zip", write_kernels(tmp_path / "a"))))
    dialog = open_settings(window)
    dialog.clear_cache.click()
    settle(window)
    assert dialog.cache_size.text().endswith("in use, and kept")
    dialog.accept()


def test_another_language_keeps_what_is_open(window, qtbot, tmp_path, request):
    request.addfinalizer(lambda: i18n.set_language("en"))
    launcher = Launcher(QApplication.instance(), Settings(language="en"))
    english = launcher.window
    drop(english, write_kernels(tmp_path))
    dialog = open_settings(english)
    dialog.language.setCurrentText("简体中文")
    dialog.accept()
    qtbot.waitUntil(lambda: launcher.window is not english)
    qtbot.addWidget(launcher.window)
    settle(launcher.window)
    assert "算子" in [action.text() for action in launcher.window.commands.pages]
    assert len(launcher.window.state.scope.rank.operators) == 6
    launcher.deleteLater()


@pytest.mark.parametrize(
    ("sizes", "width_px"), [([100, 800, 300], 300), ([99999999999, 1, 1], 292), ([0, 0, 0], 292)]
)
def test_the_inspector_has_its_saved_width(window, qtbot, tmp_path, monkeypatch, sizes, width_px):
    monkeypatch.setenv("ASCEND_VIEWER_CONFIG", str(tmp_path))
    (tmp_path / "settings.json").write_text(f'{{"splitters": {{"window": {sizes}}}}}')
    qtbot.addWidget(second := MainWindow(load_settings(), remembers=False))
    second.show()
    drop(second, write_kernels(tmp_path / "run"))
    click_row(second, page(second, "operators").table, 0)
    assert second.inspector.width() == width_px


@pytest.mark.parametrize(("screen", "fills_it"), [((1366, 768), True), ((1920, 1080), False)])
def test_the_first_window_fills_a_small_screen(window, qtbot, monkeypatch, screen, fills_it):
    monkeypatch.setattr(QScreen, "availableSize", lambda _screen: QSize(*screen))
    launcher = Launcher(QApplication.instance(), Settings(language="en"))
    qtbot.addWidget(launcher.window)
    assert launcher.window.isMaximized() == fills_it
    launcher.deleteLater()
