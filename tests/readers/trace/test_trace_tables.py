import json
from collections import Counter

import pytest

from ascend_viewer.reports.chrome_trace import write_chrome_trace
from ascend_viewer.store.profiles import open_profiles
from tests.support.traces import (
    CANN,
    EPOCH_US,
    HARDWARE,
    HCCL,
    OVERLAP,
    PROCESS,
    counts_of,
    event,
    named,
    pid,
    rank_in,
    ranks_in,
    rows_of,
    task,
    write_trace,
)

COLLECTIVE = "hcom_allReduce__271_0_1"
SHAPED = {"Input Dims": "2,3;\r\n3", "Input type": "float;\r\nfloat", "Call stack": "a.py;\r\nb.py"}
COPY = {"task type": "Memcpy", "src rank": 0, "dst rank": 1, "size(Byte)": 64, "link type": "HCCS"}
EVENTS = [
    event("X", "ProfilerStep#4", PROCESS, 1, 0, dur=20, cat="cpu_op", args={"Fwd thread id": 0}),
    event("X", "aten::add", PROCESS, 1, 100, dur=0.5, cat="cpu_op", args=SHAPED),
    event("X", "Enqueue", PROCESS, 1, 200, dur=0.1, cat="enqueue", args={"correlation_id": 9}),
    event("X", "Node@launch", CANN, 2, 900, dur=0.1, args={"item_id": "Add"}),
    event("X", "AscendCL@aclrtMemcpy", CANN, 2, 300, dur=0.2, args={"item_id": "0"}),
    task("Mul", 2001, 1.001, "KERNEL_AIVEC"),
    task("Add", 1001, 1.0),
    task("EVENT_WAIT", 3500, 0, "EVENT_WAIT_SQE"),
    task("KERNEL_AICORE", 4000, 1, "KERNEL_AICORE"),
    task("AivKernel", 6000, 3, "AI_VECTOR_CORE"),
    event("X", COLLECTIVE, HCCL, 0, 6000, dur=3, args={"alg_type": "RING"}),
    event("X", "Memcpy", HCCL, 1, 6500, dur=2, args=COPY),
    event("X", "Computing", OVERLAP, 0, 1001, dur=2),
    event("s", "a", CANN, 2, 900, cat="HostToDevice", id=2**64 + 1),
    event("s", "b", CANN, 2, 950, cat="HostToDevice", id=2**64 + 2),
    event("f", "b", HARDWARE, 5, 2001, cat="HostToDevice", id=str(2**64 + 2)),
    event("f", "a", HARDWARE, 5, 1001, cat="HostToDevice", id=2**64 + 1),
    event("f", "c", HARDWARE, 5, 4000, cat="HostToDevice", id=2**64 + 3),
    event("s", "d", PROCESS, 1, 100, cat="async_npu", id=2**64 + 1),
    event("f", "d", HCCL, 0, 6000, cat="async_npu", id=2**64 + 1),
    event("C", "AI Core Freq", pid(14, 2), 0, 0, args={"MHz": 1800}),
    event("C", "APP/Memory", pid(16, 2), 0, 1, args={"KB": 2}),
    event("C", "HBM", pid(17, 2), 0, 2, args={"Read(MB/s)": 1.5, "Write(MB/s)": 2, "note": "x"}),
]
METADATA = [
    *named(PROCESS, "Python", "CPU"),
    *named(CANN, "CANN", "CPU"),
    *named(HARDWARE, "Ascend Hardware"),
    *named(HCCL, "Communication", threads={0: "Group 0 Communication", 1: "Plane 3"}),
    *named(OVERLAP, "Overlap Analysis"),
]
OPERATORS = [
    ("Add", None, "AI_CORE", 1001, 1000, 0),
    ("Mul", None, "AI_VECTOR_CORE", 2001, 1001, 0),
    (COLLECTIVE, "hcom_allReduce_", "COMMUNICATION", 6000, 3000, 2998),
]


def operators_of(rank):
    return rows_of(rank, "operators", "name", "type", "core", "start_ns", "duration_ns", "wait_ns")


@pytest.fixture(scope="module", params=["metadata last", "indented", "metadata lost"])
def rank(request, tmp_path_factory):
    events = EVENTS if request.param == "metadata lost" else EVENTS + METADATA
    file = tmp_path_factory.mktemp("trace") / "任意 name.txt"
    return rank_in(write_trace(file, events, indent=1 if request.param == "indented" else None))


def test_operators_are_the_named_kernels_and_each_collective_once(rank):
    assert operators_of(rank) == OPERATORS
    assert (rank.device, rank.facts.process) == (2, PROCESS)


def test_tasks_include_control_and_unattributed_ones(rank):
    assert rows_of(rank, "tasks", "name", "stream", "task", "model", "unattributed")[2:4] == [
        ("EVENT_WAIT", 5, 7, None, False),
        ("KERNEL_AICORE", 5, 7, None, True),
    ]
    assert json.loads(rank.table("tasks")["arguments"][0])["Task Type"] == "AI_CORE"


def test_host_calls(rank):
    assert rows_of(rank, "calls", "level", "name", "item", "process", "thread") == [
        ("node", "launch", "Add", PROCESS, 2),
        ("acl", "aclrtMemcpy", None, PROCESS, 2),
    ]
    columns = ("level", "input_shapes", "input_types", "stack", "correlation")
    assert rows_of(rank, "framework_calls", *columns)[1:] == [
        ("operator", "2,3;3", "float;float", "a.py\nb.py", None),
        ("enqueue", None, None, None, 9),
    ]
    assert rows_of(rank, "steps", "step", "duration_ns", "on_host") == [(4, 20_000, True)]


def test_flows_pair_on_ids_that_no_number_type_holds(rank):
    assert rows_of(rank, "flows", "kind", "from_ns", "from_thread", "to_ns", "to_stream") == [
        ("launch", 900, 2, 1001, 5),
        ("launch", 950, 2, 2001, 5),
        ("origin", 100, 1, 6000, None),
    ]
    assert counts_of(rank) == {"trace-one-ended-flows": 1, "collectives-repeated": 1}


def test_transfers_know_their_collective(rank):
    columns = ("collective", "group", "target_rank", "link", "bytes", "transit_ns")
    assert rows_of(rank, "transfers", *columns) == [(COLLECTIVE, "271", 1, "HCCS", 64, 2000)]


def test_an_rdma_send_is_in_transit_for_as_long_as_its_bandwidth_says(tmp_path):
    sent = COPY | {"transport type": "RDMA", "link type": "ROCE", "bandwidth(GB/s)": 0.008}
    events = [*METADATA, event("X", "RDMASend", HCCL, 1, 0, dur=0.3, args=sent)]
    rank = rank_in(write_trace(tmp_path / "t.json", events))
    assert rows_of(rank, "transfers", "link", "plane", "transit_ns") == [("RDMA", 3, 8000)]


def test_an_exported_trace_reads_back(demo, tmp_path):
    original = open_profiles([demo])[0].ranks[0]
    write_chrome_trace([original], tmp_path / "t.json")
    rank = rank_in(tmp_path / "t.json")
    columns = ("operators", "name", "type", "duration_ns")
    assert Counter(rows_of(rank, *columns)) == Counter(rows_of(original, *columns))
    assert len(rank.table("calls")) == len(original.table("calls"))


def test_counters(rank):
    assert rows_of(rank, "samples", "kind", "series", "unit", "value") == [
        ("frequency", "AI Core Freq", "MHz", 1800),
        ("memory", "APP reserved", "bytes", 2048),
        ("other", "HBM Read(MB/s)", "MB/s", 1.5),
        ("other", "HBM Write(MB/s)", "MB/s", 2),
    ]


def test_the_vendors_overlap_slices_are_dropped(rank):
    assert len(rank.table("events")) == 0


def test_any_chrome_trace_becomes_events(tmp_path):
    events = [
        {"ph": "M", "name": "thread_name", "pid": "gpu", "tid": 1, "args": {"name": "main"}},
        {"ph": "E", "pid": "gpu", "tid": 1, "ts": 0},
        {"ph": "B", "name": "outer", "pid": "gpu", "tid": 1, "ts": 1},
        {"ph": "B", "name": "inner", "pid": "gpu", "tid": 1, "ts": 2},
        {"ph": "E", "pid": "gpu", "tid": 1, "ts": 3},
        {"ph": "E", "pid": "gpu", "tid": 1, "ts": 5.5},
        {"ph": "b", "name": "request", "pid": "gpu", "tid": 2, "ts": 1, "id": "0x1"},
        {"ph": "e", "name": "request", "pid": "gpu", "tid": 3, "ts": 4, "id": "0x1"},
        {"ph": "i", "name": "mark", "pid": 8, "tid": "stream 7", "ts": 4},
        {"ph": "X", "name": "first", "pid": 8, "tid": 1, "ts": 0, "dur": "2", "args": None},
        {"ph": "O", "name": "snapshot", "pid": 8, "ts": 4},
    ]
    rank = rank_in(write_trace(tmp_path / "t.json", {"schemaVersion": 1, "traceEvents": events}))
    assert set(rows_of(rank, "events", "process", "thread", "name", "start_ns", "duration_ns")) == {
        ("gpu", "main", "outer", 1000, 4500),
        ("gpu", "main", "inner", 2000, 1000),
        ("gpu", "2", "request", 1000, 3000),
        ("8", "stream 7", "mark", 4000, 0),
        ("8", "1", "first", 0, 2000),
    }
    assert counts_of(rank) == {"trace-unmatched-halves": 1, "trace-unsupported-events": 1}


def test_strays_and_negative_durations_are_counted(tmp_path):
    odd = [task("Stray", 0) | {"ts": 0}, task("Back", 10, -1), task("Never", 0) | {"ts": "N/A"}]
    rank = rank_in(write_trace(tmp_path / "t.json", METADATA + odd + EVENTS))
    assert operators_of(rank)[0] == ("Stray", None, "AI_CORE", None, 1000, None)
    assert [row[:5] for row in operators_of(rank)[1:]] == [row[:5] for row in OPERATORS]
    assert counts_of(rank) == {
        "collectives-repeated": 1,
        "stray-operators": 1,
        "stray-times": 1,
        "untimed-records": 2,
        "trace-one-ended-flows": 1,
    }
    assert rank.facts.capture_start_ns == EPOCH_US * 1000


def test_each_device_of_a_file_is_a_rank_with_all_the_host_calls(tmp_path):
    other = [*named(pid(13, 3), "Ascend Hardware", "NPU 3"), task("Sub", 5, pid=pid(13, 3))]
    first, second = ranks_in(write_trace(tmp_path / "t.json", EVENTS + METADATA + other))
    assert (first.device, operators_of(first)) == (2, OPERATORS)
    assert (second.device, rows_of(second, "operators", "name")) == (3, [("Sub",)])
    assert len(first.table("calls")) == len(second.table("calls")) == 2


def test_the_slices_of_an_export_are_one_source(tmp_path):
    write_trace(tmp_path / "msprof_slice_0_20260101120000.json", EVENTS[:14])
    write_trace(tmp_path / "msprof_slice_1_20260101120002.json", EVENTS[14:] + METADATA)
    rank = rank_in(tmp_path)
    assert operators_of(rank) == OPERATORS
    assert len(rank.table("flows")) == 3


def test_iterations_are_joined_and_their_extracts_not_counted_again(tmp_path):
    for number in (1, 2, 10):
        events = [*named(3, "Ascend Hardware", "NPU", {9: "Step Trace(Model ID:2)"})]
        events.append({**task("Conv", 0, pid=3), "ts": 5000.25 + 10 * number})
        write_trace(tmp_path / f"task_time_1_2_{number}.json", events)
        events.append(
            events[-1] | {"name": f"Iteration {number}", "cat": "Iteration Time", "tid": 9}
        )
        write_trace(tmp_path / f"msprof_1_2_{number}.json", events)
    rank = rank_in(tmp_path)
    assert rows_of(rank, "operators", "start_ns") == [(5010250,), (5020250,), (5100250,)]
    assert rows_of(rank, "steps", "step", "model") == [(1, 2), (2, 2), (10, 2)]
    assert rank.device == 1


def test_two_unrelated_traces_in_one_folder_are_two_profiles(tmp_path):
    write_trace(tmp_path / "a.json", [task("Early", 0)])
    write_trace(tmp_path / "b.json", [task("Late", 10**14)])
    names = [rows_of(p.ranks[0], "operators", "name") for p in open_profiles([tmp_path])]
    assert names == [[("Early",)], [("Late",)]]


def test_a_trace_serves_a_rank_whose_device_came_from_a_csv(tmp_path):
    folder = tmp_path / "ASCEND_PROFILER_OUTPUT"
    write_trace(folder / "trace_view.json", EVENTS + METADATA)
    (folder / "kernel_details.csv").write_text(
        f"Device_id,Name,Type,Start Time(us),Duration(us)\n6,Add,Add,{EPOCH_US + 1}.001,1\n"
    )
    rank = rank_in(tmp_path)
    assert (rank.device, len(rank.operators), len(rank.table("tasks"))) == (6, 1, 5)


def test_a_trace_without_events_says_so(tmp_path):
    assert counts_of(rank_in(write_trace(tmp_path / "t.json", METADATA))) == {"trace-empty": None}
