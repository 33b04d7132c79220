import pytest

from ascend_viewer.model.sources import Facts
from tests.support.build import rank_of, scope_of
from tests.support.findings import B4, ask, finding, lines, said, verdict

KERNELS = "name type core start_us duration_us"
TENSORS = "input_shapes input_types output_shapes output_types"
PEAK_FLOP_PER_US = 20 * 1650 * 8192


def test_an_integer_sort_on_the_ai_cpu_gets_the_cast_and_the_time_at_stake():
    found = ask(
        "K1",
        f"""{KERNELS} input_types
        mm   MatMul  AI_CORE 0    5000 FLOAT16
        sort ArgSort AI_CPU  5000 800  INT64""",
    )
    assert verdict(found) == ("found", 800)
    assert "Cast the INT64 input of ArgSort to float32" in said(found)
    assert found.evidence["operator"].tolist() == [1]


def test_a_communication_kernel_on_the_ai_cpu_is_neither_computing_nor_communication_time():
    operators = f"""{KERNELS}
        mm                   MatMul               AI_CORE 0    1000
        allgatherAicpuKernel allgatherAicpuKernel AI_CPU  1000 900"""
    assert verdict(ask("K1", operators)) == ("clean", 0)
    assert verdict(ask("C1", operators)) == ("clean", 0)


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ("mm MatMul AI_CORE 200 600", ("found", 400)),
        ("mm MatMul AI_CORE 0 1000", ("found", 0)),
        ("ar AllReduce HCCL 500 900", ("found", 500)),
        ("twin Unique AI_CPU 500 1000", ("found", 1500)),
    ],
)
def test_only_exposed_time_is_saved_and_only_once(beside, expected):
    assert verdict(ask("K1", f"{KERNELS}\n u Unique AI_CPU 0 1000\n {beside}")) == expected


@pytest.mark.parametrize(
    ("core", "blocks", "expected"),
    [
        ("AI_CORE", 21, ("found", 475)),  # 21 of 40 slots in two waves
        ("AI_VECTOR_CORE", 20, ("found", 500)),
        ("AI_CORE", 20, ("clean", 0)),
        ("MIX_AIV", 39, ("clean", 0)),
    ],
)
def test_block_counts_against_the_cores_of_their_kind(core, blocks, expected):
    assert verdict(ask("K2", f"{KERNELS} blocks\n k Add {core} 0 1000 {blocks}")) == expected


def test_block_counts_need_a_known_chip():
    found = ask("K2", f"{KERNELS} blocks\n k Add AI_CORE 0 1000 7", Facts())
    assert found.state == "not checked" and "--chip" in said(found)


@pytest.mark.parametrize(("cast_us", "expected"), [(50, ("found", 100)), (20, ("clean", 0))])
def test_casts_over_a_twentieth_of_computing(cast_us, expected):
    found = ask(
        "K3",
        f"""{KERNELS} {TENSORS}
        up   Cast AI_VECTOR_CORE 0    {cast_us} 8 FLOAT16 8 FLOAT
        add  Add  AI_VECTOR_CORE 100  900       8 FLOAT   8 FLOAT
        down Cast AI_VECTOR_CORE 1000 {cast_us} 8 FLOAT   8 FLOAT16""",
    )
    assert verdict(found) == expected
    assert ("1 conversion undoes" in said(found)) == (found.state == "found")


@pytest.mark.parametrize(
    ("header", "ratios", "expected"),
    [
        ("aic_mac_ratio aic_mte2_ratio", "0.2 0.4", ("found", 500)),
        ("mac_exe_ratio mte2_exe_ratio", "0.2 0.4", ("found", 500)),
        ("aic_mac_ratio aic_mte2_ratio", "0.85 0.4", ("clean", 0)),
        ("aiv_vec_ratio aiv_mte2_ratio", "0.1 0.72", ("clean", 0)),
        ("aiv_vec_ratio aiv_mte2_ratio", "0.699 0.1", ("found", pytest.approx(126.25, abs=0.06))),
        ("aiv_vec_ratio aiv_mte2_ratio", "0.6 0.4", ("found", 250)),
        ("aic_l0a_read_bw aic_l0b_read_bw", "1 2", ("not checked", None)),
    ],
)
def test_a_kernel_that_no_pipe_limits(header, ratios, expected):
    assert verdict(ask("K4", f"{KERNELS} {header}\n k K AI_CORE 0 1000 {ratios}")) == expected


@pytest.mark.parametrize("duration_us", [23.001, 47.003, 99.999, 1234.567])
def test_a_pipe_exactly_at_its_threshold_is_busy(duration_us):
    rows = (f"k K AI_VECTOR_CORE {2000 * i} {duration_us} 0.7 0.1" for i in range(7))
    assert ask("K4", lines(f"{KERNELS} aiv_vec_ratio aiv_mte2_ratio", rows)).state == "clean"


def matmuls(*runs):
    """Square products one after another, each given by its size and its share of the peak."""
    rows, start_us, durations_us = [], 0, []
    for size, share in runs:
        durations_us.append(round(2 * size**3 / PEAK_FLOP_PER_US / share, 3))
        side = f"{size},{size}"
        cells = f"{side};{side} FLOAT16;FLOAT16 {side} FLOAT16"
        rows.append(f"mm MatMulV2 AI_CORE {start_us:.3f} {durations_us[-1]} {cells}")
        start_us += durations_us[-1]
    return lines(f"{KERNELS} {TENSORS}", rows), durations_us


def test_a_slow_matmul_could_reach_the_best_of_its_type():
    operators, durations_us = matmuls((4096, 0.8), (8192, 0.2))
    assert verdict(ask("K6", operators)) == ("found", pytest.approx(0.75 * durations_us[1], abs=1))
    assert ask("K6", matmuls((4096, 0.8), (8192, 0.6))[0]).state == "clean"


def test_an_unaligned_matmul_names_the_dimension():
    operators, durations_us = matmuls((4096, 0.8), (5000, 0.6))
    found = ask("K7", operators)
    assert verdict(found) == ("found", pytest.approx(0.25 * durations_us[1], abs=1))
    assert "dimension of 5000" in said(found)
    assert ask("K7", matmuls((4096, 0.8), (5120, 0.6))[0]).state == "clean"


def chains(*kernels):
    """Six repeats of kernels of 10 µs, each given by its type and its shapes in and out."""
    rows = (
        f"k {kind} AI_VECTOR_CORE {100 * place} 10 {given} FLOAT {made} FLOAT"
        for place, (kind, given, made) in enumerate([*kernels, ("Sort", 9, 9)] * 6)
    )
    return lines(f"{KERNELS} {TENSORS}", rows)


def test_a_chain_saves_what_it_hands_over_and_none_of_the_gaps():
    found = ask("K8", chains(("Neg", 200, 200), ("Exp", 200, 200), ("Abs", 200, 200)))
    assert verdict(found) == ("found", 6 * 20)
    assert "Neg → Exp → Abs runs 6 times" in said(found)
    assert set(found.evidence["name"].tolist()) == {"Neg → Exp → Abs"}


@pytest.mark.parametrize("second", [("Exp", 300, 300), ("RmsNorm", 200, 200), ("Slice", 200, 100)])
def test_neighbours_are_no_chain_unless_they_feed_each_other_and_can_be_fused(second):
    assert ask("K8", chains(("Neg", 200, 200), second)).state == "clean"


def test_an_add_before_a_norm_has_a_fused_operator():
    assert "npu_add_rms_norm" in said(ask("K8", chains(("Add", 200, 200), ("RmsNorm", 200, 200))))


@pytest.mark.parametrize(
    ("mhz", "mac_ratio", "expected"),
    [(1320, 0.9, ("found", 200)), (1600, 0.9, ("clean", 0)), (1320, 0.1, ("clean", 0))],
)
def test_a_dropped_clock_costs_only_compute_bound_kernels(mhz, mac_ratio, expected):
    found = ask(
        "K9",
        f"{KERNELS} aic_mac_ratio aic_mte2_ratio\n mm MatMul AI_CORE 100 1000 {mac_ratio} 0.5",
        samples=f"time_us kind value\n 0 frequency 1650\n 50 frequency {mhz}",
    )
    assert verdict(found) == expected


@pytest.mark.parametrize(("last_us", "expected"), [(500, ("found", 400)), (250, ("clean", 0))])
def test_a_run_far_above_the_median_of_its_like(last_us, expected):
    rows = (f"k 1 {1000 * i} {100 if i < 11 else last_us}" for i in range(12))
    assert verdict(ask("V1", lines("name step start_us duration_us", rows))) == expected


def test_a_slow_first_step_is_marked_as_warm_up_and_not_counted_twice():
    rows = ["k 0 0 900", *(f"k {i} {800 + 100 * i} 100" for i in range(1, 12))]
    found = ask("V1", lines("name step start_us duration_us", rows))
    assert verdict(found) == ("found", 800)
    assert found.evidence["remark"].tolist() == ["first step, probably warm-up"]


def test_a_kernel_under_one_from_before_the_range_saves_nothing():
    operators = f"{KERNELS}\n mm MatMul AI_CORE 0 1000\n u Unique AI_CPU 700 500"
    scope = scope_of(rank_of(B4, operators=operators), range_ns=(100_000, 2_000_000))
    assert verdict(finding("K1", scope)) == ("found", 200)


@pytest.mark.parametrize("rule", ["K1", "K2", "K3", "K6", "K7", "K8"])
def test_the_types_of_collectives_do_not_make_level_0_look_checked(rule):
    operators = f"{KERNELS}\n k - - 0 100\n c hcom_allReduce_ HCCL 100 50"
    assert ask(rule, operators).state == "not checked"


@pytest.mark.parametrize(("full", "saving_us", "chip"), [(40, 700, "910B4"), (48, 750, "910B2")])
def test_without_counters_the_block_counts_suggest_the_variant(full, saving_us, chip):
    rows = f"a Add AI_VECTOR_CORE 0 100 {full}", "m Mul AI_VECTOR_CORE 100 1000 12"
    found = ask("K2", lines(f"{KERNELS} blocks", rows), Facts())
    assert verdict(found) == ("found", saving_us) and f"assumes a {chip}" in said(found)


@pytest.mark.parametrize("data_type", ["FLOAT16", "FLOAT"])
def test_an_unaligned_matmul_is_found_although_it_is_the_best_of_its_type(data_type):
    found = ask("K7", matmuls((5000, 0.7))[0].replace("FLOAT16", data_type))
    assert verdict(found) == ("found", 0) and "dimension of 5000" in said(found)


@pytest.mark.parametrize(("start_us", "expected"), [(0, ("found", 100)), (150, ("clean", 0))])
def test_the_ai_cpus_part_of_a_kernel_counts_only_if_the_core_waits_for_it(start_us, expected):
    operators = f"""{KERNELS} stream
        Attention Attention AI_CPU  {start_us} 100 1
        Attention Attention MIX_AIC 100        900 2
        mm        MatMul    AI_CORE 1000       100 2"""
    found = ask("K1", operators)
    assert verdict(found) == expected and ("prepares" in said(found)) == (found.state == "found")


def test_totals_by_type_are_enough_for_casts_and_the_ai_cpu():
    totals = """type core count total_us max_us
        MatMul AI_CORE 10 9000 1000
        Cast   AI_CORE 10 700  80
        Unique AI_CPU  2  300  200"""
    scope = scope_of(rank_of(B4, reported_operators=totals))
    assert verdict(finding("K3", scope)) == ("found", 700)
    assert finding("K3", scope).share == pytest.approx(7)
    assert verdict(finding("K1", scope)) == ("found", 300)
    assert "only totals" in said(finding("K1", scope))
    assert finding("K4", scope).state == finding("H1", scope).state == "not checked"


@pytest.mark.parametrize(
    ("durations_us", "expected"),
    [
        ([2] * 9 + [7], ("found", 5)),
        ([2] * 9 + [6], ("clean", 0)),
        ([2] * 8 + [7], ("clean", 0)),
        ([100] * 8 + [400] * 2, ("found", 600)),
        ([100] * 20 + [400] * 10, ("clean", 0)),  # two sizes under one name
    ],
)
def test_outliers_at_their_thresholds(durations_us, expected):
    rows = (f"k 1 {1000 * i} {time_us}" for i, time_us in enumerate(durations_us))
    assert verdict(ask("V1", lines("name step start_us duration_us", rows))) == expected


@pytest.mark.parametrize(("first_us", "expected"), [(300, ("found", 100)), (100, ("clean", 0))])
def test_of_two_steps_the_gap_between_them_makes_neither_slow(first_us, expected):
    operators = f"name step start_us duration_us\n k 1 0 {first_us}\n k 2 900 100"
    assert verdict(ask("V1", operators)) == expected
