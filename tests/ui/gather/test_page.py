from PySide6.QtTest import QTest

from ascend_viewer.model.profile import Profile
from ascend_viewer.ui.pages.gather.inspector import GatherBuffer
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.graphs import ge_lookup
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
    assert gather.workings.facts["Together"] == "17,200 bytes"
    assert gather.answer.headline.text() == "80 to 132.8 KiB, 42 to 69 % of the Unified Buffer"
    assert {(5493, 81920), (10016, 136192)} < {*gather.plot.curve.corners}
    gather.plot.grab()
    retype(window, gather.form.tile_length, "10000")
    assert gather.plot.curve.chosen == (10000, 136000)
    retype(window, gather.form.table, "n")
    assert gather.workings.facts["Together"] == "4*n + 120000 bytes"
    assert gather.plot.curve.symbol == "n"
    retype(window, gather.form.table, "2*n")
    retype(window, gather.form.symbols, "n=1000")
    assert gather.workings.facts["Size"] == "128,000 bytes"
    retype(window, gather.form.symbols, "m=1")
    assert "no symbol m" in gather.answer.warning.text() and gather.form.symbols.property("invalid")
    retype(window, gather.form.table, "4,000")
    assert "thousands" in gather.answer.warning.text() and gather.form.table.property("invalid")


def test_rows_fill_the_calculator_and_an_open_axis_can_be_chosen(window):
    show(window, scope_of(rank_of(operators=OPERATORS)).profile)
    gather = page(window, "gather")
    assert cells(gather.table, "size") == ["136,192", "81,920"]
    assert "ceiling" in gather.workings.facts["Size"]
    click_row(window, gather.table, 1)
    assert gather.answer.headline.text().startswith("If it were fused: 80 KiB")
    retype(window, gather.form.axis, "1")
    assert gather.answer.headline.text().startswith("80 KiB")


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
    assert gather.subject.text() == "Buffer of a"
    window.state.remove_profile(profile)
    settle(window)
    assert gather.subject.text() == "Buffer of an example"
    assert gather.workings.facts["Together"] == "17,200 bytes"


def test_a_value_typed_on_the_graph_page_counts_in_the_inspector_and_on_the_page(window, tmp_path):
    (file := tmp_path / "dump").write_text(ge_lookup())
    show(window, Profile("dumps", tmp_path, graph_files=(file,)))
    table = page(window, "gather").table
    assert cells(table, "size") == ["81,920"]
    graph = page(window, "graph")
    graph.select_node(0)
    settle(window)
    retype(window, graph.symbols.boxes["ids.shape[0]"], "30000")
    section = next(one for one in window.inspector.sections if isinstance(one, GatherBuffer))
    assert section.workings.facts["Size"] == "120,024 bytes"
    assert "outside the graph's range of 1…9" in section.answer.warning.text()
    gather = page(window, "gather")
    assert cells(table, "size") == ["120,024"]
    assert gather.form.symbols.text() == "ids.shape[0]=30000"
