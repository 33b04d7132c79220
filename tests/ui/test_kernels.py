import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ascend_viewer.ui.pages.kernels.inspector import Efficiency
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.findings import B4
from tests.support.window import cells, page, settle, show

OPERATORS = """
name type core blocks start_us duration_us input_shapes input_types output_shapes output_types
mm MatMulV3 AI_CORE 20 0 79.081 4096,1024;1024,2048 DT_BF16;DT_BF16 4096,2048 DT_BF16
mv TensorMove AI_VECTOR_CORE 8 100 4 200000 FLOAT 200000 FLOAT
"""


@pytest.fixture
def efficiency(window):
    show(window, scope_of(rank_of(B4, operators=OPERATORS)).profile)
    return page(window, "kernels")


def type_into(window, field, text):
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    settle(window)


def test_a_ceilings_label_stays_inside_the_plot(efficiency):
    plot = efficiency.plots[0]
    ((_text, line),) = plot.shown.ceilings
    plot.setYRange(0, line[-1][1] * 1.01, padding=0)
    (label,) = (item for item in plot.items() if isinstance(item, pg.TextItem))
    plot.repaint()
    assert label.sceneBoundingRect().top() >= plot.getViewBox().sceneBoundingRect().top() - 1


def test_a_point_leads_to_its_row_the_inspector_and_its_executions(window, efficiency):
    plot = efficiency.plots[1]
    at = plot.position(plot.shown.points[0].place)
    QTest.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=at)
    settle(window)
    assert efficiency.table.table.data["opType"][efficiency.table.selected_rows[0]] == "TensorMove"
    facts = window.findChild(Efficiency).facts.facts
    assert (facts["GB/s"], facts["Cores used"]) == ("400.0", "8 of 40")
    efficiency.to_executions.click()
    settle(window)
    assert (window.state.page, window.state.selection.group.tolist()) == ("operators", [1])


def test_an_assumed_figure_is_labelled_and_can_be_corrected(window, efficiency):
    field, origin = efficiency.chip.fields["memory_gbps"], efficiency.chip.origins["memory_gbps"]
    assert (field.text(), origin.text()) == ("800", "assumed")
    assert cells(efficiency.table, "ceilingShare") == ["80.4", "50.0"]
    type_into(window, field, "1,600")
    assert (origin.text(), cells(efficiency.table, "ceilingShare")[1]) == ("entered by you", "25.0")
    type_into(window, field, "")
    assert (field.text(), origin.text()) == ("800", "assumed")


def test_a_figure_that_cannot_be_is_refused(window, efficiency):
    for text in ("fast", "0", "-3", "nan", "1e99", "2.5"):
        type_into(window, efficiency.chip.fields["cube_cores"], text)
    assert efficiency.chip.origins["cube_cores"].text() == "not a valid number"
    assert window.state.scope.chip_overrides == {}


def test_choosing_a_chip_and_resetting(window, efficiency):
    efficiency.chip.names.activated.emit(efficiency.chip.names.findData("910B1"))
    settle(window)
    assert efficiency.chip.fields["peak_tflops"].text() == "363.7"
    efficiency.chip.reset.click()
    settle(window)
    assert efficiency.chip.fields["peak_tflops"].text() == "270.3"


def test_an_operator_selected_elsewhere_is_marked(window, efficiency):
    page(window, "overview")
    window.state.select(Selection(window.state.scope.rank, operator=1))
    page(window, "kernels")
    (kernel,) = efficiency.table.selected_rows
    assert efficiency.table.table.data["opType"][kernel] == "TensorMove"
    assert efficiency.plots[1].marked == kernel


def test_the_roofline_zooms_pans_and_returns(window, efficiency):
    plot, left = efficiency.plots[0], Qt.MouseButton.LeftButton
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
    efficiency.show_all.click()
    assert plot.viewRange()[0] == [0, 1]


def test_the_keys_pick_a_point(window, efficiency):
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Plus, Qt.Key.Key_Return):
        QTest.keyClick(efficiency.plots[1], key)
    settle(window)
    assert window.state.selection.group.tolist() == [1]
    assert efficiency.plots[1].viewRange()[0] != [0, 1]
