import json
import os
import sqlite3
from contextlib import closing

import pytest

from ascend_viewer.model.schema import counter_names
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers.database import counters, reading
from ascend_viewer.readers.normalise.groups import group_hash
from ascend_viewer.store.profiles import open_profiles
from tests.support.traces import EPOCH_NS as T
from tests.support.traces import (
    EPOCH_US,
    counts_of,
    rank_in,
    ranks_in,
    rows_of,
    write_database,
)

COLLECTIVE = "hcom_allReduce__865_0_1"
WORDS = [
    *("N/A", "add", "Add", "AI_VECTOR_CORE", '"2,3;3"', "KERNEL_AIVEC", "SDMA", "Memcpy", "launch"),
    *("aiv_total_time", "aiv_total_cycles", "aiv_l2_read_bw", "aiv_mac_ratio", COLLECTIVE, "range"),
    *("aten::add", "Enqueue", "Dequeue@add", "AddBackward0", "2,3;\r\n3", "float;\r\nfloat"),
    *("a.py", "b.py", "PTA", "GE", "allocate", "release"),
]
S = {word: 100 + index for index, word in enumerate(WORDS)}
NONE = 2**32 - 1
MAIN, WORKER = 77 << 32 | 1, 77 << 32 | 2
TASK = "startNs endNs deviceId connectionId globalTaskId taskType contextId streamId taskId modelId"
DETAILS = "name globalTaskId block_dim taskType opType inputShapes"
TABLES = {
    "STRING_IDS": ["id value", *((number, word) for word, number in S.items())],
    "SESSION_TIME_INFO": ["startTimeNs endTimeNs", (T, T + 9000)],
    "RANK_DEVICE_MAP": ["rankId deviceId", (3, 1)],
    "NPU_INFO": ["id name", (1, "Ascend910B3")],
    "TASK": [
        TASK,
        (T + 5000, T + 5500, 1, 11, 2, S["SDMA"], NONE, 8, 1, NONE),
        (T + 1001, T + 2002, 1, 10, 1, S["KERNEL_AIVEC"], 0, 4, 9, NONE),
        (T + 1000, T + 2003, 1, 10, 3, S["KERNEL_AIVEC"], NONE, 4, 9, NONE),
    ],
    "COMPUTE_TASK_INFO": [DETAILS, (S["add"], 1, 48, S["AI_VECTOR_CORE"], S["Add"], S['"2,3;3"'])],
    "TASK_PMU_INFO": [
        "globalTaskId name value",
        (1, S["aiv_total_cycles"], 900),
        (1, S["aiv_total_time"], 750.5),
        (1, S["aiv_l2_read_bw"], 3 * 2**30),
        (1, S["aiv_mac_ratio"], 0),
    ],
    "COMMUNICATION_OP": [
        "opName startNs endNs connectionId opType",
        (S[COLLECTIVE], T + 5000, T + 6000, 11, S["N/A"]),
    ],
    "COMMUNICATION_TASK_INFO": [
        "name globalTaskId taskType planeId srcRank dstRank size linkType",
        (S[COLLECTIVE], 2, S["Memcpy"], 0, 3, NONE, 64, 0),
    ],
    "ENUM_HCCL_LINK_TYPE": ["id name", (0, "ON_CHIP")],
    "CANN_API": [
        "startNs endNs type globalTid connectionId name",
        (T + 700, T + 800, 10000, WORKER, 10, S["launch"]),
        (T + 900, T + 950, 5500, WORKER, 11, S["launch"]),
    ],
    "MSTX_EVENTS": ["startNs endNs message globalTid", (T + 1, None, S["range"], MAIN)],
    "PYTORCH_API": [
        "startNs endNs globalTid connectionId name inputShapes inputDtypes callchainId type",
        (str(T + 100), str(T + 400), MAIN, 0, S["aten::add"], 119, 120, 5, 50001),
        (str(T + 200), str(T + 300), MAIN, 1, S["Enqueue"], None, None, None, 50002),
        (str(T + 600), str(T + 850), WORKER, 2, S["Dequeue@add"], None, None, None, 50002),
        (str(T + 3000), str(T + 3100), MAIN, 3, S["AddBackward0"], None, None, None, 50001),
    ],
    "GC_RECORD": ["startNs endNs globalTid", (T + 40, T + 50, MAIN)],
    "CONNECTION_IDS": ["id connectionId", (0, 10), (0, 60), (1, 50), (2, 50), (3, 60)],
    "PYTORCH_CALLCHAINS": ["id stack stackDepth", (5, S["b.py"], 1), (5, S["a.py"], 0)],
    "STEP_TIME": ["id startNs endNs", (50, T, T + 9000)],
    "AICORE_FREQ": ["deviceId timestampNs freq", (1, T, 1800)],
    "MEMORY_RECORD": ["component time_stamp total_allocated deviceId", (S["PTA"], T + 1, 512, 1)],
    "NPU_OP_MEM": [
        "operatorName addr type size timestampNs component deviceId",
        (S["add"], 16, S["release"], 32, T + 20, S["GE"], 1),
        (S["add"], 16, S["allocate"], 32, T + 10, S["GE"], 1),
        (S["add"], 16, S["allocate"], 64, T + 30, S["GE"], 1),
    ],
}


@pytest.fixture(scope="module")
def rank(tmp_path_factory):
    return rank_in(write_database(tmp_path_factory.mktemp("db") / "renamed.bin", **TABLES))


def test_operators_and_facts(rank):
    columns = ("name", "type", "start_ns", "duration_ns", "wait_ns", "blocks", "input_shapes")
    assert rows_of(rank, "operators", *columns) == [
        ("add", "Add", 1001, 1001, 0, 48, "2,3;3"),
        (COLLECTIVE, "hcom_allReduce_", 5000, 1000, 2998, None, None),
    ]
    assert (rank.rank_id, rank.device, rank.facts.chip, rank.notices) == (3, 1, "910B3", [])
    assert rows_of(rank, "steps", "step", "on_host") == [(50, True)]


def test_counters_are_under_the_csv_headers_and_units(rank):
    headers = ("aiv_total_cycles", "aiv_time(us)", "aiv_l2_read_bw(GB/s)")
    assert rows_of(rank, "operators", *headers) == [(900, 0.7505, 3), (None, None, None)]
    assert "aiv_mac_ratio" not in rank.operators


def test_tasks_leave_out_the_wrapper_of_a_mixed_kernel(rank):
    assert rows_of(rank, "tasks", "name", "start_ns") == [("add", 1001), ("SDMA", 5000)]
    columns = ("collective", "link", "source_rank", "target_rank", "transit_ns")
    assert rows_of(rank, "transfers", *columns) == [(COLLECTIVE, "LOCAL", 3, 3, 500)]


def test_calls_and_flows(rank):
    assert rows_of(rank, "calls", "level", "process", "thread", "duration_ns") == [
        ("node", 77, 2, 100),
        ("communication", 77, 2, 50),
        ("user", 77, 1, 0),
    ]
    assert rows_of(rank, "framework_calls", "level", "input_shapes", "stack", "correlation")[
        :3
    ] == [
        ("operator", "2,3;3", "a.py\nb.py", None),
        ("enqueue", None, None, 50),
        ("dequeue", None, None, 50),
    ]
    assert rows_of(rank, "framework_calls", "level", "start_ns")[-1] == ("gc", 40)
    assert set(rows_of(rank, "flows", "kind", "from_ns", "to_ns", "to_stream", "to_thread")) == {
        ("launch", 700, 1001, 4, None),
        ("launch", 900, 5000, None, None),
        ("origin", 100, 1001, 4, None),
        ("queue", 200, 600, None, 2),
        ("backward", 100, 3000, None, 1),
    }


def test_memory(rank):
    assert rows_of(rank, "samples", "series", "value") == [
        ("AI Core Freq", 1800),
        ("PTA allocated", 512),
    ]
    columns = ("bytes", "allocated_ns", "released_ns")
    assert rows_of(rank, "allocations", *columns) == [(32, 10, 20), (64, 30, None)]


def test_a_large_database_gives_its_operators_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "SPLIT_FROM_BYTES", 0)
    imported = []

    def run(label, job, *arguments):
        imported.extend(part.tables for part in arguments if isinstance(part, Wanted))
        return job(*arguments, lambda share: None)

    (rank,) = open_profiles([write_database(tmp_path / "a.db", **TABLES)], run)[0].ranks
    assert (len(rank.operators), imported) == (2, [{"operators"}])
    assert len(rank.table("tasks")) == 2
    assert len(imported) == 2 and "operators" not in imported[1]


def test_level_0_zeros_are_unknown(tmp_path):
    level_0 = {
        "COMPUTE_TASK_INFO": [DETAILS, (S["add"], 1, 0, S["N/A"], S["N/A"], S["N/A"])],
        "TASK_PMU_INFO": [*TABLES["TASK_PMU_INFO"][:2], (1, S["aiv_total_time"], 0)],
    }
    rank = rank_in(write_database(tmp_path / "a.db", **TABLES | level_0))
    columns = ("type", "core", "input_shapes", "blocks", "aiv_time(us)", "aiv_total_cycles")
    assert rows_of(rank, "operators", *columns)[0] == (None, None, None, None, None, 900)
    assert rank.facts.level == 0


def test_each_device_is_a_rank(tmp_path):
    second = (T + 7, T + 9, 2, 12, 1, S["KERNEL_AIVEC"], NONE, 4, 9, NONE)
    ranks = ranks_in(
        write_database(tmp_path / "a.db", **TABLES | {"TASK": [*TABLES["TASK"], second]})
    )
    assert [(r.device, len(r.operators), len(r.table("calls"))) for r in ranks] == [
        (1, 2, 3),
        (2, 1, 3),
    ]


def test_strays_are_counted(tmp_path):
    odd = [(0, 5, 1, 12, 1, 0, NONE, 4, 9, NONE), (T + 9, T + 7, 1, 13, 1, 0, NONE, 4, 9, NONE)]
    rank = rank_in(write_database(tmp_path / "a.db", **TABLES | {"TASK": TABLES["TASK"] + odd}))
    assert rows_of(rank, "operators", "start_ns", "duration_ns")[0] == (None, 5)
    assert len(rank.operators) == 3
    assert counts_of(rank) == {"stray-operators": 1, "stray-times": 1, "untimed-records": 1}


@pytest.mark.parametrize(
    "name", ["性能 数据 #1 100%", *(["what?mode=rw"] if os.name != "nt" else [])]
)
def test_nothing_is_written_beside_it_whatever_its_path(tmp_path, name):
    file = write_database(tmp_path / name / f"{name}.db", **TABLES)
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    before = file.read_bytes(), file.parent.stat().st_mtime_ns
    assert len(rank_in(file).operators) == 2
    assert (file.read_bytes(), file.parent.stat().st_mtime_ns) == before


def test_a_database_that_was_cut_gives_the_tables_before_the_cut(tmp_path):
    file = write_database(tmp_path / "a.db", **TABLES)
    file.write_bytes(file.read_bytes()[:-4096])
    rank = rank_in(file)
    assert (len(rank.operators), len(rank.table("allocations"))) == (2, 0)
    assert [(n.code, n.details["table"]) for n in rank.notices] == [
        ("database-damaged", "allocations")
    ]


@pytest.mark.parametrize("kind", ["no bytes", "no rows", "other tables", "another run", "garbage"])
def test_a_useless_database_does_not_spoil_the_text_export(tmp_path, kind):
    folder = tmp_path / "PROF_000001_20260101120000000_ABC"
    (folder / "mindstudio_profiler_output").mkdir(parents=True)
    csv = folder / "mindstudio_profiler_output" / "op_summary_20260101120005.csv"
    later_us = EPOCH_US + 10**11
    csv.write_text(
        f"Op Name,OP Type,Task Start Time(us),Task Duration(us)\nmul,Mul,{later_us}.5,2\n"
    )
    file = folder / "msprof_20260101120005.db"
    tables = {
        "no rows": {name: rows[:1] for name, rows in TABLES.items()},
        "other tables": {"bookmarks": ["url", ("a",)]},
        "another run": TABLES,
    }
    write_database(file, **tables.get(kind, {}))
    if kind == "garbage":
        file.write_bytes(b"SQLite format 3\0" + b"\xff" * 5000)
    rank = rank_in(folder)
    assert rows_of(rank, "operators", "name") == [("mul",)]
    assert rank.source_of("operators").path == csv
    assert len(rank.table("tasks")) == 0


def test_analysis_db(tmp_path):
    group, key = group_hash("group_name_3"), "hccl_op_name group_name step"
    described = {"parallel_group_info": {"group_name_3": {"global_ranks": [2, 6]}}}
    (tmp_path / "profiler_metadata.json").write_text(json.dumps(described))
    write_database(
        tmp_path / "analysis.db",
        StepTraceTime=["step computing communication free", ("13", 8900.456, 7, None)],
        CommAnalyzerTime=[
            f"{key} start_timestamp elapse_time wait_time",
            (COLLECTIVE, group, "step13", EPOCH_US + 0.25, 2.5, 0.00002),
        ],
        CommAnalyzerBandwidth=[
            f"{key} transport_type transit_size transit_time",
            *((COLLECTIVE, group, "step13", route, 8.5, 0.4) for route in ("HCCS", "SDMA", "SDMA")),
        ],
        CommAnalyzerMatrix=[
            f"{key} src_rank dst_rank transport_type transit_size",
            ("allreduce-top1", group, "step13", "0", "1", "HCCS", 1),
            ("allreduce-total", group, "step13", "0", "1", "HCCS", 8.5),
            ("allreduce-total", "99", "step13", "0", "1", "HCCS", 2),
        ],
    )
    rank = rank_in(tmp_path)
    assert rows_of(rank, "reported_steps", "step", "computing_ns", "free_ns") == [
        (13, 8900456, None)
    ]
    columns = ("start_ns", "duration_ns", "wait_ns", "sdma_bytes", "sdma_ns", "rdma_bytes")
    assert rows_of(rank, "collective_times", *columns) == [
        (250, 2_500_000, 20, 8_500_000, 400_000, 0)
    ]
    assert rows_of(rank, "transfers", "source_rank", "target_rank", "bytes", "is_total") == [
        (2, 6, 8_500_000, True),
        (0, 1, 2_000_000, True),
    ]


def test_counters_past_the_limit_are_pointed_out(tmp_path, monkeypatch):
    monkeypatch.setattr(counters, "_MAX_COUNTERS", 1)
    rank = rank_in(write_database(tmp_path / "a.db", **TABLES))
    assert counter_names(rank.operators) == ["aiv_total_cycles"]
    assert "database-counters-dropped" in counts_of(rank)
