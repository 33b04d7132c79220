import numpy as np
import pytest

from ascend_viewer.tables.catalog import find_table
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.simulator import Run, kernel, random_program
from tests.support.traces import (
    CANN,
    HARDWARE,
    event,
    named,
    rank_in,
    ranks_in,
    task,
    write_trace,
)


def rows(rank, name, *keys, **narrowing):
    data = find_table(name).build(scope_of(rank, **narrowing)).data.select(*keys)
    return [tuple(data.row(row).values()) for row in range(len(data))]


def stretches(rank, **narrowing):
    found = rows(rank, "critical-path", "kind", "name", "duration", **narrowing)
    return [(kind, name, ns / 1000) for kind, name, ns in found]


def by_kind_us(rank):
    sums = {}
    for kind, path_ns in rows(rank, "critical-types", "kind", "pathTime"):
        sums[kind] = sums.get(kind, 0) + path_ns / 1000
    return sums


def through_the_host():
    return rank_of(
        operators="""
        start_us duration_us name type   stream step
        10       100         mm   MatMul 2      1
        20       30          mask Mask   3      1
        300      50          add  Add    2      2
        """,
        tasks="""
        start_us duration_us name         kind         stream
        112      8           MEMCPY_ASYNC PCIE_DMA_SQE 2
        """,
        calls="""
        start_us duration_us name                   level   thread
        16       109         aclrtSynchronizeStream acl     1
        17       107         StreamSynchronize      runtime 1
        130      160         aclopCompile           acl     1
        """,
        flows="""
        to_us from_us to_stream from_thread kind
        10    5       2         1           launch
        20    12      3         1           launch
        112   14      2         1           launch
        300   295     2         1           launch
        """,
    )


def test_the_path_runs_through_the_device_a_synchronization_and_the_host():
    assert stretches(through_the_host()) == [
        ("compute", "mm", 100),
        ("dispatch", "MEMCPY_ASYNC", 2),
        ("copy", "MEMCPY_ASYNC", 8),
        ("dispatch", None, 5),
        ("host", "aclopCompile", 170),
        ("launch", "add", 5),
        ("compute", "add", 50),
    ]
    assert stretches(through_the_host(), step=2) == [("compute", "add", 50)]


def test_the_summary_lists_hidden_types_too():
    found = rows(through_the_host(), "critical-types", "kind", "opType", "pathTime", "totalTime")
    assert found[:2] == [("host", None, 170_000, None), ("compute", "MatMul", 100_000, 100_000)]
    assert found[-1] == ("compute", "Mask", 0, 30_000)


def test_an_operator_list_has_gaps_of_unknown_cause():
    rank = rank_of(
        operators="""
        start_us duration_us name               stream step
        0        100         a                  2      1
        102      300         hcom_allReduce_1_0 -      1
        104      50          hidden             2      1
        403      20          b                  2      1
        500      10          c                  2      1
        """
    )
    assert [(kind, us) for kind, _name, us in stretches(rank)] == [
        *[("compute", 100), ("dispatch", 2), ("communication", 300), ("dispatch", 1)],
        *[("compute", 20), ("unknown", 77), ("compute", 10)],
    ]


def test_a_replayed_graph_follows_its_start_and_not_the_launches_of_its_capture():
    rank = rank_of(
        operators="""
        start_us duration_us name   stream model step
        1000     10          before 2      -     1
        1206     100         first  60     7     1
        1330     100         second 60     7     1
        1432     10          after  2      -     1
        """,
        tasks="""
        start_us duration_us name          kind          stream
        1205     0           MODEL_EXECUTE MODEL_EXECUTE 2
        """,
        flows="""
        to_us from_us to_stream from_thread kind
        1000  995     2         1           launch
        1205  1200    2         1           launch
        1206  100     60        1           launch
        1330  110     60        1           launch
        1432  1210    2         1           launch
        """,
    )
    assert by_kind_us(rank) == {"compute": 210, "host": 200, "dispatch": 27, "launch": 5}


def test_a_thread_that_waits_for_a_result_does_not_hold_up_the_one_that_launches():
    rank = rank_of(
        operators="""
        start_us duration_us name stream step
        5        200         a    2      1
        206      2           b    2      1
        305      10          c    2      1
        """,
        calls="""
        start_us duration_us name                  level thread
        10       200         aclrtSynchronizeEvent acl   9
        """,
        flows="""
        to_us from_us to_stream from_thread kind
        5     0       2         1           launch
        206   180     2         1           launch
        305   300     2         1           launch
        """,
    )
    assert by_kind_us(rank) == {"host": 295, "compute": 10, "launch": 5}


def test_a_trace_links_an_event_to_its_call_by_the_connection_id(tmp_path):
    def connected(slice_, number):
        return slice_ | {"args": slice_.get("args", {"level": "acl"}) | {"connection_id": number}}

    events = [*named(HARDWARE, "Ascend Hardware"), *named(CANN, "CANN", "CPU")]
    events += [
        task("a", 0, 10),
        connected(event("X", "AscendCL@aclrtRecordEvent", CANN, 1, 2_000, dur=1), 7),
        connected(task("EVENT_RECORD", 11_000, 0, "EVENT_RECORD_SQE"), 7),
        connected(event("X", "AscendCL@aclrtRecordEvent", CANN, 1, 95_000, dur=1), 8),
        connected(task("EVENT_RECORD", 100_000, 0, "EVENT_RECORD_SQE"), 8),
        task("b", 101_000, 10),
    ]
    kinds = by_kind_us(rank_in(write_trace(tmp_path / "trace_view.json", events)))
    assert (kinds["host"], kinds["launch"]) == (93, 5)


def test_a_kernel_that_seems_to_start_before_its_launch_stays_on_the_path():
    rank = rank_of(
        operators="start_us duration_us name stream step\n0 5 a 2 1\n100 5 b 2 1",
        flows="to_us from_us to_stream from_thread kind\n0 3 2 1 launch\n100 107 2 1 launch",
    )
    assert stretches(rank) == [("host", None, 100), ("compute", "b", 5)]


@pytest.mark.parametrize("recorded", [{}, {"calls": False}, {"host": False}])
def test_the_stretches_of_a_step_follow_each_other_and_add_up_to_it(recorded):
    for seed in range(5):
        run = Run(random_program(seed), jitter=0.3)
        found = np.array(rows(run.rank(**recorded), "critical-path", "startTime", "duration"))
        assert (found[:, 0] == np.cumsum(found[:, 1]) - found[:, 1]).all()
        assert found[:, 1].sum() == pytest.approx(run.total_us * 1000, abs=2)


def test_a_range_keeps_the_operators_that_start_in_it():
    rank = Run(kernel("A", 99) * 5).rank()
    found = stretches(rank, range_ns=(50_000, 250_000))
    assert found == [("compute", "A", 99), ("dispatch", "A", 1)] * 2


def test_operators_without_start_times_have_no_path():
    table = find_table("critical-path").build(scope_of(rank_of(operators="duration_us name\n5 a")))
    assert not table
    assert "start time" in table.why_empty


def test_the_path_of_the_demo_adds_up_to_its_steps(demo):
    rank, sums = ranks_in(demo)[0], {}
    for step, duration_ns in rows(rank, "critical-path", "step", "duration"):
        sums[step] = sums.get(step, 0) + duration_ns
    assert sums == dict(rows(rank, "steps", "step", "total"))


def test_the_reference_values_of_a_real_profile():
    kinds = by_kind_us(ranks_in(corpus("exported/cnn-2rank-l2"))[0])
    assert sum(kinds.values()) == pytest.approx(129_863, abs=1)
    assert kinds["communication"] == pytest.approx(99_973, abs=1)
    assert kinds["compute"] == pytest.approx(2_403, abs=1)
    assert kinds["host"] == pytest.approx(25_261, rel=0.005)
