"""Previews, and commands that read only the start of a large database."""

from dataclasses import replace

import pytest

from ascend_viewer.readers.database import connection
from ascend_viewer.readers.reader import everything
from ascend_viewer.store import partial
from ascend_viewer.store.importing import read_source
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import cells_by_column
from tests.support.commands import run
from tests.support.corpus import corpus
from tests.support.traces import EPOCH_NS, write_database

IN_PART = "only the part that the scope needs"
COUNT = 1000
NAME, CYCLES, LAUNCH = range(3)


def paced_database(file, distinct_tasks=COUNT):
    """A kernel each millisecond and a step each ten. The n-th takes n ns and counts n cycles."""
    times = {n: EPOCH_NS + n * 10**6 for n in range(1, COUNT + 1)}
    ids = {n: n % distinct_tasks for n in times}
    tasks = [(ns, ns + n, 0, n, ids[n]) for n, ns in times.items()]
    tables = {
        "STRING_IDS": ["id value", (NAME, "Add"), (CYCLES, "aiv_total_cycles"), (LAUNCH, "launch")],
        # The rows need not be in time order.
        "TASK": ["startNs endNs deviceId connectionId globalTaskId", *tasks[::2], *tasks[1::2]],
        "COMPUTE_TASK_INFO": ["name opType globalTaskId", *{(NAME, NAME, i) for i in ids.values()}],
        "TASK_PMU_INFO": ["globalTaskId name value", *((ids[n], CYCLES, n) for n in times)],
        "CANN_API": [
            "startNs endNs type connectionId name",
            *((str(ns - 900), str(ns - 100), 10000, n, LAUNCH) for n, ns in times.items()),
        ],
        "STEP_TIME": [
            "id startNs endNs",
            *((1 + n // 10, times[n] - 1000, times[n + 9] + 5000) for n in range(1, COUNT, 10)),
        ],
    }
    return write_database(file, **tables)


@pytest.fixture(autouse=True)
def counts_as_large(empty_cache, monkeypatch):
    monkeypatch.setattr(partial, "LARGE_BYTES", 2**10)
    monkeypatch.setattr(partial, "PREVIEW_BYTES", 40_000)
    monkeypatch.setattr(connection, "_BATCH_ROWS", 300)


@pytest.mark.parametrize("distinct_tasks", [COUNT, 400, 7], ids=["eager", "replayed late", "graph"])
def test_a_preview_is_the_start_with_its_own_counters(tmp_path, distinct_tasks):
    (profile,) = open_profiles([paced_database(tmp_path / "msprof_1.db", distinct_tasks)])
    operators = partial.preview_of(profile).ranks[0].operators
    assert 20 < len(operators) < 200
    expected = list(range(1, len(operators) + 1))
    assert operators["duration_ns"].tolist() == operators["aiv_total_cycles"].tolist() == expected


@pytest.mark.parametrize("scope", [("--range", "299.5:309.5"), ("--step", "31")])
def test_a_scope_reads_only_as_far_as_it_needs(tmp_path, capfd, scope):
    file = paced_database(tmp_path / "msprof_1.db")
    outcome = run(capfd, "table", file, "operator-types", *scope)
    assert IN_PART in outcome.err and "warning" not in outcome.err
    (row,) = outcome.rows
    assert (row["count"], float(row["totalTime"])) == ("10", sum(range(301, 311)) / 1000)


def test_a_late_scope_reads_the_whole_database(tmp_path, capfd):
    file = paced_database(tmp_path / "msprof_1.db")
    outcome = run(capfd, "table", file, "operator-types", "--step", "95")
    assert outcome.rows[0]["count"] == "10" and IN_PART not in outcome.err


def test_a_database_that_was_cut_short_gives_the_same_answer_with_a_scope(tmp_path, capfd):
    file = paced_database(tmp_path / "msprof_1.db")
    file.write_bytes(file.read_bytes()[: 6 * 4096])
    scoped = run(capfd, "table", file, "operator-types", "--range", "0:9")
    assert "malformed" in scoped.err and scoped.err == run(capfd, "table", file, "tasks").err


@pytest.mark.parametrize("name", ["exported/cnn-2rank-db-l2", "mismatches/db-replay"])
def test_the_start_of_a_real_database_equals_that_of_the_whole(name):
    rank = open_profiles([corpus(name)])[0].ranks[0]
    source = next(source for source in rank.sources if source.kind == "database")
    whole, start = (
        read_source(replace(source, share=share), everything(source))[0].tables
        for share in (1, 0.3)
    )
    assert 0 < len(start["operators"]) < len(whole["operators"])
    for table in ("operators", "tasks", "transfers"):
        expected = whole[table].take(slice(len(start[table])))
        assert cells_by_column(start[table]) == cells_by_column(expected), table
