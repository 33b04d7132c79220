"""What tracks are for, and the tracks that some ranks have in place of the usual ones."""

import json

from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.analysis.timeline.search import Query, search
from ascend_viewer.model.sources import Facts
from ascend_viewer.reports.chrome_trace import write_chrome_trace
from ascend_viewer.store.timeline import timeline_of
from tests.support.build import rank_of
from tests.support.timeline import lanes_of, named

OPERATORS = """
    start_us duration_us name   core    stream group
    0        10          a      AI_CORE 1      -
    5        10          b      AI_CORE 2      -
    20       10          c      AI_CORE 3      -
    40       10          hcom_x HCCL    -      128
"""


def test_merged_streams_share_a_lane_except_where_they_run_at_once():
    tasks = "start_us duration_us kind stream \n 0 30 EVENT_WAIT 9"
    timeline = build_timeline(rank_of(operators=OPERATORS, tasks=tasks), merged=True)
    assert [named(timeline, name).lane for name in ("a", "b", "c", "EVENT_WAIT")] == [0, 1, 0, 2]
    streams = [track for track in timeline.tracks if track.kind is TrackKind.STREAM]
    assert [(one.is_merged, one.has_kernels) for one in streams] == [(True, True), (True, False)]


def test_only_very_many_streams_are_merged_unasked_and_never_in_the_export(tmp_path):
    def rank_with(streams):
        rows = (f"{10 * stream} 5 k {stream}" for stream in range(streams))
        return rank_of(operators="\n".join(["start_us duration_us name stream", *rows]))

    assert len(lanes_of(timeline_of(rank_with(24)), TrackKind.STREAM)) == 24
    assert lanes_of(timeline_of(rank_with(25)), TrackKind.STREAM) == {None: [["k"] * 25]}
    write_chrome_trace([rank_with(25)], tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["tid"] for event in events if event["name"] == "k"} == set(range(25))


def test_the_export_keeps_the_vendors_names_for_overlap(tmp_path):
    write_chrome_trace([rank_of(operators=OPERATORS)], tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = {event.get("args", {}).get("name") or event["name"] for event in events}
    assert {"Computing", "Communication", "Communication(Not Overlapped)", "Free"} <= names
    assert not {"Idle", "Exposed communication"} & names


def test_threads_and_groups_have_roles_and_cann_lies_above_python():
    framework = """
        start_us duration_us process thread level    name
        0        9           1       1      python   train.py
        0        9           1       2      operator autograd::engine::evaluate_function:Mm
        0        9           1       3      dequeue  Dequeue@aclnnMm
        0        9           1       4      operator aten::pin_memory
        0        1           1       4      gc       GC
    """
    calls = "start_us duration_us thread name \n 1 1 3 aclnnMm \n 3 1 5 aclDestroyTensorDesc"
    facts = Facts(group_roles={"128": "pp"})
    rank = rank_of(facts, operators=OPERATORS, framework_calls=framework, calls=calls)
    tracks = build_timeline(rank).tracks
    assert [(t.kind.name, t.number, t.role) for t in tracks if t.kind.is_on_host] == [
        ("CANN", 3, "queue"),
        ("CANN", 5, "release"),
        ("FRAMEWORK", 2, "backward"),
        ("FRAMEWORK", 3, "queue"),
        ("FRAMEWORK", 4, None),
        ("PYTHON", 1, "main"),
    ]
    assert [t.role for t in tracks if t.kind is TrackKind.COLLECTIVES] == ["pp"]


def test_flat_and_duplicate_counters_are_set_apart_with_their_points():
    curves = {"a": (5, 5), "b": (1, 2), "c": (1, 2), "d": (1, 3), "e": (5, 5)}
    rows = (f"{t} memory {name} B {v[t]}" for t in (0, 1) for name, v in curves.items())
    timeline = build_timeline(rank_of(samples="\n".join(["time_us kind series unit value", *rows])))
    assert [(t.name, t.kind is TrackKind.SPARE_CURVE, t.role) for t in timeline.tracks] == [
        ("b", False, None),
        ("d", False, None),
        ("a", True, None),
        ("c", True, "b"),
        ("e", True, None),
    ]
    assert {t.name: tuple(timeline.points["value"][t.points]) for t in timeline.tracks} == curves


def test_a_span_needs_only_the_lanes_down_to_its_deepest_slice():
    calls = "start_us duration_us thread \n 0 50 1 \n 1 9 1 \n 2 3 1 \n 60 9 2 \n 61 2 2"
    timeline = build_timeline(rank_of(calls=calls))
    spans = (0, 70_000), (6000, 20_000), (20_000, 60_500)
    assert [timeline.depths_in(timeline.tracks, *s) for s in spans] == [[3, 2], [2, 0], [1, 1]]


def test_of_too_many_hits_the_longest_are_listed_and_all_are_added_up():
    calls = "start_us duration_us name \n 0 5 a \n 10 1 a \n 20 9 b \n 30 7 a"
    hits = search(build_timeline(rank_of(calls=calls)), Query("a"))
    numbers, total_ns = hits.longest(2)
    assert (numbers.tolist(), total_ns) == ([0, 3], 13_000)
