import pytest

from ascend_viewer import open_profile
from ascend_viewer.model.sources import Facts
from ascend_viewer.tables.definitions.operators import collectives
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.raw_capture import rows

OPERATORS = """
    name                    core    start_us duration_us
    mm                      AI_CORE 1        10
    hcom_allReduce__128_0_1 HCCL    20       100
    hcom_send__128_1_1      HCCL    200      50
    hcom_allGather__300_0_1 HCCL    300      50
"""


def test_size_and_time_come_from_the_call_and_the_tasks():
    rank = rank_of(
        Facts(rank=4, groups={"128": [2, 4, 6, 7, 8]}, group_roles={"128": "dp"}),
        operators=OPERATORS,
        collective_calls="""name start_us elements data_type algorithm
            hcom_allReduce__128_0_1 20 20000 BFP16 RING""",
        transfers="""name collective start_us duration_us source_rank target_rank bytes transport
            Memcpy hcom_allReduce__128_0_1 100 20 1 0 70000 SDMA
            Memcpy hcom_send__128_1_1      240 10 1 2 5000  SDMA""",
    )
    data = collectives(scope_of(rank)).data
    assert rows(data, "role", "dataType", "algorithm", "peers") == [
        ("dp", "BFP16", "RING", "2 6..8"),
        ("dp", None, None, "6"),
        (None, None, None, None),
    ]
    assert rows(data, "bytes", "movedBytes", "wait", "transit", "bandwidth") == [
        (40_000, 70_000, 80_000, 20_000, 2),
        (5000, 5000, 40_000, 10_000, 0.5),
        (None,) * 5,
    ]


def test_link_times_stand_in_for_a_transit_of_zero_only_if_they_fit():
    stated = """name start_us duration_us wait_us transit_us sdma_bytes sdma_us
        hcom_allReduce__128_0_1 20  100 0 0 9000 90
        hcom_send__128_1_1      200 50  0 0 9000 90"""
    data = collectives(scope_of(rank_of(operators=OPERATORS, collective_times=stated))).data
    assert rows(data, "wait", "transit") == [(10_000, 90_000), (None, None), (None, None)]


def test_every_collective_of_the_demo_is_described(demo):
    table = open_profile(demo).table("communication")
    assert table[["bytes", "dataType", "algorithm", "peers", "transit"]].notna().all().all()


@pytest.mark.parametrize("name", ["cnn-2rank-l2", "cnn-2rank-db-l2"])
def test_a_trace_and_a_database_state_the_call(name):
    first = open_profile(corpus(f"exported/{name}")).table("communication").iloc[0]
    assert first[["bytes", "dataType", "algorithm"]].tolist() == [4097000 * 4, "FP32", "MESH-RING"]


def test_a_pipeline_rank_by_role():
    table = open_profile(corpus("exported/llm-train-4rank")).table("communication", rank=0)
    send = table.iloc[1]
    assert send[["role", "peers", "waitTime"]].tolist() == ["pp", "2", 630.64]
    assert send["wait"] == pytest.approx(158_100, abs=10)
    # From the bandwidth sections of communication.json: two reduceScatters and two allGathers.
    by_role = table.groupby("role")[["bytes", "transit"]].sum()
    assert by_role.loc["dp"].tolist() == pytest.approx([1127.44e6, 59_520], rel=1e-3)
