import msgspec
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ascend_viewer.ui.pages.kernels.chip import ChipTab
from ascend_viewer.ui.pages.kernels.inspector import Efficiency, MeasuredTraffic
from ascend_viewer.ui.pages.kernels.roofline import RooflineTab
from ascend_viewer.ui.pages.kernels.summary import Summary
from ascend_viewer.ui.pages.kernels.traffic import MemoryTraffic
from ascend_viewer.ui.shell import workspaces
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.findings import B4
from tests.support.window import cells, click_row, drop, page, settle, show, shown_cells

OPERATORS = """
name type core blocks start_us duration_us input_shapes input_types output_shapes output_types
mm MatMulV3 AI_CORE 20 0 79.081 4096,1024;1024,2048 DT_BF16;DT_BF16 4096,2048 DT_BF16
mv TensorMove AI_VECTOR_CORE 8 100 4 200000 FLOAT 200000 FLOAT
"""
OWN_KERNEL = """\
Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Block Dim,aiv_time(us),\
aiv_vec_ratio,aiv_scalar_ratio,aiv_mte2_ratio,aiv_icache_miss_rate
_Z6kernelILj128ELj32EEvv,_Z6kernelILj128ELj32EEvv,AI_VECTOR_CORE,0,100,8,90,0.1,0.9,0.2,0.03
"""


@pytest.fixture
def kernels(window):
    show(window, scope_of(rank_of(B4, operators=OPERATORS)).profile)
    return page(window, "kernels")


@pytest.fixture
def own_kernel(window, tmp_path):
    (tmp_path / "op_summary.csv").write_text(OWN_KERNEL)
    drop(window, tmp_path)
    window.state.change_scope(chip="910B4")
    settle(window)
    return window.pages.current


def tab(kernels, kind):
    """Bring that tab to the front."""
    titles = [kernels.tabs.tabText(place) for place in range(kernels.tabs.count())]
    kernels.tabs.setCurrentIndex(titles.index(kind.title))
    QApplication.processEvents()
    return kernels.findChild(kind)


def type_into(window, field, text):
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    settle(window)


def test_a_profile_of_one_kernel_opens_on_its_verdict(window, own_kernel):
    assert window.state.page == "kernels"
    assert own_kernel.headline.name.text() == "kernel<128, 32>"
    assert shown_cells(own_kernel.table, "opType") == ["kernel<128, 32>"]
    assert own_kernel.headline.verdict.text().startswith("Scalar-bound")
    summary = tab(own_kernel, Summary)
    bars = {bar.name: bar.text for chart in summary.charts.values() for bar in chart.bars}
    assert bars == {
        "Vector": "10.0% · 9.00 µs",
        "Scalar": "90.0% · 81.00 µs",
        "MTE2: loads": "20.0% · 18.00 µs",
    }
    facts = summary.cores.facts
    assert (facts["Block Num"], facts["Instruction cache misses"]) == ("8 on 40 cores", "3.0%")


def test_typed_work_places_a_kernel_and_stays_in_the_workspace(window, own_kernel):
    roofline = tab(own_kernel, RooflineTab)
    assert roofline.no_plot.isVisible() and "no shapes" in roofline.basis.text()
    type_into(window, roofline.form.fields["bytes"], "lots")
    assert "is no amount" in roofline.form.problem.text()
    type_into(window, roofline.form.fields["bytes"], "4*10M")  # 400 of 800 GB/s
    assert cells(own_kernel.table, "ceilingShare") == ["50.0"]
    assert [text for text, _area in roofline.plot.point_labels()] == ["kernel<128, 32>"]
    saved = workspaces.workspace_of(window.state)
    saved = msgspec.json.decode(msgspec.json.encode(saved), type=type(saved))
    roofline.form.forget.click()
    settle(window)
    assert roofline.no_plot.isVisible()
    saved.page = "efficiency"  # as the first release wrote it
    page(window, "overview")
    workspaces.restore(window.state, window.loader, saved, is_reload=False)
    settle(window)
    assert window.state.page == "kernels"
    assert roofline.isVisible() and roofline.form.fields["bytes"].text() == "4*10M"
    assert cells(own_kernel.table, "ceilingShare") == ["50.0"]


def test_measured_bandwidths_have_a_tab_and_a_place_in_the_inspector(window):
    rank = rank_of(
        operators="""name start_us duration_us aic_l1_read_bw(GB/s) aiv_main_mem_write_bw(GB/s)
        k 0  10 0 10
        k 20 30 0 50"""
    )
    show(window, scope_of(rank).profile)
    charts = tab(page(window, "kernels"), MemoryTraffic).charts
    assert [(bar.name, bar.text) for chart in charts.values() for bar in chart.bars] == [
        ("Main memory, written", "40.0 GB/s")
    ]
    window.state.reveal("operators", Selection(rank, operator=0))
    settle(window)
    assert window.findChild(MeasuredTraffic).facts.facts == {"Main memory, written": "10.0 GB/s"}


def test_the_roofline_says_how_much_time_it_leaves_out(window):
    unknown = "u Unique AI_CPU 1 200 249.243 - - - -"
    show(window, scope_of(rank_of(B4, operators=OPERATORS + unknown)).profile)
    roofline = tab(page(window, "kernels"), RooflineTab)
    assert "75% of kernel time" in roofline.left_out.text()
    assert "AI CPU" in roofline.basis.text()


def test_a_ceilings_label_stays_inside_the_plot(kernels):
    plot = tab(kernels, RooflineTab).plot
    ((_text, line),) = plot.shown.ceilings
    plot.setYRange(0, line[-1][1] * 1.01, padding=0)
    (label,) = (item for item in plot.items() if isinstance(item, pg.TextItem))
    plot.repaint()
    assert label.sceneBoundingRect().top() >= plot.getViewBox().sceneBoundingRect().top() - 1


def test_a_point_leads_to_its_row_its_verdict_and_its_executions(window, kernels):
    roofline = tab(kernels, RooflineTab)
    roofline.kinds.activated.emit(1)
    at = roofline.plot.position(roofline.plot.shown.points[0].place)
    QTest.mouseClick(roofline.plot.viewport(), Qt.MouseButton.LeftButton, pos=at)
    settle(window)
    assert kernels.table.table.data["opType"][kernels.table.selected_rows[0]] == "TensorMove"
    assert kernels.headline.name.text() == "TensorMove"
    kernels.headline.to_executions.click()
    settle(window)
    assert (window.state.page, window.state.selection.group.tolist()) == ("operators", [1])
    facts = window.findChild(Efficiency).facts.facts
    assert (facts["GB/s"], facts["Cores used"]) == ("400.0", "8 of 40")


def test_an_assumed_figure_is_labelled_and_can_be_corrected(window, kernels):
    click_row(window, kernels.table, 1)
    window.state.select(None)
    chip = tab(kernels, ChipTab)
    field, origin = chip.fields["memory_gbps"], chip.origins["memory_gbps"]
    assert (field.text(), origin.text()) == ("800", "assumed")
    assert cells(kernels.table, "ceilingShare") == ["80.4", "50.0"]
    type_into(window, field, "1,600")
    assert (origin.text(), cells(kernels.table, "ceilingShare")[1]) == ("entered by you", "25.0")
    assert kernels.headline.name.text() == "TensorMove"
    type_into(window, field, "")
    assert (field.text(), origin.text()) == ("800", "assumed")


def test_a_figure_that_cannot_be_is_refused(window, kernels):
    chip = tab(kernels, ChipTab)
    for text in ("fast", "0", "-3", "nan", "1e99", "2.5"):
        type_into(window, chip.fields["cube_cores"], text)
    assert chip.origins["cube_cores"].text() == "not a valid number"
    assert window.state.scope.chip_overrides == {}


def test_choosing_a_chip_and_resetting(window, kernels):
    chip = tab(kernels, ChipTab)
    chip.names.activated.emit(chip.names.findData("910B1"))
    settle(window)
    assert chip.fields["peak_tflops"].text() == "363.7"
    chip.reset.click()
    settle(window)
    assert chip.fields["peak_tflops"].text() == "270.3"


def test_an_operator_selected_elsewhere_is_shown(window, kernels):
    page(window, "overview")
    window.state.select(Selection(window.state.scope.rank, operator=1))
    QTest.keyPress(window.windowHandle(), Qt.Key.Key_Control, Qt.KeyboardModifier.ControlModifier)
    page(window, "kernels")  # as by its shortcut
    QTest.keyRelease(window.windowHandle(), Qt.Key.Key_Control)
    (row,) = kernels.table.selected_rows
    assert kernels.headline.name.text() == kernels.table.table.data["opType"][row] == "TensorMove"
    assert tab(kernels, RooflineTab).plot.marked == row


def test_the_roofline_zooms_pans_and_returns(window, kernels):
    plot, left = tab(kernels, RooflineTab).plot, Qt.MouseButton.LeftButton
    place = plot.shown.points[0].place
    at = plot.position(place)
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    on_screen = QPointF(plot.viewport().mapToGlobal(at))
    wheel = QWheelEvent(QPointF(at), on_screen, QPoint(), QPoint(0, 1200), *plain, False)
    QApplication.sendEvent(plot.viewport(), wheel)
    (start, end), _up = plot.viewRange()
    assert start < place[0] < end < start + 0.1
    QTest.mousePress(plot.viewport(), left, pos=at)
    for by_px in (20, 40):
        QTest.qWait(20)  # pyqtgraph ignores moves that follow each other closely
        QTest.mouseMove(plot.viewport(), at - QPoint(by_px, 0))
    QTest.mouseRelease(plot.viewport(), left, pos=at - QPoint(40, 0))
    assert plot.viewRange()[0][0] > start
    tab(kernels, RooflineTab).show_all.click()
    assert plot.viewRange()[0] == [0, 1]


def test_the_keys_pick_a_point_and_the_zoom_stays(window, kernels):
    plot = tab(kernels, RooflineTab).plot
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Plus, Qt.Key.Key_Return):
        QTest.keyClick(plot, key)
    settle(window)
    assert window.state.selection.group.tolist() == [0]
    assert plot.viewRange()[0] != [0, 1]
