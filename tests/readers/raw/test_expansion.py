"""Collectives that the AI CPU expands, and MC2."""

import json
from collections import Counter, defaultdict
from decimal import Decimal

import numpy as np
import pytest

from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import Frame
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.batches import stored_batches_of
from ascend_viewer.tables.definitions.overview import top_operators
from tests.support.build import scope_of
from tests.support.corpus import corpus
from tests.support.expansion import (
    FILE,
    KERNEL_STREAM,
    MAIN,
    SIDE,
    TILE_WAIT,
    WAIT,
    ExpandedCapture,
    fused_matmul,
    two_all_reduces,
)
from tests.support.raw_capture import START_NS, export, notices_of, rank_in, rows, rows_in

FIRST, SECOND = "hcom_allReduce__612_0_1", "hcom_allReduce__612_1_1"
FUSED = "MatmulAllReduceMc2AicpuKernel_612_0_1"
CAPTURES = ("a3-aicpu-collectives", "a3-mc2")


def queued(rank, *names):
    transfers = rank.table("transfers")
    return rows(transfers.take(transfers["stream"] >= MAIN), *names)


def collectives(rank):
    operators = rank.operators
    listed = operators.take(operators["role"].isin("collective"))
    return rows(listed, "name", "start_ns", "duration_ns")


def totals_ns(rank):
    return [part.total_ns for part in overlap_in(scope_of(rank)).parts.values()]


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("marks", [True, False])
def test_each_task_goes_to_the_collective_that_queued_it(tmp_path, marks, streams):
    rank = two_all_reduces(marks=marks, streams=streams).open(tmp_path)
    assert collectives(rank) == [(FIRST, 1000, 1900), (SECOND, 3000, 1900)]
    assert queued(rank, "start_ns", "collective", "target_rank", "link", "bytes", "transit_ns") == [
        (1150, FIRST, None, None, 0, 0),
        (1200, FIRST, None, None, 0, 0),
        (1300, FIRST, 1, "HCCS", 50_000, 1000),
        (2400, FIRST, 0, "LOCAL", 8000, 400),
        (2500, SECOND, None, None, 0, 0),
        (3200, SECOND, None, None, 0, 0),
        (3300, SECOND, 1, "HCCS", 100_000, 1000),
        (4400, SECOND, 0, "LOCAL", 8000, 400),
    ]
    assert not rank.table("tasks")["unattributed"].any()
    assert not [code for code in notices_of(rank) if "expan" in code or "unmatched" in code]


def test_the_hosts_tasks_the_main_stream_and_the_others_are_planes_0_1_and_2(tmp_path):
    transfers = two_all_reduces().open(tmp_path).table("transfers")
    assert set(rows(transfers, "stream", "plane")) == {(4, 0), (MAIN, 1), (SIDE, 2)}


def test_a_collective_that_the_host_expanded_does_not_shift_the_names(tmp_path):
    capture = two_all_reduces()
    capture.collective(50, 500, 900, task=9)
    names = queued(capture.open(tmp_path), "collective")
    assert Counter(names) == {(SECOND,): 4, ("hcom_allReduce__612_2_1",): 4}


def test_flips_tell_apart_ids_that_are_queued_twice_before_they_run(tmp_path):
    capture = two_all_reduces(second_ids=0)
    for stream, logged in ((MAIN, 2900), (SIDE, 2400)):
        capture.flip(8, queued=1450, logged=logged, stream=stream)
    copies = [row for row in queued(capture.open(tmp_path), "collective", "bytes") if row[1]]
    assert copies == [(FIRST, 50_000), (FIRST, 8000), (SECOND, 100_000), (SECOND, 8000)]


@pytest.mark.parametrize("kept", [{"queued": 2000}, {"logged": 2150}, {}])
def test_tasks_survive_a_lost_flip(tmp_path, kept):
    capture = ExpandedCapture()
    capture.queue(1000, "Memcpy", (1100, 1200, 5, MAIN), size=1)
    capture.flip(3, **kept)
    capture.queue(2050, "hccl_info", (None, None, 0, MAIN))
    capture.queue(2100, "Memcpy", (2200, 2300, 5, MAIN), size=2)
    assert queued(capture.open(tmp_path), "start_ns", "bytes") == [(1100, 1), (2200, 2)]


def test_a_batch_is_the_stored_count_and_rises_when_a_stream_is_destroyed():
    flips = Frame(
        stream=np.array([1, 1, 1, 2]),
        ticks=np.array([10, 20, 30, 10]),
        flips=np.array([7, 65535, 1, 4], np.uint16),
    )
    tasks = Frame(stream=np.array([1, 1, 1, 1, 2]), ticks=np.array([9, 10, 25, 35, 35]))
    assert stored_batches_of(tasks, flips).tolist() == [0, 7, 8, 2, 4]


def test_an_rdma_payload_lasts_until_the_fourth_task_after_it_ends(tmp_path):
    capture = ExpandedCapture()
    capture.collective(100, 1000, 3000, 0, kernel=(1010, 3100))
    roce = {"kind": 8, "peer": 1, "link": 3}
    capture.queue(1020, "RDMASend", (1100, 1110, 0, MAIN), size=8000, rdma=1, **roce)
    for task, end in enumerate((1200, 1300, 1400, 2100, 2900), 1):
        capture.queue(1030, "RDMASend", (end - 50, end, task, MAIN), size=4, rdma=0, **roce)
    assert queued(capture.open(tmp_path), "link", "transit_ns") == [
        ("RDMA", 1000),
        *[("RDMA", 0)] * 5,
    ]


@pytest.mark.parametrize("streams", [True, False])
def test_a_fused_collective_spans_the_tasks_of_its_main_stream(tmp_path, streams):
    rank = fused_matmul(streams=streams).open(tmp_path)
    assert collectives(rank) == [(FUSED, 1100, 800)]
    assert rank.operators["type"].tolist()[-1] == "MatmulAllReduceMc2"
    assert totals_ns(rank) == [1000, 800, 0, 20]
    assert queued(rank, "collective", "plane", "link", "bytes") == [
        (FUSED, 1, None, 0),
        (FUSED, 0, None, 0),
        (FUSED, 0, None, 0),
        (FUSED, 1, "SIO", 25_000),
    ]


def test_a_signal_to_a_peer_moves_no_data_though_it_has_a_size(tmp_path):
    capture = fused_matmul()
    capture.queue(1050, "Inter_Rank_Record", (1920, 1930, 2, SIDE), 8, size=4, peer=1, link=4)
    assert queued(capture.open(tmp_path), "moves_data")[-2:] == [(True,), (False,)]


def test_the_phases_of_a_turn_are_tasks_on_its_stream(tmp_path):
    tasks = fused_matmul().open(tmp_path).table("tasks")
    phases = tasks.take(~tasks["kind"].known)
    assert set(rows(phases, "name", "stream", "start_ns", "duration_ns")) == {
        ("StartServer 0", KERNEL_STREAM, 1000, 1),
        ("TaskWaitRequest 0", KERNEL_STREAM, 1001, 2),
        ("TaskOrchestration 0", KERNEL_STREAM, 1003, 3),
        ("TaskLaunch 0", KERNEL_STREAM, 1006, 4),
        ("TaskExecute 0", KERNEL_STREAM, 1010, 890),
        ("Finalize 0", KERNEL_STREAM, 1900, 50),
        ("WaitCompute 0", 2, 1000, 20),
        ("Compute 0", 2, 1020, 380),
    }


def test_at_level_0_a_fused_collective_has_a_span_and_no_transfers(tmp_path):
    rank = fused_matmul(level=0).open(tmp_path)
    assert collectives(rank) == [(FUSED, 1100, 800)]
    assert not rank.table("transfers")
    assert not rank.table("tasks")["unattributed"].any()
    assert "raw-expansion-undescribed" in notices_of(rank)


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("is_captured", [False, True])
def test_a_kernel_on_a_groups_stream_never_computes(tmp_path, level, is_captured):
    capture = fused_matmul(name="RunServer", streams=not is_captured, level=level)
    if is_captured:
        capture.list_streams(kernel_stream=40)
        streams = {"stream": KERNEL_STREAM, "original_stream": 40}
        capture.host("capture_stream_info", layouts.CAPTURE_STREAM_INFO, ticks=1, **streams)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "name", "role", "core")[0] == (
        *("RunServer", "communication kernel"),
        "AI_CPU",
    )
    assert totals_ns(rank) == [1000, 800, 0, 20]


def test_a_replayed_kernel_counts_its_runs_in_the_name(tmp_path):
    capture = fused_matmul()
    capture.run(5000, 6000, 7, KERNEL_STREAM)
    capture.queue(5010, "Inter_Processor_Sync", (5100, 5200, 2, MAIN), TILE_WAIT)
    capture.queue(5020, "Notify_Wait", (5200, 5500, 3, MAIN), WAIT)
    assert collectives(capture.open(tmp_path))[1] == (FUSED[:-1] + "2", 5100, 400)


def test_the_vendors_operator_list_has_no_fused_collective(tmp_path):
    export(fused_matmul().write(tmp_path / "raw"), tmp_path / "csv")
    listed = [row["Op Name"] for row in rows_in(tmp_path / "csv", "op_summary")]
    assert listed == ["MatmulAllReduceMc2AicpuKernel", "MatmulAllReduce"]
    assert len(rows_in(tmp_path / "csv", "task_time")) == 6
    assert not list((tmp_path / "csv").glob("communication_statistic*"))


def test_a_cut_file_keeps_the_tasks_before_the_cut_and_counts_the_rest(tmp_path):
    capture = two_all_reduces()
    capture.files[FILE] = capture.files[FILE][: 256 * 10 + 100]
    rank = capture.open(tmp_path)
    assert Counter(queued(rank, "collective")) == {(FIRST,): 4, (SECOND,): 2}
    notices = notices_of(rank)
    assert notices["raw-expanded-tasks-undescribed"].message.startswith("2 tasks")
    assert "aicpu.data" in notices["raw-bytes-skipped"].message


def test_records_of_other_types_are_counted_and_cost_nothing_else(tmp_path):
    capture = two_all_reduces()
    for kind in (14, 0, 0):
        capture.record(kind, 1000, b"")
    rank = capture.open(tmp_path)
    assert len(queued(rank, "name")) == 8
    message = notices_of(rank)["raw-types-unread"].message
    assert message.startswith("3 records") and "(0, 14)" in message


def test_the_950s_records_are_named_as_not_read(tmp_path):
    capture = ExpandedCapture(chip=15)
    capture.record(13, 0, b"")
    rank = capture.open(tmp_path)
    assert "aicpu (" in notices_of(rank)["raw-kinds-unread"].message
    assert not [kind for kind in rank.record_kinds if "aicpu" in kind]


def test_each_type_of_record_has_a_table(tmp_path):
    capture = two_all_reduces()
    capture.flip(3, queued=9000)
    rank = capture.open(tmp_path / "ordinary")
    tasks, begun, marks, flips = (
        rank.table(f"records:aicpu.{name}") for name in ("tasks", "collectives", "marks", "flips")
    )
    shown = rows(tasks, "time_ns", "name", "stream", "task", "remote_rank", "link", "bytes")
    assert shown[2:4] == [
        (1130, "Memcpy", SIDE, 1, 1, "HCCS_SW", 50_000),
        (1140, "Memcpy", MAIN, 1, None, "ON_CHIP", 8000),
    ]
    assert rows(begun, "data_type", "count", "relay", "retry")[0] == ("FP16", 64, False, True)
    assert rows(marks, "edge", "task", "kernel_stream")[1] == ("last", 1, KERNEL_STREAM)
    assert rows(flips, "time_ns", "stream", "flips") == [(9000, MAIN, 3)]
    turns = fused_matmul().open(tmp_path / "fused").table("records:aicpu.turns")
    assert rows(turns, "phase", "duration_ns", "bytes")[4] == ("TaskExecute", 890, 25_000)


def raw_and_keys(name):
    folder = corpus(f"constructed/{name}")
    return rank_in(next(folder.glob("PROF_*"))), folder / "expected"


@pytest.mark.parametrize("name", CAPTURES)
def test_tasks_and_phases_are_those_of_the_vendors_timeline(name):
    rank, keys = raw_and_keys(name)
    events = json.loads(next(keys.glob("msprof_*.json")).read_text(), parse_float=Decimal)
    threads = {
        (e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"
    }
    tasks, phases = Counter(), Counter()
    for event in (event for event in events if event["ph"] == "X"):
        said = event.get("args", {})
        span = int(Decimal(event["ts"]) * 1000) - START_NS, int(event["dur"] * 1000), event["name"]
        if "src rank" in said:
            plane = int(threads[event["pid"], event["tid"]].removeprefix("Plane "))
            tasks[*span, plane, said["stream id"], said["src rank"], said["size(Byte)"]] += 1
        elif set(said) == {"Physic Stream Id", "Task Id"}:
            phases[*span, said["Physic Stream Id"], said["Task Id"]] += 1
    span, ours = ("start_ns", "duration_ns", "name"), rank.table("tasks")
    assert len(tasks) > 250
    transfers = rows(rank.table("transfers"), *span, "plane", "stream", "source_rank", "bytes")
    assert Counter(transfers) == tasks
    assert Counter(rows(ours.take(~ours["kind"].known), *span, "stream", "task")) == phases
    assert not notices_of(rank)


@pytest.mark.parametrize("source", ["raw", "trace"])
@pytest.mark.parametrize("name", CAPTURES)
def test_each_collectives_links_are_those_of_the_vendors_matrix(name, source):
    rank, keys = raw_and_keys(name)
    rank = rank if source == "raw" else rank_in(next(keys.glob("msprof_*.json")))
    transfers, ours = rank.table("transfers"), defaultdict(lambda: np.zeros(2, int))
    moved = transfers.take(transfers["moves_data"] & ~transfers["transport"].isin("LOCAL"))
    for row in map(moved.row, range(len(moved))):
        key = "{collective}@{group_hash} {source_rank}-{target_rank} {link}".format(**row)
        ours[key] += row["bytes"], row["transit_ns"]
    matrix = json.loads((keys / "communication_matrix.json").read_text())
    del matrix["Total HCCL Operators"]
    assert {key: sums.tolist() for key, sums in ours.items()} == {
        f"{collective} {ends} {link['Transport Type']}": [
            round(link[figure] * 1e6) for figure in ("Transit Size(MB)", "Transit Time(ms)")
        ]
        for collective, links in matrix.items()
        for ends, link in links.items()
    }


@pytest.mark.parametrize(
    ("name", "expected_ns"),
    [
        ("a3-aicpu-collectives", [202_640, 1_008_480, 926_360, 260_700]),
        ("a3-mc2", [1_272_720, 1_147_620, 0, 121_160]),
    ],
)
def test_the_overlap_is_the_vendors(name, expected_ns):
    assert totals_ns(raw_and_keys(name)[0]) == expected_ns


def test_an_operator_list_beside_the_slices_gains_the_fused_collectives(tmp_path):
    folder = fused_matmul().write(tmp_path / "PROF_1")
    alone = rank_in(folder)
    lines = ["Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)"]
    kernels = alone.operators.take(~alone.operators["role"].isin("collective"))
    for name, core, start_ns, ns in rows(kernels, "name", "core", "start_ns", "duration_ns"):
        lines.append(f"0,{name},{name},{core},{Decimal(START_NS + start_ns) / 1000},{ns / 1000}")
    (folder / "mindstudio_profiler_output").mkdir()
    (folder / "mindstudio_profiler_output" / "op_summary_1.csv").write_text("\n".join(lines))
    both = rank_in(folder)
    assert both.source_of("operators").kind == "op_summary"
    assert collectives(both) == collectives(alone) == [(FUSED, 1100, 800)]
    assert totals_ns(both) == totals_ns(alone)


def test_the_vendors_list_beside_its_trace_gives_the_vendors_overlap():
    rank = rank_in(corpus("constructed/a3-mc2") / "expected")
    assert rank.source_of("operators").kind == "op_summary"
    assert totals_ns(rank) == [1_272_720, 1_147_620, 0, 121_160]


def test_the_top_collectives_leave_out_the_kernels_that_queue_them(tmp_path):
    top = top_operators(scope_of(two_all_reduces().open(tmp_path)), "communication-types", 4)[1]
    assert [(one.name, one.count, one.share) for one in top] == [("hcom_allReduce_", 2, 100)]
