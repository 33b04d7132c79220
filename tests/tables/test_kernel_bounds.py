import csv
import io

import numpy as np
import pytest

from ascend_viewer.analysis.diagnosis.advice.kernels import verdict_on
from ascend_viewer.analysis.kernels.authorship import is_own_kernel
from ascend_viewer.analysis.kernels.bounds import BOUND_NAMES, bounds_of
from ascend_viewer.model.demangling import demangled
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.cells import display, exact_text
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.tables.definitions.kernels.bounds import kernel_bounds_table
from ascend_viewer.tables.definitions.operator_columns import OP_TYPE
from tests.support.build import rank_of, scope_of
from tests.support.commands import run
from tests.support.corpus import corpus
from tests.support.findings import B4, ask, said, verdict

KERNELS = "name type core blocks start_us duration_us"
VECTOR = "aiv_vec_ratio aiv_scalar_ratio aiv_mte2_ratio aiv_mte3_ratio"
CUBE = "aic_mac_ratio aic_scalar_ratio aic_mte2_ratio aic_fixpipe_ratio"
CONTRACT = ["opType", "inputShape", "count", "totalTime", "bound", "busy", "blockNum", "cores"]


def table_of(operators, **tables):
    return kernel_bounds_table(scope_of(rank_of(B4, operators=operators, **tables)))


def told(table, row=0, ceiling_share=None):
    answer, details, advice = verdict_on(table.judged.row(row), ceiling_share)
    return words(answer, *details, *filter(None, [advice]))


def command_rows(capfd, path, name):
    return list(csv.DictReader(io.StringIO(run(capfd, "table", corpus(path), name).out)))


@pytest.mark.parametrize(
    ("shares", "bound", "busy"),
    [
        ({"cube": 0.83, "mte2": 0.95}, "cube", 0.83),
        ({"cube": 0.5, "mte2": 0.85, "mte1": 0.9}, "mte1", 0.9),
        ({"cube": 0.3, "mte2": 0.5, "fixpipe": 0.76, "scalar": 0.9}, "fixpipe", 0.76),
        ({"cube": 0.3, "mte2": 0.75}, "latency", 0.75),
        ({"vector": 0.1, "mte2": 0.75}, "mte2", 0.75),
        ({"vector": 0.4, "mte2": 0.2, "scalar": 0.96}, "scalar", 0.96),
        ({"vector": 0.72, "mte3": 0.8}, "mte3", 0.8),
        ({"vector": 0.9, "mte2": np.nan}, "vector", 0.9),
        ({"vector": 0.3, "mte2": np.nan}, None, None),
        ({"vector": 0, "mte2": 0}, None, None),
    ],
)
def test_shares_give_a_bound(shares, bound, busy):
    found = bounds_of({pipe: np.array([share]) for pipe, share in shares.items()}).row(0)
    assert ((*BOUND_NAMES, None)[found["bound"]], found["busy"]) == (bound, busy)


def test_a_kernel_without_shapes_has_a_row_for_each_block_count():
    table = table_of(f"""{KERNELS} {VECTOR}
        div_kernel div_kernel AI_VECTOR_CORE 8  0    100 0.1 0.9 0.2 0.1
        div_kernel div_kernel AI_VECTOR_CORE 8  200  300 0.1 1.0 0.2 0.1
        div_kernel div_kernel AI_VECTOR_CORE 40 600  50  0.3 0.2 0.9 0.1""")
    assert [column.key for column in table.columns][:8] == CONTRACT
    rows = sorted(zip(*(table.data[key].tolist() for key in CONTRACT[2:]), strict=True))
    assert rows == [(1, 50_000, "mte2", 90, 40, 40), (2, 400_000, "scalar", 97.5, 8, 40)]
    assert "It runs on only 8 of the 40 cores." in told(table, table.row_of(np.array([0])))


def test_level_0_counts_the_cores_at_work_from_the_cycles():
    cycles = 4 * 1650 * 1000
    table = table_of(f"name start_us duration_us aiv_total_cycles {VECTOR}\n"
                     f"k_one 0 1000 {cycles} 0.9 0.1 0.1 0.1")  # fmt: skip
    assert (table.data.row(0)["blockNum"], table.data.row(0)["cores"]) == (None, 40)
    assert "about 4.0 of the 40 cores" in told(table)


def test_a_cube_core_that_polls_is_not_scalar_bound():
    header = f"{KERNELS} {CUBE} {VECTOR}"
    table = table_of(f"{header}\n k K MIX_AIC 20 0 900 0.3 0.95 0.5 0.4 0.4 0.3 0.2 0.1")
    assert (table.data["bound"][0], table.data["busy"][0]) == ("latency", 50)


def test_a_kind_of_core_that_finishes_early_is_not_the_limit():
    header = f"{KERNELS} aicore_time(us) aiv_time(us) {CUBE} {VECTOR}"
    table = table_of(f"{header}\n k K MIX_AIV 40 0 900 20 890 0.9 0.1 0.5 0.4 0.4 0.3 0.8 0.1")
    assert table.data["bound"][0] == "mte2"


def test_arithmetic_counters_alone_can_only_prove_a_busy_unit():
    table = table_of(f"""{KERNELS} aic_mac_fp16_ratio aic_mac_int8_ratio
        a A AI_CORE 20 0   100 0.5 0.4
        b B AI_CORE 20 100 100 0.5 0""")
    assert table.data["bound"].tolist() == ["cube", None]


def test_impossible_counters_give_no_verdict():
    operators = f"{KERNELS} has_bad_counters {VECTOR}\n k K AI_VECTOR_CORE 40 0 900 1 0 1 0 0"
    table = table_of(operators)
    assert (table.data["bound"][0], table.data["remark"][0]) == (None, "impossible counters")
    assert told(table) == "Its counters cannot be true, so they give no verdict."
    assert ask("K10", operators).state == "not checked"


def test_a_kernel_that_waits_for_other_ranks_gets_no_tiling_advice():
    operators = f"{KERNELS} {VECTOR}\n d MoeDistributeDispatchV2 MIX_AIV 8 0 9000 0.1 0.2 0.3 0"
    table = table_of(operators)
    assert (table.data["bound"][0], table.data["remark"][0]) == (None, "waits for other ranks")
    assert "Compare the ranks" in told(table)
    operators += "\n d MoeDistributeDispatchV2 MIX_AIV 8 9000 1000 0.1 0.2 0.3 0"
    assert "80% of its time" in told(table_of(operators))
    assert {ask(rule, operators).state for rule in ("K2", "K4", "K10")} == {"clean"}


def test_it_needs_no_start_times_to_be_known_as_one_that_waits():
    table = table_of(f"name duration_us {VECTOR}\n MoeDistributeCombineV2 900 0.1 0.2 0.3 0")
    assert table.data["remark"][0] == "waits for other ranks"


def test_a_scalar_bound_kernel_could_shrink_to_its_next_busiest_pipe():
    found = ask(
        "K10",
        f"""{KERNELS} aiv_time(us) {VECTOR}
        a slow_kernel  AI_VECTOR_CORE 40 0    1000 800 0.25 0.99 0.1 0.1
        b small_kernel AI_VECTOR_CORE 40 1000 5    4   0.1  0.99 0.1 0.1
        c fed_kernel   AI_VECTOR_CORE 40 2000 1000 990 0.9  0.99 0.1 0.1""",
    )
    assert verdict(found) == ("found", 0.75 * 800)
    assert "In slow_kernel, use larger tiles" in said(found)


def test_pypto_cores_that_poll_for_tasks_are_not_told_to_vectorize():
    operators = f"{KERNELS} {VECTOR}\n PYPTO_add - - - 0 900 0 0.98 0 0"
    assert ask("K10", operators).state == "clean"
    assert "wait for tasks from the AI CPU" in told(table_of(operators))


@pytest.mark.parametrize(
    ("rule", "cells", "needs_source"),
    [
        ("K2", "20 0 900 0.9 0.1 0.1 0.1", "multiple of the core count"),
        ("K4", "40 0 900 0.2 0.1 0.3 0.1", "larger tiles"),
        ("K4", "40 0 900 0.4 0.1 0.4 0.2", "double buffering"),
        ("K10", "40 0 900 0.1 0.9 0.1 0.1", "GetValue"),
    ],
)
def test_only_an_own_kernel_gets_advice_that_needs_its_source(rule, cells, needs_source):
    own, library = (
        said(ask(rule, f"{KERNELS} {VECTOR}\n {names} AI_VECTOR_CORE {cells}"))
        for names in ("my_kernel my_kernel", "aclnnMul_MulAiCore_Mul Mul")
    )
    assert needs_source in own
    assert needs_source not in library and "comes from a library" in library


def test_a_copy_at_the_memorys_speed_gains_nothing_from_overlap():
    tensors = "input_shapes input_types output_shapes output_types"
    operators = (  # 80 MB in 100 µs is the 910B4's 800 GB/s
        f"{KERNELS} {VECTOR} {tensors}\n"
        "c copy_kernel AI_VECTOR_CORE 40 0 100 0 0 0.5 0.5 10000000 FLOAT 10000000 FLOAT"
    )
    assert verdict(ask("K4", operators))[1] == 0
    assert "move less data" in told(table_of(operators), ceiling_share=1)


@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("add_kernel", "-", True),
        ("softmax", "softmax", True),
        ("_Z6kernelILj128EEvv", "-", True),
        ("aclnnAddCustom_AddCustom_AddCustom", "AddCustom", True),
        ("PYPTO_add", "-", True),
        ("add_1", "Add", False),
        ("add_1", "-", False),
        ("trans_Cast_3", "-", False),
        ("aclnnAdd_AddAiCore_Add", "-", False),
        ("Default/my_net/Add-op1", "-", False),
        ("triton_poi_fused_add_0", "triton_poi_fused_add_0", False),
        ("RmsNorm", "RmsNorm", False),
    ],
)
def test_names_tell_whose_a_kernel_is(name, kind, expected):
    rank = rank_of(operators=f"name type start_us duration_us\n{name} {kind} 0 1\nMul Mul 2 1")
    assert is_own_kernel(rank).tolist() == [expected, False]


def test_the_only_type_of_a_profile_is_its_authors():
    rank = rank_of(operators="name type start_us duration_us\nScatterSub ScatterSub 0 1")
    assert is_own_kernel(rank).all()


def test_the_ai_cpu_part_of_a_kernel_is_not_one_to_move_to_the_core():
    rows = """name type core stream start_us duration_us
        Cast      Cast      AI_CPU  1 0   100
        Cast      Cast      AI_CORE 1 100 10
        Attention Attention AI_CPU  2 200 300
        MatMul    MatMul    AI_CORE 1 200 300
        Attention Attention MIX_AIC 1 500 50"""
    assert verdict(ask("K1", rows)) == ("found", 100)


def test_the_set_up_of_communication_is_no_kernel_to_replace():
    rows = f"{KERNELS}\n hcomAicpuInit hcomAicpuInit AI_CPU 1 0 329000\n m M AI_CORE 20 329000 900"
    assert ask("K1", rows).state == "clean"
    assert table_of(rows).data["opType"].tolist() == ["M"]


def test_kernels_without_inputs_show_their_outputs():
    def shows_outputs(second):
        table = table_of(f"{KERNELS} output_shapes\n r R DSA 1 0 5 8,8\n r {second} DSA 1 9 5 4,4")
        return not table.column("outputShape").hidden

    assert shows_outputs("R") and not shows_outputs("Other")


def test_level_0_tells_the_parts_of_a_kernel_apart_by_their_tasks():
    rank = rank_of(
        operators="name start_us duration_us\n k 0 50\n k 1 60\n k 10 40\n other 100 5",
        tasks="""kind start_us duration_us
            KERNEL_AICPU 0.1 50
            KERNEL_AICPU 1.1 60
            EVENT_WAIT 10 1
            KERNEL_MIX_AIC 10.1 40
            KERNEL_AIVEC 100 5""",
    )
    data = find_table("operator-types").build(scope_of(rank)).data
    found = set(zip(*(data[key].tolist() for key in ("opType", "accCore", "count")), strict=True))
    assert found == {("k", "AI_CPU", 2), ("k", "MIX_AIC", 1), ("other", None, 1)}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("_Z6kernelILj128ELj32EEvv", "kernel<128, 32>"),
        ("_Z10add_customPhS_S_", "add_custom"),
        ("_ZN2ns3runIfLb1EEEvPT__1_mix_aic", "ns::run<float, true> [1_mix_aic]"),
        ("_Znonsense", "_Znonsense"),
        ("MatMul_1", "MatMul_1"),
    ],
)
def test_a_symbol_reads_as_written_on_the_screen_only(name, expected):
    assert (display(OP_TYPE, name), exact_text(OP_TYPE, name)) == (expected, name)


def test_a_symbol_past_the_limits_stays_as_it_is():
    for name in ("_Z1fI" + "P" * 200_000 + "iEvv", "_Z1fPh" + "S_" * 33):
        assert demangled(name) == name


@pytest.mark.parametrize(
    ("path", "count", "busy"),
    [("raw/910b-matmul-ascendc-l0", "55", 99.97), ("exported/310b-scatter-pair", "1", 86.5)],
)
def test_real_scalar_bound_kernels(capfd, path, count, busy):
    paths = sorted(corpus(path).rglob("op_summary*.csv"))
    slowest = max(
        (command_rows(capfd, file, "kernel-bounds")[0] | {"file": file} for file in paths),
        key=lambda row: float(row["totalTime"]),
    )
    assert (slowest["bound"], slowest["count"]) == ("scalar", count)
    assert float(slowest["busy"]) == pytest.approx(busy, abs=0.05)
    findings = command_rows(capfd, slowest["file"], "findings")
    assert (findings[0]["rule"], findings[0]["state"]) == ("K10", "found")


def test_a_real_pypto_kernel_splits_into_its_parts(capfd):
    rows = command_rows(capfd, "raw/910b-add-pypto-mix-aicpu-l0", "operator-types")
    assert {row["accCore"]: row["count"] for row in rows} == {"MIX_AIC": "300", "AI_CPU": "600"}
    assert float(rows[1]["avgTime"]) == pytest.approx(45.3, abs=0.05)


def test_shares_by_data_type_add_up_to_no_more_than_the_whole():
    operators = """name type core start_us duration_us aiv_vec_fp16_ratio aiv_vec_fp32_ratio
        gelu FastGelu AI_VECTOR_CORE 0 80 0.7 0.35"""
    table = find_table("kernel-bounds").build(scope_of(rank_of(operators=operators)))
    assert table.data["busy"].tolist() == [100]
