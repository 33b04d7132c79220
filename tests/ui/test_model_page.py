import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.decoder import LAYER, decoder
from tests.support.window import page, settle, show

LEFT = Qt.MouseButton.LeftButton
ANYWHERE = Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive


@pytest.fixture
def model(window):
    other = rank_of(operators="name type start_us duration_us\na Conv2D 0 5\nb Relu 6 2")
    show(window, scope_of(decoder(steps=6, layers=3, slow=(4, 1)), other).profile)
    return page(window, "model")


def click_node(window, tree, title):
    at = tree.visualItemRect(tree.findItems(title, ANYWHERE)[0]).center()
    QTest.mouseClick(tree.viewport(), LEFT, pos=at)
    settle(window)


def test_a_click_narrows_every_page_and_a_chip_undoes_it(window, model):
    tree = model.tree.tree
    whole = tree.table
    click_node(window, tree, "mlp")
    assert window.state.scope.block == "mlp" and len(window.state.selection.group) == 6 * 3 * 5
    assert tree.table is whole
    chips = window.scope_bar.parts
    assert [chip.text() for chip in chips.values() if chip.isVisible()][1:] == ["mlp"]
    chips["block"].click()
    chips["phase"].click()
    settle(window)
    assert not window.state.scope.parts and tree.node is None


def test_an_outlier_leads_to_its_layer_on_the_timeline(window, model):
    chart = model.heat.chart
    assert "step 4: SwiGlu" in model.heat.verdict.text()
    QTest.mouseClick(chart, LEFT, pos=chart.area(chart.map.worst).center().toPoint())
    settle(window)
    start_ns, end_ns = window.state.selection.span_ns
    assert (window.state.scope.layer, end_ns - start_ns) == (1, 600_000)
    assert len(window.state.selection.group) == len(LAYER)
    model.on_timeline.click()
    settle(window)
    assert window.state.page == "timeline"
    assert window.pages.current.view.canvas.marks.pointed_at is not None


def test_a_kernel_of_the_strip_selects_its_runs(window, model):
    chart = model.strip.chart
    QTest.mouseClick(chart, LEFT, pos=chart.box(2).center().toPoint())
    settle(window)
    selection = window.state.selection
    assert (selection.title, len(selection.group)) == ("FusedInferAttentionScore", 18)


def test_a_rank_without_the_part_drops_it_and_says_that_it_has_no_layers(window, model):
    click_node(window, model.tree.tree, "mlp")
    window.state.show_rank(window.state.profile.ranks[1])
    settle(window)
    assert not window.state.scope.parts and "No layers were found" in model.message.text.text()
    assert "model" not in window.page_list.listed


def test_modules_are_a_tab_away_and_the_choice_is_remembered(window, demo):
    show(window, *open_profiles([demo]))
    model = page(window, "model")
    model.tree.tabs.setCurrentIndex(1)
    settle(window)
    assert model.tree.tree.findItems("DecoderLayer × 8", ANYWHERE)
    model.tree.folds.setChecked(False)
    settle(window)
    assert model.tree.tree.findItems("DecoderLayer_7", ANYWHERE)
    assert window.state.page_states["model"] == {
        "view": "modules",
        "folds": False,
        "measure": "duration",
    }


def test_a_jump_to_an_operator_outside_the_chosen_part_widens_the_scope(window, model):
    click_node(window, model.tree.tree, "mlp")
    state = window.state
    outside = min(set(range(len(state.scope.rank.operators))) - set(state.selection.group.tolist()))
    state.reveal("operators", Selection(state.scope.rank, outside))
    settle(window, timeout_s=20)
    table = window.pages.current.table
    assert not state.scope.parts
    assert table.selected_rows.tolist() == [outside]
