import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.store.settings import Settings
from ascend_viewer.tables.table import Column, Kind, Table
from ascend_viewer.ui.screenshot import wait_until_quiet
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets import table_menus as menus
from ascend_viewer.ui.widgets.cell_painter import cut
from ascend_viewer.ui.widgets.column_widths import Need, fitted_widths
from ascend_viewer.ui.widgets.data_table import DataTable
from tests.support.window import shown_cells

LEFT = Qt.MouseButton.LeftButton
GAPS = Table(
    [
        Column("start", "Start", Kind.MILLISECONDS),
        Column("call", "Host Call", is_name=True),
        Column("cause", "Cause"),
        Column("time", "Idle", Kind.MICROSECONDS, help="No kernel ran.", adds_up=True),
        Column("shape", "Shape", is_shape=True),
    ],
    Frame(
        start=np.arange(5) * 10**6,
        call=Text.of(["launch", "sync", "launchAll", "copy", "launch"]),
        cause=Text.of(["host", "wait", "host", None, "host"]),
        time=np.array([1_000, 63_128_660, 2_000, 500_000, UNKNOWN]),
        shape=Text.of(["4,656;;32"] * 5),
    ),
)


@pytest.fixture
def table(qtbot):
    state = AppState(Settings())
    state.background.failed.connect(lambda error: pytest.fail(repr(error)))
    qtbot.addWidget(table := DataTable(state, "gaps"))
    table.settle = lambda: wait_until_quiet(lambda: state.background.is_idle, 0.01)
    table.resize(900, 400)
    table.show()
    table.set_table(GAPS)
    table.settle()
    yield table
    state.close()


def choose(table, menu, title):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == title).trigger()
    table.settle()


def click(table, row, modifier=Qt.KeyboardModifier.NoModifier, double=False):
    at = table.grid.visualRect(table.grid.model().index(row, 1)).center()
    QTest.mouseClick(table.grid.viewport(), LEFT, modifier, at)
    if double:
        QTest.mouseDClick(table.grid.viewport(), LEFT, modifier, at)
    table.settle()


def copied(table):
    table.copy()
    table.settle()
    return [line.split("\t") for line in QGuiApplication.clipboard().text().splitlines()]


def test_cells_are_readable_and_their_tooltips_and_copies_exact(table):
    model, tip = table.grid.table_model, Qt.ItemDataRole.ToolTipRole
    assert [model.text(1, index) for index in (0, 3, 4)] == ["1.000 ms", "63.1 ms", "4×656; 32"]
    assert "63,128.660 µs" in model.index(1, 3).data(tip)
    assert copied(table)[2] == ["1.000000", "sync", "wait", "63128.660", "4,656;;32"]
    header_tip = model.headerData(3, Qt.Orientation.Horizontal, tip)
    assert "No kernel ran." in header_tip and "time, in µs" in header_tip


def test_the_footer_totals_the_filtered_and_the_selected_rows(table):
    footer = table.footer
    assert footer.text_at(0, 3) == "63,631.660 µs\n1 row has no value, and is left out."
    assert footer.isVisible() and footer.text_at(0, 0) == ""
    QTest.keyClicks(table.grid.header.boxes["time"], "<1ms")
    table.settle()
    assert footer.text_at(0, 3) == "503.000 µs"
    click(table, 0)
    assert footer.of_selected is None
    click(table, 2, Qt.KeyboardModifier.ControlModifier)
    assert footer.text_at(1, 3) == "501.000 µs"
    table.sort_by("time")
    table.settle()
    assert footer.of_selected is None and footer.text_at(0, 3) == "503.000 µs"
    table.change_query(top=2)
    table.settle()
    assert footer.text_at(0, 3) == "502.000 µs"


def test_groups_can_be_sorted_copied_and_exported(table, tmp_path, monkeypatch):
    table.set_filter("call", "!copy")
    choose(table, menus.header_menu(table, 2), "Group by Cause")
    assert table.count.text() == "4 of 5 rows in 2 groups"
    assert table.remark.text() == "Host Call: !copy"
    assert shown_cells(table, "sum(time)") == ["63.1 ms", "3.00 µs"]
    table.sort_by("count(*)")
    table.settle()
    assert copied(table)[1][:3] == ["host", "3", "3.000"]
    choose(table, table.group_figures.menu(), "Start")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.csv"), ""))
    table.export()
    table.settle()
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[:2] == [
        "cause,count(*),mean(start),p50(start),p95(start),max(start)",
        "host,3,2.000000,2.000000,3.800000,4.000000",
    ]


def test_a_group_opens_its_rows_and_is_never_taken_for_one(table):
    heard = []
    for signal in (table.row_selected, table.row_clicked, table.row_activated):
        signal.connect(heard.append)
    choose(table, table.group_keys.menu(), "Cause")
    table.select_row(2)
    assert table.grid.currentIndex().row() == 2  # the group "host"
    click(table, 1)
    assert table.selected_rows.tolist() == [3] and table.view.table is GAPS
    click(table, 2, double=True)
    assert table.groups is None and table.view.rows.tolist() == [0, 2, 4] and not heard
    assert table.grid.header.boxes["cause"].text() == "==host"
    click(table, 1)
    assert set(heard) == {2}
    table.back.click()
    table.settle()
    assert shown_cells(table, "cause") == ["wait", "–", "host"]


def test_a_group_of_the_top_rows_opens_only_those(table):
    table.change_query(top=3)
    choose(table, table.group_keys.menu(), "Cause")
    click(table, 1, double=True)
    assert table.view.rows.tolist() == [0, 2]


def test_only_this_and_without_this_add_to_the_filters(table):
    def on_cell(row, index, title):
        choose(table, menus.cell_menu(table, table.grid.model().index(row, index)), title)

    on_cell(0, 1, "Exclude this value")
    on_cell(0, 1, "Exclude this value")
    assert shown_cells(table, "call") == ["launchAll", "copy"]
    assert table.grid.header.boxes["call"].text() == "!=launch"
    assert table.remark.text() == "Host Call: !=sync"
    on_cell(1, 3, "Keep only this value")
    assert shown_cells(table, "call") == ["copy"]


def test_a_box_explains_itself_and_marks_what_it_cannot_read(table):
    box = table.grid.header.boxes["time"]
    assert box.placeholderText() == "filter" and "A bare number is in µs" in box.toolTip()
    QTest.keyClicks(box, ">2 GiB")
    table.settle()
    assert box.property("invalid") and len(table.view) == 5


def test_the_name_stays_in_view_while_the_table_scrolls(table):
    grid, header = table.grid, table.grid.header
    grid.setColumnWidth(4, 2000)
    table.settle()
    name = grid.visualRect(grid.model().index(0, 1)).adjusted(0, 0, -2, 60)
    before = grid.viewport().grab(name).toImage()
    grid.horizontalScrollBar().setValue(scrolled_px := 900)
    assert grid.viewport().grab(name.translated(-name.left(), 0)).toImage() == before
    assert header.boxes["call"].x() == 4 and grid.indexAt(QPoint(9, 9)).column() == 1
    QTest.mouseClick(grid.viewport(), LEFT, pos=QPoint(9, 9))
    QTest.mouseClick(header.childAt(9, 9), LEFT, pos=QPoint(9, 9))
    table.settle()
    assert table.query.sort == "call" and grid.horizontalScrollBar().value() == scrolled_px


def test_the_columns_button_counts_hides_and_resets(table):
    choose(table, table.columns.menu(), "Cause")
    assert table.columns.text() == "4 of 5 columns" and "cause" not in copied(table)[0]
    choose(table, table.columns.menu(), "Reset columns and widths")
    assert table.columns.text() == "Columns"


def test_the_columns_menu_stays_open_and_ignores_the_click_that_opened_it(table):
    menu = table.columns.menu()
    menu.popup(QPoint())
    at = menu.actionGeometry(menu.actions()[-1]).center()
    QTest.mouseRelease(menu, LEFT, pos=at)
    assert table.columns.text() == "Columns"
    QTest.mouseClick(menu, LEFT, pos=at)
    assert table.columns.text() == "4 of 5 columns" and menu.isVisible()
    menu.close()


@pytest.mark.parametrize(
    ("room_px", "widths_px"),
    [(1200, [800, 400]), (500, [400, 100]), (300, [200, 100]), (200, [260, 100])],
)
def test_titles_wrap_then_text_gives_way_then_the_table_scrolls(room_px, widths_px):
    assert fitted_widths([Need(150, 400, 400), Need(100, 100, 200)], room_px) == widths_px


def test_names_that_are_cut_still_differ(table):
    names = [f"model/decoder/layers/{n}/self_attention/query_projection/MatMul" for n in range(10)]
    metrics = table.fontMetrics()
    width_px = metrics.horizontalAdvance(names[0]) // 3
    short = {cut(name, names, metrics, width_px) for name in names}
    assert len(short) == 10 and max(map(metrics.horizontalAdvance, short)) <= width_px
