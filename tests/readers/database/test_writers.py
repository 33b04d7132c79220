"""Databases as the vendor's exporter writes them for graphs, newer chips and optional data."""

import json

import pytest

from ascend_viewer.readers.database import connection
from ascend_viewer.readers.normalise.groups import group_hash
from tests.support.corpus import corpus
from tests.support.traces import EPOCH_NS as T
from tests.support.traces import counts_of, rank_in, rows_of, write_database

TASK = "startNs endNs deviceId globalTaskId streamId taskType"
GROUPS = {"group_name_3": {"group_name": "tp", "global_ranks": [2, 6]}}


@pytest.fixture
def opened(tmp_path):
    """Opens a database of these tables, in whose rows each string stands for its id."""

    def opened(verbatim=None, **tables):
        ids = {}

        def stored(cell):
            return ids.setdefault(cell, 900 + len(ids)) if isinstance(cell, str) else cell

        tables = {"TASK": [TASK, task(0, 1)]} | tables
        tables = {
            name: [columns, *([stored(cell) for cell in row] for row in rows)]
            for name, (columns, *rows) in tables.items()
        }
        write_database(
            tmp_path / "ascend_pytorch_profiler.db",
            STRING_IDS=["value id", *ids.items()],
            **tables | (verbatim or {}),
        )
        return rank_in(tmp_path)

    return opened


def task(start_ns, task_id, duration_ns=5, kind="KERNEL_AICPU"):
    return T + start_ns, T + start_ns + duration_ns, 0, task_id, 2, kind


def test_the_block_count_is_not_the_simt_block(opened):
    rank = opened(
        COMPUTE_TASK_INFO=["name globalTaskId opType blockDim blockNum", ("a", 1, "A", "N/A", 32)]
    )
    assert rows_of(rank, "operators", "blocks") == [(32,)]


@pytest.mark.parametrize("batch_rows", [1, 3, 100])
def test_each_replay_has_its_own_counters(opened, monkeypatch, batch_rows):
    monkeypatch.setattr(connection, "_BATCH_ROWS", batch_rows)
    values = [(1, 0.1), (2, 0.5), (1, 0.2), (2, 0.6), (1, 0.3), (3, 0.7), (3, 0.8)]
    rank = opened(
        # The second execution of task 1 is damaged, and the third of task 2 has no counters.
        TASK=[
            TASK,
            *(task(50, 1), task(10, 1), task(30, 1, -1)),
            *(task(20, 2), task(40, 2), task(60, 2), task(70, 3)),
        ],
        COMPUTE_TASK_INFO=["name globalTaskId", ("a", 1), ("b", 2), ("c", 3)],
        TASK_PMU_INFO=["globalTaskId name value", *((i, "vec_ratio", v) for i, v in values)],
    )
    assert rows_of(rank, "operators", "name", "vec_ratio") == [
        *(("a", 0.1), ("b", 0.5), ("b", 0.6), ("a", 0.3), ("b", None), ("c", 0.7))
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_each_replayed_transfer_is_in_its_own_collective(opened, order):
    first, second = "hcom_allReduce__865_0_1", "hcom_allReduce__865_0_2"
    rank = opened(
        TASK=[TASK, task(10, 1), task(110, 1)],
        COMMUNICATION_OP=[
            "opName startNs endNs opId deviceId",
            *((first, T + 10, T + 20, 8, 0), (second, T + 110, T + 120, 7, 0)),
        ],
        COMMUNICATION_TASK_INFO=[
            "name globalTaskId opId size",
            *[(first, 1, 8, 64), (second, 1, 7, 128)][::order],
        ],
    )
    assert rows_of(rank, "transfers", "start_ns", "collective", "bytes") == [
        (10, first, 64),
        (110, second, 128),
    ]


@pytest.mark.parametrize("hidden", ["HCCL_AI_CPU", "WRITE_BACK", "INVALID"])
def test_tasks_that_the_csv_leaves_out_are_no_operators(opened, hidden):
    rank = opened(
        TASK=[TASK, task(10, 1), task(20, 2)],
        COMPUTE_TASK_INFO=["name globalTaskId taskType", ("a", 1, "AI_CORE"), ("b", 2, hidden)],
    )
    assert rows_of(rank, "operators", "name") == [("a",)]
    assert rows_of(rank, "tasks", "name") == [("a",), ("b",)]


def test_scheduling_kernels_communicate_whatever_their_name(opened):
    rank = opened(
        COMMUNICATION_SCHEDULE_TASK_INFO=["name globalTaskId taskType", ("Mc2", 1, "AI_CPU")]
    )
    assert rows_of(rank, "operators", "name", "role", "core") == [
        ("Mc2", "communication kernel", "AI_CPU")
    ]
    assert rows_of(rank, "tasks", "name", "unattributed") == [("Mc2", False)]


def test_groups_come_from_the_copy_of_the_metadata(opened, tmp_path):
    group = group_hash("group_name_3")
    write_database(
        tmp_path / "analysis.db",
        CommAnalyzerMatrix=[
            "hccl_op_name group_name src_rank dst_rank",
            ("allreduce-total", group, "0", "1"),
        ],
    )
    rows = [
        ("SCHEMA_VERSION", "1.2.0"),
        ("note", None),
        ("parallel_group_info", json.dumps(GROUPS)),
        ("distributed_args", '{"rank": 6, "world_size": 8}'),
    ]
    rank = opened({"META_DATA": ["name value", *rows]})
    assert (rank.facts.groups[group], rank.facts.group_roles[group]) == ([2, 6], "tp")
    assert (rank.rank_id, rank.facts.world_size) == (6, 8)
    assert rows_of(rank, "transfers", "source_rank", "target_rank") == [(2, 6)]


def test_each_die_has_its_own_clock(opened):
    rows = [(0, T + die, 1650 - die, die) for die in (-1, 0, 1)]
    rank = opened(AICORE_FREQ=["deviceId timestampNs freq dieId", *rows])
    assert rows_of(rank, "samples", "kind", "series", "value") == [
        ("frequency", "AI Core Freq", 1651),
        ("frequency", "AI Core Freq Die 0", 1650),
        ("frequency", "AI Core Freq Die 1", 1649),
    ]


def test_unknown_is_no_chip(opened):
    assert opened({"NPU_INFO": ["id name", (0, "UNKNOWN")]}).facts.chip is None


@pytest.mark.parametrize(
    ("table", "columns", "row", "expected"),
    [
        ("HBM", "bandwidth hbmId type", (2e9, 1, "read"), ("HBM 1/Read", "GB/s", 2)),
        ("QOS", "eventName bandwidth dieId", ("QoS AIC", 5e9, -1), ("QoS AIC", "GB/s", 5)),
        ("NIC", "rxByteRate funcId", (5e8, 0), ("NIC Port 0/Rx", "GB/s", 0.5)),
        ("ROCE", "txPacketRate funcId", (70, 1), ("RoCE Port 1/Tx Packets", "1/s", 70)),
        ("HCCS", "txThroughput", (2e10,), ("HCCS/Tx", "GB/s", 20)),
        ("PCIE", "rxCplAvg rxCplMax", (1e9, 9e9), ("PCIe_cpl Rx", "GB/s", 1)),
        ("PCIE", "txNonpostLatencyAvg", (450,), ("PCIe_nonpost_latency Tx", "ns", 450)),
        ("SIO", "name rxDat", ("die 0", 3e9), ("SIO die 0 dat/Rx", "GB/s", 3)),
        ("UB", "portId txUdmaBind", (4, 12), ("UB Port 4/Tx", "MB/s", 12)),
        ("NETDEV_STATS", "macRxBandwidth", (1e9,), ("MAC/Rx", "GB/s", 1)),
        ("SAMPLE_PMU_TIMELINE", "usage coreId coreType", (80, 3, "AIV"), ("AIV 3 Usage", "%", 80)),
        ("CPU_USAGE", "cpuId usage", (7, 99), ("CPU 7", "%", 99)),
        ("HOST_MEM_USAGE", "usage", (40,), ("Memory Usage", "%", 40)),
        ("HOST_DISK_USAGE", "writeRate", (25e7,), ("Disk/Write", "GB/s", 0.25)),
        ("HOST_NETWORK_USAGE", "usage", (3,), ("Network Usage", "%", 3)),
    ],
)
def test_curves(opened, table, columns, row, expected):
    rank = opened(**{table: [f"timestampNs {columns}", (T, *row)]})
    assert rows_of(rank, "samples", "series", "unit", "value") == [expected]
    assert not rank.notices


def test_qos_rates_that_may_have_wrapped_are_pointed_out(opened):
    rank = opened(QOS=["timestampNs eventName bandwidth", (T, "QoS AIC", 4095 * 2**20)])
    assert list(counts_of(rank)) == ["database-qos-wraps"]


def test_copies_have_their_size_and_direction(opened):
    rank = opened(
        {"ENUM_MEMCPY_OPERATION": ["id name", (1, "host to device")]},
        TASK=[TASK, task(0, 1), task(10, 2, kind="MEMCPY_ASYNC")],
        MEMCPY_INFO=["globalTaskId size memcpyOperation", (2, 4096, 1)],
    )
    kernel, copy = rank.table("tasks")["arguments"].tolist()
    assert (kernel, json.loads(copy)) == (None, {"size(B)": 4096, "operation": "host to device"})


def test_system_calls_and_what_a_launch_launched(opened):
    rank = opened(
        TASK=[f"{TASK} connectionId", (*task(20, 1), 11)],
        COMPUTE_TASK_INFO=["name globalTaskId", ("add", 1)],
        CANN_API=["name startNs endNs type connectionId", ("launch", T, T + 2, 10000, 11)],
        OSRT_API=["name globalTid startNs endNs", ("futex", 7 << 32 | 8, T + 3, T + 9)],
    )
    assert rows_of(rank, "calls", "level", "name", "item", "thread", "duration_ns") == [
        ("node", "launch", "add", None, 2),
        ("osrt", "futex", None, 8, 6),
    ]


def test_tables_that_are_not_read_are_named_once(opened):
    filled = ["a", (1,)]
    names = ("NEW_UNIT", "SAMPLE_PMU_SUMMARY", "ENUM_MODULE", "HOST_INFO", "status_info")
    (notice,) = opened(EMPTY_UNIT=["a"], **dict.fromkeys(names, filled)).notices
    assert (notice.severity, notice.details["tables"]) == ("info", "NEW_UNIT, SAMPLE_PMU_SUMMARY")


def test_tasks_of_the_ccu_and_of_a_dpu_have_lanes_of_their_own(opened):
    rank = opened(
        CCU=["deviceId name startNs endNs args", (0, "Wait", T + 1, T + 4, '{"Die Id":1}')],
        DPU_TASK=["dpuDeviceId startNs endNs streamId opName args", (3, T, T + 9, 7, "send", "?")],
    )
    assert rows_of(rank, "events", "process", "thread", "name", "duration_ns", "arguments") == [
        ("CCU", "Wait", "Wait", 3, '{"Die Id":1}'),
        ("DPU 3", "Stream 7", "send", 9, None),
    ]


def test_cann_memory_among_pytorchs(opened):
    rank = opened(
        OP_MEMORY=["name size allocationTime", ("aten::add", 8, T + 1), ("Sum7", 8, T + 2)],
        NPU_OP_MEM=["timestampNs", (T + 2,)],
        MEMORY_RECORD=["component timestamp totalAllocated totalActive", ("GE", T + 2, 8, 0)],
    )
    assert rows_of(rank, "allocations", "component") == [("PTA",), ("GE",)]
    assert rows_of(rank, "samples", "series") == [("GE allocated",)]


def test_a_real_database_agrees_with_the_text_export_of_the_same_script():
    database, text = (
        rank_in(corpus(f"exported/{name}/rank0_ascend_pt"))
        for name in ("cnn-2rank-db-l2", "cnn-2rank-l2")
    )
    is_cann = text.table("allocations")["name"].matches("^cann::")
    assert database.table("allocations")["component"].isin("GE").sum() == is_cann.sum() > 0
    launched = [
        sorted(item for level, item in rows_of(rank, "calls", "level", "item") if level == "node")
        for rank in (database, text)
    ]
    assert launched[0] == launched[1]
    assert not database.notices


def test_the_edited_databases():
    def edited(name):
        return rank_in(corpus(f"mismatches/db-{name}"))

    assert edited("blockdim").operators["blocks"][:3].tolist() == [32, 8, 16]
    assert len(edited("hidden-types").operators) == len(edited("base").operators)
    assert not edited("schedule").table("tasks")["unattributed"].any()
    replayed = edited("replay")
    ratios = replayed.operators["aiv_vec_ratio"].reshape(2, -1)
    assert ratios[:, 0].tolist() == [0.9, 0.1]
    names = replayed.table("transfers")["collective"].tolist()
    assert [name[-2:] for name in names] == ["_1"] * 296 + ["_2"] * 296
