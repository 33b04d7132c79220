import pytest

from ascend_viewer.ui.inspector.operator import Headline
from tests.support.build import rank_of, scope_of
from tests.support.window import cells, click_row, page, settle, show

OPERATORS = """
    name type   core    stream start_us duration_us
    mm   MatMul AI_CORE 1      1000     400
    sort Sort   AI_CPU  1      3000     300
    add  Add    AI_CORE 1      3700     100
"""
CALLS = """
    name        level process thread start_us duration_us
    aclrtMalloc acl   7       7      900      10
    aclrtMalloc acl   7       7      1500     1400
"""


@pytest.fixture
def host(window):
    show(window, scope_of(rank_of(operators=OPERATORS, calls=CALLS)).profile)
    return page(window, "host")


def test_gaps_are_summed_and_a_sum_leads_to_its_call_on_the_timeline(window, host):
    bars = host.gaps.charts["nextType"].bars
    assert [(bar.name, bar.text) for bar in bars] == [
        ("Sort", "1.60 ms  ·  80.0%"),
        ("Add", "400.0 µs  ·  20.0%"),
    ]
    host.gaps.charts["hostCall"].clicked.emit(0)
    settle(window)
    assert cells(host.gaps.table, "hostCall") == ["aclrtMalloc"]
    click_row(window, host.gaps.table, 0, double=True)
    assert window.state.selection.span_ns == (1_400_000, 3_000_000)
    assert window.pages.current.view.canvas.marks.selected.slice.name == "aclrtMalloc"


def test_a_call_counts_only_its_own_part_of_a_gap(host):
    (bar,) = host.gaps.charts["hostCall"].bars
    assert (bar.name, bar.text) == ("aclrtMalloc", "1.40 ms  ·  70.0%")


def test_gaps_are_summed_by_the_phase_that_waits(window):
    operators = """
        name type                 core    stream start_us duration_us
        a    Conv2D               AI_CORE 1      0        100
        b    Relu                 AI_CORE 1      400      100
        c    ReluGrad             AI_CORE 1      500      100
        d    Conv2DBackpropFilter AI_CORE 1      700      100
        e    ApplyAdam            AI_CORE 1      800      100
    """
    show(window, scope_of(rank_of(operators=operators)).profile)
    chart = page(window, "host").gaps.charts["phase"]
    assert chart.isVisible()
    assert [(bar.name, bar.text) for bar in chart.bars] == [
        ("forward", "300.0 µs  ·  75.0%"),
        ("backward", "100.0 µs  ·  25.0%"),
    ]


def test_a_gap_between_phases_counts_for_the_earlier_as_on_the_model_page(window):
    operators = """
        name type                 core    stream start_us duration_us
        a    Conv2D               AI_CORE 1      0        100
        b    Relu                 AI_CORE 1      100      100
        c    ReluGrad             AI_CORE 1      500      100
        d    Conv2DBackpropFilter AI_CORE 1      600      100
        e    ApplyAdam            AI_CORE 1      700      100
    """
    show(window, scope_of(rank_of(operators=operators)).profile)
    assert cells(page(window, "host").gaps.table, "phase") == ["forward"]


def test_the_inspector_gives_the_times_of_a_gap_without_a_call(window, host):
    click_row(window, host.gaps.table, 1, double=True)
    headline = window.inspector.findChild(Headline)
    assert headline.facts.facts == {"Duration": "400.0 µs", "Start Time": "2.300000 ms"}
    assert not headline.links["operators"].isVisible()


def test_a_name_leads_to_its_longest_call(window, host):
    host.tabs.setCurrentIndex(2)
    settle(window)
    click_row(window, host.api, 0, double=True)
    assert window.state.page == "timeline"
    assert window.state.selection.span_ns == (1_500_000, 2_900_000)


def test_a_single_kernel_opens_on_its_calls(window):
    show(window, scope_of(rank_of(operators="start_us duration_us\n1000 5", calls=CALLS)).profile)
    assert cells(page(window, "host").api, "count") == ["2"]
