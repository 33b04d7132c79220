"""Collectives across ranks, and what a workspace keeps of the page."""

import pytest

from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.model.sources import Facts
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.store.workspace import load_workspace, save_workspace
from ascend_viewer.ui.shell.workspaces import workspace_of
from ascend_viewer.ui.state import Selection
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.window import click_row, drop, page

HEADER = "start_us duration_us name core group \n"


@pytest.fixture
def job():
    """Rank 1 has no operator list, its clock is a second ahead, and it comes 70 µs late."""
    first = HEADER + "0 10 mm AI_CORE - \n 20 80 allReduce_1 HCCL 1 \n 200 10 send_1 HCCL 2"
    late = "start_us duration_us name group \n 1000090 10 allReduce_1 1 \n 1000150 62 receive_1 2"
    ranks = (
        rank_of(Facts(rank=0), operators=first),
        rank_of(Facts(rank=1), collective_times=late),
        rank_of(Facts(rank=2), operators=HEADER + "0 10 mm AI_CORE -"),
    )
    return scope_of(*ranks).profile


def arrows(user):
    return [
        (one.source.shown.rank.rank_id, one.source_ns, one.target.shown.rank.rank_id, one.target_ns)
        for one in user.marks.arrow_ends()
    ]


def test_a_late_collective_opens_on_all_its_ranks_and_shows_the_wait(user_of, job):
    user = user_of(job)
    click_row(user.window, page(user.window, "ranks").late.table, 0, double=True)
    assert (user.state.page, user.state.scope.rank) == ("timeline", job.ranks[1])
    assert [row.shown.rank for row in user.lanes.pinned] == job.ranks[:2]
    assert user.marks.waits() == [(user.spot("allReduce_1", 0), (-70_000, 0))]
    assert arrows(user) == [(1, 0, 0, 0)]
    assert user.time_range.span[0] <= -70_000 < 10_000 <= user.time_range.span[1]
    assert user.section("SliceFacts").facts.facts["Duration"] == "10.00 µs"


def test_an_arrow_leads_from_a_send_to_its_receive(user_of, job):
    user = user_of(job)
    user.state.reveal("timeline", Selection(job.ranks[0], operator=2))
    user.settle()
    assert arrows(user) == [(0, 200_000, 1, 212_000)]
    user.surface.repaint()
    user.press("BracketRight")
    assert user.marks.selected == user.spot("receive_1", 1)


def test_a_clicked_collective_adds_ranks_only_when_asked(user_of, job):
    user = user_of(job)
    user.click(user.point_of(user.spot("allReduce_1")))
    assert len(user.lanes.ranks) == 1
    user.press("C")
    assert [shown.rank for shown in user.lanes.ranks] == job.ranks[:2]


def test_a_real_rank_with_only_communication_is_drawn_and_aligned(user_of):
    profile = open_profiles([corpus("exported/llm-train-4rank")])[0]
    user = user_of(profile)
    user.state.show_rank(profile.ranks[1])
    user.settle()
    timeline = user.view.base.timeline
    assert (len(timeline), {t.kind for t in timeline.tracks}) == (15, {TrackKind.COLLECTIVES})
    assert "764 (pp)" in user.titles()
    user.click(user.point_of(user.spot("hcom_allReduce__612_4_1")))
    user.press("C")
    ends_ns = [spot.span_ns[1] for spot in user.marks.peers]
    assert len(ends_ns) == 4
    assert max(ends_ns) - min(ends_ns) < 10_000


def test_a_workspace_keeps_the_view_and_another_profile_starts_afresh(user_of, demo, job, tmp_path):
    user = user_of(open_profiles([demo])[0])
    user.choose("Show all ranks", button="ranks")
    user.choose("Merge streams", button="lanes")
    user.lanes.toggle_pin(user.row("All kernels").row)
    user.lanes.toggle_fold(user.row("Communication").row)
    user.search("mat")
    user.time_range.show(1e6, 2e6)
    user.lanes.scroll_to(40)

    def view():
        pinned = [(row.shown.rank.rank_id, row.title) for row in user.lanes.pinned]
        return user.time_range.span, user.titles(), pinned, user.page.finder.query

    before, file = view(), tmp_path / "saved.ascend-workspace"
    save_workspace(workspace_of(user.state), file)
    assert load_workspace(file).pages["timeline"]["merges_streams"]
    user.state.add_profiles([job])
    user.settle()
    assert (user.lanes.pinned, user.page.finder.box.text()) == ([], "")
    assert "Unknown stream" in user.titles()
    drop(user.window, file)
    assert view() == before
    assert user.lanes.scroll_px == 40


def test_the_status_bar_names_the_ranks_that_are_read_for_a_collective(user_of, job):
    user, labels = user_of(job), set()
    user.click(user.point_of(user.spot("allReduce_1")))
    user.state.job_progressed.connect(lambda _number, label, _share: labels.add(label))
    user.press("C")
    assert labels == {f"{len(job.ranks)} ranks"}
