import subprocess
import sys
import threading

import duckdb
import numpy as np
import pytest

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.errors import Cancelled, UsageError
from ascend_viewer.model.sources import Facts
from ascend_viewer.model.stopping import StopFlags, current_flags
from ascend_viewer.tables.sql import connection, views
from ascend_viewer.tables.sql.names import as_typed
from ascend_viewer.tables.sql.running import run_sql
from ascend_viewer.tables.table import Kind, TableSpec
from tests.support.build import rank_of, scope_of

OPERATORS = """
    name   type    core            start_us  duration_us  blocks  step  aic_mac_ratio
    add    Add     AI_VECTOR_CORE  0         10           40      1     -
    mm     MatMul  AI_CORE         20        100.5        -       1     0.5
    hcom_a hcom_   HCCL            130       25           -       1     -
    mm     MatMul  -               200       -            20      2     0.7
"""


@pytest.fixture
def scope():
    return scope_of(rank_of(operators=OPERATORS))


def rows(scope, query, **options):
    table = run_sql(scope, query, **options)
    return [tuple(table.data.row(row).values()) for row in range(len(table))]


def test_times_are_in_the_units_of_the_csv(scope):
    query = "SELECT sum(duration), max(startTime), avg(aic_mac_ratio) FROM operators"
    assert rows(scope, query) == [(110.5, 0.2, 0.6)]


def test_unknown_values_are_null(scope):
    query = "SELECT count(*), count(duration), count(accCore), avg(blockNum), count(task)"
    assert rows(scope, f"{query}, count(inputShape) FROM operators") == [(3, 2, 2, 30.0, 0, 0)]


def test_a_query_sees_the_scope(scope):
    second_step = scope_of(scope.rank, step=2)
    assert rows(second_step, "SELECT name, blockNum FROM operators") == [("mm", 20)]


def test_rows_come_in_the_tables_own_order(scope):
    found = rows(scope, "SELECT opType, accCore FROM operator_types")
    assert found == [("MatMul", "AI_CORE"), ("Add", "AI_VECTOR_CORE"), ("MatMul", None)]


@pytest.mark.parametrize("name", ["operator_types", "OPERATOR_TYPES", '"operator-types"'])
def test_a_table_is_found_under_any_spelling(scope, name):
    assert rows(scope, f"SELECT count(*) FROM {name};") == [(3,)]


def test_a_column_keeps_its_unit_unless_the_query_redefines_it(scope):
    kept = run_sql(scope, "SELECT startTime, duration FROM operators")
    assert [column.kind for column in kept.columns] == [Kind.MILLISECONDS, Kind.MICROSECONDS]
    assert kept.data.row(1) == {"startTime": 20_000, "duration": 100_500}
    redefined = run_sql(scope, "SELECT duration / 1000 duration FROM operators")
    assert redefined.columns[0].exact_unit is None
    assert redefined.data.row(1) == {"duration": 0.1005}


def test_any_type_of_result_becomes_a_column(scope):
    table = run_sql(
        scope,
        "SELECT 1 a, 2 a, sum(blockNum) b, 1.5 c, [1, 2] d, NULL e, true f, NULL::BOOLEAN g, "
        "18446744073709551615::UBIGINT h, (2::HUGEINT << 80) i FROM operators",
    )
    assert table.data.row(0) == {
        "a": 1,
        "a_2": 2,
        "b": 60,
        "c": 1.5,
        "d": "[1, 2]",
        "e": None,
        "f": True,
        "g": None,
        "h": 2**64 - 1,
        "i": str(2**81),
    }


def test_describe_pivot_and_show_tables_work(scope):
    assert ("totalTime", "DOUBLE") in [row[:2] for row in rows(scope, "DESCRIBE operator_types")]
    pivot = "-- by type\nPIVOT (SELECT type FROM operators) ON type USING count(*)"
    assert rows(scope, pivot) == [(1, 2)]
    assert ("late_collectives",) in rows(scope, "SHOW TABLES;")


def test_an_empty_result_says_why_its_table_is_empty(scope):
    table = run_sql(scope, "SELECT * FROM memory")
    assert len(table) == 0
    assert "profile_memory" in table.why_empty


def test_all_ranks_adds_a_rank_column():
    lacks_counters = "name type start_us duration_us \n add Add 0 7"
    scope = scope_of(
        rank_of(Facts(rank=3), operators=OPERATORS),
        rank_of(Facts(rank=5), operators=lacks_counters),
    )
    query = "SELECT rank, sum(duration), count(aic_mac_ratio) FROM operators GROUP BY 1 ORDER BY 1"
    assert rows(scope, query, all_ranks=True) == [(3, 110.5, 2), (5, 7.0, 0)]
    assert rows(scope, "SELECT rank FROM ranks ORDER BY 1", all_ranks=True) == [(3,), (5,)]


def test_only_the_tables_that_a_query_names_are_built(scope, monkeypatch):
    built, build = [], TableSpec.build
    monkeypatch.setattr(
        TableSpec, "build", lambda s, scope: built.append(s.name) or build(s, scope)
    )
    run_sql(scope, "WITH gaps AS (SELECT communication, 'api' AS tasks FROM steps) FROM gaps")
    assert built == ["steps"]


def test_the_columns_are_not_copied(scope, monkeypatch):
    given, batches = [], views._Batches
    monkeypatch.setattr(views, "_Batches", lambda table: given.append(table) or batches(table))
    run_sql(scope, "SELECT 1 FROM operators")
    addresses = {column.chunk(0).buffers()[1].address for column in given[0].columns}
    operators = scope.rank.operators
    assert {operators["duration_ns"].ctypes.data, operators["name"].codes.ctypes.data} <= addresses


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT nothing FROM operators", '"nothing" not found'),
        ("SELECT * FROM kernel_list", "no table kernel_list. The tables are: operator_types"),
        ("SELECT * FROM other.operators", "schema"),
        ("SELECT name::INTEGER FROM operators", "Could not convert"),
        ("", "Give one query"),
        ("SELECT 1; SELECT 2", "Give one query"),
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, "Parser Error"),
        ("SELECT 1" + " " * 10**6, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_query_says_what_is_wrong(scope, query, cause):
    with pytest.raises(UsageError, match=cause):
        run_sql(scope, query)


FORBIDDEN = [
    "SELECT * FROM read_csv('{folder}/secret.csv')",
    "SELECT * FROM '{folder}/secret.csv'",
    "SELECT * FROM read_text('{folder}/secret.csv')",
    "SELECT * FROM glob('{folder}/*')",
    "COPY (SELECT 1) TO '{folder}/out.csv'",
    "EXPORT DATABASE '{folder}/out'",
    "IMPORT DATABASE '{folder}'",
    "ATTACH '{folder}/out.db'",
    "INSTALL '{folder}/mine.duckdb_extension'",
    "LOAD '{folder}/mine.duckdb_extension'",
    "SET enable_external_access = true",
    "SET memory_limit = '100GB'",
    "RESET disabled_filesystems",
]


@pytest.mark.parametrize("query", [*FORBIDDEN, "CREATE TABLE mine AS SELECT 1", "DROP VIEW steps"])
def test_a_query_can_only_read_the_profile(scope, tmp_path, query):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    with pytest.raises(UsageError, match="can only read this profile"):
        run_sql(scope, query.format(folder=tmp_path))
    assert [file.name for file in tmp_path.iterdir()] == ["secret.csv"]


@pytest.mark.parametrize("statement", FORBIDDEN)
def test_the_connection_itself_refuses_them_too(tmp_path, statement):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    with (
        connection.locked_connection() as locked,
        pytest.raises(duckdb.Error, match=r"(?i)lock|perm"),
    ):
        locked.execute(statement.format(folder=tmp_path)).fetchall()
    assert [file.name for file in tmp_path.iterdir()] == ["secret.csv"]


def test_python_variables_are_no_tables():
    private = Frame(a=np.arange(3)).to_arrow()  # noqa: F841
    with connection.locked_connection() as locked, pytest.raises(duckdb.CatalogException):
        locked.sql("SELECT * FROM private")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT * FROM range(1000000000000)", "result is larger"),
        ("SELECT count(DISTINCT range::VARCHAR) FROM range(1000000000)", "needs more than"),
    ],
)
def test_memory_is_limited(scope, monkeypatch, query, cause):
    monkeypatch.setattr(connection, "MEMORY_LIMIT_BYTES", 50 * 2**20)
    with pytest.raises(UsageError, match=cause):
        run_sql(scope, query)


def test_a_running_query_can_be_cancelled(scope):
    token = current_flags.set(flags := StopFlags())
    threading.Timer(0.2, setattr, (flags, "is_cancelled", True)).start()
    try:
        with pytest.raises(Cancelled):
            run_sql(scope, "SELECT sum(hash(range)) FROM range(1000000000000000)")
    finally:
        current_flags.reset(token)


def test_duckdb_is_imported_only_when_a_query_runs():
    modules = "ascend_viewer.api, ascend_viewer.cli.table, ascend_viewer.tables.sql.names"
    check = f"import sys, {modules}; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_every_column_can_be_typed_as_it_is_offered(scope):
    for (name,) in rows(scope, "SHOW TABLES"):
        keys = [row[0] for row in rows(scope, f"DESCRIBE {name}")]
        table = run_sql(scope, f"SELECT {', '.join(map(as_typed, keys))} FROM {name}")
        assert [column.key for column in table.columns] == keys
