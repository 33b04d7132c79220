"""Rules of the Chrome trace format, and of the vendor's writer."""

import json

import pytest

from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.readers.trace import stream
from tests.support.corpus import corpus
from tests.support.traces import (
    HARDWARE,
    HCCL,
    counts_of,
    event,
    named,
    pid,
    rank_in,
    rows_of,
    task,
    write_trace,
)


@pytest.fixture
def read(tmp_path):
    return lambda *events: rank_in(write_trace(tmp_path / "t.json", events))


def test_tasks_that_the_ai_cpu_queued_are_timed_by_their_handshake(read):
    def sent(ns, size, dur=1):
        args = {"task type": "RDMASend", "transport type": "RDMA", "size(Byte)": size}
        args |= {"duration estimated(us)": 0.0, "bandwidth(GB/s)": 3710.0}
        return event("X", "RDMASend", HCCL, 1, ns, dur=dur, args=args)

    lanes = {0: "Group 5862276114690318097 Aicpu Communication", 1: "Plane 0"}
    first, second = (f"MatmulAllReduceMc2AicpuKernel_097_{index}_1" for index in (0, 1))
    rank = read(
        *named(HCCL, "Communication", threads=lanes),
        event("X", first, HCCL, 0, 0, dur=50, args={"count": 2**32 - 1}),
        event("X", second, HCCL, 0, 51_000, dur=9, args={"count": 2**32 - 1}),
        *(sent(2000 * place, 4 if place else 8000) for place in range(5)),
        event("X", "Notify_Wait", HCCL, 1, 10_000, dur=45, args={"task type": "Notify_Wait"}),
    )
    assert rows_of(rank, "transfers", "collective", "transit_ns") == [
        *((first, 9000), *[(first, 0)] * 4),
        (second, None),
    ]
    assert rows_of(rank, "operators", "type", "group_hash")[0] == (
        *("MatmulAllReduceMc2", "5862276114690318097"),
    )
    assert not rank.table("collective_calls")


@pytest.mark.parametrize(("stated", "percent"), [(0.25, 25), (25, 25)])
def test_a_hit_rate_is_a_percentage_though_the_vendor_writes_a_fraction(read, stated, percent):
    rank = read(event("C", "LLC 0 Read/Hit Rate", pid(17, 2), 0, 2, args={"Hit Rate(%)": stated}))
    assert rows_of(rank, "samples", "unit", "value") == [("%", percent)]


def test_mc2_phases_and_control_tasks_are_tasks_but_no_operators(read):
    ids = {"Physic Stream Id": 50, "Task Id": 3}
    types = ("NOP", "CMO", "BARRIER", "MAINTENANCE", "WriteValueTask", "CCU_LAUNCH", "NEWTYPE")
    rank = read(
        *named(HARDWARE, "Ascend Hardware"),
        task("MatMul", 0),
        task("Cmo", 1, kind="AI_VECTOR_CORE"),
        task("Old", 2, kind="Other"),
        event("X", "TaskExecute 0", HARDWARE, 50, 9, dur=3, args=ids),
        task("NOP", 9, kind="Other"),
        *(task(name, 9, kind=name) for name in types),
    )
    assert rows_of(rank, "operators", "name") == [("MatMul",), ("Cmo",), ("Old",)]
    assert len(rank.table("tasks")) == 12


@pytest.mark.parametrize(
    ("other", "core"), [("PLACE_HOLDER_SQE", None), ("EVENT_RECORD", "AI_CORE")]
)
def test_the_device_logs_word_for_a_kernel_names_no_core(read, other, core):
    rank = read(*named(HARDWARE, "Ascend Hardware"), task("Add", 0), task(other, 9, kind=other))
    assert rows_of(rank, "operators", "name", "core") == [("Add", core)]


@pytest.mark.parametrize("case", ["trace-mc2-phases", "trace-control-tasks"])
def test_the_same_in_the_corpus(case):
    rank = rank_in(corpus(f"mismatches/{case}"))
    assert rows_of(rank, "operators", "name") == [("MatMul",), ("Add",)]


def test_each_die_has_a_clock_curve(read):
    clocks = {"AI Core Freq Die 0": 1650, "AI Core Freq Die 1": 800}
    rank = read(*(event("C", n, pid(14, 2), 0, 0, args={"MHz": v}) for n, v in clocks.items()))
    assert rows_of(rank, "samples", "kind", "series", "value") == [
        ("frequency", *clock) for clock in clocks.items()
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"id2": {"local": "0x1"}}, {"id2": {"local": "0x2"}}),
        ({"id2": {"global": "0x1"}}, {"id2": {"local": "0x1"}}),
        ({"id": 1, "scope": "a"}, {"id": 1, "scope": "b"}),
        ({"id2": {"local": 1}}, {"id2": {"local": 1}, "pid": 2}),
    ],
)
def test_asynchronous_halves_pair_by_their_whole_id(read, first, second):
    halves = [("b", "A", 0, first), ("b", "B", 10, second), ("e", "A", 20, first)]
    halves.append(("e", "B", 100, second))
    rank = read(*(event(ph, name, 1, 1, ns) | ids for ph, name, ns, ids in halves))
    assert sorted(rows_of(rank, "events", "name", "duration_ns")) == [("A", 20), ("B", 90)]


def test_a_global_id_ends_in_another_process_and_flows_take_id2(read):
    rank = read(
        event("b", "A", 1, 1, 0, id2={"global": 7}),
        event("e", "A", 2, 1, 30, id2={"global": 7}),
        *(event("s", "f", 1, 1, n, cat="c", id2={"local": n}) for n in (1, 2)),
        *(event("f", "f", 1, 1, 10 - n, cat="c", id2={"local": n}) for n in (1, 2)),
    )
    assert rows_of(rank, "events", "process", "duration_ns") == [("1", 30)]
    assert rows_of(rank, "flows", "from_ns", "to_ns") == [(2, 8), (1, 9)]


def test_counters_differ_by_id_and_by_process(read):
    places = [("q", 1, {"id": 1}), ("q", 1, {"id": "0x2"}), ("r", 1, {}), ("r", 2, {})]
    rank = read(*(event("C", name, p, 1, 0, args={"v": 1}, **ids) for name, p, ids in places))
    assert rows_of(rank, "samples", "series") == [("q 1",), ("q 0x2",), ("1 r",), ("2 r",)]


def test_the_arguments_of_an_end_are_added_and_win(read):
    rank = read(
        event("B", "both", 1, 1, 0, args={"a": 1, "c": 1}),
        event("E", None, 1, 1, 1, args={"b": 2, "c": 2}),
        event("B", "end only", 1, 1, 2),
        event("E", None, 1, 1, 3, args={"b": 3}),
    )
    stated = {name: json.loads(text) for name, text in rows_of(rank, "events", "name", "arguments")}
    assert stated == {"both": {"a": 1, "b": 2, "c": 2}, "end only": {"b": 3}}


def test_lanes_follow_the_sort_indices_and_equal_names_stay_apart(read):
    def index(what, process, thread, value):
        return event("M", f"{what}_sort_index", process, thread, 0, args={"sort_index": value})

    rank = read(
        *named(1, "app", "", {1: "second", 2: "first", 3: "unsorted", 4: "top"}),
        *named(2, "app", "", {1: "worker", 2: "worker"}),
        *(index("thread", 1, thread, value) for thread, value in ((1, 2), (2, 1), (4, -1))),
        *(index("process", 1, 0, 5), index("thread", 1, 3, "none")),
        *(event("X", "work", 1, thread, 0, dur=1) for thread in (1, 2, 3, 4)),
        *(event("X", "work", 2, thread, 0, dur=1) for thread in (1, 2)),
    )
    assert [(track.group, track.name) for track in build_timeline(rank).tracks] == [
        *(("app (2)", name) for name in ("worker 1", "worker 2")),
        *(("app (1)", name) for name in ("top", "unsorted", "first", "second")),
    ]


@pytest.mark.parametrize("closing", ["}", ""])
def test_deeply_nested_arguments_are_passed_over_at_once(tmp_path, monkeypatch, closing):
    attempts, decode = [], stream._lenient.raw_decode
    monkeypatch.setattr(
        stream._lenient, "raw_decode", lambda *a, **k: attempts.append(1) or decode(*a, **k)
    )
    events = [event("X", name, 1, 1, 0, dur=1, args=name) for name in ("a", "deep", "b")]
    levels = 300_000  # more than a stack holds, which is the only limit in newer Pythons
    deep = '{"a":' * levels + "1" + closing * levels
    (tmp_path / "t.json").write_text(json.dumps(events).replace('"deep"}', deep + "}"))
    rank = rank_in(tmp_path / "t.json")
    assert rows_of(rank, "events", "name") == [("a",), ("b",)]
    assert counts_of(rank) == {"trace-damaged": 1}
    assert len(attempts) < 20
