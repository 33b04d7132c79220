import numpy as np
import pytest

from ascend_viewer.tables.definitions.efficiency import efficiency_columns, roofline_table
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
