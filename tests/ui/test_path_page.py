import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from ascend_viewer.ui.pages.path.factors import HOST
from tests.support.build import rank_of, scope_of
from tests.support.simulator import SIDE, STEP, Run, kernel, sync, work
from tests.support.window import cells, click_row, page, settle, show

ONE_STEP = [*kernel("Long", 6000), *kernel("Hidden", 900, SIDE), *sync(), *work(4000), *STEP]
PROGRAM = ONE_STEP + ONE_STEP + kernel("Last", 10)


def open_page(window, name="path", **recorded):
    show(window, scope_of(Run(PROGRAM).rank(**recorded), step=1).profile)
    window.state.change_scope(step=1)
    return page(window, name)


def type_factor(window, name, text):
    box = window.pages.current.summary.box_of(name)
    box.selectAll()
    QTest.keyClicks(box, text)
    settle(window)
    return window.pages.current.prediction


def test_a_typed_factor_gives_the_predicted_step(window):
    shown = open_page(window)
    assert shown.path.answer.text().startswith("Computing takes 60% of the path. The host's work")
    assert "gains nothing" in type_factor(window, "Hidden", "inf").change.text()
    assert type_factor(window, "Long", "2").figure.text() == "7.02 ms"
    assert type_factor(window, HOST, "4").change.text().startswith("That is 59.9% shorter")
    shown.summary.sort_by("opType")
    settle(window)
    assert shown.summary.box_of("Long").text() == "2"
    shown.clear.click()
    settle(window)
    assert shown.prediction.change.text().startswith("Type a factor")
    assert shown.summary.box_of("Long").text() == ""


def test_a_digit_typed_on_a_row_is_its_factor(window):
    shown = open_page(window)
    click_row(window, shown.summary, cells(shown.summary, "opType").index("Long"))
    QTest.keyClicks(shown.summary.grid, "2")
    settle(window)
    assert shown.prediction.figure.text() == "7.02 ms"
    assert not shown.summary.query.filters


def test_a_block_takes_a_factor_too(window):
    blocks = [("RmsNorm", "MatMul", core, "MatMul", "Add") for core in ("FlashAttention", "SwiGlu")]
    types = [name for block in blocks * 4 for name in block]
    rows = [f"{name} {name} {100 * row} 100 1" for row, name in enumerate(types)]
    rank = rank_of(operators="\n".join(["name type start_us duration_us stream", *rows]))
    show(window, scope_of(rank).profile)
    shown = page(window, "path")
    shown.tabs.setCurrentIndex(1)
    settle(window)
    QTest.keyClicks(shown.blocks.box_of("mlp"), "2")
    settle(window)
    assert shown.prediction.figure.text() == "3.00 ms"
    assert window.state.page_states["path"]["block_factors"] == {"mlp": "2"}
    shown.clear.click()
    settle(window)
    assert shown.blocks.box_of("mlp").text() == ""


def test_a_stretch_leads_to_its_place_on_the_highlighted_timeline(window):
    shown = open_page(window)
    shown.tabs.setCurrentIndex(1)
    shown.stretches.to_timeline.click()
    settle(window)
    canvas = window.pages.current.view.canvas
    assert canvas.marks.selected.slice.name == "Long"
    assert canvas.path is not None


def test_a_bad_factor_is_marked_and_explained(window):
    shown = open_page(window)
    assert "not a factor" in type_factor(window, "Long", "0.5").change.text()
    assert shown.summary.box_of("Long").property("invalid")


def test_an_operator_list_gives_a_range_and_says_why(window):
    shown = open_page(window, host=False)
    assert type_factor(window, "Long", "2").figure.text() == "7.02 ms to 10.02 ms"
    assert "wide range" in shown.path.remark.text()


def test_the_host_has_no_factor_where_the_capture_cannot_tell(window):
    box = open_page(window, calls=False).summary.box_of(HOST)
    assert not box.isEnabled()
    assert "level 1" in box.toolTip()


def test_a_workspace_keeps_the_factors_and_other_types_are_left_alone(window):
    shown = open_page(window)
    window.state.page_states["path"] = {"factors": {"Long": "2", "Absent": "3"}}
    window.state.queries_restored.emit()
    settle(window)
    assert shown.summary.box_of("Long").text() == "2"
    assert shown.prediction.figure.text() == "7.02 ms"


def test_operators_without_start_times_explain_the_empty_page(window):
    show(window, scope_of(rank_of(operators="duration_us name\n5 a")).profile)
    assert not page(window, "path").shows_content


def test_the_timeline_highlights_the_path_of_the_scope(window):
    open_page(window).to_timeline.click()
    settle(window)
    timeline = window.pages.current
    canvas, lanes = timeline.view.canvas, timeline.view.base.timeline
    lit = {lanes.track_of_lane[lane].number: s.total_ns for lane, s in canvas.path.on_lanes.items()}
    assert lit[2] == 6_000_000 and SIDE not in lit
    assert lit[100] == pytest.approx(4_000_000, rel=0.01)  # the main thread
    assert canvas.hover_text(QPointF(canvas.x_of(8e6), 5))[0] == "Critical path: host"
    assert window.state.page_states["timeline"]["highlights_path"]
    highlighted = canvas.grab().toImage()
    QTest.keyClick(timeline, Qt.Key.Key_P)
    settle(window)
    assert canvas.path is None and not timeline.buttons["path"].isChecked()
    assert canvas.grab().toImage() != highlighted
