import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.timeline.building import build_operator_timeline, build_timeline
from ascend_viewer.analysis.timeline.lanes import Origin, TrackKind
from ascend_viewer.analysis.timeline.stacking import MAX_DEPTH, stack
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import rank_of
from tests.support.corpus import corpus
from tests.support.timeline import EPOCH_US, all_slices, lanes_of

OPERATORS = """
    start_us duration_us name   type   core    stream group
    10       5           mm_1   MatMul AI_CORE 2      -
    20       10          hcom_a hcom   HCCL    -      271
    25       2           add_1  Add    AI_CORE 3      -
    40       5           mm_2   MatMul AI_CORE 2      -
"""


def notices(timeline):
    return {notice.code: notice.count for notice in timeline.notices}


def test_a_lone_operator_list_gives_streams_collectives_and_overlap():
    timeline = build_operator_timeline(rank_of(operators=OPERATORS))
    assert lanes_of(timeline, TrackKind.STREAM) == {2: [["mm_1", "mm_2"]], 3: [["add_1"]]}
    assert lanes_of(timeline, TrackKind.COLLECTIVES) == {"271": [["hcom_a"]]}
    spans = {
        track.name: [s.span_ns for s in all_slices(timeline) if s.track is track]
        for track in timeline.tracks
        if track.kind is TrackKind.OVERLAP
    }
    assert spans["Exposed communication"] == [(20_000, 25_000), (27_000, 30_000)]
    assert spans["Idle"] == [(15_000, 20_000), (30_000, 40_000)]
    assert timeline.extent_ns == (10_000, 45_000)


def test_a_kernel_known_as_task_and_operator_is_drawn_once_under_the_operators_name():
    tasks = """
        start_us duration_us name   kind       stream
        9.9      0.02        -      EVENT_WAIT 2
        10.25    5           kernel AI_CORE    2
        10       5           other  AI_CORE    7
        40       5           kernel AI_CORE    2
    """
    timeline = build_timeline(rank_of(operators=OPERATORS, tasks=tasks))
    assert lanes_of(timeline, TrackKind.STREAM) == {
        2: [["EVENT_WAIT", "mm_1", "mm_2"]],
        3: [["add_1"]],
        7: [["other"]],
    }


def test_an_operator_without_a_stream_takes_its_tasks():
    rank = rank_of(
        operators="start_us duration_us name \n 10 5 a \n 30 5 b",
        tasks="start_us duration_us name stream \n 10 5 a 4",
    )
    assert lanes_of(build_timeline(rank), TrackKind.STREAM) == {None: [["b"]], 4: [["a"]]}


def test_calls_stack_by_depth_and_a_partial_overlap_takes_the_next_lane():
    calls = """
        start_us duration_us name    thread level
        2        3           inner   1      runtime
        0        10          outer   1      acl
        0        1           first   1      node
        8        5           crosses 1      acl
        20       0           instant 1      acl
        1        1           away    2      acl
        0        30          mine    1      user
    """
    timeline = build_timeline(rank_of(calls=calls))
    assert lanes_of(timeline, TrackKind.CANN) == {
        1: [["outer", "instant"], ["first", "inner", "crosses"]],
        2: [["away"]],
    }
    assert lanes_of(timeline, TrackKind.USER) == {1: [["mine"]]}


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 25)), min_size=1, max_size=40))
def test_any_slices_are_stacked_without_overlap_and_below_those_that_hold_them(pairs):
    spans = sorted(
        ((start, start + length) for start, length in pairs), key=lambda s: (s[0], -s[1])
    )
    start_ns, end_ns = np.array(spans).T
    lanes = stack(start_ns, end_ns)
    depths = {position: depth for depth, lane in enumerate(lanes) for position in lane}
    assert sorted(np.concatenate(lanes)) == list(range(len(spans)))
    for lane in lanes:
        assert (start_ns[lane][1:] >= end_ns[lane][:-1]).all()
    for inner, (start, end) in enumerate(spans):
        holders = [i for i in range(inner) if start < end <= spans[i][1]]
        assert all(depths[holder] < depths[inner] for holder in holders)


def test_a_long_chain_of_overlaps_needs_only_two_lanes():
    start_ns = np.arange(10_000) * 10
    assert [len(lane) for lane in stack(start_ns, start_ns + 15)] == [5000, 5000]


def test_what_cannot_be_drawn_as_it_is_gets_counted():
    rows = ["- 5 untimed", "1 -3 backward", "2 - endless", *["10 5 twin"] * (MAX_DEPTH + 2)]
    timeline = build_timeline(rank_of(calls="\n".join(["start_us duration_us name", *rows])))
    assert notices(timeline) == {
        "timeline-no-start": 1,
        "timeline-no-duration": 2,
        "timeline-too-deep": 2,
    }
    assert all_slices(timeline)[0].span_ns == (1000, 1000)
    assert all(notice.message for notice in timeline.notices)


@pytest.mark.parametrize(
    ("first_us", "stray_us"), [(EPOCH_US, 0), (90 * 10**6, 0), (10**6, EPOCH_US)]
)
def test_a_stray_timestamp_is_flagged_and_left_out_of_the_fit(first_us, stray_us):
    rows = [f"{start} 5 call" for start in (stray_us, first_us, first_us + 10, first_us + 20)]
    timeline = build_timeline(rank_of(calls="\n".join(["start_us duration_us name", *rows])))
    assert timeline.extent_ns == (first_us * 1000, (first_us + 25) * 1000)
    assert notices(timeline) == {"timeline-strays": 1}
    assert len(timeline) == 4


def test_a_trace_that_starts_at_zero_or_pauses_for_minutes_has_no_strays():
    calls = "start_us duration_us name \n 0 5 a \n 900 1 b \n 901 1 c \n 600000000 1 d"
    assert notices(build_timeline(rank_of(calls=calls))) == {}


def test_tasks_without_a_host_record_are_kept_and_their_share_is_told():
    tasks = """
        start_us duration_us name kind    stream unattributed
        0        30          a    AI_CORE 1      0
        40       10          -    AI_CORE 1      1
    """
    timeline = build_timeline(rank_of(tasks=tasks))
    assert [found.origin for found in all_slices(timeline)] == [Origin.TASK, Origin.UNATTRIBUTED]
    assert "1 device task (25.0 % of task time)" in timeline.notices[0].message


def test_a_rank_without_start_times_has_no_span():
    timeline = build_timeline(rank_of(operators="duration_us name \n 5 a"))
    assert (len(timeline), timeline.extent_ns) == (0, None)


@pytest.mark.parametrize(
    "name",
    [
        "exported/cnn-2rank-l0",
        "exported/cnn-2rank-l2",
        "exported/cnn-2rank-db-l2",
        "exported/old-timeline-2rank",
        "constructed/graph-mode",
        "raw/910b-add-pypto-mix-aicpu-l0",
    ],
)
def test_real_kernels_appear_once(name):
    rank = open_profiles([corpus(name)])[0].ranks[0]
    slices = all_slices(build_timeline(rank))
    rows = [found.row for found in slices if found.origin is Origin.OPERATOR]
    assert sorted(rows) == list(range(len(rank.operators)))
    kernel_names = set(rank.operators["name"][~rank.operators["is_communication"]].tolist())
    assert not kernel_names & {found.name for found in slices if found.origin is Origin.TASK}
