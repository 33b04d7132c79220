"""V1 compares a step with its like, and names what made it slow."""

import pytest

from ascend_viewer.store.profiles import open_profiles
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.findings import finding, lines, said, verdict
from tests.support.serving import DECODE, PREFILL, annotated


def test_prefills_are_no_outliers_among_decodes_nor_among_shorter_prefills():
    longer = PREFILL.replace("512", "4096")
    batches = [(PREFILL, 900), *[(DECODE, 90)] * 12, (PREFILL, 900), (longer, 7000), (DECODE, 90)]
    assert verdict(finding("V1", scope_of(annotated(batches)))) == ("clean", 0)
    batches[5] = DECODE, 290
    assert verdict(finding("V1", scope_of(annotated(batches)))) == ("found", 200)
    assert verdict(finding("V1", scope_of(annotated(batches), step="prefill"))) == ("clean", 0)


def steps_with(change):
    """Five steps of four kernels and a collective. `change` gives the fourth's pause and time."""
    rows, now = [], 0
    for step in range(1, 6):
        for place, kind in enumerate(["A", "B", "C", "hcom_allReduce_", "D"]):
            pause, time = change(place) if step == 4 else (0, 100)
            rows.append(f"{kind} {kind} {step} {now + pause} {time}")
            now += pause + time
    return scope_of(rank_of(operators=lines("name type step start_us duration_us", rows)))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda p: (0, 500 if p == 3 else 100), "execution of hcom_allReduce_, which lasts 500.0"),
        (lambda p: (400 * (p == 2), 100), "One pause of 400.0 µs before C"),
        (lambda p: (100 * (p > 0), 100), "idle for 400.0 µs longer"),
        (lambda p: (0, 100 if p == 3 else 200), "computing takes 400.0 µs longer"),
    ],
)
def test_the_cause_of_a_slow_step(change, words):
    found = finding("V1", steps_with(change))
    assert verdict(found) == ("found", 400) and words in said(found) and "step 4" in said(found)


def test_pauses_between_the_launches_of_a_benchmark_are_no_slow_steps():
    rows = (f"add {10 * i + 5000 * (i // 20)} 3" for i in range(60))
    scope = scope_of(rank_of(operators=lines("name start_us duration_us", rows)))
    assert verdict(finding("V1", scope)) == ("clean", 0)


def test_a_long_set_up_is_not_the_idle_time_of_the_steps():
    rows = ["init 0 5", *(f"k {90_000 + 100 * i} 10" for i in range(5))]
    scope = scope_of(rank_of(operators=lines("name start_us duration_us", rows)))
    assert verdict(finding("H1", scope)) == ("found", 360)


def real(folder):
    return finding("V1", scope_of(open_profiles([corpus(folder)])[0].ranks[0]))


@pytest.mark.parametrize(
    "folder",
    ["field/prefill-among-decode", "field/engine-annotations", "exported/vllm-moe-decode-graph"],
)
def test_real_serving_runs_without_outliers(folder):
    assert verdict(real(folder)) == ("clean", 0)


def test_longcats_warm_up_is_one_all_reduce():
    words = said(real("exported/llm-infer-longcat"))
    assert "HcomAllReduce, which lasts 14.06 ms" in words and "warm-up" in words
