import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.stopping import current_flags
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.store.rank_summaries import summaries_of
from ascend_viewer.tables.definitions.diagnosis import job_verdict
from ascend_viewer.tables.definitions.findings import all_findings, words
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.charts.stacks import Series, StackChart
from ascend_viewer.ui.pages.ranks import summaries
from ascend_viewer.ui.pages.ranks.matrix import link_grid
from tests.support.build import scope_of
from tests.support.parallel import expert_job, pipeline_job
from tests.support.ranks import rank_with, training_rows
from tests.support.window import cells, click_row, page, settle, show


def open_job(window):
    """Rank 2 computes longer, and each rank sends to the next, rank 1 slowly."""
    ranks = [
        rank_with(
            rank,
            training_rows(slow_us=40 * (rank == 2), worst_us=40),
            groups={"111": [0, 1, 2, 3]},
            transfers="group step source_rank target_rank link bytes transit_us is_total\n"
            f"111 1 {rank} {(rank + 1) % 4} HCCS 2000000 {400 if rank == 1 else 100} 1",
        )
        for rank in range(4)
    ]
    window.state.show_page("ranks")
    show(window, scope_of(*ranks).profile)
    return ranks, page(window, "ranks")


def click(widget, area):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=area.center().toPoint())


def test_the_late_rank_is_named_and_leads_to_the_timeline(window):
    ranks, shown = open_job(window)
    assert shown.headline.text() == "The other ranks wait for rank 2, typically 80.00 µs each."
    assert "MatMul takes 80.00 µs more there" in shown.reason.text()
    assert shown.tabs.count() == 4
    assert shown.breakdown.table.selected_rows.tolist() == [2]
    shown.tabs.setCurrentIndex(1)
    click_row(window, shown.late.table, 1)
    assert "It computed for longer" in shown.late.story.text()
    assert cells(shown.late.arrivals, "rank") == ["2", "0", "1", "3"]
    shown.late.timeline_button.click()
    settle(window)
    state = window.state
    assert (state.page, state.scope.rank, state.selection.operator) == ("timeline", ranks[2], 3)


def test_the_verdict_leads_to_the_others_waiting(window):
    ranks, shown = open_job(window)
    assert shown.to_timeline.isVisible()
    shown.to_timeline.click()
    settle(window)
    assert (window.state.page, window.state.selection.rank) == ("timeline", ranks[2])
    assert set(window.state.ranks_on_timeline) == set(ranks)


def test_without_a_limiting_rank_nobody_is_shown_waiting(window):
    show(window, scope_of(*(rank_with(rank, training_rows()) for rank in range(2))).profile)
    assert not page(window, "ranks").to_timeline.isVisible()


def test_a_column_selects_its_row_and_can_be_compared_with_a_peer(window):
    ranks, shown = open_job(window)
    tab = shown.breakdown
    for measure in range(tab.measure.count()):
        tab.measure.setCurrentIndex(measure)
        tab.chart.grab()
    for place in (1, 2):
        click(tab.chart, tab.chart.slot(place))
        assert tab.table.selected_rows.tolist() == [place]
    tab.compare_button.click()
    settle(window)
    assert (window.state.scope.rank, window.state.scope.baseline.rank) == (ranks[2], ranks[0])
    assert cells(window.pages.current.operators.table, "difference") == ["+40.000"]


def test_a_pipeline_shows_its_layout_stages_and_groups(window):
    window.state.show_page("ranks")
    show(window, scope_of(*pipeline_job()).profile)
    shown = page(window, "ranks")
    assert shown.headline.text().startswith("Stage 1 (ranks 2, 3) limits the job")
    assert shown.layout_line.text() == "PP 2 · DP 2 · 4 ranks"
    for tab, table, key, expected in (
        (3, shown.groups.table, "group", ["pp", "embd", "dp"]),
        (4, shown.stages.table, "ranks", ["0, 1", "2, 3"]),
    ):
        shown.tabs.setCurrentIndex(tab)
        settle(window)
        assert cells(table, key) == expected


def test_a_waiting_dispatch_kernel_opens_on_all_its_ranks(window):
    window.state.show_page("ranks")
    show(window, scope_of(*expert_job(late=1, ranks=2)).profile)
    page(window, "ranks").late.timeline_button.click()
    settle(window)
    peers = page(window, "timeline").view.canvas.marks.peers
    assert sorted(spot.slice.duration_ns for spot in peers) == [40_000, 540_000]


def test_a_cell_of_the_matrix_selects_its_link(window):
    _ranks, shown = open_job(window)
    shown.tabs.setCurrentIndex(2)
    settle(window)
    matrix, table = shown.links.matrix, shown.links.table
    click(matrix, matrix.cell_area(matrix.grid, 1, 2))
    link = table.table.data.row(int(table.selected_rows[0]))
    assert (link["source"], link["target"], link["ofTypical"]) == (1, 2, 25)
    slow = (
        matrix.grab()
        .toImage()
        .pixelColor((matrix.cell_area(matrix.grid, 1, 2).adjusted(6, 6, 0, 0)).topLeft().toPoint())
    )
    assert slow.red() > slow.blue()


def test_cancel_stops_the_summaries_and_offers_another_try(window, monkeypatch):
    def cancelled_meanwhile(scope, progress):
        window.state.cancel_requested.emit()
        while not current_flags.get().is_cancelled:
            time.sleep(0.01)
        summaries_of(scope, progress)

    window.state.show_page("capture")  # the Overview would summarise the ranks first
    monkeypatch.setattr(summaries, "summaries_of", cancelled_meanwhile)
    _ranks, shown = open_job(window)
    assert shown.message.text.text() == "Loading was cancelled."
    monkeypatch.undo()
    shown.message.button.click()
    settle(window)
    assert cells(shown.breakdown.table, "rank") == ["0", "1", "2", "3"]


def test_a_single_rank_is_told_how_to_get_more(window):
    show(window, scope_of(rank_with(0, training_rows())).profile)
    assert "Only one rank is open" in page(window, "ranks").headline.text()


def test_a_single_rank_has_the_page_listed_only_for_its_links(window):
    header = "group step source_rank target_rank link bytes transit_us is_total"
    linked = rank_with(0, training_rows(), transfers=f"{header}\n 111 1 0 1 HCCS 8 1 1")
    for rank, is_listed in ((rank_with(0, training_rows()), False), (linked, True)):
        show(window, scope_of(rank).profile)
        assert ("ranks" in window.page_list.listed) == is_listed


def test_an_odd_rank_among_thousands_keeps_its_pixel(qtbot):
    values_ns = np.full(4096, 100)
    values_ns[3001] = 150
    qtbot.addWidget(chart := StackChart("Ranks"))
    chart.resize(600, 200)
    names = [str(rank) for rank in range(4096)]
    chart.set_stacks(names, names, [Series("Computing", "computing", values_ns)])
    picked = []
    chart.clicked.connect(picked.append)
    for shift_px in (-1, 0, 1):
        click(chart, chart.slot(3001).translated(shift_px, 0))
    assert 3001 in picked


def test_a_slow_link_among_thousands_keeps_its_cell():
    ranks = np.arange(2000)
    links = Frame(
        source=ranks,
        target=ranks ^ 1,
        bytes=np.full(2000, 10**7),
        ofTypical=np.where(ranks == 1234, 50.0, 100.0),
    )
    assert 1234 in link_grid(Table((), links)).rows


def test_a_finding_about_communication_leads_here(window):
    open_job(window)
    findings = page(window, "findings")
    findings.rules.choose("K1")
    assert not findings.detail.to_ranks.isVisible()
    findings.rules.choose("C4")
    assert findings.detail.to_ranks.isVisible()
    findings.detail.to_ranks.click()
    assert window.state.page == "ranks"


def test_the_verdict_the_finding_and_the_button_name_the_same_peer(window, demo):
    scope = scope_of(*open_profiles([demo])[0].ranks)
    assert "longer than rank 0" in job_verdict(scope).text
    for step in (None, 2, 3, 4, 5):
        late = next(one for one in all_findings(replace(scope, step=step)) if one.rule.id == "C4")
        assert words(late.advice).startswith("Compare rank 2 with rank 0.")
    show(window, scope.profile)
    page(window, "ranks").breakdown.compare_button.click()
    assert window.state.scope.baseline.rank is scope.ranks[0]


def test_a_limiting_stage_is_compared_with_the_stage_that_waits(window):
    ranks = pipeline_job()
    show(window, scope_of(*ranks).profile)
    page(window, "ranks").breakdown.compare_button.click()
    assert window.state.scope.rank is ranks[2]
    assert window.state.scope.baseline.rank in ranks[:2]
