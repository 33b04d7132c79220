import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from ascend_viewer.store import importing
from ascend_viewer.ui.pages import PAGES
from tests.support import jobs
from tests.support.commands import KERNELS, write_kernels
from tests.support.window import cells, drop, page, settle


def test_the_demo_button_opens_a_labelled_run_and_every_page_fills(window):
    QTest.mouseClick(window.start_page.demo, Qt.MouseButton.LeftButton)
    settle(window)
    assert window.status.summary.text().startswith("Synthetic demo")
    for name in PAGES:
        assert page(window, name).shows_content or name in ("compare", "tasks"), name


def test_a_drop_is_remembered_and_nothing_is_written_into_it(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    assert window.status.summary.text().startswith("6 operators · 2 steps")
    assert window.state.settings.recent == [str(tmp_path)]
    assert [file.name for file in tmp_path.iterdir()] == ["kernel_details.csv"]


def test_what_is_no_profile_gets_a_message_and_no_dialog(window, tmp_path):
    drop(window, tmp_path)
    assert str(tmp_path) in window.banner.text.text()
    assert window.start_page.isVisible()


def test_cancel_stops_a_load_and_the_next_one_is_whole(window, qtbot, tmp_path, monkeypatch):
    folder = write_kernels(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(importing, "_import", jobs.never_end)
        drop(window, folder, wait=False)
        qtbot.waitUntil(lambda: "kernel_details" in window.status.job.text(), timeout=60_000)
        QTest.mouseClick(window.status.cancel, Qt.MouseButton.LeftButton)
        settle(window)
    assert not window.state.profiles
    assert not window.status.cancel.isVisible()
    drop(window, folder)
    assert len(window.state.scope.rank.operators) == 6


def test_a_second_open_comes_from_the_cache(window, tmp_path, monkeypatch):
    drop(window, write_kernels(tmp_path))
    monkeypatch.setattr(importing, "_import", jobs.die)
    drop(window, tmp_path)
    assert not window.banner.isVisible()
    assert len(window.state.profiles) == 1


def test_a_dead_worker_is_a_message(window, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_import", jobs.die)
    drop(window, write_kernels(tmp_path))
    assert "was stopped" in window.banner.text.text()


def test_a_cache_that_cannot_be_written_costs_only_a_notice(window, tmp_path, monkeypatch):
    (tmp_path / "cache").touch()
    monkeypatch.setenv("ASCEND_VIEWER_CACHE", str(tmp_path / "cache"))
    drop(window, write_kernels(tmp_path / "run"))
    assert cells(page(window, "operators").table, "count") == ["3", "1", "1"]
    assert "cache-unwritable" in [notice.code for notice in window.state.scope.rank.notices]


def test_input_that_is_deleted_while_open_leaves_every_page_alive(window, demo, tmp_path):
    drop(window, shutil.copytree(demo, tmp_path / "run"))
    shutil.rmtree(tmp_path / "run")
    for name in PAGES:
        page(window, name)
    assert len(page(window, "operators").table.view) > 0


def test_a_growing_file_is_reloaded_on_request_with_its_filters(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    operators = page(window, "operators")
    operators.table.set_filter("opType", "mat")
    window.commands.watch.setChecked(True)
    settle(window)
    write_kernels(tmp_path, KERNELS + "2,mm,MatMul,AI_CORE,1700000000000500,1,0,20,N/A\n")
    for _poll in range(2):
        window.watcher.poll()
        settle(window)
    assert cells(operators.table, "count") == ["4"]


def test_closing_the_last_profile_returns_to_the_start(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    window.commands.close_profile.trigger()
    settle(window)
    assert window.start_page.isVisible()
    assert window.start_page.recent.count() == 2


def test_an_unexpected_error_has_details_and_the_window_lives_on(window, tmp_path):
    window.state.channel(window).run(lambda: 1 / 0, print)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        settle(window)
    assert window.banner.copy.isVisible()
    window.banner.details = ""
    drop(window, write_kernels(tmp_path))
    assert window.state.scope is not None
