import pytest

from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, view_of
from tests.support.build import rank_of, scope_of


def rows_of(name, rank, *keys, **narrowing):
    view = view_of(find_table(name).build(scope_of(rank, **narrowing)))
    return [tuple(view.table.data.row(row)[key] for key in keys) for row in view.rows]


def test_keys_are_tuples_and_unknown_durations_spoil_nothing():
    rank = rank_of(
        operators="""
        start_us duration_us type core
        0        4           A    B_C
        10       -           A    B_C
        20       2           A    B_C
        30       1           AB   _C
        40       -           D    B_C
        """
    )
    assert rows_of(
        "operator-types", rank, "opType", "count", "totalTime", "avgTime", "minTime"
    ) == [
        ("A", 3, 6000, 3000, 2000),
        ("AB", 1, 1000, 1000, 1000),
        ("D", 1, None, None, None),
    ]


def test_names_stand_in_for_missing_types():
    rank = rank_of(
        operators="""
        start_us duration_us name                    core
        0        1           relu                    -
        10       2           matmul                  -
        20       3           hcom_allReduce__672_0_1 HCCL
        30       4           hcom_allReduce__672_1_1 HCCL
        """
    )
    assert rows_of("operator-types", rank, "opType") == [("matmul",), ("relu",)]
    assert rows_of("communication-types", rank, "opType", "count") == [("hcom_allReduce_", 2)]
    (notice,) = find_table("operator-types").build(scope_of(rank)).notices
    assert "--task-time=l1" in notice.message


def test_reported_statistics_stand_in_for_missing_rows():
    rank = rank_of(
        reported_operators="""
        type core    model_name count total_us min_us max_us
        Add  AI_CORE first      2     10       4      6
        Add  AI_CORE second     1     20       20     20
        """
    )
    keys = "count", "totalTime", "avgTime", "minTime", "maxTime", "p50"
    assert rows_of("operator-types", rank, *keys) == [(3, 30000, 10000, 4000, 20000, None)]


def test_a_model_scopes_the_table():
    rank = rank_of(operators="start_us duration_us type model \n 0 1 A 1 \n 5 3 B 2 \n 9 1 C -")
    assert rows_of("operator-types", rank, "opType", "share", model=2) == [
        ("B", pytest.approx(100))
    ]


SHAPED = """
    start_us duration_us name  type   core    input_shapes
    0        10          mm_a  MatMul AI_CORE 8,4;4,2
    20       30          mm_b  MatMul AI_CORE 8,4;4,2
    60       5           mm_a  MatMul AI_CORE 2,4;4,2
    70       7           add   Add    AI_CORE 8,4;4,2
"""


def test_the_shape_view_has_a_type_after_its_released_columns():
    table = find_table("operator-shapes").build(scope_of(rank_of(operators=SHAPED)))
    keys = [column.key for column in table.columns]
    assert keys[:4] == ["opName", "inputShape", "accCore", "count"]
    assert keys[-3:] == ["cumulativeShare", "opType", "exposedTime"]
    query = Query(filters=[Filter("opType", "matmul")], sort="totalTime")
    assert view_of(table, query).values("totalTime").tolist() == [5_000, 10_000, 30_000]
    assert view_of(table, Query(sort="opType")).values("opName")[0] == "add"


def test_grouping_by_type_and_shape_merges_names():
    keys = (
        "opType",
        "inputShape",
        "accCore",
        "count",
        "totalTime",
        "avgTime",
        "maxTime",
        "minTime",
    )
    table = find_table("operator-type-shapes").build(scope_of(rank_of(operators=SHAPED)))
    assert tuple(column.key for column in table.columns[:8]) == keys
    assert rows_of("operator-type-shapes", rank_of(operators=SHAPED), *keys) == [
        ("MatMul", "8,4;4,2", "AI_CORE", 2, 40_000, 20_000, 30_000, 10_000),
        ("Add", "8,4;4,2", "AI_CORE", 1, 7_000, 7_000, 7_000, 7_000),
        ("MatMul", "2,4;4,2", "AI_CORE", 1, 5_000, 5_000, 5_000, 5_000),
    ]
