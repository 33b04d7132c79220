"""The tree of causes adds up, and its findings claim no time twice."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.diagnosis import diagnosis_table, job_verdict
from ascend_viewer.tables.definitions.findings import all_findings, priority_of
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.findings import B4, finding, lines, verdict
from tests.support.parallel import expert_job, pipeline_job

HEADER = "name type core stream start_us duration_us"


def opened(name, place=0):
    scope = scope_of(*open_profiles([corpus(name)])[0].ranks)
    return replace(scope, rank=scope.ranks[place])


def nodes_of(scope):
    data = diagnosis_table(scope).data
    nodes = {node["node"]: node for node in map(data.row, range(len(data)))}
    assert len(nodes) == len(data)
    return nodes


def times_us(scope):
    return {key: node["time"] / 1000 for key, node in nodes_of(scope).items()}


def assert_adds_up(scope):
    nodes = nodes_of(scope)
    (root,) = (node for node in nodes.values() if node["parent"] is None)
    for key, node in nodes.items():
        children = [one["time"] for one in nodes.values() if one["parent"] == key]
        assert not children or sum(children) == node["time"], key
        assert 0 <= (node["saving"] or 0) <= node["time"], key
    findings = {one.rule.id: one for one in all_findings(scope)}
    assert sum(one.saving_ns or 0 for one in findings.values() if not one.parent) <= root["time"]
    for child in (one for one in findings.values() if one.parent):
        assert child.saving_ns <= findings[child.parent].saving_ns


def test_time_is_split_where_work_overlaps():
    operators = f"""{HEADER}
        a MatMul AI_CORE 1 0 400
        b Relu AI_VECTOR_CORE 2 200 400
        c hcom_allReduce_ HCCL 3 500 300
        d MatMul AI_CORE 1 900 100"""
    times = times_us(scope_of(rank_of(B4, operators=operators)))
    parts = [times[key] for key in ("total", "computing", "communication", "idle")]
    assert parts == [1000, 700, 200, 100]
    assert times["computing/MatMul"] + times["computing/Relu"] == 700


KINDS = (
    "MatMul AI_CORE",
    "Cast AI_VECTOR_CORE",
    "Unique AI_CPU",
    "hcom_allReduce_ HCCL",
    "MoeDistributeDispatchV2 AI_VECTOR_CORE",
)
RUNS = st.tuples(st.sampled_from(KINDS), st.integers(0, 20_000), st.integers(1, 5000))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(RUNS, min_size=1, max_size=25), st.booleans())
def test_any_operators_add_up(runs, has_range):
    rows = [f"k{n} {kind} {n} {start} {time}" for n, (kind, start, time) in enumerate(runs)]
    rank = rank_of(B4, operators=lines(HEADER, ["first Add AI_CORE 0 0 2000", *rows]))
    assert_adds_up(scope_of(rank, range_ns=(1_000_000, 9_000_000) if has_range else None))


def test_the_causes_of_idle_time_stand_under_it():
    rows = (f"k Add AI_VECTOR_CORE 1 {100 * n} 5" for n in range(50))
    scope = scope_of(rank_of(B4, operators=lines(HEADER, rows)))
    assert finding("H3", scope).parent == "H1" and finding("H1", scope).parent is None
    assert verdict(finding("H1", scope)) == ("found", 49 * 95)


def test_two_rules_on_one_kernel_claim_it_once():
    rows = (f"k Cast AI_CPU 1 {1000 * n} 1000" for n in range(4))
    scope = scope_of(rank_of(B4, operators=lines(HEADER, rows)))
    both = [finding(rule, scope) for rule in ("K1", "K3")]
    assert [one.state for one in both] == ["found", "found"]
    assert sum(one.saving_ns for one in both if not one.parent) == 4_000_000


def test_communication_is_split_by_its_cause():
    """Stage 0 exchanges twice for 10 µs, and reduces for 100 and 50."""
    scope = scope_of(*pipeline_job())
    times = times_us(scope)
    assert times["communication/transfer"] == 170
    assert times["communication/pipeline wait"] == 4000
    assert times_us(scope_of(*expert_job(late=2)))["computing/waiting inside kernels"] == 1000
    assert_adds_up(scope)


@pytest.mark.parametrize("place", range(4))
def test_the_verdict_is_on_the_job_whichever_rank_is_shown(place):
    scope = scope_of(*pipeline_job())
    found = job_verdict(replace(scope, rank=scope.ranks[place]))
    assert found.text.startswith("Stage 1 (ranks 2, 3) limits the step, by computing 2.00 ms")
    assert found.scope.rank is scope.ranks[2] and found.rule == "C8"
    assert all_findings(replace(scope, rank=scope.ranks[place]))[0].rule.id == "C8"


def test_an_idle_late_rank_is_told_from_an_overloaded_one():
    assert "Rank 2 limits the step, by standing idle" in job_verdict(scope_of(*expert_job(2))).text
    busy = job_verdict(scope_of(*expert_job(2, "computing")))
    assert "Rank 2 limits the step, by computing" in busy.text


def test_a_verdict_before_the_other_ranks_are_read_says_so():
    found = job_verdict(scope_of(*pipeline_job()), reads_ranks=False)
    assert found.lacks_ranks and "not been read" in found.basis and "Stage 1" not in found.text


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("exported/llm-train-4rank", 0),
        ("exported/llm-train-4rank", 1),
        ("exported/llm-train-4rank", 2),
        ("exported/llm-infer-longcat", 0),
        ("exported/cnn-2rank-l2", 1),
        ("exported/vllm-moe-decode-graph", 0),
        ("exported/triton-matmul-msprof", 0),
        ("field/moe-dispatch-late-rank", 2),
    ],
)
def test_real_profiles_add_up(name, place):
    assert_adds_up(opened(name, place))


def test_a_real_pipeline_names_its_loss():
    found = job_verdict(opened("exported/llm-train-4rank"))
    assert found.text.startswith("Stage 1 (ranks 2, 3)") and "cross-entropy" in found.text
    times = times_us(found.scope)
    # The vendor's step_trace_time.csv has these for rank 2.
    assert times["computing"] == pytest.approx(400_448, abs=1)
    assert times["idle"] == pytest.approx(131_705, rel=0.003)
    assert times["computing/head/F1"] == pytest.approx(99_800, rel=0.001)


def test_real_serving_names_its_eager_part_and_its_warm_up():
    scope = opened("exported/llm-infer-longcat")
    assert "outside the graph" in job_verdict(scope).text
    assert times_us(scope)["idle/eager"] == pytest.approx(14_800, rel=0.01)
    assert finding("C9", scope).parent == "V1"


def test_real_jobs_name_a_late_rank_only_if_there_is_one():
    assert job_verdict(opened("field/moe-dispatch-late-rank")).text.startswith("Rank 2 limits")
    stalled = job_verdict(opened("exported/cnn-2rank-l2"))
    assert stalled.rule == "C9" and "86.47 ms" in stalled.text and "limits" not in stalled.text


def test_the_largest_product_of_the_typical_step_is_no_outlier():
    """Without shapes, only the other steps show that the last product is always that long."""
    rows = (
        f"mm {step} {10_000 * step + 100 * n} {2000 if n == 19 else 100}"
        for step in range(4)
        for n in range(20)
    )
    scope = scope_of(rank_of(B4, operators=lines("name step start_us duration_us", rows)))
    assert finding("V1", replace(scope, step=2)).state == "clean"


def test_a_long_set_up_does_not_hide_the_kernels():
    """Each compiled model is loaded before its first kernel."""
    kinds = ["Cast" if n % 2 else f"Kind{n}" for n in range(1, 40)]
    rows = (f"k {kind} AI_CORE 1 2 {1_000_100 + 100 * n} 100" for n, kind in enumerate(kinds))
    header = "name type core step model start_us duration_us\n k Init AI_CORE 1 1 0 100"
    scope = scope_of(rank_of(B4, operators=lines(header, rows)))
    assert (times_us(scope)["set-up"], times_us(scope)["computing"]) == (1_000_000, 4000)
    assert finding("H1", scope).state == "clean" and finding("K3", scope).share == 50
    found = job_verdict(scope)
    assert found.rule == "K3" and "A set-up of 1.00 s is left out" in found.basis
    assert_adds_up(scope)


def test_a_benchmarks_pauses_come_after_its_kernels():
    found = all_findings(opened("exported/triton-matmul-10steps"))
    assert [(one.rule.id, one.parent) for one in found[:4]] == [
        *(("K6", None), ("H1", None), ("H2", "H1"), ("H4", "H1"))
    ]
    assert priority_of(found[1]) == "minor"


def test_the_pauses_of_a_small_benchmark_are_minor():
    rows = (f"mm {1000 * n} 50" for n in range(20))
    scope = scope_of(rank_of(B4, operators=lines("name start_us duration_us", rows)))
    assert finding("H1", scope).share > 90 and priority_of(finding("H1", scope)) == "minor"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("exported/gpt-2023-trimmed", "Rows were left out of this list"),
        ("raw/910a-biggan-legacy-job", "BatchMatMul leaves cores unused"),
        ("raw/910b-add-pypto-mix-aicpu-l0", "PYPTO_add_binary_kernel runs 300 times"),
        ("exported/triton-matmul-msprof", "matmul_kernel runs 5 times, for 6.03 µs on average. At"),
    ],
)
def test_real_verdicts_are_about_what_the_owner_can_change(name, words):
    assert words in job_verdict(opened(name)).text
