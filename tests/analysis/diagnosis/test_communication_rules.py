from dataclasses import replace

import pytest

from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Facts
from tests.support.build import rank_of, scope_of
from tests.support.findings import ask, finding, lines, said, verdict

OPERATORS = "name type core group start_us duration_us"
TRANSFERS = (
    "collective group transport link source_rank target_rank start_us duration_us transit_us bytes"
)


def with_collective(kind, start_us):
    return f"{OPERATORS}\n mm MatMul AI_CORE - 0 1000\n c hcom_{kind}_ HCCL 1 {start_us} 900"


def test_only_the_part_beside_no_kernel_is_exposed():
    assert verdict(ask("C1", with_collective("allReduce", 600))) == ("found", 500)
    assert verdict(ask("C1", with_collective("allReduce", 150))) == ("clean", 0)


@pytest.mark.parametrize(
    ("kind", "transit_us", "advice"),
    [("allReduce", 800, "Overlap"), ("allReduce", 100, "late rank"), ("receive", 100, "pipeline")],
)
def test_the_advice_follows_waiting_against_transit(kind, transit_us, advice):
    transfers = f"{TRANSFERS}\n c 1 SDMA HCCS 0 1 1000 {transit_us} {transit_us} 4096"
    assert advice in said(ask("C1", with_collective(kind, 1000), transfers=transfers))


@pytest.mark.parametrize(("size", "expected"), [(1_800_000, ("found", 700)), (2**25, ("clean", 0))])
def test_small_packets_from_tasks_and_from_stated_figures_alike(size, expected):
    operators = with_collective("allReduce", 1000)
    tasks = f"{TRANSFERS}\n c 1 SDMA HCCS 0 1 1000 800 800 {size}"
    stated = f"name start_us duration_us sdma_bytes sdma_us\n c 1000 900 {size} 800"
    assert verdict(ask("C2", operators, transfers=tasks)) == expected
    assert verdict(ask("C2", operators, collective_times=stated)) == expected
    assert ask("C2", operators).state == "not checked"


def job(*computing_us, group=1, first_rank=0):
    """Each rank computes for so long, and then all finish a collective together."""
    end_us = max(computing_us) + 100
    return [
        rank_of(
            Facts(rank=rank),
            operators=f"""{OPERATORS}
                mm MatMul AI_CORE - 0 {time_us}
                hcom_allReduce__{group}_0_1 allReduce HCCL {group} {time_us} {end_us - time_us}""",
        )
        for rank, time_us in enumerate(computing_us, first_rank)
    ]


@pytest.mark.parametrize("seen_from", [0, 2])
def test_the_delayed_rank_is_named_from_any_rank(seen_from):
    ranks = job(1000, 1000, 1400, 1000)
    scope = scope_of(*ranks)
    found = finding("C4", Scope(scope.profile, ranks[seen_from], only_ranks=(ranks[seen_from],)))
    assert verdict(found) == ("found", 400)
    assert "wait for rank 2" in said(found) and "computes for 400.0 µs longer" in said(found)


def test_even_ranks_are_clean_and_a_lone_rank_is_not_checked():
    assert finding("C4", scope_of(*job(1000, 1002, 1001))).state == "clean"
    assert finding("C4", scope_of(*job(1000))).state == "not checked"


@pytest.mark.parametrize(("last_us", "expected"), [(400, ("found", 200)), (220, ("clean", 0))])
def test_a_link_slower_than_its_like(last_us, expected):
    rows = (
        f"c 1 SDMA HCCS 0 {target} 1000 {time_us} {time_us} 4000000"
        for target, time_us in ((1, 200), (2, 200), (3, last_us))
    )
    found = ask("C5", with_collective("allGather", 1000), transfers=lines(TRANSFERS, rows))
    assert verdict(found) == expected
    assert ("rank 0 to rank 3" in said(found)) == (found.state == "found")


def test_a_late_rank_is_named_from_outside_its_group():
    scope = scope_of(*job(1400, 1400), *job(1000, 1400, group=2, first_rank=2))
    found = finding("C4", scope)
    assert verdict(found) == ("found", 0) and "wait for rank 3" in said(found)
    assert verdict(finding("C4", replace(scope, rank=scope.ranks[2]))) == ("found", 400)


@pytest.mark.parametrize(("second_us", "state"), [(1160, "found"), (1250, "clean")])
def test_ranks_that_are_late_in_turn_are_found_if_their_times_are_uneven(second_us, state):
    def rank(number, first_us, then_us):
        rows = (
            f"mm MatMul AI_CORE - 0 {first_us}",
            f"c_1_0_1 allReduce HCCL 1 {first_us} {1400 - first_us}",
            f"mm MatMul AI_CORE - 1400 {then_us}",
            f"c_1_1_1 allReduce HCCL 1 {1400 + then_us} {second_us + 100 - then_us}",
        )
        return rank_of(Facts(rank=number), operators=lines(OPERATORS, rows))

    found = finding("C4", scope_of(rank(0, 1000, second_us), rank(1, 1300, 1000)))
    assert found.state == state
    assert ("wait for rank 1" in said(found)) == (state == "found")


def test_a_step_owns_the_communication_that_runs_on_from_the_one_before():
    operators = f"""{OPERATORS} step
        c  allReduce HCCL    1 0   900 1
        mm MatMul    AI_CORE - 400 100 2
        mm MatMul    AI_CORE - 900 100 2"""
    assert verdict(finding("C1", scope_of(rank_of(operators=operators), step=2))) == ("found", 400)
