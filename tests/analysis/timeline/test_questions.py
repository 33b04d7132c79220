"""Search, range statistics, arrows and alignment."""

import json

import pytest

from ascend_viewer.analysis.communication.clocks import clock_shifts_ns
from ascend_viewer.analysis.timeline.arrows import arrows_of, call_stack
from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.analysis.timeline.ranges import Chosen, range_statistics, self_time_ns
from ascend_viewer.analysis.timeline.search import Query, search
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import rank_of
from tests.support.timeline import EPOCH_US, named

CALLS = """
    start_us duration_us name    thread level
    0        100         Outer   1      acl
    10       20          copy    1      runtime
    40       20          copy    1      runtime
    45       5           copy_5% 1      runtime
    20       30          copy    2      runtime
"""


@pytest.mark.parametrize(
    ("query", "count"),
    [
        (Query("COPY"), 4),
        (Query("COPY", match_case=True), 0),
        (Query("outer", whole_name=True), 1),
        (Query("copy", whole_name=True), 3),
        (Query("copy_5%", whole_name=True), 1),
        (Query("c%", whole_name=True), 0),
        (Query(".*"), 0),
    ],
)
def test_a_search_is_literal(query, count):
    assert len(search(build_timeline(rank_of(calls=CALLS)), query)) == count


@pytest.mark.parametrize("piece_slices", [1, 2, 1000])
def test_a_range_gives_wall_self_and_union_time_inside_it(monkeypatch, piece_slices):
    monkeypatch.setattr("ascend_viewer.analysis.timeline.ranges.PIECE_SLICES", piece_slices)
    timeline = build_timeline(rank_of(calls=CALLS))
    found = range_statistics([Chosen(timeline, timeline.tracks)], 15_000, 55_000)
    rows = map(found.by_name.row, range(len(found.by_name)))
    figures = {r["name"]: (r["count"], r["total_ns"], r["self_ns"], r["union_ns"]) for r in rows}
    assert figures == {
        "Outer": (1, 40_000, 10_000, 40_000),
        "copy": (3, 60_000, 55_000, 40_000),
        "copy_5%": (1, 5000, 5000, 5000),
    }
    assert (found.slice_count, found.sum_ns, found.union_ns) == (5, 105_000, 40_000)
    assert self_time_ns(timeline, named(timeline, "Outer")) == 60_000
    assert range_statistics([Chosen(timeline, timeline.tracks)], 200_000, 300_000).slice_count == 0


def test_a_kernel_leads_to_its_callers_and_they_lead_back():
    rank = rank_of(
        operators="start_us duration_us name stream \n 100 5 kernel 2",
        calls="start_us duration_us name thread level \n 50 10 launch 8 node",
        framework_calls="""
            start_us duration_us name    thread level    correlation
            0        40          main    7      python   -
            5        30          forward 7      python   -
            10       20          aten    7      operator -
            15       2           Enqueue 7      enqueue  1
            45       20          Dequeue 8      dequeue  1
        """,
        flows="""
            to_us to_thread to_stream from_us from_thread kind
            100   -         2         52      8           launch
            45    8         -         15      7           queue
            300   -         2         250     8           launch
        """,
    )
    timeline = build_timeline(rank)

    def arrows(name):
        arrows = arrows_of(rank, timeline, named(timeline, name))
        return [(arrow.source.name, arrow.target.name) for arrow in arrows]

    assert arrows("kernel") == [("launch", "kernel"), ("aten", "kernel")]
    assert arrows("launch") == [("launch", "kernel")]
    assert arrows("aten") == [("aten", "kernel")]
    assert arrows("Dequeue") == [("Enqueue", "Dequeue"), ("Dequeue", "kernel")]
    assert call_stack(rank, timeline, named(timeline, "aten")) == ["forward", "main"]


def test_neighbours_at_wall_clock_times_keep_their_own_arrows(tmp_path):
    """As doubles, these starts and these ids would be equal."""
    events = [
        {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}
        for pid, name in ((1, "CANN"), (2, "Ascend Hardware"))
    ]
    for n in range(2):
        host = {"pid": 1, "tid": 9, "ts": f"{EPOCH_US + n}.000"}
        device = {"pid": 2, "tid": 3, "ts": f"{EPOCH_US + 5}.{n}00"}
        flow = {"cat": "HostToDevice", "name": "flow", "id": 2**53 + n}
        events += [
            {"ph": "X", "name": f"Node@launch{n}", "dur": 0.5, **host},
            {"ph": "X", "name": f"k{n}", "dur": 0.1, "args": {"Task Type": "AI_CORE"}, **device},
            {"ph": "s", **flow, **host},
            {"ph": "f", **flow, **device},
        ]
    (tmp_path / "trace_view.json").write_text(json.dumps(events))
    rank = open_profiles([tmp_path])[0].ranks[0]
    timeline = build_timeline(rank)
    first, second = named(timeline, "k0"), named(timeline, "k1")
    assert (first.lane, first.end_ns) == (second.lane, second.start_ns)
    assert first.track.kind is TrackKind.STREAM
    callers = [arrows_of(rank, timeline, kernel)[0].source.name for kernel in (first, second)]
    assert callers == ["launch0", "launch1"]


def collectives(ends_us, group="g", first_number=0, wait_us=5):
    rows = (
        f"{end_us - wait_us} {wait_us} hcom_allReduce__1_{first_number + n}_1 HCCL {group}"
        for n, end_us in enumerate(ends_us)
    )
    return "\n".join(rows)


def rank_with(*parts):
    return rank_of(operators="\n".join(["start_us duration_us name core group", *parts]))


ENDS_US = [100, 230, 300, 520, 590, 800]
MINUTE_US = 60 * 10**6


def test_ranks_a_minute_apart_align_on_ends_by_order_not_by_number():
    late = collectives([end + MINUTE_US for end in ENDS_US], first_number=1, wait_us=40)
    ranks = [rank_with(collectives(ENDS_US)), rank_with(late)]
    assert clock_shifts_ns(ranks) == [0, -MINUTE_US * 1000]


def test_a_capture_that_began_one_collective_later_still_aligns():
    ranks = [rank_with(collectives(ENDS_US)), rank_with(collectives([e + 7 for e in ENDS_US[1:]]))]
    assert clock_shifts_ns(ranks) == [0, -7000]


def test_alignment_passes_through_a_rank_in_both_groups():
    ranks = [
        rank_with(collectives([100], "a")),
        rank_with(collectives([530], "b")),
        rank_with(collectives([110], "a"), collectives([510], "b")),
        rank_with(collectives([100], "c")),
    ]
    assert clock_shifts_ns(ranks) == [0, -30_000, -10_000, None]
