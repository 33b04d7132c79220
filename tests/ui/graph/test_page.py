from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from ascend_viewer.demo.graph import write_graph
from ascend_viewer.model.profile import Profile
from ascend_viewer.ui.pages.gather.inspector import GatherBuffer
from ascend_viewer.ui.pages.graph.inspector import NodeFacts, NodeOfOperator
from ascend_viewer.ui.pages.graph.tensor_section import NodeTensors
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of
from tests.support.graphs import ge_lookup, pypto_function, write_pypto
from tests.support.window import cells, click_row, page, settle, show


def open_graphs(window, folder, *ranks):
    files = tuple(sorted(file for file in folder.rglob("*") if file.is_file()))
    show(window, Profile("test", Path(folder), list(ranks), files))
    return page(window, "graph")


@pytest.fixture
def demo_page(window, tmp_path):
    write_graph(tmp_path)
    graph = open_graphs(window, tmp_path)
    graph.drawer.toggle.click()
    return graph


def section(window, kind):
    return next(one for one in window.inspector.sections if isinstance(one, kind))


def click_node(window, graph, position, modifier=Qt.KeyboardModifier.NoModifier, double=False):
    canvas, scene = graph.drawing.canvas, graph.drawing.scene
    canvas.fit()
    at = canvas.transform().map(scene.rectangle(scene.boxes.of_node[position]).center()).toPoint()
    click = QTest.mouseDClick if double else QTest.mouseClick
    click(canvas, Qt.MouseButton.LeftButton, modifier, at)
    settle(window)


def choose(window, combo, index):
    combo.setCurrentIndex(index)
    combo.activated.emit(index)
    settle(window)


def test_list_drawing_and_inspector_share_one_selection(window, demo_page):
    assert "all agree" in demo_page.agreement.text()
    click_row(window, demo_page.table, 3)
    assert demo_page.drawing.marks.selected == 9
    assert section(window, NodeFacts).facts.facts["Order"] == "4 of 16"
    assert section(window, GatherBuffer).workings.facts["Together"] == "512 bytes"
    click_node(window, demo_page, 8)
    assert demo_page.table.selected_ids == [10008]
    assert not section(window, GatherBuffer).isVisible()

    tensors = section(window, NodeTensors)
    assert [lines.storage for lines in tensors.lines] == ["-1\nND", "16\nND"]
    QTest.keyClicks(tensors.index, "-1")
    settle(window)
    assert tensors.lines == [] and "No input or output" in tensors.note.text()


def test_typed_values_and_stepping(window, demo_page):
    QTest.keyClicks(demo_page.symbols.boxes["ids.shape[0]"], "50")
    QTest.keyClicks(demo_page.symbols.boxes["i"], "1")
    settle(window)
    assert cells(demo_page.table, "outputShape")[:4] == ["16", "2", "16,64", "2,64"]
    for button in (*[demo_page.stepper.forward] * 3, demo_page.stepper.back):
        button.click()
    settle(window)
    assert cells(demo_page.table, "outputShape")[:4] == ["16", "2", "–", "–"]
    assert demo_page.table.selected_ids == [10008]
    demo_page.stepper.slider.setValue(15)
    demo_page.stepper.play.click()
    assert (demo_page.stepper.step, demo_page.stepper.play.text()) == (16, "Play")


def test_targets_search_tracing_and_scopes(window, demo_page):
    drawing = demo_page.drawing
    for position in (9, 1, 0):
        click_node(window, demo_page, position, Qt.KeyboardModifier.ControlModifier)
    assert cells(demo_page.table, "id") == ["10009", "10000", "10001"]
    demo_page.order_bar.targets.clear()
    QTest.keyClicks(demo_page.table.search, "gather")
    settle(window)
    assert drawing.marks.found.tolist() == [1, 9]
    drawing.bar.trace.setCurrentIndex(1)
    QTest.keyClick(demo_page.table.search, Qt.Key.Key_Return)
    settle(window)
    assert sorted(drawing.marks.traced) == [0, 1]
    choose(window, drawing.bar.scope_depth, 1)
    assert drawing.scene.boxes.scopes == ["tile0", "tile1"]
    click_node(window, demo_page, 0, double=True)
    assert drawing.scene.boxes.scopes == ["tile0/lookup", "tile0/softmax", None, "tile1"]
    drawing.canvas.grab()


def test_the_picker_survives_a_broken_dump_and_cycles_are_named(window, tmp_path):
    (tmp_path / "z.json").write_text("{")
    looped = pypto_function("1: a > a; 2: a > b", "looped")
    write_pypto(tmp_path / "a.json", pypto_function("", "empty"), looped)
    graph = open_graphs(window, tmp_path)
    assert "z.json" in graph.table.grid.message.text.text()
    choose(window, graph.picker.stages, 0)
    assert "1 → 1" in graph.notes.text() and cells(graph.table, "order") == ["–", "–"]
    graph.order_bar.ignore_self_edges.click()
    settle(window)
    assert cells(graph.table, "order") == ["1", "2"]
    choose(window, graph.picker.functions, 0)
    assert graph.drawing.canvas.message == "This graph has no operations."


def test_nodes_and_operators_lead_to_each_other(window, tmp_path):
    (tmp_path / "ge_proto.txt").write_text(ge_lookup())
    rank = rank_of(operators="start_us duration_us name\n0 1 other\n5 2.5 net/pick")
    graph = open_graphs(window, tmp_path, rank)
    graph.drawer.toggle.click()
    assert cells(graph.table, "avgTime") == ["–", "–", "–", "2.500", "–"]
    click_row(window, graph.table, 3)
    assert (window.state.selection.rank, window.state.selection.operator) == (rank, 1)
    click_row(window, graph.table, 0)
    window.state.select(Selection(rank, 1))
    settle(window)
    assert graph.table.selected_ids == [0]
    section(window, NodeOfOperator).link.click()
    settle(window)
    assert window.state.selection.subject.node.name == "net/pick"


def test_without_a_dump_the_page_says_how_to_get_one(window, tmp_path):
    graph = open_graphs(window, tmp_path, rank_of(operators="start_us name\n0 a"))
    assert not graph.shows_content and "DUMP_GE_GRAPH" in graph.message.text.text()


def test_a_gather_row_leads_to_its_node(window, demo_page):
    table = page(window, "gather").table
    table.setFocus()
    click_row(window, table, 1, double=True)
    assert (window.state.page, demo_page.table.selected_ids) == ("graph", [10009])


def test_next_stays_under_the_pointer_when_it_opens_the_inspector(window, demo_page):
    forward = demo_page.stepper.forward
    before = forward.mapToGlobal(forward.rect().center())
    forward.click()
    settle(window)
    assert window.inspector.isVisible()
    assert forward.mapToGlobal(forward.rect().center()) == before
