import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.model.sources import Facts
from ascend_viewer.store.timeline import is_built
from ascend_viewer.ui import theme
from ascend_viewer.ui.inspector.operator import Collective, Durations, Headline, Pipes
from ascend_viewer.ui.inspector.tensors import Inputs
from ascend_viewer.ui.pages.timeline.inspector import LaunchedBy
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.commands import KERNELS, write_kernels
from tests.support.window import cells, click_row, drop, page, settle, show

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def operators(window, tmp_path):
    drop(window, write_kernels(tmp_path / "run"))
    return page(window, "operators")


def click_header(window, table, key):
    header = table.grid.header
    index = [column.key for column in table.table.columns].index(key)
    QTest.mouseClick(
        header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(index) + 20, 8)
    )
    settle(window)


def section(window, kind):
    return next(one for one in window.inspector.sections if type(one) is kind)


def test_sort_filter_and_export_what_is_shown(window, operators, tmp_path, monkeypatch):
    table = operators.table
    assert cells(table, "opType") == ["MatMul", "AddNorm", "Add"]
    click_header(window, table, "opType")
    assert cells(table, "opType") == ["Add", "AddNorm", "MatMul"]
    click_header(window, table, "opType")
    QTest.keyClicks(table.grid.header.boxes["totalTime"], "<100")
    settle(window)
    assert cells(table, "opType") == ["AddNorm", "Add"]
    assert table.count.text() == "2 of 3 rows"
    for index in range(3, len(table.table.columns)):
        table.grid.set_column_shown(index, False)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.csv"), ""))
    window.commands.export_table.trigger()
    settle(window)
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines() == [
        "opType,accCore,count",
        "AddNorm,AI_VECTOR_CORE,1",
        "Add,AI_VECTOR_CORE,1",
    ]


def test_one_click_to_shapes_and_one_to_executions(window, operators):
    lower = operators.drill_down
    click_row(window, operators.table, 0)
    assert cells(lower.shapes, "inputShape") == ["4,8;8,2", "2,8;8,2"]
    assert not section(window, Durations).isVisible()  # three executions have no shape
    click_row(window, lower.shapes, 0)
    assert lower.pane is lower.executions
    assert cells(lower.executions, "duration") == ["100.500", "99.500"]
    click_row(window, lower.executions, 1)
    assert section(window, Headline).facts.facts["Duration"] == "99.50 µs"
    assert section(window, Inputs).facts.facts == {"0": "4×8", "1": "8×2"}


def test_grouping_by_type_and_shape_joins_the_names_of_a_type(window, tmp_path):
    other_name = '2,other,MatMul,AI_CORE,1700000000000500,7,0,20,"""4,8;8,2"""\n'
    drop(window, write_kernels(tmp_path, KERNELS + other_name))
    operators = page(window, "operators")
    operators.grouping.setCurrentText("Computing Operator Type and Input Shape")
    settle(window)
    assert cells(operators.table, "inputShape") == ["4,8;8,2", "4,2", "2,8;8,2", "4,2;4,2"]
    assert cells(operators.table, "totalTime") == ["207.000", "50.000", "40.000", "10.000"]
    click_row(window, operators.table, 0)
    assert cells(operators.drill_down.executions, "name") == ["mm", "mm", "other"]


def test_the_shape_view_sorts_and_filters_by_type(window, operators):
    operators.group_by("operator-shapes")
    settle(window)
    table = operators.table
    table.grid.horizontalScrollBar().setValue(table.grid.horizontalScrollBar().maximum())
    click_header(window, table, "opType")
    assert cells(table, "opType") == ["Add", "AddNorm", "MatMul", "MatMul"]
    QTest.keyClicks(table.grid.header.boxes["opType"], "norm")
    settle(window)
    assert cells(table, "opName") == ["=归一化"]


def test_a_name_with_two_spaces_stays_whole_in_the_inspector(window, tmp_path):
    drop(window, write_kernels(tmp_path, KERNELS.replace(",mm,", ",layer  mm,")))
    operators = page(window, "operators")
    operators.group_by("operator-shapes")
    settle(window)
    click_row(window, operators.table, 0)
    headline = section(window, Headline)
    assert (headline.name.text(), headline.detail.text()) == ("layer  mm", "4×8; 8×2")


def test_communication_is_coloured_by_role_and_not_by_name(window, tmp_path):
    rows = (
        "2,allgatherAicpuKernel,allgatherAicpuKernel,AI_CPU,1700000000000500,90,0,1,N/A\n"
        "2,mine,HcomposeGrad,AI_CORE,1700000000000600,900,0,20,N/A\n"
    )
    drop(window, write_kernels(tmp_path, KERNELS + rows))
    operators, colours = page(window, "operators"), {}
    operators.with_charts.click()
    for name in ("operator-types", "communication-types"):
        operators.group_by(name)
        settle(window)
        colours |= {bar.name: bar.colour for bar in operators.drill_down.charts.by_group.bars}
    chosen = {name for name, colour in colours.items() if colour == theme.current().communication}
    assert chosen == {"allgatherAicpuKernel", "hcom_allReduce_"}
    assert "HcomposeGrad" in colours


def test_a_bar_filters_to_exactly_its_group_and_back(window, operators):
    operators.with_charts.click()
    settle(window)
    chart = operators.drill_down.charts.by_group
    third_bar = QPoint(30, chart.line_px * 5 // 2)
    for expected in (["Add"], ["MatMul", "AddNorm", "Add"]):
        QTest.mouseClick(chart, LEFT, pos=third_bar)
        settle(window)
        assert cells(operators.table, "opType") == expected


def test_search_finds_what_top_would_cut(window, operators):
    operators.top.setCurrentText("1")
    QTest.keyClicks(operators.search, "vector")
    settle(window)
    assert cells(operators.table, "opType") == ["AddNorm"]


@pytest.mark.parametrize("name", ["operator-types", "operator-shapes", "operator-type-shapes"])
def test_search_finds_a_shape_or_a_name_in_every_grouping(window, operators, name):
    operators.group_by(name)
    click_row(window, page(window, "operators").table, 0)
    assert operators.drill_down.isVisible()
    QTest.keyClicks(operators.search, "2,8")
    settle(window)
    assert operators.table.view.values("totalTime").tolist() == [40_000]
    assert not operators.drill_down.isVisible() and window.state.selection is None
    operators.table.clear_filters()
    settle(window)
    QTest.keyClicks(operators.search, "mm")
    QTest.keyClick(operators.search, Qt.Key.Key_Return)
    settle(window)
    assert operators.table.view.values("totalTime").sum() == 240_000
    assert operators.table.selected_rows.tolist() == [operators.table.view.rows[0]]
    assert window.state.selection.group is not None


def test_top_takes_the_number_as_typed_and_nothing_else(window, operators):
    QTest.keyClicks(operators.top.lineEdit(), "x10")
    QTest.keyClick(operators.top.lineEdit(), Qt.Key.Key_Return)
    settle(window)
    assert (operators.top.currentText(), operators.table.query.top) == ("10", 10)
    operators.top.setCurrentIndex(1)
    operators.top.setCurrentIndex(0)
    assert operators.table.query.top is None


def test_exposed_time_stands_beside_total_time(operators):
    keys = [column.key for column in operators.table.view.columns]
    assert keys[3:6] == ["totalTime", "share", "exposedTime"]


def test_top_of_single_executions_means_the_longest(window, operators):
    operators.group_by("operators")
    operators.top.setCurrentText("2")
    settle(window)
    assert cells(operators.table, "duration") == ["100.500", "99.500"]


def test_copy_pastes_as_cells(window, operators):
    click_row(window, operators.table, 1)
    QTest.keyClick(operators.table.grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    settle(window)
    header, line = QGuiApplication.clipboard().text().splitlines()
    assert header.startswith("opType\taccCore\tcount\t")
    assert line.startswith("AddNorm\tAI_VECTOR_CORE\t1\t50.000\t")


def test_the_step_selector_scopes_the_table(window, operators):
    for _choice in ("steady", "the first step"):
        QTest.keyClick(window.scope_bar.step.box, Qt.Key.Key_Down)
    settle(window)
    assert cells(operators.table, "totalTime") == ["100.500", "10.000"]


def test_a_jump_finds_its_row_through_filters_and_scope_and_back_retraces_it(window, operators):
    state = window.state
    state.change_scope(step=2)
    state.show_page("capture")
    state.reveal("operators", Selection(state.scope.rank, operator=2))
    settle(window)
    assert operators.table_name == "communication"
    assert operators.table.view.table.data["operator"][operators.table.selected_rows] == [2]
    window.commands.back.trigger()
    assert (state.page, state.scope.step) == ("capture", 2)


def test_a_double_click_lands_on_the_timeline(window, operators):
    operators.group_by("operators")
    settle(window)
    click_row(window, operators.table, 1, double=True)
    assert (window.state.page, window.state.selection.operator) == ("timeline", 1)


def test_the_demo_has_pipe_ratios_and_sortable_counters(window, demo):
    drop(window, demo)
    operators = page(window, "operators")
    operators.group_by("operators")
    operators.with_counters.click()
    settle(window)
    assert "aic_mac_ratio" in [column.key for column in operators.table.view.columns]
    operators.table.sort_by("aic_mac_ratio")
    settle(window)
    ratios = [float(text) for text in cells(operators.table, "aic_mac_ratio") if text != "–"]
    assert ratios == sorted(ratios, reverse=True)
    click_row(window, operators.table, 0)
    bars = {bar.name: bar.value for bar in section(window, Pipes).chart.bars}
    assert bars["aic_mac"] == pytest.approx(ratios[0], abs=1e-6)


def test_a_half_typed_filter_does_not_keep_the_old_scope_on_screen(window, operators):
    QTest.keyClicks(operators.table.grid.header.boxes["count"], ">")
    window.state.change_scope(step=1)
    settle(window)
    assert cells(operators.table, "totalTime") == ["100.500", "10.000"]
    assert operators.table.grid.header.boxes["count"].text() == ">"


def test_a_group_of_the_old_scope_is_neither_kept_nor_delivered(window, operators):
    click_row(window, operators.table, 0)
    window.state.change_scope(step=1)
    assert window.state.selection is None
    settle(window)
    operators.table.row_selected.emit(0)
    window.state.change_scope(step=2)
    settle(window)
    assert window.state.selection is None


def test_a_double_click_on_a_shape_lands_on_the_timeline(window, operators):
    lower = operators.drill_down
    click_row(window, operators.table, 0)
    click_row(window, lower.shapes, 0)
    QTest.mouseDClick(lower.executions.grid.viewport(), LEFT, pos=QPoint(20, 10))
    settle(window)
    assert (window.state.page, window.state.selection.group.tolist()) == ("timeline", [0, 3])


def test_tab_reaches_the_table_and_then_every_filter_box(window, operators):
    window.setFixedSize(800, 600)
    operators.group_by("operators")
    settle(window)
    grid = operators.table.grid
    keys = [column.key for column in grid.shown_columns]
    window.activateWindow()
    operators.with_charts.setFocus()
    QTest.keyClick(operators.with_charts, Qt.Key.Key_Tab)
    assert window.focusWidget() is grid
    for key in keys:
        settle(window)
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        assert window.focusWidget() is grid.header.boxes[key]


def test_cumulative_share_adds_up_from_the_largest(operators):
    assert cells(operators.table, "cumulativeShare") == ["80.0", "96.7", "100.0"]


def test_an_export_gets_its_suffix(window, operators, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    window.commands.export_table.trigger()
    assert all(ended.wait(30) for ended in window.state.saves)
    assert (tmp_path / "out.csv").exists()


def test_the_inspector_alone_builds_no_large_timeline(window, demo, monkeypatch):
    monkeypatch.setattr("ascend_viewer.store.timeline._FEW_OPERATORS", 0)
    drop(window, demo)
    page(window, "operators")
    rank = window.state.scope.rank
    window.state.select(Selection(rank, operator=0))
    settle(window)
    assert not is_built(rank)
    page(window, "timeline")
    assert section(window, LaunchedBy).isVisible()


def test_a_group_of_unknown_time_gets_no_bar(window, tmp_path):
    drop(window, write_kernels(tmp_path, KERNELS.replace(",10,9.5,", ",N/A,9.5,")))
    page(window, "operators").with_charts.click()
    bars = page(window, "operators").drill_down.charts.by_group.bars
    assert [bar.name for bar in bars] == ["MatMul", "AddNorm"]


def test_a_collective_has_both_waits_and_leads_to_its_ranks(window):
    def rank(number):
        operators = """name core start_us duration_us wait_us
            hcom_allReduce__1_0_1 HCCL 10 500 7"""
        stated = "name start_us duration_us wait_us transit_us\nhcom_allReduce__1_0_1 10 500 400 90"
        return rank_of(Facts(rank=number), operators=operators, collective_times=stated)

    show(window, scope_of(rank(0), rank(1)).profile)
    page(window, "operators").group_by("communication")
    click_row(window, page(window, "operators").table, 0)
    assert section(window, Headline).facts.facts["Gap Before"] == "7.00 µs"
    assert section(window, Collective).facts.facts["Wait for Peers"] == "400.0 µs"
    section(window, Collective).on_all_ranks.click()
    settle(window)
    assert len(window.pages.current.view.lanes.ranks) == 2


def test_typing_filters_as_soon_as_the_page_is_shown(window, operators):
    for letter in "matm":
        QTest.keyClick(window.focusWidget(), letter)
    settle(window)
    assert cells(operators.table, "opType") == ["MatMul"]
