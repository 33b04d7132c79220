import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer import i18n
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.sql import running
from ascend_viewer.tables.sql.examples import EXAMPLES
from tests.support.build import scope_of
from tests.support.commands import write_kernels
from tests.support.window import cells, click_row, drop, page, settle

NAMES = "SELECT name, startTime, duration FROM operators"


@pytest.fixture
def query(window, tmp_path):
    drop(window, write_kernels(tmp_path / "run"))
    return page(window, "query")


def ask(window, query, text, wait=True):
    query.editor.setPlainText(text)
    QTest.keyClick(query.editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    if wait:
        settle(window)


def test_a_result_follows_the_scope(window, query):
    ask(window, query, NAMES)
    assert cells(query.table, "name") == ["mm", "add", "mm", "mm", "=归一化"]
    window.state.change_scope(step=1)
    settle(window)
    assert cells(query.table, "name") == ["mm", "add"]


def test_a_wrong_query_says_why_and_is_not_kept(window, query):
    ask(window, query, "SELECT '<b>', nothing FROM steps")
    assert query.error.isVisible() and '"nothing" not found' in query.error.text()
    assert window.state.settings.query_history == []


def test_the_history_runs_a_query_again(window, query):
    for text in ("SELECT 1 AS a", "SELECT\n  2 AS a", "SELECT 1 AS a"):
        ask(window, query, text)
    query.history.aboutToShow.emit()
    assert [action.text() for action in query.history.actions()] == [
        "SELECT 1 AS a",
        "SELECT 2 AS a",
    ]
    query.history.actions()[1].trigger()
    settle(window)
    assert cells(query.table, "a") == ["2"]


def test_cancel_stops_a_query_that_would_never_end(window, query):
    ask(window, query, "SELECT sum(hash(range)) FROM range(1000000000000000)", wait=False)
    QTest.qWait(300)
    query.cancel_button.click()
    settle(window)
    assert "cancelled" in query.table.grid.message.text.text()
    assert not query.cancel_button.isEnabled()


def test_names_are_completed(window, query):
    for typed, completed in (("operator_ty", "operator_type_shapes"), ("inputsh", "inputShape")):
        query.editor.clear()
        QTest.keyClicks(query.editor, typed)
        QTest.keyClick(query.editor.popup, Qt.Key.Key_Return)
        assert query.editor.toPlainText() == completed
        settle(window)
    query.editor.setPlainText("FROM communication SELECT ")
    settle(window)
    query.editor.moveCursor(query.editor.textCursor().MoveOperation.End)
    QTest.keyClicks(query.editor, "gro")
    QTest.keyClick(query.editor.popup, Qt.Key.Key_Tab)
    assert query.editor.toPlainText().endswith('SELECT "group"')


def test_a_table_lists_its_columns_and_their_units(window, query):
    (steps,) = query.tables.findItems("steps", Qt.MatchFlag.MatchExactly)
    steps.setExpanded(True)
    settle(window)
    assert (steps.text(1), steps.child(1).text(0), steps.child(1).text(1)) == (
        "2",
        "computing",
        "µs",
    )
    query.tables.itemActivated.emit(steps.child(1), 0)
    assert query.editor.toPlainText() == "computing"


def test_a_row_with_a_start_and_a_duration_leads_to_the_timeline(window, query):
    ask(window, query, "SELECT name FROM operators")
    assert not query.table.to_timeline.isEnabled()
    ask(window, query, NAMES)
    click_row(window, query.table, 2, double=True)
    assert (window.state.page, window.state.selection.operator) == ("timeline", 3)
    page(window, "query")
    ask(window, query, "SELECT 'mine', 0.1 AS start, 50 AS duration")
    query.table.to_timeline.click()
    settle(window)
    origin_ns, selection = window.state.scope.rank.origin_ns, window.state.selection
    assert selection.span_ns == (origin_ns + 100_000, origin_ns + 150_000)
    assert (window.state.page, selection.title) == ("timeline", "mine")


def test_a_row_of_another_rank_leads_to_that_rank(window, demo):
    drop(window, demo)
    query = page(window, "query")
    query.all_ranks.click()
    ask(window, query, "SELECT rank, startTime, duration FROM operators WHERE rank = 2 LIMIT 1")
    click_row(window, query.table, 0, double=True)
    assert window.state.scope.rank.rank_id == 2
    assert window.state.selection.operator is not None


def test_a_result_is_exported(window, query, tmp_path, monkeypatch):
    ask(window, query, f"{NAMES} LIMIT 1")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "q.csv"), ""))
    query.table.export()
    settle(window)
    saved = (tmp_path / "q.csv").read_text("utf-8-sig")
    assert saved == "name,startTime,duration\nmm,0.000000,100.500\n"


@pytest.mark.parametrize("is_page_open", [False, True])
def test_a_workspaces_query_never_runs_by_itself(window, tmp_path, monkeypatch, is_page_open):
    folder = write_kernels(tmp_path / "run")
    if is_page_open:
        drop(window, folder)
        ask(window, page(window, "query"), NAMES)
    queries, run_sql = [], running.run_sql
    monkeypatch.setattr(running, "run_sql", lambda s, q, a: queries.append(q) or run_sql(s, q, a))
    workspace = {"version": 1, "profiles": [{"paths": ["run"]}], "page": "query"}
    workspace["pages"] = {"query": {"query": "SELECT 7 AS theirs"}}
    (tmp_path / "w.ascend-workspace").write_text(json.dumps(workspace))
    drop(window, tmp_path / "w.ascend-workspace")
    window.state.change_scope(step=1)
    settle(window)
    query = window.pages.current
    assert query.editor.toPlainText() == "SELECT 7 AS theirs"
    assert "SELECT 7 AS theirs" not in queries and query.table.table is None
    query.run_button.click()
    settle(window)
    assert cells(query.table, "theirs") == ["7"]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_every_example_has_rows_on_the_demo(demo, example):
    scope = scope_of(*open_profiles([demo])[0].ranks)
    assert len(running.run_sql(scope, example.query, example.all_ranks)) > 0


def test_the_names_of_a_result_are_not_translated(window, query, request):
    request.addfinalizer(lambda: i18n.set_language("en"))
    i18n.set_language("zh_CN")
    ask(window, query, 'SELECT name, duration AS "Count" FROM operators')
    assert [column.heading for column in query.table.grid.columns] == ["name", "Count"]
