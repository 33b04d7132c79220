from PySide6.QtTest import QTest

from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.window import cells, click_row, page, settle, show

OPERATORS = """
start_us duration_us name type     input_shapes        input_types         output_shapes
0        1           a    GatherV2 1024,12288;4,1024;1 FLOAT16;INT64;INT64 4,1024,12288
1        1           b    GatherV2 4,4;4;1             FLOAT;INT32;INT32   4,4
"""


def retype(window, box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    settle(window)


def test_the_calculator_works_with_nothing_open(window):
    gather = page(window, "gather")
    assert gather.result.facts["Needed size"] == "17,200 bytes"
    assert gather.plot.curve.corners[1:3] == [((81920 - 16000) / 12, 81920), (10016, 136192)]
    gather.plot.grab()
    retype(window, gather.form.tile_length, "10000")
    assert gather.plot.curve.chosen == (10000, 136000)
    retype(window, gather.form.table, "n")
    assert gather.result.facts["Needed size"] == "4*n + 120000 bytes" and gather.plot.curve is None
    retype(window, gather.form.table, "4,000")
    assert "thousands" in gather.result.reason.text() and gather.form.table.property("invalid")


def test_rows_fill_the_calculator_and_an_open_axis_can_be_chosen(window):
    show(window, scope_of(rank_of(operators=OPERATORS)).profile)
    gather = page(window, "gather")
    assert cells(gather.table, "size") == ["136,192", "81,920"]
    assert "ceiling" in gather.result.facts["Floor or ceiling"]
    click_row(window, gather.table, 1)
    assert gather.result.verdict.text() == "Cannot tell: a what-if"
    retype(window, gather.form.axis, "1")
    assert gather.result.verdict.text() == "Would be fused"


def test_a_selected_operator_opens_in_the_calculator(window):
    scope = scope_of(rank_of(operators=OPERATORS))
    show(window, scope.profile)
    window.state.reveal("gather", Selection(scope.rank, 1))
    settle(window)
    gather = window.pages.current
    assert (gather.form.table.text(), gather.table.selected_rows.tolist()) == ("4,4", [1])


def test_a_closed_profile_leaves_the_example_in_the_calculator(window):
    profile = scope_of(rank_of(operators=OPERATORS)).profile
    show(window, profile)
    gather = page(window, "gather")
    assert gather.estimate.heading.text() == "Estimate"
    window.state.remove_profile(profile)
    settle(window)
    assert gather.estimate.heading.text() == "Estimate for an example"
    assert gather.result.facts["Needed size"] == "17,200 bytes"
