"""Layout, limiting ranks and the split of exposed communication, on simulated jobs."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.communication.placement import placement_of
from ascend_viewer.analysis.communication.split import PARTS
from ascend_viewer.analysis.steps.overlap import step_times
from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.model.sources import Facts
from ascend_viewer.store.rank_summaries import job_of
from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from ascend_viewer.tables.definitions.ranks.late_collectives import late_collectives_table
from ascend_viewer.tables.definitions.ranks.parallelism import groups_table, stages_table
from tests.support.build import rank_of, scope_of
from tests.support.findings import lines
from tests.support.parallel import Simulation, expert_job, pipeline_job


def column_us(table, key):
    return (table.data[key] // 1000).tolist()


def limiting(ranks, **narrowing):
    return job_of(scope_of(*ranks, **narrowing)).is_limiting.nonzero()[0].tolist()


def test_a_pipeline_splits_its_exposed_time():
    table = ranks_table(scope_of(*pipeline_job()))
    assert table.data["stage"].tolist() == [0, 0, 1, 1]
    assert table.data["limiting"].tolist() == [False, False, True, True]
    assert column_us(table, "transfer") == [170] * 4
    assert column_us(table, "pipelineWait") == [4000, 4000, 1000, 1000]
    assert column_us(table, "lateWait") == [0, 0, 1000, 1000]
    assert column_us(table, "unexplained") == [0] * 4


def test_stages_and_groups_sum_the_same_figures():
    scope = scope_of(*pipeline_job())
    stages, groups = stages_table(scope), groups_table(scope)
    assert (column_us(stages, "computing"), column_us(stages, "stageWait")) == (
        [2000, 4000],
        [0, 1000],
    )
    assert stages.data["bubble"] == pytest.approx([100 * 4000 / 6170, 100 * 2000 / 6170])
    exposed = dict(
        zip(groups.data["group"].tolist(), column_us(groups, "notOverlapped"), strict=True)
    )
    assert exposed == {"pp": 2520, "dp": 100, "embd": 550}


def test_a_range_that_ends_inside_a_transfer_counts_its_part():
    run = Simulation(2)
    run.compute(0, 100)
    run.compute(1, 300)
    run.meet({0: "allReduce", 1: "allReduce"}, 111, 1000)
    split = job_of(scope_of(*run.ranks(), range_ns=(0, 700_000))).split(0)
    assert [getattr(split, part) // 1000 for part in PARTS] == [400, 200, 0, 0]


def test_one_rank_alone_leaves_a_wait_for_others_unexplained():
    split = job_of(scope_of(pipeline_job()[2])).split(0)
    assert [getattr(split, part) // 1000 for part in PARTS] == [170, 0, 1000, 1000]


@pytest.mark.parametrize(
    ("stage_us", "extra_us", "expected"),
    [
        ((1000, 1000, 1000), {}, []),
        ((2000, 1000, 1000), {}, [0, 1]),
        ((1000, 1000, 1100), {}, [4, 5]),
        ((1000, 1000, 1030), {}, []),
        ((1000, 2000, 1000), {}, [2, 3]),
        ((1000, 1000, 1000), {3: 900}, [3]),
        ((1000, 1000, 1000), {0: 900}, [0]),
        ((1000, 1000, 1000), {3: 150}, [3]),
        ((1000, 1000, 1000), {3: 80}, []),
        ((1000, 1000, 3000), {0: 900}, [4, 5]),
    ],
)
def test_limiting_ranks_are_those_that_wait_least(stage_us, extra_us, expected):
    assert limiting(pipeline_job(stage_us, extra_us=extra_us)) == expected


def test_a_delay_is_followed_through_the_ranks_that_pass_it_on():
    run = Simulation(3)
    for rank in range(3):
        run.compute(rank, 900 if rank == 2 else 100)
    run.meet({1: "allReduce", 2: "allReduce"}, 111, 10)
    run.meet({0: "allGather", 1: "allGather"}, 222, 10)
    ranks = run.ranks()
    late = late_collectives_table(scope_of(*ranks)).data
    assert dict(zip(late["lateRank"], late["causedBy"], strict=True)) == {2: 2, 1: 2}
    assert limiting(ranks) == [2]


def test_stages_are_inferred_from_the_first_sends():
    layout = job_of(scope_of(*pipeline_job((500, 500, 500), has_metadata=False))).layout
    assert layout.stages.tolist() == [0, 0, 1, 1, 2, 2]
    assert (layout.sizes, layout.is_inferred) == ({"pp": 3}, True)


def test_ranks_that_swap_data_are_no_pipeline():
    run = Simulation(2)
    for rank in range(2):
        run.compute(rank, 500 + 100 * rank)
    run.meet({0: "batchSendRecv", 1: "batchSendRecv"}, 111, 10)
    assert job_of(scope_of(*run.ranks())).layout.stages.tolist() == [UNKNOWN] * 2
    in_ring = run.ranks(lambda rank: {"groups": {"111": [0, 1]}, "group_roles": {"111": "cp"}})
    split = job_of(scope_of(*in_ring)).split(0)
    assert (split.pipeline_ns, split.late_ns) == (0, 100_000)


def test_a_stage_comes_from_the_group_or_else_from_the_sizes():
    facts = Facts(rank=5, world_size=16, parallel_sizes={"pp": 4, "tp": 2})
    assert (placement_of(facts).stage, placement_of(facts).sizes) == (1, {"pp": 4, "tp": 2})
    listed = Facts(
        rank=5, groups={"1": [1, 3, 5], "2": [4, 5]}, group_roles={"1": "pp", "2": "exp"}
    )
    assert (placement_of(listed).stage, placement_of(listed).sizes) == (2, {"pp": 3, "ep": 2})
    assert placement_of(replace(facts, parallel_sizes={"pp": 1})).stage is None


@pytest.mark.parametrize("how", ["idle", "computing"])
def test_waits_inside_kernels_name_the_late_rank(how):
    scope = scope_of(*expert_job(late=2, how=how))
    table, (limit,) = ranks_table(scope), job_of(scope).limits
    assert column_us(table, "waitInKernels") == [1000, 1000, 0, 1000]
    assert column_us(table, "computing")[0] == 8 * 140 + 1000
    assert (limit.ranks.tolist(), limit.cause, limit.waited_ns) == ([2], how, 1_000_000)


def test_one_rank_estimates_its_waits_from_like_runs():
    waits = job_of(scope_of(expert_job(late=2)[0])).kernel_waits(0)
    assert (waits["wait_ns"] // 1000).tolist() == [500, 0, 0, 0] * 2
    assert not waits["from_peers"].any()


def test_fused_kernels_of_two_groups_are_kept_apart():
    ranks = expert_job(late=3, teams=[(0, 1), (2, 3)], kind="MatmulAllReduce")
    assert column_us(ranks_table(scope_of(*ranks)), "waitInKernels") == [0, 0, 1000, 0]
    assert limiting(ranks) == [3]


def test_without_shapes_a_longer_product_is_not_called_waiting():
    rows = [f"aclnnMatmulAllReduce_MatmulAllReduce {900 * n} {10 + 200 * n}" for n in range(4)]
    scope = scope_of(rank_of(operators=lines("name start_us duration_us", rows)))
    assert ranks_table(scope).data["waitInKernels"].tolist() == [UNKNOWN]


def test_totals_alone_name_the_limiting_rank():
    header = "step computing_us communication_us not_overlapped_us free_us"
    ranks = [
        rank_of(
            Facts(rank=rank), reported_steps=f"{header}\n 1 {busy} {900 - busy} {900 - busy} 100"
        )
        for rank, busy in enumerate((600, 850, 605))
    ]
    assert limiting(ranks) == [1]
    assert ranks_table(scope_of(*ranks)).data["transfer"].tolist() == [UNKNOWN] * 3


def test_ranks_that_never_meet_limit_nothing():
    ranks = [
        rank_of(Facts(rank=rank), operators=f"name start_us duration_us\n mm 0 {100 + 900 * rank}")
        for rank in range(2)
    ]
    assert limiting(ranks) == []


KINDS = ["mm AI_CORE -", "hcom_allReduce_ HCCL 1", "hcom_allGather_ HCCL 2", "hcom_send_ HCCL 3"]
KINDS += ["hcom_receive_ HCCL 3", "hcom_alltoallv_ HCCL 1", "MoeDistributeCombine MIX_AIV -"]
RUNS = st.lists(
    st.tuples(st.sampled_from(KINDS), st.integers(0, 9000), st.sampled_from([0, 5, 300, 4000])),
    min_size=1,
    max_size=12,
)
NARROWINGS = [{"step": 1}, {"step": 2}, {"step": (1, 2)}, {"range_ns": (500_000, 4_000_000)}]


@given(st.lists(RUNS, min_size=1, max_size=3), st.sampled_from(NARROWINGS))
def test_the_parts_add_up_to_the_steps_table(ranks, narrowing):
    ranks = [
        rank_of(
            Facts(rank=rank),
            operators=lines(
                "name core group start_us duration_us step",
                (f"{kind} {start} {time} {1 + (start > 3000)}" for kind, start, time in runs),
            ),
        )
        for rank, runs in enumerate(ranks)
    ]
    scope = scope_of(*ranks, **narrowing)
    for place, rank in enumerate(ranks):
        split = job_of(scope).split(place)
        assert min(getattr(split, part) for part in PARTS) >= 0
        assert (
            split.total_ns == step_times(replace(scope, rank=rank)).rows["not_overlapped_ns"].sum()
        )
    assert len(ranks_table(scope)) == len(ranks)
    for table in (late_collectives_table, stages_table, groups_table):
        table(scope)
