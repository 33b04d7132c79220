import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from ascend_viewer.ui.pages.overview.clickable import FindingCard
from tests.support.build import rank_of, scope_of
from tests.support.findings import lines
from tests.support.window import page, settle, show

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
    return [tile.figure.text() for tile in overview.tiles.values()]


def cards(overview):
    return [card for card in overview.findChildren(FindingCard) if card.isVisible()]


def test_the_split_the_top_operators_and_the_three_largest_findings(overview):
    assert figures(overview) == ["1.25 ms", "750.0 µs", "300.0 µs", "200.0 µs"]
    assert [bar.name for bar in overview.operators.chart.bars] == ["MatMul", "Unique"]
    assert [card.finding.rule.id for card in cards(overview)] == ["C1", "K1", "H1"]


def test_a_click_on_a_step_narrows_the_scope_and_another_widens_it(window, overview):
    at = overview.steps.chart.slot(1).center().toPoint()
    click(window, overview.steps.chart, at)
    assert window.state.scope.step == 2 and figures(overview)[0] == "350.0 µs"
    click(window, overview.steps.chart, overview.steps.chart.slot(1).center().toPoint())
    assert window.state.scope.step is None


def test_a_finding_opens_with_its_evidence(window, overview):
    click(window, cards(overview)[1])
    assert window.pages.current.detail.title.text() == "Kernels on the AI CPU"


def test_the_idle_figure_opens_the_gaps(window, overview):
    click(window, overview.tiles["free"])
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
    assert figures(overview) == ["–"] * 4
    assert overview.steps.why_empty.isVisible() and overview.operators.why_empty.isVisible()
