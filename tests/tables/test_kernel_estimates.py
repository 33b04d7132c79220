import math
from dataclasses import replace

import pytest

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.kernels.traffic import measured_traffic
from ascend_viewer.analysis.kernels.typed_work import stated_work
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.typed_work import TypedWork
from ascend_viewer.reports.roofline_plot import arithmetic_plot, bandwidth_plot
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.definitions.kernels.estimates import kernels_with_estimates
from tests.support.build import rank_of, scope_of
from tests.support.findings import B4

CUBE_TFLOPS, VECTOR_TFLOPS = 20 * 1650 * 8192 / 1e6, 40 * 1650 * 128 / 1e6


def with_work(**typed):
    operators = "name type core start_us duration_us\n k k AI_VECTOR_CORE 0 1000"
    work = (("k|AI_VECTOR_CORE||", TypedWork(**typed)),)
    return kernels_with_estimates(
        replace(scope_of(rank_of(B4, operators=operators)), typed_work=work)
    )


@pytest.mark.parametrize(
    ("text", "amount"),
    [("2.1e9", 2.1e9), ("6 MiB", 6 * 2**20), ("2 GFLOP", 2e9), ("2×1,024 x 3", 6144)],
)
def test_amounts(text, amount):
    assert stated_work(TypedWork(flops=text)).flop == amount


@pytest.mark.parametrize(
    "typed",
    [
        *(TypedWork(bytes=text) for text in ("0", "-1", "nan", "2**3", "1e99", "1*" * 999 + "1")),
        *(TypedWork(inputs=text) for text in ("4x", "4x-1", "0x4", "²", "9" * 5000)),
        TypedWork(inputs="2x3; 4x5", outputs="2x5", is_product=True),
        TypedWork(inputs="2x3", is_product=True),
    ],
)
def test_what_cannot_be_read_is_refused(typed):
    with pytest.raises(UsageError):
        stated_work(typed)


@pytest.mark.parametrize("inputs", ["8x2x3; 3x5", "8,3,2;5,3", "[8×2×3]; [5×3];"])
def test_the_shapes_of_a_product_give_its_work(inputs):
    typed = TypedWork(inputs=inputs, outputs="8x2x5", data_type="FLOAT", is_product=True)
    assert stated_work(typed) == (2 * 8 * 2 * 5 * 3, 4 * (48 + 15 + 80))


def test_other_shapes_give_only_bytes():
    flop, size = stated_work(TypedWork(inputs="4x4; 4x4", outputs="4x4"))
    assert math.isnan(flop) and size == 96


def test_typed_flops_are_held_against_the_unit_that_should_do_them():
    table, roofline = with_work(flops="2e9", bytes="1M", data_type="FLOAT")
    assert table.data["ceilingShare"][0] == pytest.approx(100 * 2 / (VECTOR_TFLOPS / 2))
    assert "Vector FP32 4.2 TFLOPS" in dict(arithmetic_plot(roofline).ceilings)
    table, roofline = with_work(flops="2e9", bytes="1M", data_type="FLOAT", is_product=True)
    assert table.data["ceilingShare"][0] == pytest.approx(100 * 2 / (CUBE_TFLOPS / 4))
    assert "FP32 68 TFLOPS" in dict(arithmetic_plot(roofline).ceilings)


def test_the_memory_plot_has_logarithmic_axes_and_an_l2_roof():
    plot = bandwidth_plot(with_work(bytes="8M")[1])
    heights = {text: line[0][1] for text, line in plot.ceilings}
    memory, cache = heights["Memory 800 GB/s"], heights["L2 4,000 GB/s"]
    assert (memory - plot.points[0].place[1]) / (cache - memory) == pytest.approx(math.log(100, 5))


def test_typed_work_reaches_the_other_tables_and_the_rules():
    scope = with_work(bytes="400M")[0].scope  # half of 800 GB/s
    row = find_table("roofline").build(scope).data.row(0)
    assert (row["ceilingShare"], row["estimate"]) == (50, "entered by you")
    assert find_table("operators").build(scope).data["gbps"].tolist() == [400]
    assert Case(scope, None).floors["floor_ns"].tolist() == [500_000]


def test_typed_work_above_the_ceiling_says_so():
    assert "above the memory's bandwidth" in with_work(bytes="9G")[0].data["ceilingNote"][0]


def test_spoiled_work_in_a_workspace_is_passed_over():
    assert math.isnan(with_work(bytes="lots")[0].data["gbps"][0])


def test_the_metric_groups_of_volumes_and_of_the_cache():
    traffic = measured_traffic({
        "aic_read_main_memory_datas(KB)": 2,
        "aic_GM_to_L1_datas(KB)": 1,
        "aic_GM_to_UB_datas(KB)": 0,
        "aiv_r0_read_cache_hit": 43,
        "aiv_r0_read_cache_miss_allocate": 1,
        "aiv_r1_read_cache_hit": 41,
        "aiv_r1_read_cache_miss_allocate": 3,
        "aiv_icache_miss_rate": 0.5,
    })  # fmt: skip
    assert [flow[1:] for flow in traffic.volumes] == [
        ("Main memory", "read", 2048),
        ("GM → L1", "", 1024),
    ]
    assert traffic.l2_hit_rates == {"read": 84 / 88}
    assert measured_traffic({"aiv_vec_ratio": 0.5}) is None
