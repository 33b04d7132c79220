"""Unequal stages, slow collectives and waits inside kernels."""

from dataclasses import replace

import pytest

from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.findings import all_findings, diagnosis_of
from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from tests.support.build import scope_of
from tests.support.corpus import corpus
from tests.support.findings import finding, said, verdict
from tests.support.parallel import Simulation, expert_job, pipeline_job


def opened(name):
    return scope_of(*open_profiles([corpus(name)])[0].ranks)


def test_unequal_stages_blame_the_stage_and_no_single_rank():
    scope = scope_of(*pipeline_job())
    found = finding("C8", scope)
    assert verdict(found) == ("found", 1000)  # 2,000 and 4,000 µs even out at 3,000
    assert "Stage 1 (ranks 2, 3)" in said(found) and "--num-layer-list" in said(found)
    assert finding("C4", scope).state == "clean"
    assert finding("C8", scope_of(*pipeline_job((1000, 1000)))).state == "clean"
    assert finding("C8", scope_of(*pipeline_job()[:2])).state == "not checked"


def test_exposed_communication_claims_only_what_can_be_reached():
    """All transfers, and half of the 2,000 µs that even the limiting stage waits."""
    found = finding("C1", scope_of(*pipeline_job()))
    assert verdict(found) == ("found", 170 + 1000)
    assert "waiting is for stage 1" in said(found) and "micro-batches" in said(found)


def test_one_rank_is_judged_before_the_others_are_read():
    by_rule = {
        one.rule.id: one
        for one in diagnosis_of(scope_of(*pipeline_job()), reads_ranks=False).findings
    }
    assert verdict(by_rule["C1"]) == ("found", 170 + 2000)
    assert by_rule["C8"].state == "not checked"


@pytest.mark.parametrize(
    ("role", "kind", "kernel", "switch"),
    [
        ("dp", "reduceScatter", "SoftmaxGrad", "--overlap-grad-reduce"),
        ("tp", "allGather", "SoftmaxGrad", "--use-ascend-mc2"),
        ("tp_exp", "alltoallv", "SoftmaxGrad", "--moe-alltoall-overlap-comm"),
        ("tp", "allReduce", "FusedInferAttentionScore", "HCCL_OP_EXPANSION_MODE=AIV"),
    ],
)
def test_the_advice_names_the_switch(role, kind, kernel, switch):
    run = Simulation(1)
    run.compute(0, 100, kernel)
    run.meet({0: kind}, 111, 100)
    sizes = {"dp": 2} if "Grad" in kernel else None
    ranks = run.ranks(lambda rank: {"group_roles": {"111": role}, "parallel_sizes": sizes})
    assert switch in said(finding("C1", scope_of(*ranks)))


def stalled_job(step, members=None, late_us=0, **options):
    """Four steps with a collective of 100 µs. In one, it stalls for 20 ms on both ranks."""
    run = Simulation(2)
    for number in range(1, 5):
        run.step = number
        run.compute(0, 1000)
        run.compute(1, 1000 + late_us * (number == step))
        run.meet({0: "allReduce", 1: "allReduce"}, 111, 100, 20_000 * (number == step))
    return scope_of(*run.ranks(lambda rank: {"groups": members and {"111": members}}, **options))


@pytest.mark.parametrize("has_transit", [True, False])
@pytest.mark.parametrize(
    ("step", "members", "advice"),
    [(3, [0, 1], "No rank is late"), (3, [0, 1, 2, 3], "not open"), (1, [0, 1], "warm-up")],
)
def test_a_collective_that_is_slow_on_every_rank(step, members, advice, has_transit):
    scope = stalled_job(step, members, has_transit=has_transit)
    found = finding("C9", scope)
    assert verdict(found) == ("found", 20_000)
    assert "slow on every open rank" in said(found) and advice in said(found)
    assert verdict(finding("C1", scope)) == ("found", 400)
    assert finding("C4", scope).state == "clean"


@pytest.mark.parametrize(("members", "state"), [([0, 1], "found"), ([0, 1, 2, 3], "clean")])
def test_a_late_rank_is_not_blamed_where_another_may_have_come_later(members, state):
    assert finding("C4", stalled_job(3, members, late_us=5000)).state == state


def test_the_collectives_of_a_prefill_are_not_slow_beside_those_of_decodes():
    run = Simulation(1)
    for step, tokens in enumerate((8, 8, 4096, 8), 1):
        run.step = step
        run.compute(0, 100, shapes=f"{tokens},64")
        run.meet({0: "allReduce"}, 111, tokens)
    assert finding("C9", scope_of(*run.ranks(has_transit=False))).state == "clean"


def test_a_waiting_kernel_is_blamed_on_the_late_rank_once():
    scope = scope_of(*expert_job(late=2))
    late = finding("C4", scope)
    assert verdict(late) == ("found", 1000)
    assert "Rank 2 is not overloaded" in said(late) and "MoeDistributeDispatchV2" in said(late)
    assert finding("C10", scope).state == "clean"
    assert "GroupedMatmul takes" in said(finding("C4", scope_of(*expert_job(2, "computing"))))
    alone = finding("C10", scope_of(scope.rank))
    assert verdict(alone) == ("found", 1000) and "estimated" in said(alone)


def test_a_real_pipeline_is_limited_by_its_last_stage():
    scope = opened("exported/llm-train-4rank")
    ranks = ranks_table(scope).data
    assert ranks["limiting"].tolist() == [False, False, True, True]
    assert ranks["pipelineWait"][0] == pytest.approx(313e6, rel=0.002)
    assert ranks["transfer"][2] == pytest.approx(93e6, rel=0.01)
    assert "head and the loss" in said(finding("C8", scope))
    for rank in scope.ranks:
        assert finding("C4", replace(scope, rank=rank)).state == "clean"


@pytest.mark.parametrize("name", ["cnn-2rank-l2", "cnn-2rank-l0", "cnn-2rank-db-l2"])
def test_a_real_stalled_all_reduce_has_no_late_rank(name):
    scope = opened(f"exported/{name}")
    first = all_findings(scope)[0]
    assert first.rule.id == "C9" and "16.4 MB" in said(first)
    assert name != "cnn-2rank-l2" or "86.47 ms" in said(first)
    assert not ranks_table(scope).data["limiting"].any()


def test_field_cases_name_rank_2():
    scope = opened("field/moe-dispatch-late-rank")
    assert ranks_table(scope).data["waitInKernels"] / 1e6 == pytest.approx([24, 24, 0, 24], abs=0.1)
    assert "Rank 2 is not overloaded" in said(all_findings(scope)[0])
    assert "Rank 2 computes for" in said(all_findings(opened("field/cluster-summary-only"))[0])


def test_no_kernel_rule_blames_a_real_waiting_dispatch():
    found = [one for one in all_findings(opened("exported/vllm-moe-decode-graph")) if one.saving_ns]
    assert found[0].rule.id == "C10" and "76.53 ms" in said(found[0])
    assert not any("MoeDistribute" in said(one) for one in found if one.rule.id.startswith("K"))
