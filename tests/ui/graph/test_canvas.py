from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from ascend_viewer.demo.graph import write_graph
from ascend_viewer.model.errors import UsageError
from ascend_viewer.ui.pages.graph import drawing as drawing_module
from ascend_viewer.ui.pages.graph.attributes import CompilerAttributes, NodeAttributes
from ascend_viewer.ui.pages.graph.inspector import NodeFacts
from ascend_viewer.ui.pages.graph.overlay import Overlay
from ascend_viewer.ui.pages.graph.picture import save_picture
from ascend_viewer.ui.pages.graph.tensor_section import NodeTensors
from tests.support.corpus import corpus
from tests.support.graphs import ge_convolution, pypto_function, write_pypto
from tests.support.window import cells, click_row, settle, shown_cells
from tests.ui.graph.test_page import choose, click_node, open_graphs, section

WEIGHT, PACK, CONV, RELU = 1, 2, 3, 4


@pytest.fixture
def convolution(window, tmp_path):
    (tmp_path / "ge_proto.txt").write_text(ge_convolution())
    return open_graphs(window, tmp_path)


def press(window, parent, text):
    buttons = parent.findChildren(QPushButton)
    next(one for one in buttons if one.text() == text and not one.isHidden()).click()
    settle(window)


def names(graph):
    scene = graph.drawing.scene
    return [scene.graph.nodes[at].name for at in scene.boxes.main_nodes]


def test_weights_fold_and_a_conversion_shows_what_it_does(window, convolution):
    drawing = convolution.drawing
    assert names(convolution) == ["x", "net/conv", "net/relu", "out"]
    assert drawing.canvas.artist.caption(1)[:4] == ("Conv2D", ("⟨16×3×1×1⟩",), "#3", "net/conv")
    click_node(window, convolution, CONV, double=True)
    artist = drawing.canvas.artist
    assert artist.caption(PACK).details == ("→ FRACTAL_Z",)
    assert artist.labels(PACK)[0][1:] == ("16×3×1×1", "FRACTAL_Z 1×1×16×16")


def test_the_inspector_has_attributes_and_leads_along_edges(window, convolution):
    click_node(window, convolution, CONV)
    assert section(window, NodeAttributes).values == {"strides": "[1, 1, 2, 2]"}
    assert section(window, CompilerAttributes).values == {"_coretype": "AIcoreEngine"}
    press(window, section(window, NodeTensors), "← pack")
    assert convolution.drawing.marks.selected == PACK
    press(window, section(window, NodeTensors), "→ net/conv")
    assert window.state.selection.subject.position == CONV


def test_storage_is_searched_listed_and_summed(window, convolution):
    QTest.keyClicks(convolution.table.search, "fractal_z")
    settle(window)
    assert shown_cells(convolution.table, "storageShape") == ["1×1×16×16"]
    assert convolution.drawing.bar.found.text() == "1 found"
    padding = convolution.drawer.panels[0]
    convolution.show_panel(padding)
    settle(window)
    assert cells(padding.table, "padding") == ["832"]
    click_row(window, padding.table, 0)
    assert convolution.drawing.marks.selected == PACK


def test_a_neighbourhood_follows_the_selection(window, convolution):
    click_node(window, convolution, CONV)
    choose(window, convolution.drawing.bar.reach, 1)
    assert names(convolution) == ["x", "net/conv", "net/relu"]
    click_node(window, convolution, RELU)
    assert names(convolution) == ["net/conv", "net/relu", "out"]
    choose(window, convolution.drawing.bar.reach, 0)
    assert len(names(convolution)) == 4


def test_an_overlay_shows_through_folded_weights(window, convolution):
    overlay = Overlay({WEIGHT: "worse"}, {WEIGHT: "gone"}, [("worse", "removed")])
    convolution.set_overlay(convolution.drawer.panels[0], overlay)
    colouring = convolution.drawing.canvas.artist.colouring
    assert [colouring.names[at] for at in colouring.of_box] == ["idle", "worse", "idle", "idle"]
    assert (colouring.badges, colouring.legend) == ({1: "gone"}, [("worse", "removed")])


def test_pictures(window, convolution, tmp_path, monkeypatch):
    for name in ("graph.svg", "graph.PNG"):
        monkeypatch.setattr(drawing_module, "ask_for_file", lambda *_, name=name: tmp_path / name)
        convolution.drawing.bar.export.click()
        settle(window)
    words = {
        text.strip() for text in ElementTree.parse(tmp_path / "graph.svg").getroot().itertext()
    }
    assert {"net/conv", "1×16×4×4", "activation"} <= words
    assert QImage(tmp_path / "graph.PNG").height() > 500
    with pytest.raises(UsageError, match="svg or"):
        save_picture(convolution.drawing.canvas.artist, tmp_path / "graph.jpg")


def test_a_long_graph_has_a_minimap_and_pans_by_strips(window, tmp_path):
    chain = ";".join(f"{at}: t{at} > t{at + 1}" for at in range(900))
    write_pypto(tmp_path / "g.json", pypto_function(chain))
    canvas = open_graphs(window, tmp_path).drawing.canvas
    QTest.mouseClick(canvas.minimap, Qt.MouseButton.LeftButton)
    assert canvas.centre.y() == pytest.approx(canvas.artist.scene.bounds.center().y(), rel=0.02)
    canvas.zoom = 0.25
    canvas.grab()
    canvas.pan_by(QPointF(-30, 41))
    panned = canvas.grab().toImage()
    canvas.show_artist(canvas.artist)
    painted = canvas.grab().toImage()
    panned, painted = (
        np.frombuffer(image.constBits(), np.uint32).copy() for image in (panned, painted)
    )
    assert (panned != painted).sum() < 10  # Qt may round the corner of an outline either way
    canvas.fit()
    assert not canvas.minimap.isVisible()
    with pytest.raises(UsageError, match="too large"):
        save_picture(canvas.artist, tmp_path / "graph.png")


def test_a_workspace_keeps_the_folding(window, convolution):
    convolution.drawing.bar.fold_weights.click()
    choose(window, convolution.drawing.bar.scope_depth, 1)
    convolution.drawer.toggle.click()
    saved = dict(window.state.page_states)
    choose(window, convolution.drawing.bar.scope_depth, 0)
    convolution.drawer.toggle.click()
    window.state.page_states.update(saved)
    window.state.queries_restored.emit()
    settle(window)
    assert convolution.drawing.scene.boxes.scopes == [None, None, None, "net", None]
    assert convolution.drawer.is_open and convolution.drawing.bar.scope_depth.currentIndex() == 1


def test_stepping_explains_itself(window, tmp_path):
    write_graph(tmp_path)
    graph = open_graphs(window, tmp_path)
    assert shown_cells(graph.table, "outputShape")[2] == "clamp(ids.shape[0] - 32*i, 0, 16) × 64"
    graph.stepper.slider.setValue(3)
    settle(window)
    assert graph.step_note.text().startswith("Visited GATHER 10001. Rule: The table's shape")
    assert "Ready (2, dashed): GATHER 10009" in graph.step_note.text()
    assert section(window, NodeTensors).lines[-1].full_shape.startswith("view(min(")
    click_node(window, graph, 10)
    assert section(window, NodeFacts).explanation.text() == "It waits for GATHER 10009."


def test_the_real_resnet_opens_as_one(window):
    window.resize(1366, 768)
    graph = open_graphs(window, corpus("graphs/ge-resnet50-fractal"))
    canvas = graph.drawing.canvas
    assert canvas.width() * canvas.height() > 0.6 * 1366 * 768
    assert names(graph)[2:5] == ["conv1", "conv1_relu", "pool1"]
    graph.select_node(7)
    settle(window)
    values = section(window, NodeAttributes).values
    assert (values["strides"], values["pads"]) == ("[1, 1, 2, 2]", "[3, 3, 3, 3]")
    assert len(values | section(window, CompilerAttributes).values) == 21


def test_going_to_the_first_node_leaves_no_empty_half_above_it(window, tmp_path):
    chain = ";".join(f"{at}: t{at} > t{at + 1}" for at in range(40))
    write_pypto(tmp_path / "g.json", pypto_function(chain))
    canvas = open_graphs(window, tmp_path).drawing.canvas
    scene = canvas.artist.scene
    first, last = int(scene.centres[:, 1].argmin()), int(scene.centres[:, 1].argmax())
    tops = []
    for box in (last, first):
        canvas.bring_into_view(box)
        shown = canvas.transform().mapRect(scene.rectangle(box))
        assert canvas.rect().contains(shown.toRect())
        tops.append(shown.top() / canvas.height())
    assert tops[0] > 0.6 and tops[1] < 0.2


def test_a_node_in_the_corner_is_not_brought_under_the_minimap(window, tmp_path):
    chains = ";".join(f"{at}: t{at} > t{at + 8}" for at in range(160))
    write_pypto(tmp_path / "g.json", pypto_function(chains))
    canvas = open_graphs(window, tmp_path).drawing.canvas
    scene = canvas.artist.scene
    corner = int((scene.centres[:, 0] - 100 * scene.centres[:, 1]).argmax())
    canvas.centre_on(scene.bounds.bottomLeft())
    canvas.bring_into_view(corner)
    shown = canvas.transform().mapRect(scene.rectangle(corner)).toRect()
    assert canvas.minimap.isVisible() and canvas.rect().contains(shown)
    assert not shown.intersects(canvas.minimap.geometry())
