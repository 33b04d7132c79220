import numpy as np
import pytest

from ascend_viewer.tables.definitions.kernels.efficiency import efficiency_columns, roofline_table
from tests.support.build import rank_of, scope_of
from tests.support.findings import B4

HEADER = "name type core start_us duration_us input_shapes input_types output_shapes output_types"
PRODUCT = 2 * 4096 * 1024 * 2048


def only_row(rows, counters="", **narrowing):
    return roofline_table(scope(rows, counters, **narrowing)).data.row(0)


def scope(rows, counters="", **narrowing):
    return scope_of(rank_of(B4, operators=f"{HEADER} {counters}\n{rows}"), **narrowing)


def matmul(inputs="4096,1024;1024,2048", output="4096,2048", time_us=79.081, kind="DT_BF16"):
    return f"mm MatMulV3 AI_CORE 0 {time_us} {inputs} {kind};{kind} {output} {kind}"


@pytest.mark.parametrize(
    ("inputs", "output", "time_us", "tflops", "mfu"),
    [
        ("4096,1024;1024,2048", "4096,2048", 79.081, 217.2, 80.4),
        ("4096,1024;6144,1024", "4096,6144", 238.803, 215.8, 79.8),
        ("4096,1024;4096,3072", "1024,3072", 188.550, 136.7, 50.6),
    ],
)
def test_measured_matmuls(inputs, output, time_us, tflops, mfu):
    measured = scope(matmul(inputs, output, time_us))
    for row in (roofline_table(measured).data.row(0), efficiency_columns(measured)[1].row(0)):
        assert (row["tflops"], row["ceilingShare"]) == pytest.approx((tflops, mfu), abs=0.05)


@pytest.mark.parametrize(
    ("chip", "kind", "factor"),
    [
        ("910B4", "INT8", 2),
        ("910B4", "DT_INT4", 4),
        ("910B4", "FLOAT", 0.25),
        ("950PR_9589", "DT_FLOAT8_E4M3FN", 2),
        ("950PR_9589", "HIFLOAT8", 2),
        ("950PR_9589", "FLOAT4_E2M1", 4),
        ("950PR_9589", "42", 4),
        ("950PR_9589", "FLOAT", 0.5),
    ],
)
def test_the_peak_depends_on_the_chip_and_the_type(chip, kind, factor):
    peak = (20 if chip == "910B4" else 32) * 1650e6 * 8192 * factor
    row = only_row(matmul(kind=kind, time_us=1000), chip=chip)
    assert row["mfu"] == pytest.approx(100 * PRODUCT / 1e-3 / peak)


def test_a_share_above_the_ceiling_is_not_clipped_and_follows_typed_figures():
    copy = "c TensorMove AI_VECTOR_CORE 0 1 200000 FLOAT 200000 FLOAT"
    assert roofline_table(scope(copy)).data.row(0)["ceilingShare"] == 200
    typed = scope(copy, chip_overrides={"memory_gbps": 3200})
    assert efficiency_columns(typed)[1].row(0) == pytest.approx(
        {"tflops": None, "gbps": 1600, "ceilingShare": 50, "flops": None, "bytes": 1_600_000}
    )


@pytest.mark.parametrize(("mac_ratio", "halves"), [(0.3, 1), (0.6, 2)])
def test_the_counters_tell_a_causal_mask_from_a_dense_one(mac_ratio, halves):
    heads, types = "1,16,4096,128", ";".join(["DT_BF16"] * 4)
    row = (
        f"a FlashAttentionScore MIX_AIC 0 880 {heads};{heads};{heads};4096,4096 {types} "
        f"1,16,4096,8;{heads} FLOAT;DT_BF16 {mac_ratio} 100"
    )
    data = roofline_table(scope(row, "aic_mac_ratio cube_utilization(%)")).data
    assert data["flops"][0] == halves * 16 * 4096 * 4096 * 256
    assert np.isnan(data["ceilingShareAtMost"][0])


def test_a_type_that_the_chip_cannot_multiply_has_no_share_and_says_so():
    row = only_row(matmul(kind="DT_FLOAT8_E4M3FN"))
    assert (row["mfu"], row["flops"]) == (None, PRODUCT) and "no known peak" in row["ceilingNote"]


@pytest.mark.parametrize(
    ("flag", "time_us", "factor"), [("NO", 500, 0.25), ("YES", 500, 0.5), ("-", 200, 0.5)]
)
def test_hf32_doubles_the_float_peak_whether_stated_or_evident(flag, time_us, factor):
    row = only_row(f"{matmul(kind='FLOAT', time_us=time_us)} {flag}", "hf32")
    assert row["mfu"] == pytest.approx(100 * PRODUCT / time_us / 270.336e6 / factor)


def experts(mac_us, step=0):
    """A buffer of 384 rows, for which 20 cube cores at 1,650 MHz each ran for 20 µs."""
    tensors = "384,1024;32,1024,1024 BF16;BF16 384,1024 BF16"
    return f"g GroupedMatmul MIX_AIC {100 * step} 25 {tensors} {20 * 1650 * 20} 20 {mac_us} {step}"


MAC_TIME = "aic_total_cycles aicore_time(us) aic_mac_time(us) step"
FLOP_PER_MAC_US = 20 * 1650 * 8192


def test_padded_rows_are_held_to_the_time_that_the_cube_unit_worked():
    row = only_row(experts(0.5), MAC_TIME)
    assert row["flops"] == pytest.approx(0.5 * FLOP_PER_MAC_US, rel=0.002)
    rows, expert = row["flops"] / (2 * 1024 * 1024), 2 * 1024 * 1024
    assert row["bytes"] == pytest.approx(expert + rows * 2 * 2 * 1024)
    # Each expert that is read costs a tile of 16 rows.
    most_bytes = row["bytes"] + rows / 16 * expert
    assert row["ceilingShareAtMost"] == pytest.approx(100 * most_bytes / 800 / 25_000)
    assert "busy time" in row["estimate"]
    assert only_row(experts(4), MAC_TIME)["flops"] == 2 * 384 * 1024 * 1024


def test_each_run_and_each_scope_has_the_work_of_its_own_counters():
    runs = scope("\n".join([experts(0.5, 0), experts(1.5, 1), experts(0, 2)]), MAC_TIME)
    each = efficiency_columns(runs)[1]["flops"] / FLOP_PER_MAC_US
    assert each == pytest.approx([0.5, 1.5, 0], rel=0.002)
    for rows, mac_us in ((None, 2 / 3), (np.array([0]), 0.5)):
        flop = roofline_table(runs, rows).data["flops"][0]
        assert flop == pytest.approx(mac_us * FLOP_PER_MAC_US, rel=0.002)


def test_the_arithmetic_counters_bound_the_work_too():
    row = only_row(
        f"{matmul()} 1000000 0.5 4096000000", "aic_total_cycles aic_mac_fp16_ratio aic_cube_fops"
    )
    assert row["flops"] == 4_096_000_000


def windowed(time_us, counters=""):
    heads = "1,32,32768,128"
    tensors = f"{heads};{heads};{heads};2048,2048 BF16;BF16;BF16;BOOL 1,32,32768,8 FLOAT"
    return f"a FlashAttentionScore MIX_AIC 0 {time_us} {tensors} {counters}"


def test_a_compressed_mask_is_causal_only_as_far_as_time_and_counters_allow():
    causal = 32 * 32768 * 32768 * 256
    slow, fast = only_row(windowed(50_000)), only_row(windowed(12_000))
    assert slow["flops"] == causal and "sliding window" in slow["estimate"]
    assert (fast["flops"], fast["ceilingShare"]) == (None, None) and "faster" in fast["estimate"]
    counted = only_row(windowed(50_000, "0.2 100"), "aic_mac_ratio cube_utilization(%)")
    assert counted["mfu"] == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize(
    ("elements", "time_us", "note"),
    [(10**6, 4, "L2 cache"), (10**6, 1, "not all is read"), (10**8, 400, "not all is read")],
)
def test_a_share_above_the_ceiling_says_whether_the_l2_cache_explains_it(elements, time_us, note):
    row = only_row(f"c TensorMove AI_VECTOR_CORE 0 {time_us} {elements} FLOAT {elements} FLOAT")
    assert row["ceilingShare"] > 100 and note in row["ceilingNote"]


def test_every_kernel_is_listed_so_the_shares_add_up():
    table = roofline_table(scope(f"{matmul(time_us=75)}\n k own_kernel AI_CORE 100 25 - - - -"))
    assert sorted(table.data["share"]) == pytest.approx([25, 75])
    assert "none: no shapes were recorded for this kernel" in table.data["estimate"].tolist()


def test_without_shapes_the_rows_name_the_level():
    level_0 = scope_of(rank_of(operators="name start_us duration_us\n k 0 5"))
    assert "level 1" in roofline_table(level_0).data["estimate"][0]
    assert efficiency_columns(level_0)[0] == ()
