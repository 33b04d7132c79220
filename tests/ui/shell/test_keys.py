from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.ui.pages import PAGES
from tests.support.commands import write_kernels
from tests.support.window import drop, page, settle


def press(window, keys):
    QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))
    settle(window)


def test_a_key_goes_to_a_page_and_ctrl_f_to_its_search_or_filter(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    assert [action.shortcut().toString() for action in window.commands.pages] == [
        entry.key for entry in PAGES.values()
    ]
    for name, role in (("operators", "search"), ("timeline", "search"), ("kernels", "filter")):
        press(window, PAGES[name].key)
        press(window, "Ctrl+F")
        assert (window.state.page, window.focusWidget().property("role")) == (name, role)
    press(window, "Ctrl+2")
    press(window, "Ctrl+PgUp")
    assert window.state.page == "overview"
    press(window, "Ctrl+F")
    assert window.status.message.text() == "This page has nothing to search."


def test_the_list_opens_a_page_and_tab_leads_through_its_table_and_back(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    window.page_list.setFocus()
    press(window, "Down")
    assert window.state.page == "overview"
    press(window, "Return")
    visited = []
    for _stop in range(60):
        QTest.keySequence(window.focusWidget(), QKeySequence("Tab"))
        visited.append(window.focusWidget())
    assert window.page_list in visited[visited.index(window.pages.current.table.grid) :]


def test_ctrl_e_exports_from_a_filter_box(window, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.csv"), ""))
    drop(window, write_kernels(tmp_path / "run"))
    page(window, "operators").table.grid.header.boxes["opType"].setFocus()
    press(window, "Ctrl+E")
    assert (tmp_path / "out.csv").exists()


def test_the_open_dialog_starts_where_it_was_left(window, tmp_path, monkeypatch):
    starts, run = [], write_kernels(tmp_path / "run")
    monkeypatch.setattr(
        QFileDialog, "getExistingDirectory", lambda *given: starts.append(given[2]) or str(run)
    )
    for _time in range(2):
        press(window, "Ctrl+O")
    assert starts == ["", str(tmp_path)]
