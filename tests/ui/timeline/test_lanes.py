"""Which lanes get the room, and the tables under them."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from ascend_viewer.analysis.timeline.pixels import Columns
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.sources import Facts
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.ui.pages.timeline.drawing import sample_strips
from ascend_viewer.ui.pages.timeline.rows import LANE_PX, LINE_PX
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.window import click_row

OPERATORS = """
    start_us duration_us name                 type          core    stream group
    0        40          mm_1                 MatMul        AI_CORE 2      -
    100      0.1         mm_2                 MatMul        AI_CORE 3      -
    200      100         hcom_allReduce_1     allReduce     HCCL    -      128
    400      100         hcom_allGather_1     allGather     HCCL    -      128
    600      100         hcom_reduceScatter_1 reduceScatter HCCL    -      128
    800      100         hcom_allGather_2     allGather     HCCL    -      7
"""
FRAMEWORK = """
    start_us duration_us name     level    process thread
    0        900         forward  operator 1       1
    10       20          aten::mm operator 1       1
    0        900         train.py python   1       1
"""
SAMPLES = """
    time_us kind   series unit  value
    0       memory PTA    bytes 1
    0       memory PTA+GE bytes 1
    0       memory HCCL   bytes 7
    900     memory PTA    bytes 2
    900     memory PTA+GE bytes 2
"""


def profile(**tables):
    facts = Facts(group_roles={"128": "pp"})
    return scope_of(rank_of(facts, operators=OPERATORS, **tables)).profile


def column(table, key):
    return table.table.data[key][table.view.rows].tolist()


def test_kernels_get_the_height_and_spare_counters_fold_away(user_of):
    user = user_of(profile(samples=SAMPLES))
    assert user.titles() == [
        *("Device streams", "Stream 2", "Stream 3", "Communication", "128 (pp)", "Group 007"),
        *("Device activity", "Computing", "Communication", "Exposed communication", "Idle"),
        *("Counters", "PTA", "Constant or duplicate"),
    ]
    assert user.row("Stream 2").row.height_px > 2 * LINE_PX
    user.click(QPoint(60, user.row("Constant or duplicate").top_px + 9), user.view.headers)
    assert user.titles()[-2:] == ["PTA+GE", "HCCL"]


def test_the_plot_has_three_quarters_of_a_laptops_width(user_of):
    user = user_of(profile())
    user.window.resize(1366, 768)
    user.settle()
    assert user.window.width() == 1366
    assert user.surface.width() >= 0.75 * 1366


def test_collectives_are_coloured_by_kind(user_of):
    user = user_of(profile())
    names = "allReduce_1", "reduceScatter_1", "allGather_1", "allGather_2"
    points = (user.point_of(user.spot(f"hcom_{name}")) + QPoint(0, 7) for name in names)
    colours = list(map(user.colour_at, points))
    assert len(set(colours)) == 3
    assert colours[2] == colours[3]


def test_a_thread_gives_up_the_lanes_that_the_view_does_not_need(user_of, qtbot):
    user = user_of(profile(framework_calls=FRAMEWORK))
    assert user.row("Main · 1").row.height_px == LINE_PX + LANE_PX
    user.time_range.show(500_000, 600_000)
    qtbot.waitUntil(lambda: user.row("Main · 1").row.height_px == LINE_PX)
    assert user.row("Stream 2").row.height_px == LINE_PX
    point = user.point_of(user.spot("aten::mm"))
    assert user.canvas.spot_at(QPointF(point)).slice.name == "aten::mm"


def test_merged_streams_keep_the_selection_and_tell_a_kernels_stream(user_of):
    user = user_of(profile())
    user.click(user.point_of(user.spot("mm_1")))
    user.choose("Merge streams", button="lanes")
    assert user.titles()[:3] == ["Device streams", "All kernels", "Communication"]
    assert user.marks.selected == user.spot("mm_1")
    assert user.canvas.hover_text(QPointF(user.point_of(user.spot("mm_2"))))[1].endswith("Stream 3")
    user.choose("Reset lanes", button="lanes")
    assert "Stream 3" in user.titles()


def test_a_lanes_shade_is_how_busy_it_is_but_a_lone_slice_stands_out(user_of):
    start_ns = np.append(np.arange(20_000) * 100, 2_500_000)
    duration_ns = np.where(start_ns < 1_000_000, 95, 5)
    operators = Frame(start_ns=start_ns, duration_ns=duration_ns)
    user = user_of(scope_of(rank_of(operators=operators)).profile)
    lanes = [user.row(title).row.strips[0].lane for title in ("Unknown stream", "Idle")]
    stream, idle = sample_strips(user.view.base, lanes, Columns(0, 0, 3e6, 300)).argb >> 24
    assert idle[5:95].max() < 35 < 230 < idle[105:195].min()
    assert stream[105:195].max() < 80 < 230 < stream[5:95].min()
    assert stream[249:252].max() > 200


def test_a_double_click_zooms_to_the_slice_although_the_inspector_opens(user_of):
    user = user_of(profile())
    point = user.point_of(user.spot("hcom_allGather_2"))
    user.click(point)
    QTest.mouseDClick(user.surface, Qt.MouseButton.LeftButton, pos=point)
    assert user.time_range.width_ns == 125_000


def test_a_mostly_busy_stretch_is_nearly_blank_in_the_idle_lane(user_of):
    user = user_of(open_profiles([corpus("exported/llm-infer-longcat")])[0])
    shown, lanes = user.view.base, [user.row(t).row.strips[0].lane for t in ("Idle", "Computing")]
    argb = sample_strips(shown, lanes, Columns(shown.zero_ns, 18e6, 25e6, 100)).argb
    idle, computing = np.mean(argb >> 24, axis=1) / 255
    assert idle < 0.13  # 5% of this time is idle
    assert computing > 0.8


def test_a_search_lists_and_adds_up_its_hits_and_zooms_only_when_asked(user_of):
    user = user_of(profile(framework_calls=FRAMEWORK))
    table = user.page.hit_table
    user.search("mm_")
    assert table.heading.text() == "2 hits, 40.10 µs in total"
    assert column(table, "lane") == ["Stream 2", "Stream 3"]
    assert column(table, "duration") == [40_000, 100]
    user.press("Return")
    user.press("Return")
    assert (user.state.selection.title, table.selected_rows.tolist()) == ("mm_2", [1])
    click_row(user.window, table, 0)
    assert user.state.selection.title == "mm_1"
    assert user.time_range.shows_all
    click_row(user.window, table, 1, double=True)
    assert user.time_range.width_ns == 125
    user.search("")
    assert not user.page.drawer.isVisible()


def test_a_range_counts_the_device_unless_other_lanes_are_chosen(user_of):
    user = user_of(profile(framework_calls=FRAMEWORK))
    panel = user.page.range_panel
    user.state.change_scope(range_ns=(0, 250_000))
    user.settle()
    assert column(panel, "name") == ["hcom_allReduce_1", "mm_1", "mm_2"]
    user.count_lanes("Python stacks")
    assert column(panel, "wallTime") == [250_000]
    user.count_lanes("Device streams › Stream 3")
    assert column(panel, "name") == ["mm_2"]

    user.page.selector.select_range((0, 50_000), frozenset(row.key for row in user.lanes.rows))
    user.settle()
    assert column(panel, "name") == ["mm_1"]
    user.count_lanes("Host lanes that you dragged over")
    assert set(column(panel, "name")) == {"forward", "aten::mm", "train.py"}
