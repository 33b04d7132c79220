import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.ui.pages.overview.clickable import FindingCard, PartFigure
from ascend_viewer.ui.shell.step_chooser import SpanDialog, StepChooser
from tests.support.build import rank_of, scope_of
from tests.support.findings import lines
from tests.support.serving import DECODE, PREFILL, annotated
from tests.support.window import drop, page, settle, show

OPERATORS = """
    name type            core    step start_us duration_us
    mm   MatMul          AI_CORE 1    0        400
    ar   hcom_allReduce_ HCCL    1    400      300
    mm   MatMul          AI_CORE 2    900      100
    u    Unique          AI_CPU  2    1000     250
"""


@pytest.fixture
def overview(window):
    show(window, scope_of(rank_of(operators=OPERATORS)).profile)
    return page(window, "overview")


def click(window, widget, at=None):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())
    settle(window)


def figures(overview):
    shown = [*overview.tiles.values(), *overview.steps.parts.values()]
    return {one.title.text(): one.figure.text() for one in shown if one.isVisible()}


def cards(overview):
    return [card for card in overview.findChildren(FindingCard) if card.isVisible()]


def test_the_split_the_top_operators_and_the_three_largest_findings(overview):
    assert figures(overview) == {
        "Step time": "350.0 µs",
        "Computing a step": "350.0 µs",
        "Computing": "750.0 µs",
        "Exposed communication": "300.0 µs",
        "Idle": "200.0 µs",
    }
    assert overview.tiles["time"].note.text() == "step 2 · warm-up: step 1, 900.0 µs"
    assert [bar.name for bar in overview.operators.chart.bars] == ["MatMul", "Unique"]
    assert [card.finding.rule.id for card in cards(overview)] == ["C1", "K1", "H1"]


def test_a_click_on_a_step_narrows_the_scope_and_another_widens_it(window, overview):
    at = overview.steps.chart.slot(1).center().toPoint()
    click(window, overview.steps.chart, at)
    assert window.state.scope.step == 2 and figures(overview)["Computing"] == "350.0 µs"
    click(window, overview.steps.chart, overview.steps.chart.slot(1).center().toPoint())
    assert window.state.scope.step is None


def test_a_finding_opens_with_its_evidence(window, overview):
    click(window, cards(overview)[1])
    assert window.pages.current.detail.title.text() == "Kernels on the AI CPU"


def test_the_idle_figure_opens_the_gaps(window, overview):
    click(window, overview.steps.parts["free"])
    assert window.state.page == "host" and window.pages.current.gaps.isVisible()


def test_an_operator_opens_its_runs(window, overview):
    click(window, overview.operators.chart, QPoint(20, 5))
    assert window.state.page == "operators" and window.state.selection.group.tolist() == [0, 2]


def test_thinning_many_steps_keeps_the_slowest(window):
    rows = (f"k {i} {100 * i + (900 if i > 777 else 0)} 50" for i in range(1000))
    show(window, scope_of(rank_of(operators=lines("name step start_us duration_us", rows))).profile)
    steps = page(window, "overview").steps
    assert len(steps.numbers) == 120 and 777 in steps.numbers
    click(window, steps.chart, steps.chart.slot(steps.numbers.index(777)).center().toPoint())
    assert window.state.scope.step == 777


def test_a_step_is_picked_by_keyboard(window, overview):
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(overview.steps.chart, key)
    assert window.state.scope.step == 2


def test_a_rank_without_operators_says_why(window):
    show(window, scope_of(rank_of(calls="name level start_us duration_us\n f acl 0 5")).profile)
    overview = page(window, "overview")
    assert figures(overview) == {"End to end": "–"}
    assert overview.steps.why_empty.isVisible() and overview.operators.why_empty.isVisible()


def test_each_kind_of_step_has_its_figures_and_can_be_chosen(window):
    batches = [(PREFILL, 990), (DECODE, 90), (DECODE, 90), (PREFILL, 990), (DECODE, 90)]
    show(window, scope_of(annotated(batches)).profile)
    overview = page(window, "overview")
    shown = figures(overview)
    assert (shown["Decode step"], shown["Tokens a second"]) == ("100.0 µs", "40,000")
    assert shown["Preparing"] == "10.00 µs"
    kinds = {one.title.text(): one for one in overview.findChildren(PartFigure) if one.isVisible()}
    assert kinds["2 prefill steps"].note.text() == "512 tokens"
    click(window, kinds["2 prefill steps"])
    assert window.state.scope.step == "prefill" and figures(overview)["Prefill step"] == "1.00 ms"
    assert window.findChild(StepChooser).box.currentText() == "prefill (2)"


def test_a_span_is_chosen_in_the_scope_bar_and_kept_in_a_workspace(window, tmp_path, monkeypatch):
    rows = (f"k,{i},{100 * i},50" for i in range(1, 7))
    listing = tmp_path / "kernel_details.csv"
    listing.write_text(lines("Name,Step Id,Start Time(us),Duration(us)", rows) + "\n")
    drop(window, listing)
    box = window.findChild(StepChooser).box
    box.setCurrentIndex(box.findText("from … to …"))
    box.activated.emit(box.currentIndex())
    dialog = window.findChild(SpanDialog)
    dialog.first.setValue(2)
    dialog.last.setValue(4)
    dialog.accept()
    settle(window)
    assert figures(page(window, "overview"))["Computing"] == "150.0 µs"
    saved = tmp_path / "steps.ascend-workspace"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(saved), ""))
    for choice in ((2, 4), "steady"):
        window.state.change_scope(step=choice)
        window.commands.save_workspace.trigger()
        settle(window)
        window.state.change_scope(step=None)
        drop(window, saved)
        assert window.state.scope.step == choice


def test_a_set_up_is_shown_apart_from_the_steps(window):
    rows = ["init 0 5", *(f"k {90_000 + 100 * i} 10" for i in range(5))]
    show(window, scope_of(rank_of(operators=lines("name start_us duration_us", rows))).profile)
    shown = figures(page(window, "overview"))
    assert (shown["Step time"], shown["Computing a step"]) == ("100.0 µs", "10.00 µs")
    assert (shown["Idle"], shown["Outside steps"]) == ("360.0 µs", "90.00 ms")


def test_a_job_of_one_step_shows_its_ranks(window):
    header = "name step start_us duration_us"
    ranks = [rank_of(operators=f"{header}\n k 1 0 {time}\n k 1 500 5") for time in (100, 300)]
    show(window, scope_of(*ranks).profile)
    steps = page(window, "overview").steps
    assert steps.chart.names == ["Rank 0", "Rank 1"]
    click(window, steps.chart, steps.chart.slot(1).center().toPoint())
    assert window.state.scope.rank is ranks[1]


def test_a_lone_kernel_has_no_split(window):
    show(window, scope_of(rank_of(operators="name start_us duration_us\n k 0 5")).profile)
    assert figures(page(window, "overview")) == {"End to end": "5.00 µs"}


def test_tiles_are_as_tall_as_each_other_whatever_their_text(window, demo):
    drop(window, demo)
    tiles = [tile for tile in window.pages.current.tiles.values() if tile.isVisible()]
    tiles[0].note.setStyleSheet("font-size: 20pt")
    settle(window)
    assert len(tiles) > 1 and len({tile.height() for tile in tiles}) == 1
