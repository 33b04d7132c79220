"""Steady steps, spans and kinds, and what a scope of them takes in."""

import numpy as np
import pytest

from ascend_viewer.analysis.compare.counts import step_count
from ascend_viewer.analysis.memory import peak_in
from ascend_viewer.analysis.scoping import operators_in, starting_in, steps_in
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.steps.steady import steady_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.errors import UsageError
from ascend_viewer.readers.normalise.steps import with_step_marks
from ascend_viewer.store.choosing import choose_scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.store.rank_summaries import summaries_of
from ascend_viewer.tables.definitions.compare import comparison
from ascend_viewer.tables.definitions.steps import steps_table
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.findings import lines
from tests.support.serving import DECODE, PREFILL, annotated, marked_steps

MEMORY = {0: 5, 500: 80, 900: 6, 1150: 9, 1200: 6, 1500: 90, 2000: 7}


@pytest.mark.parametrize(
    ("times_us", "pause_us", "steady", "warm_up", "median_us"),
    [
        ([100], 0, [1], [], 100),
        ([100, 100, 100], 0, [1, 2, 3], [], 100),
        ([500, 200, 100, 104, 102, 100], 0, [3, 4, 5, 6], [1, 2], 101),
        ([100, 100, 300, 100, 100], 0, [1, 2, 3, 4, 5], [], 100),  # a later outlier stays
        ([100, 100, 100], 50, [1, 2], [], 150),  # the last one lacks its pause
        ([100, 100], 50, [1], [], 150),
        ([900, 100], 50, [2], [1], 100),
    ],
)
def test_steady_steps(times_us, pause_us, steady, warm_up, median_us):
    found = steady_of(marked_steps(times_us, pause_us))
    assert (found.numbers.tolist(), found.warm_up.tolist()) == (steady, warm_up)
    assert found.median_ns == 1000 * median_us


def test_a_run_that_never_settles_still_has_steady_steps():
    found = steady_of(marked_steps([800, 400, 200, 100]))
    assert len(found.numbers) and 1 in found.warm_up


def test_steps_without_times_are_all_steady_and_have_no_median():
    found = steady_of(rank_of(operators="name step duration_us\n k 1 5\n k 2 5"))
    assert (found.numbers.tolist(), found.median_ns) == ([1, 2], None)


@pytest.fixture
def served():
    memory = lines(
        "time_us kind series value", (f"{t} memory allocated {v}" for t, v in MEMORY.items())
    )
    batches = [(PREFILL, 900), (DECODE, 90), (DECODE, 90), (PREFILL, 900), (DECODE, 90)]
    return annotated(batches, samples=memory)


def test_steps_of_a_kind_need_not_follow_each_other(served):
    scope = scope_of(served, step="decode")
    assert steps_in(scope).tolist() == [2, 3, 5] and step_count(scope) == 3
    assert operators_in(scope).tolist() == [False, True, True, False, True]
    overlap = overlap_in(scope)
    assert (overlap.computing.total_ns, overlap.free.total_ns) == (270_000, 20_000)
    assert starting_in(scope, np.array([950_000, 1_500_000])).tolist() == [True, False]
    assert peak_in(scope).bytes == 7 and peak_in(scope_of(served)).bytes == 90
    assert summaries_of(scope)[0].times.computing_ns == 270_000


@pytest.mark.parametrize(
    ("given", "numbers"),
    [
        (2, [2]),
        ("2", [2]),
        ("2:4", [2, 3, 4]),
        ((2, 4), [2, 3, 4]),
        ("4:", [4, 5]),
        (":2", [1, 2]),
        ("0:99999999999", [1, 2, 3, 4, 5]),
        (" Prefill", [1, 4]),
        ("steady", [2, 3, 5]),
    ],
)
def test_what_users_may_give(served, given, numbers):
    scope = choose_scope(scope_of(served).profile, step=given)
    assert steps_table(scope).data["step"].tolist() == numbers


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("mixed", "no mixed step. The kinds of step are: .*prefill"),
        ("7:9", "no step 7:9"),
        ("4:2", "no step 4:2"),
        ("1:2:3", "names no steps"),
        ("fast", "names no steps"),
        ("", "names no steps"),
        (1.5, "names no steps"),
    ],
)
def test_what_names_no_step_is_refused(served, given, message):
    with pytest.raises(UsageError, match=message):
        choose_scope(scope_of(served).profile, step=given)


@pytest.mark.parametrize(
    ("name", "kind", "tokens"),
    [
        ("execute_context_2(6144)_generation_3(3)", "mixed", 6147),
        ("execute_context_0(0)_generation_0(0)", None, 0),
        ("execute_8_context_0(sq0sk0sqsq0sqsk0)_generation_4(sq8sk90sqsq16sqsk180)", "decode", 8),
        ("step[EXTEND bs=3 toks=16368]", "prefill", 16368),
        ("step[DECODE bs=64]", "decode", 64),
        ("step[DECODE bs=64 g_sq=128 g_sk=131072]", "decode", 128),
        ("step[TARGET_VERIFY bs=2]", "decode", None),
    ],
)
def test_the_annotations_of_engines(name, kind, tokens):
    times = np.array([0, 10])
    calls = Frame(name=Text.of([name, "execute_model"]), start_ns=times, duration_ns=times + 1)
    steps = with_step_marks({"framework_calls": calls})["steps"]
    assert len(steps) == 1 and (steps.row(0)["kind"], steps.row(0)["tokens"]) == (kind, tokens)


@pytest.mark.parametrize(
    ("marks", "numbers"),
    [("ProfilerStep#7 0 99\nProfilerStep#8 100 99", [7, 8]), ("ProfilerStep#7 0 199", [1, 2])],
)
def test_the_frameworks_numbers_stay_if_it_marks_each_batch(marks, numbers):
    calls = f"name start_us duration_us\n{marks}\n{PREFILL} 1 90\n{DECODE} 101 90"
    rank = rank_of(operators="name start_us duration_us\nk 10 5\nk 110 5", framework_calls=calls)
    kinds = kinds_of(rank)
    assert (kinds["step"].tolist(), kinds["kind"].tolist()) == (numbers, ["prefill", "decode"])


def test_the_wait_before_a_marked_steps_first_kernel_is_its_own():
    rank = rank_of(
        operators="name start_us duration_us\n k 30 50\n k 400 50\n k 480 50",
        steps="step on_host start_us duration_us\n 1 1 0 100\n 2 1 100 310\n 3 1 410 200",
    )
    # The third step's mark comes while the device is still busy with the second.
    assert durations_of(rank)["end_to_end_ns"].tolist() == [100_000, 350_000, 80_000]
    table = steps_table(scope_of(rank)).data
    assert table["preparing"].tolist() == [30_000, 300_000, 70_000]
    assert table["total"].tolist() == [370_000, 80_000, 50_000]


def test_a_comparison_leaves_the_set_up_out_of_the_time_per_step():
    rows = ["init 0 5000", *(f"k {9000 + 100 * i} 10" for i in range(5))]
    scope = scope_of(rank_of(operators=lines("name start_us duration_us", rows)))
    side = comparison(scope, scope).candidate
    assert side.total_ns == 10_000


def real(folder):
    return open_profiles([corpus(folder)])[0].ranks[0]


@pytest.mark.parametrize("folder", ["cnn-2rank-l2/rank0_ascend_pt", "triton-matmul-10steps"])
def test_preparing_from_the_marks_is_the_vendors(folder):
    output = corpus(f"exported/{folder}") / "ASCEND_PROFILER_OUTPUT"
    rows = (output / "step_trace_time.csv").read_text().splitlines()[1:]
    rank = open_profiles([output / "trace_view.json"])[0].ranks[0]
    expected = [float(row.rpartition(",")[2]) for row in rows]
    assert durations_of(rank)["preparing_ns"] / 1000 == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(
    ("folder", "kinds", "tokens"),
    [
        ("field/engine-annotations", "pddmdd", [512, 4, 4, 516, 5, 5]),
        ("field/prefill-among-decode", "pddddpdddd", [2048, 8, 8, 8, 8] * 2),
        ("exported/vllm-moe-decode-graph", "d", [12]),
        ("exported/llm-infer-longcat", "ddddd", [4] * 5),
        ("exported/llm-train-4rank/rank_0_ascend_pt", "t", [8192]),
        ("exported/310p-llm-prefill-head", "f", [3072]),
    ],
)
def test_kinds_and_tokens_of_real_profiles(folder, kinds, tokens):
    found = kinds_of(real(folder))
    assert "".join(kind[0] for kind in found["kind"].tolist()) == kinds
    assert found["tokens"].tolist() == tokens


def test_longcats_steady_step():
    steady = steady_of(real("exported/llm-infer-longcat"))
    assert (steady.warm_up.tolist(), round(steady.median_ns / 1000)) == ([3], 11_462)
