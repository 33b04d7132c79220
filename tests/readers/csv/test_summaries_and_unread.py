"""A cluster analysis without its ranks, and the profiler's tables that are not read."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.commands import run
from tests.support.corpus import corpus
from tests.support.exports import codes_of, only_profile, write, write_rank

SUMMARY = """\
Step,Type,Index,Computing,Communication(Not Overlapped),Overlapped,Communication,Free
1,rank,0,600,300,20,320,100
1,rank,3,850.5,50,20,70,100
2,rank,0,610,300,20,320,100
2,rank,3,850,50,20,70,100
1,stage,"(0, 3)",850.5,300,20,320,100
"""
FILE = "cluster_analysis_output/cluster_step_trace_time.csv"


def computing(capfd, path):
    outcome = run(capfd, "table", path, "ranks")
    return {int(row["rank"]): float(row["computing"]) for row in outcome.rows}


@pytest.mark.parametrize("opened", ["", "cluster_analysis_output", FILE])
def test_a_summary_alone_gives_its_ranks(tmp_path, capfd, opened):
    write(tmp_path / FILE, SUMMARY)
    assert computing(capfd, tmp_path / opened) == {0: 1210, 3: 1700.5}


def test_a_summary_database_gives_its_ranks(tmp_path, capfd):
    with closing(sqlite3.connect(tmp_path / "cluster_analysis.db")) as database, database:
        database.executescript(
            'CREATE TABLE ClusterStepTraceTime (step TEXT, type TEXT, "index" TEXT, computing,'
            " communication_not_overlapped, communication, free);"
            "INSERT INTO ClusterStepTraceTime VALUES ('1', 'rank', '2', 600.5, 300, 320, 100),"
            " ('1', 'stage', '(2,)', 600.5, 300, 320, 100);"
        )
    assert computing(capfd, tmp_path) == {2: 600.5}


def test_a_summary_beside_its_ranks_adds_nothing(tmp_path):
    write(tmp_path / FILE, SUMMARY)
    write_rank(tmp_path / "w0_ascend_pt", 0)
    profile = only_profile(tmp_path)
    assert ([len(rank.operators) for rank in profile.ranks], profile.notices) == ([3], [])


@pytest.mark.parametrize("content", ["Step,Type,Index\n", SUMMARY.splitlines()[0] + "\n"])
def test_a_summary_without_ranks_is_named(tmp_path, capfd, content):
    write(tmp_path / FILE, content)
    outcome = run(capfd, "info", tmp_path)
    assert outcome.status == 1
    assert "cluster_step_trace_time.csv" in outcome.err


def test_summaries_of_the_corpus(capfd):
    times_us = computing(capfd, corpus("field/cluster-summary-only"))
    assert times_us == {0: 1_200_000, 1: 1_210_000, 2: 1_700_000, 3: 1_196_000}
    real = computing(capfd, corpus("exported/gpt-2023-trimmed/cluster_analysis_output"))
    assert (real[0], real[2]) == (75_174.575, 76_310.94)


@pytest.mark.parametrize(
    ("name", "header", "table"),
    [
        ("l2_cache.csv", "Device_id,Stream Id,Task Id,Hit Rate,Victim Rate,Op Name", "l2_cache"),
        ("a.csv", "Device_id,Stream Id,Task Id,Hit Rate,Victim Rate,Op Name", "l2_cache"),
        ("ddr_20260101000000.csv", "Device_id,Metric,Read(MB/s),Write(MB/s)", "ddr"),
        ("pcie_0_1.csv", "Device_id,Mode,Min,Max,Avg", "pcie"),
        ("a.csv", "pid,tid,category,event_type,payload_type,payload_value", "msprof_tx"),
    ],
)
@pytest.mark.parametrize("opens_folder", [False, True])
def test_an_unread_table_is_named(tmp_path, capfd, name, header, table, opens_folder):
    file = write(tmp_path / name, f"{header}\n")
    outcome = run(capfd, "info", tmp_path if opens_folder else file)
    assert outcome.status == 1
    assert f"is the profiler's {table} table, which is not read" in outcome.err


def test_an_unread_table_gets_no_notice_beside_other_data(tmp_path):
    write_rank(tmp_path, 0)
    write(tmp_path / "l2_cache.csv", "Stream Id,Task Id,Hit Rate,Victim Rate,Op Name\n")
    assert codes_of(only_profile(tmp_path)) == {}
