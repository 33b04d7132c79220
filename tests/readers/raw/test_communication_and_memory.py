import csv

from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.tables.definitions.activity import transfers_table
from tests.support.build import scope_of
from tests.support.corpus import corpus
from tests.support.raw_capture import (
    SLAVE,
    START_NS,
    RawCapture,
    add_task,
    notices_of,
    rank_in,
    rows,
)


def test_a_collective_spans_its_master_tasks_and_recovers_those_of_workers(tmp_path):
    capture = RawCapture()
    for index, ticks in enumerate((100, 5000)):
        capture.node(ticks, "allReduce_", core=9)
        capture.host("Multi_Thread", layouts.MULTI_THREAD, ticks=ticks, count=1, workers=[8])
        copy = {"bytes": 2000, "link": 1, "remote_rank": 3}
        add_task(capture, ticks + 2, "Memcpy", (ticks + 50, ticks + 150, 2 * index, 4), **copy)
        add_task(capture, ticks + 4, "Notify_Wait", (ticks + 160, ticks + 200, 2 * index + 1, 4))
        add_task(capture, ticks + 4, "Memcpy", (ticks + 60, ticks + 900, index, 5), SLAVE, 8)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "name", "type", "is_communication", "start_ns", "duration_ns") == [
        ("allReduce__612_0_1", "allReduce", True, 150, 150),
        ("allReduce__612_1_1", "allReduce", True, 5050, 150),
    ]
    shown = transfers_table(scope_of(rank)).data
    assert rows(shown, "collective", "recovered", "bandwidth")[:2] == [
        ("allReduce__612_0_1", False, 20),
        ("allReduce__612_0_1", True, None),
    ]
    assert rows(shown, "link", "targetRank", "bytes")[0] == ("HCCS", 3, 2000)
    assert notices_of(rank)["raw-tasks-recovered"].count == 2


def test_an_rdma_payload_lasts_until_its_handshake_ends(tmp_path):
    capture = RawCapture()
    capture.node(100, "hcom_send_", core=9)
    payload = {"bytes": 8000, "link": 3, "transport": 1, "rdma": 1}
    add_task(capture, 101, "RDMASend", (200, 210, 1, 4), **payload)
    add_task(capture, 103, "RDMASend", (210, 220, 2, 4), bytes=4, link=3, transport=1)
    add_task(capture, 105, "Notify_Wait", (220, 1200, 3, 4))
    transfers = capture.open(tmp_path).table("transfers")
    assert rows(transfers, "link", "transit_ns")[:2] == [("RDMA", 1000), ("RDMA", 0)]


def test_a_kernel_that_expands_a_collective_is_communication(tmp_path):
    capture = RawCapture()
    capture.operator(100, "allgatherAicpuKernel", task=1, core=1)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "core", "is_communication") == [("AI_CPU", True)]
    assert "raw-expansion-undescribed" in notices_of(rank)


def test_a_release_closes_the_allocation_of_its_name_and_address(tmp_path):
    capture = RawCapture()
    capture.operator(100, "Add", task=1)
    for ticks, name, size in ((10, "a", 64), (20, "b", 32), (30, "c", -64), (40, "a", -64)):
        said = {"ticks": ticks, "name": capture.hash(name), "bytes": size, "total_allocated": ticks}
        capture.host("task_memory_info", layouts.TASK_MEMORY_INFO, address=4096, **said)
    for ticks in (50, 60):
        said = {"ticks": ticks, "name": capture.hash("d"), "bytes": 8, "address": ticks}
        capture.host("memory_application", layouts.MEMORY_APPLICATION_PACKED, **said)
    rank = capture.open(tmp_path)
    assert rows(rank.table("allocations"), "name", "allocated_ns", "released_ns", "unverified") == [
        ("a", 10, 40, False),
        ("b", 20, None, False),
        ("d", 50, None, True),
        ("d", 60, None, True),
    ]
    assert (40, "GE allocated", 40) in rows(rank.table("samples"), "time_ns", "series", "value")


def test_a_user_range_joins_its_segments_and_has_a_device_side(tmp_path):
    capture = RawCapture()
    capture.operator(100, "Add", task=1)
    text = ("x" * 155 + "前向").encode()
    for segment in (1, 0):
        said = {"style": 1, "id": 7, "begin": 90, "end": 300, "user_thread": 1, "segment": segment}
        capture.host("msproftx", layouts.MSPROFTX, text=text[156 * segment :][:156], **said)
    for ticks in (140, 260):
        capture.device("ts_track", layouts.STEP_POINT, tag=10, point=11, iteration=7, ticks=ticks)
    rank = capture.open(tmp_path)
    columns = ("name", "start_ns", "duration_ns")
    assert rows(rank.table("calls"), "level", *columns)[-1] == ("user", text.decode(), 90, 210)
    assert rows(rank.table("events"), *columns) == [(text.decode(), 140, 120)]


def key_rows(file):
    with file.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def nanoseconds(cell):
    return int(cell.strip().replace(".", "")) - START_NS


def test_user_ranges_equal_the_vendors():
    folder = corpus("framework/matmul-user-ranges")
    rank = rank_in(next(folder.glob("PROF_*")))
    calls = rank.table("calls")
    host = rows(calls.take(calls["level"].isin("user")), "name", "start_ns", "duration_ns")
    device = rows(rank.table("events"), "name", "start_ns", "duration_ns")
    key = key_rows(folder / "expected/msprof_tx.csv")
    # The vendor's Python clock is late by a constant on each side.
    for ours, side, late_ns in ((host, "", 20), (device, "Device ", 100)):
        spans = [(r["message"], r[f"{side}Start_time(us)"], r[f"{side}End_time(us)"]) for r in key]
        assert sorted(ours) == sorted(
            (name, nanoseconds(start) - late_ns, nanoseconds(end) - nanoseconds(start))
            for name, start, end in spans
            if start != "N/A"
        )


def test_records_equal_those_that_the_vendor_stores():
    folder = corpus("constructed/graph-mode")
    rank = rank_in(next(folder.glob("PROF_*")))
    same_fields = {
        "context_id_info": {"op_name": "name", "ctx_id": "contexts"},
        "fusion_op_info": {"op_name": "name", "memory_total": "total_bytes"},
        "graph_id_map": {"model_name": "model_name", "graph_id": "graph"},
        "hccl_info": {"op_name": "name", "size": "bytes", "link_type": "link", "role": "role"},
        "memory_application": {"op_name": "name", "ptr": "address", "memory_size": "bytes"},
        "Multi_Thread": {"sub_thread_id": "workers"},
    }
    for kind, fields in same_fields.items():
        fields = {"thread_id": "thread", "timestamp": "ticks", **fields}
        theirs = key_rows(folder / f"expected/records/{kind}.csv")
        ours = rows(rank.table(f"records:{kind}"), *fields.values())
        assert sorted(tuple(map(str, row)) for row in ours) == sorted(
            tuple(row[field] for field in fields) for row in theirs
        )
    operators = key_rows(folder / "expected/records/tensor_info.csv")
    assert len(rank.table("records:tensor_info")) == sum(int(r["tensor_num"]) for r in operators)


def test_sampled_memory_becomes_curves_and_idle_modules_are_left_out(tmp_path):
    capture = RawCapture()
    capture.operator(100, "Add", task=1)
    capture.device("npu_mem", layouts.NPU_MEM, elapsed_us=3, event=1, ddr_bytes=1, hbm_bytes=8)
    for module, size in ((45, 64), (3, 0)):
        capture.device("npu_module_mem", layouts.NPU_MODULE_MEM, module=module, bytes=size)
    samples = capture.open(tmp_path).table("samples")
    assert rows(samples, "time_ns", "series", "value") == [
        (0, "GE module reserved", 64),
        (3000, "Device reserved", 9),
    ]
