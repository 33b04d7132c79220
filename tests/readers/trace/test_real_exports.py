"""Traces and databases against the CSVs and JSON that the vendor wrote for the same captures."""

import csv
import sqlite3
from collections import Counter
from contextlib import closing
from decimal import Decimal

import numpy as np
import pytest

from ascend_viewer.analysis.steps.overlap import step_times
from ascend_viewer.jobs import parts
from ascend_viewer.model.schema import counter_names
from ascend_viewer.readers.trace import parts as trace_parts
from ascend_viewer.readers.trace import stream
from tests.support.build import scope_of
from tests.support.corpus import corpus
from tests.support.traces import rank_in, ranks_in, rows_of

CNN = "exported/cnn-2rank-l2/rank0_ascend_pt"
MUL = [f"exported/mul-three-ways-l0/{name}_b64" for name in ("torch", "ascendc", "pypto")]
TRACED = [
    *MUL,
    CNN,
    "exported/cnn-2rank-l0/rank1_ascend_pt",
    "exported/triton-matmul-msprof",
    "exported/triton-matmul-10steps",
    "raw/310b-addcmul-l1/expected",
    *(f"constructed/{name}/expected" for name in ("aged", "graph-mode", "two-devices", "chip-950")),
]


def only(folder, *patterns):
    (file,) = (file for pattern in patterns for file in corpus(folder).rglob(pattern))
    return file


def csv_rows(folder, *patterns):
    with only(folder, *patterns).open(newline="", encoding="utf-8") as text:
        return list(csv.DictReader(text))


def listed_operators(folder):
    def cell(row, *titles):
        return next(row[title] for title in titles if title in row)

    return sorted(
        (
            int(Decimal(cell(row, "Task Start Time(us)", "Start Time(us)")) * 1000),
            int(Decimal(cell(row, "Task Duration(us)", "Duration(us)")) * 1000),
            cell(row, "Op Name", "Name"),
        )
        for row in csv_rows(folder, "op_summary_*", "kernel_details.csv")
    )


def read_operators(file):
    columns = [
        (o["start_ns"].tolist(), o["duration_ns"].tolist(), o["name"].tolist())
        for o in (rank.operators for rank in ranks_in(file))
    ]
    return sorted(row for rank in columns for row in zip(*rank, strict=True))


@pytest.mark.parametrize("in_parts", [False, True])
@pytest.mark.parametrize("folder", TRACED)
def test_a_trace_alone_gives_the_listed_operators(folder, in_parts, monkeypatch):
    if in_parts:
        monkeypatch.setattr(trace_parts, "PART_BYTES", 2**16)
        monkeypatch.setattr(parts, "FEWEST_SHARED", 10**6)
        monkeypatch.setattr(stream, "CHUNK_BYTES", 2**15)
    read = read_operators(only(folder, "msprof_*.json", "trace_view.json"))
    listed = listed_operators(folder)
    assert Counter(row[2] for row in read) == Counter(row[2] for row in listed)
    assert np.abs(np.array([r[:2] for r in read]) - [r[:2] for r in listed]).max() <= 2


@pytest.mark.parametrize("folder", [*MUL, "raw/910b-matmul-torch-l0/expected"])
def test_a_database_gives_the_listed_operators_and_counters(folder):
    file = only(folder, "msprof_*.db")
    assert read_operators(file) == listed_operators(folder)
    operators, listed = rank_in(file).operators, csv_rows(folder, "op_summary_*")
    assert set(counter_names(operators)) == set(list(listed[0])[21:]) - {"cube_utilization(%)"}
    for name in (name for name in counter_names(operators) if "time" not in name):
        stated = [float(row[name].replace("N/A", "nan")) for row in listed]
        np.testing.assert_allclose(operators[name], stated, atol=0.00051)


@pytest.mark.parametrize("folder", MUL)
def test_a_database_and_a_trace_hold_the_same_tasks_and_calls(folder):
    ranks = [rank_in(only(folder, pattern)) for pattern in ("msprof_*.db", "msprof_*.json")]
    for table, *columns in (("tasks", "stream", "task", "kind"), ("calls", "level", "thread")):
        database, trace = (sorted(rows_of(r, table, "start_ns", "name", *columns)) for r in ranks)
        assert database == trace


def test_calls_are_named_as_in_the_api_statistics():
    calls = rows_of(rank_in(only(CNN, "trace_view.json")), "calls", "level", "name")
    stated = {
        (row["Level"].replace("hccl", "communication"), row["API Name"]): int(row["Count"])
        for row in csv_rows(CNN, "api_statistic.csv")
    }
    assert Counter(calls) == stated


@pytest.mark.parametrize("level", ["l0", "l2"])
def test_step_times_follow_from_a_database(level):
    folder = f"exported/cnn-2rank-db-{level}/rank1_ascend_pt"
    uri = f"{only(folder, 'analysis.db').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        query = "SELECT computing, communication, free FROM StepTraceTime"
        stated_ns = [1000 * us for us in database.execute(query).fetchone()]
    step = step_times(scope_of(rank_in(corpus(folder)))).rows.row(0)
    assert step["step"] == 50
    ours_ns = [step["computing_ns"], step["communication_ns"], step["free_ns"]]
    assert ours_ns == pytest.approx(stated_ns, abs=30)


def test_a_pytorch_database_has_the_shapes_and_arrows_of_a_trace_of_the_same_script():
    database = rank_in(only("exported/cnn-2rank-db-l2/rank0_ascend_pt", "ascend_pytorch*.db"))
    trace = rank_in(only(CNN, "trace_view.json"))
    columns = ("framework_calls", "level", "input_shapes", "input_types")
    assert Counter(rows_of(database, *columns)) == Counter(rows_of(trace, *columns))
    ours, theirs = (Counter(rank.table("flows")["kind"].tolist()) for rank in (database, trace))
    assert (ours["queue"], ours["backward"]) == (theirs["queue"], theirs["backward"])
    assert ours["origin"] == len(database.operators)


def test_analysis_db_equals_the_json_beside_it():
    folder = "exported/llm-train-4rank/rank_2_ascend_pt"
    database = rank_in(only(folder, "analysis.db"))
    times = ("name", "group", "step", "duration_ns", "wait_ns", "transit_ns", "sdma_bytes")
    stated = rows_of(rank_in(only(folder, "communication.json")), "collective_times", *times)
    assert sorted(rows_of(database, "collective_times", *times)) == sorted(stated)
    matrix = rank_in(only(folder, "communication_matrix.json"))
    links = ("transfers", "name", "source_rank", "target_rank", "link", "bytes")
    assert sorted(rows_of(database, *links)) == sorted(rows_of(matrix, *links))


def test_the_older_layout():
    for rank in ranks_in(corpus("exported/old-timeline-2rank")):
        assert Counter(rank.operators["is_communication"].tolist()) == {False: 1390, True: 10}
        assert rank.table("steps")["step"].tolist() == list(range(1, 11))


def test_a_trace_of_january_2024_and_an_early_database():
    rank = rank_in(corpus("exported/trace-only-2024"))
    copies = rank.table("tasks")["name"].isin("MEMCPY_ASYNC").sum()
    assert (len(rank.table("tasks")), len(rank.operators) + copies) == (276, 276)
    assert len(rank_in(corpus("exported/db-early-schema")).operators) == 11
