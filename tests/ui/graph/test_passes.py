"""The Passes and Node History tabs. See `tests.support.passes` for what the passes do."""

import pytest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.ui.pages.graph.history_panel import HistoryPanel
from ascend_viewer.ui.pages.graph.passes_panel import PassesPanel
from tests.support.corpus import corpus
from tests.support.graphs import ge_graph, ge_op, pypto_function, write_pypto
from tests.support.passes import write_passes
from tests.support.window import cells, click_row, drop, page, settle
from tests.ui.graph.test_page import choose, click_node, open_graphs


@pytest.fixture
def graph(window, tmp_path):
    write_passes(tmp_path / "dumps")
    return open_graphs(window, tmp_path / "dumps")


def marks(graph):
    """What the drawing says of each node, by id."""
    overlay, nodes = graph.drawing.marks.overlay, graph.drawing.scene.graph.nodes
    return {node.id: overlay and overlay.badges.get(at) for at, node in enumerate(nodes)}


def compare_with(window, panel, title):
    choose(window, panel.other.box, panel.other.box.findText(title))


def test_a_folder_opens_on_the_passes_that_changed_something(window, graph):
    panel = graph.findChild(PassesPanel)
    assert panel.isVisible() and cells(panel.passes, "pass") == ["Merge", "Pad"]
    panel.only_changing.click()
    settle(window)
    assert cells(panel.passes, "effect") == ["none", "changed", "changed"]


def test_a_removed_node_is_drawn_while_the_tab_is_in_front(window, graph):
    panel = graph.findChild(PassesPanel)
    click_row(window, panel.passes, 0)
    assert panel.summary.text().startswith("Merge: 3 operations become 2")
    assert marks(graph) == {1: None, 3: "changed", 2: "removed"}
    assert sorted(map(tuple, graph.drawing.scene.boxes.edges.tolist())) == [(0, 1), (0, 2), (2, 1)]
    click_node(window, graph, 2)
    assert panel.changes.selected_rows.tolist() == [0]
    page(window, "gather"), page(window, "graph")
    assert marks(graph)[2] == "removed"
    graph.drawer.setCurrentIndex(0)
    settle(window)
    assert marks(graph) == {1: None, 3: None}


def test_a_double_click_shows_a_removed_node_in_the_dump_that_has_it(window, graph):
    panel = graph.findChild(PassesPanel)
    click_row(window, panel.passes, 0)
    click_row(window, panel.changes, 0, double=True)
    assert graph.listing.dump.path.name.startswith("Before_001")
    assert window.state.selection.subject.node.id == 2
    assert marks(graph) == {1: None, 2: "removed", 3: "changed"}


def test_any_two_dumps_are_compared(window, graph, tmp_path, monkeypatch):
    panel = graph.findChild(PassesPanel)
    click_row(window, panel.passes, 1)
    assert cells(panel.changes, "change") == ["changed"]
    compare_with(window, panel, "0 Idle, before")
    assert cells(panel.changes, "change") == ["removed", "changed"]

    other = write_pypto(tmp_path / "other.json", pypto_function("1: x>a; 3: a>c; 4: c>d"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(other), ""))
    compare_with(window, panel, "Another file…")
    assert marks(graph)[4] == "added" and panel.other.box.currentText() == "other.json"
    other.write_text("{")
    compare_with(window, panel, "Another file…")
    assert "other.json" in panel.summary.text() and 4 not in marks(graph)


def test_two_dumps_without_passes_are_compared_with_each_other(window, tmp_path):
    first = [ge_op("x", "Data"), ge_op("y", "Relu", "x:0")]
    (tmp_path / "a.txt").write_text(ge_graph("g", *first))
    (tmp_path / "b.txt").write_text(ge_graph("g", *first, ge_op("z", "Cast", "y:0")))
    graph = open_graphs(window, tmp_path)
    graph.show_panel(panel := graph.findChild(PassesPanel))
    settle(window)
    assert (cells(panel.changes, "change"), cells(panel.changes, "name")) == (["added"], ["z"])
    assert not panel.passes.isVisible()


def test_a_node_is_followed_to_the_pass_that_changes_its_shape(window, graph):
    graph.show_panel(panel := graph.findChild(HistoryPanel))
    graph.select_node([node.id for node in graph.listing.inference.graph.nodes].index(3))
    settle(window)
    assert cells(panel.table, "pass") == ["Merge", "Pad"]
    assert panel.table.heading.text() == "A shape or format first changes in Pad."
    click_row(window, panel.table, 1)
    assert graph.listing.dump.path.name.startswith("After_002")
    assert window.state.selection.subject.node.id == 3
    assert panel.table.selected_rows.tolist() == [1]


def test_a_real_pass_opens_on_its_changes(window):
    drop(window, corpus("graphs/pypto-glm-attention"))
    graph = page(window, "graph")
    assert "90 operations become 74" in graph.findChild(PassesPanel).summary.text()
    drawn = [*graph.drawing.marks.overlay.badges.values()]
    assert drawn.count("removed") - drawn.count("added") == 90 - 74


def test_the_list_of_changes_says_why_it_is_empty(window, tmp_path):
    write_passes(tmp_path)
    write_pypto(tmp_path / "program.json", pypto_function("1: x>a"))
    graph = open_graphs(window, tmp_path)
    graph.open_dump(tmp_path / "program.json", None)
    settle(window)
    assert "listed here" in graph.findChild(PassesPanel).changes.grid.message.text.text()
