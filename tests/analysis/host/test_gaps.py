from ascend_viewer.tables.definitions.gaps import gaps_table
from tests.support.build import rank_of, scope_of

OPERATORS = """
    name start_us duration_us stream model
    a    1000     1000        1      1
    b    3000     1000        1      2
    c    5000     1000        1      1
    d    7000     1000        1      1
"""
FLOWS = """
    kind   from_thread from_us to_us to_stream
    launch 7           900     1000  1
    launch 7           2950    3000  1
    launch 7           3100    5000  1
    launch 7           3200    7000  1
"""


def gaps(narrowing=None, **tables):
    rank = rank_of(operators=OPERATORS, **tables)
    return gaps_table(scope_of(rank, **(narrowing or {}))).data


def test_each_gap_has_its_cause_and_its_neighbours():
    data = gaps(flows=FLOWS, tasks="kind stream start_us duration_us\n MEMCPY_ASYNC 1 4010 900")
    assert data["cause"].tolist() == [
        "host was late",
        "copy or wait on the device",
        "launch overhead",
    ]
    assert data["previousOperator"].tolist() == ["a", "b", "c"]
    assert data["nextOperator"].tolist() == ["b", "c", "d"]


def test_the_host_call_is_the_shortest_that_fills_the_gap_on_a_launching_thread():
    data = gaps(
        flows=FLOWS,
        framework_calls="""
            name           level    thread process start_us duration_us
            ProfilerStep#1 operator 7      7       0        9000
            aten::empty    operator 7      7       2050     850""",
        calls="""
            name            level   thread process start_us duration_us
            aclrtMalloc     acl     7      7       2100     700
            DevMalloc       runtime 7      7       2150     600
            aclrtWatchEvent acl     9      7       2200     550""",
    )
    assert data["hostCall"].tolist() == ["aclrtMalloc", None, None]
    assert data["hostCallTime"][0] == 700_000


def test_a_framework_call_is_not_blamed_for_an_operator_that_was_already_queued():
    data = gaps(
        flows="""
            kind   from_thread from_us to_us to_stream
            origin 7           1500    3000  1
            launch 8           2950    3000  1""",
        framework_calls="""
            name         level    thread process start_us duration_us
            aten::conv2d operator 7      7       1500     400
            aten::relu   operator 7      7       2100     700""",
        calls="""
            name                   level thread process start_us duration_us
            aclopCompileAndExecute acl   8      7       1950     1020""",
    )
    assert data["hostCall"][0] == "aclopCompileAndExecute"


def test_without_a_filling_call_the_longest_is_named_even_without_launches():
    data = gaps(calls="name level thread start_us duration_us\n x acl 7 2100 50\n y acl 7 2300 90")
    assert (data["cause"][0], data["hostCall"][0]) == (None, "y")


def test_another_models_work_is_not_idle_time():
    assert gaps({"model": 1})["duration"].tolist() == [1_000_000] * 3
