"""What the page makes of particular profiles."""

import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.sources import Facts, Process, Reading, Source
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.timeline import drawing, rows
from ascend_viewer.ui.pages.timeline.inspector import Module
from ascend_viewer.ui.state import Selection
from tests.analysis.structure.test_modules import small as two_linear_modules
from tests.support.build import frame_of, rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.timeline import EPOCH_US
from tests.support.window import cells, settle, show

OPERATORS = """
    start_us duration_us name   type   core    stream group step
    0        40          mm     MatMul AI_CORE 2      -     1
    20       60          hcom_a hcom_a HCCL    -      g     1
    900      100         add    Add    AI_CORE 2      -     2
"""
CALLS = "start_us duration_us name thread level \n 70 730 aclrtSynchronize 1 acl"


def profile_of(**tables):
    return scope_of(rank_of(**tables)).profile


def test_kernels_have_their_types_colour_in_either_theme(user_of, qapp):
    user = user_of(profile_of(operators=OPERATORS))
    point = user.point_of(user.spot("add")) + QPoint(20, 0)
    assert user.colour_at(point) == theme.type_colour("Add")
    theme.apply(qapp, "dark")
    user.state.theme_changed.emit()
    user.settle()
    assert user.colour_at(point) == theme.type_colour("Add")
    assert user.colour_at(point - QPoint(290, 0)) == theme.DARK.panel


def test_a_lone_nanosecond_is_seen_and_can_be_clicked(user_of):
    start_ns = np.concatenate([np.arange(3000), [10**9], 3 * 10**9 + np.arange(3000)])
    names = Text.coded((start_ns == 10**9).astype(int), ["crowd", "lone"])
    user = user_of(
        profile_of(calls=Frame(start_ns=start_ns, duration_ns=start_ns * 0 + 1, name=names))
    )
    point = user.canvas.area_of(user.spot("lone")).center().toPoint()
    colours = [user.colour_at(point + QPoint(x, 0)) for x in range(-2, 3)]
    assert set(colours) - {theme.LIGHT.panel, theme.LIGHT.hover}
    user.click(point + QPoint(2, 0))
    assert user.state.selection.title == "lone"


def test_a_range_over_both_communication_lanes_shows_the_sum_and_the_union(user_of):
    user = user_of(profile_of(operators=OPERATORS))
    bottom_px = user.row("Exposed communication").top_px + 9
    user.drag(QPoint(2, bottom_px - 22), QPoint(300, bottom_px))
    assert cells(user.page.range_panel, "wallTime") == ["60.000", "40.000"]
    assert user.page.range_panel.totals.text() == "2 slices, 100.0 µs in total, covering 60.00 µs"


def test_a_held_key_glides_until_it_is_released(user_of, qtbot):
    user = user_of(profile_of(operators=OPERATORS))
    QTest.keyPress(user.canvas, Qt.Key.Key_W)
    tapped_ns = user.time_range.width_ns
    qtbot.waitUntil(lambda: user.time_range.width_ns < tapped_ns)
    QTest.keyRelease(user.canvas, Qt.Key.Key_W)
    released = user.time_range.span
    user.settle()
    assert user.time_range.span == released


def test_choosing_a_step_frames_it(user_of):
    user = user_of(profile_of(operators=OPERATORS))
    user.state.change_scope(step=2)
    assert user.time_range.span == pytest.approx((900_000, 1_000_000), abs=3000)
    user.state.change_scope(step=None)
    assert user.time_range.shows_all


def test_a_revealed_span_points_out_its_call_whatever_its_title(user_of):
    user = user_of(profile_of(operators=OPERATORS, calls=CALLS))
    user.choose("Collapse all", button="lanes")
    gap = Selection(user.view.base.rank, title="aclrtSynchronize", span_ns=(80_000, 900_000))
    user.state.reveal("timeline", gap)
    assert user.marks.named is None
    gap = replace(gap, title="Idle", call_name="aclrtSynchronize")
    user.state.reveal("timeline", gap)
    assert user.marks.pointed_at == (80_000, 900_000)
    assert user.marks.named == user.spot("aclrtSynchronize")
    assert "Thread 1" in user.titles()


def test_ranks_a_minute_apart_are_shown_aligned_and_can_be_moved_by_hand(user_of):
    late = frame_of("operators", OPERATORS.replace("20       60", "50       30"))
    late = late.assign(start_ns=late["start_ns"] + 60 * 10**9)
    ranks = rank_of(Facts(rank=0), operators=OPERATORS), rank_of(Facts(rank=1), operators=late)
    user = user_of(scope_of(*ranks).profile)
    user.choose("Show all ranks", button="ranks")
    ours, theirs = user.spot("hcom_a", 0), user.spot("hcom_a", 1)
    assert (ours.span_ns, theirs.span_ns) == ((20_000, 80_000), (50_000, 80_000))
    user.search("hcom")
    assert user.page.finder.count.text() == "2 hits"
    user.choose("Pin on every", widget=user.view.headers, at=QPoint(60, user.row("Group g").top_px))
    assert [row.shown.rank for row in user.lanes.pinned] == list(ranks)

    user.choose("Align other ranks", widget=user.canvas, at=user.point_of(ours))
    user.click(user.point_of(theirs))
    assert user.state.selection.rank is ranks[1]
    user.press("L")
    assert theirs.span_ns == (20_000, 50_000)
    user.choose("Align clocks", button="ranks")
    assert user.spot("mm", 1).span_ns[0] == 60 * 10**9


def test_device_lanes_come_first_while_a_slow_trace_is_read(window, qtbot):
    is_read = threading.Event()

    def load(source, table):
        if source.kind == "calls":
            is_read.wait(30)
        text = {"operators": OPERATORS, "calls": CALLS}[source.kind]
        return [Reading({source.kind: frame_of(source.kind, text)})]

    sources = tuple(Source(name, Path(name), (), {name: 1}) for name in ("operators", "calls"))
    window.state.show_page("timeline")
    window.state.add_profiles([scope_of(Rank(Process(Path("run"), sources), None, load)).profile])

    def titles():
        return [row.title for row in window.pages.current.view.lanes.rows]

    try:
        qtbot.waitUntil(lambda: window.pages.current is not None and "Stream 2" in titles())
        page = window.pages.current
        assert page.shows_content
        assert "still being read" in page.note.text()
        page.view.time_range.show(0, 50_000)
    finally:
        is_read.set()
    qtbot.waitUntil(lambda: "CANN calls" in titles())
    assert (page.view.time_range.span, page.note.isVisible()) == ((0, 50_000), False)


def test_a_trace_with_an_event_at_zero_fits_the_rest_and_says_so(user_of, tmp_path):
    events = [
        {"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": ts, "dur": 5}
        for ts in (0, EPOCH_US, EPOCH_US + 10, EPOCH_US + 20)
    ]
    (tmp_path / "trace_view.json").write_text(json.dumps(events))
    user = user_of(open_profiles([tmp_path])[0])
    assert user.time_range.span == pytest.approx((0, 25_000), abs=300)
    (notice,) = user.view.base.notices
    assert (notice.code, user.page.note.text()) == ("stray-times", notice.message)


def test_a_stray_operator_is_flagged_and_a_search_reaches_it(user_of):
    rows = ["0 5 stray", *(f"{EPOCH_US + 10 * n} 5 work" for n in range(3))]
    user = user_of(profile_of(operators="\n".join(["start_us duration_us name", *rows])))
    assert user.time_range.span == pytest.approx((0, 25_000), abs=300)
    assert "1 slice has a stray timestamp" in user.page.note.text()
    user.search("stray")
    user.press("Return")
    assert user.time_range.span[0] <= -EPOCH_US * 1000 <= user.time_range.span[1]


def test_unattributed_tasks_are_labelled(user_of):
    tasks = "start_us duration_us kind stream unattributed \n 0 9 AI_CORE 1 1"
    user = user_of(profile_of(tasks=tasks))
    point = QPointF(user.point_of(user.spot("AI_CORE")))
    assert user.canvas.hover_text(point)[0] == "AI_CORE (unattributed)"
    assert "100.0 % of task time" in user.page.note.text()


def test_names_that_look_like_html_stay_text(user_of):
    name, calls = "<img/src=x><h1>a&b", "start_us duration_us name \n 0 9 {} \n 3 -1 backward"
    calls = frame_of("calls", calls.format(name))
    user = user_of(profile_of(calls=calls.assign(arguments=Text.of(['{"<b>": "<i>"}', "{oops"]))))
    point = user.point_of(user.spot(name))
    user.hover(point)
    user.click(point)
    assert user.section("Arguments").facts.facts == {"<b>": "<i>"}
    labels = [one for one in user.window.findChildren(QLabel) if "<" in one.text()]
    assert {one.textFormat() for one in labels} == {Qt.TextFormat.PlainText}
    user.click(user.point_of(user.spot("backward")))
    assert user.section("SliceFacts").facts.facts["Duration"] == "-1.00 µs"


def test_counter_curves_tell_their_value(user_of):
    samples = (
        "time_us kind series unit value \n 0 frequency Freq MHz 1800 \n 500 frequency Freq MHz 800"
    )
    user = user_of(profile_of(operators=OPERATORS, samples=samples))
    y_px = user.row("Freq").top_px + 12
    high, low = (QPoint(round(user.canvas.x_of(ns)), y_px) for ns in (330_000, 730_000))
    assert user.canvas.hover_text(QPointF(low)) == ("Freq", "800 MHz")
    assert user.colour_at(high) != user.colour_at(low) == theme.LIGHT.panel


def test_a_rank_without_start_times_is_explained(user_of):
    user = user_of(profile_of(operators="duration_us name \n 5 a"))
    assert not user.page.shows_content
    assert "no start times" in user.page.message.text.text()


def test_a_fault_while_painting_is_logged_and_does_not_escape(user_of, monkeypatch, caplog):
    user = user_of(profile_of(operators=OPERATORS))
    monkeypatch.setattr(drawing, "sample_strips", None)
    user.canvas.redraw()
    user.surface.repaint()
    assert "painting the timeline failed" in caplog.text
    caplog.clear()


def test_closing_the_profile_empties_the_page(user_of):
    user = user_of(profile_of(operators=OPERATORS))
    user.click(user.point_of(user.spot("mm")))
    user.state.remove_profile(user.state.profile)
    user.settle()
    assert (user.lanes.rows, user.marks.selected, user.view.base) == ([], None, None)


@pytest.mark.parametrize("name", ["exported/old-timeline-2rank", "constructed/llm-train-2rank"])
def test_real_ranks_shown_together_leave_their_collectives_together(user_of, name):
    user = user_of(open_profiles([corpus(name)])[0])
    user.choose("Show all ranks", button="ranks")
    assert [shown.shift_ns is not None for shown in user.lanes.ranks] == [True, True]
    assert abs(user.lanes.ranks[1].shift_ns) < 100_000  # one host, so one clock
    assert user.titles().count("Device streams") == 2


def test_a_block_points_out_the_call_that_allocated_it_and_not_a_later_namesake(user_of):
    calls = "start_us duration_us name thread \n 10 5 aten::mm 1 \n 100 500 aten::mm 1"
    user = user_of(profile_of(operators=OPERATORS, framework_calls=calls))
    block = Selection(user.view.base.rank, span_ns=(12_000, 900_000), call_name="aten::mm")
    user.state.reveal("timeline", block)
    assert user.marks.named.slice.span_ns == (10_000, 15_000)


def test_communication_is_coloured_by_its_role_and_not_by_its_name(user_of):
    operators = """
        start_us duration_us name                 type                 core    stream
        0        100         allreduceAicpuKernel allreduceAicpuKernel AI_CPU  2
        100      100         allreduce            allreduce            HCCL    -
        200      100         hcomputeNorm         hcomputeNorm         AI_CORE 2
    """
    user = user_of(profile_of(operators=operators))
    names = "allreduceAicpuKernel", "allreduce", "hcomputeNorm"
    colours = [user.colour_at(user.point_of(user.spot(name)) + QPoint(70, 0)) for name in names]
    assert [colour == theme.LIGHT.communication for colour in colours] == [True, True, False]


def test_of_many_streams_only_the_rows_on_the_screen_are_worked_out(user_of, monkeypatch):
    titled = []
    monkeypatch.setattr(rows, "track_title", lambda track: titled.append(track) or "stream")
    numbers = np.arange(5000)
    operators = Frame(start_ns=numbers * 10, duration_ns=numbers * 0 + 8, stream=numbers)
    user = user_of(profile_of(operators=operators))
    user.choose("Merge streams", button="lanes")
    user.state.reveal("timeline", Selection(user.view.base.rank, operator=4000))
    user.settle()
    user.view.grab()
    on_screen = [placed.row.tracks[0].number for placed in user.lanes.rows_between(0, 9999)]
    assert 4000 in on_screen
    assert len(on_screen) <= len(titled) < 300


def test_the_inspector_names_the_module_that_launched_a_kernel(window):
    scope = two_linear_modules()
    show(window, scope.profile)
    window.state.reveal("timeline", Selection(scope.rank, operator=1))
    settle(window)
    assert window.inspector.findChild(Module).path.text() == "Net_0/Linear_1"
