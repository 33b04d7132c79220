"""Operators are credited to the module that launched them, or whose gradient they compute."""

import numpy as np
import pytest

from ascend_viewer.analysis.structure.module_tree import folded_paths, module_tree
from ascend_viewer.analysis.structure.modules import ACCUMULATION, NO_MODULE, UNLINKED, modules_of
from ascend_viewer.analysis.structure.times import operator_times
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.definitions.structure.modules import module_tree_table, modules_table
from tests.support.build import frame_of, rank_of, scope_of
from tests.support.corpus import corpus

CALLS = """name level thread start_us duration_us
    @Net_0          python   1 0   100
    @Linear_0       python   1 10  20
    aten::linear    operator 1 12  16
    aten::addmm     operator 1 14  10
    @Linear_1       python   1 40  20
    aten::linear    operator 1 42  16
    aten::sum       operator 1 110 5
    ^AddmmBackward0 operator 2 200 30
    aten::mm        operator 2 205 10
    ^AccumulateGrad operator 2 240 10
    ^Checkpoint     operator 2 300 50
    @Linear_0       python   2 310 20"""
OPERATORS = """name type start_us duration_us
    a MatMul 1000 7
    b MatMul 1010 5
    c Sum    1020 1
    d MatMul 1030 11
    e Add    1050 2
    f MatMul 1060 8"""
ORIGINS = """kind from_thread from_us to_thread to_us
    origin 1 15  - 1000
    origin 1 45  - 1010
    origin 1 112 - 1020
    origin 2 208 - 1030
    origin 2 245 - 1050
    origin 2 315 - 1060"""
LINKS = "\nbackward 1 43 2 201\nbackward 1 5 2 301"


def small(flows=ORIGINS + LINKS, **narrowing):
    calls = frame_of("framework_calls", CALLS)
    names = calls["name"].rewritten("^@", "nn.Module: ")
    names = names.rewritten(r"^\^", "autograd::engine::evaluate_function: ")
    rank = rank_of(operators=OPERATORS, flows=flows, framework_calls=calls.assign(name=names))
    return scope_of(rank, **narrowing)


def by_first(table, *keys):
    rows = map(table.data.row, range(len(table)))
    return {row[table.columns[0].key]: tuple(row[key] for key in keys) for row in rows}


def test_backward_and_recomputed_kernels_go_to_their_module():
    figures = by_first(modules_table(small()), "calls", "forwardTime", "backwardTime", "selfTime")
    assert figures == {
        "Net_0": (1, 12_000, 19_000, 0),
        "Net_0/Linear_0": (2, 7_000, 8_000, 15_000),
        "Net_0/Linear_1": (1, 5_000, 11_000, 16_000),
        ACCUMULATION: (None, 0, 2_000, 2_000),
        NO_MODULE: (None, 1_000, 0, 1_000),
    }


def test_host_time_holds_the_calls_and_their_backward_functions():
    host = by_first(modules_table(small()), "hostTime")
    assert (host["Net_0"], host["Net_0/Linear_1"]) == ((180_000,), (50_000,))


def test_without_links_a_modules_backward_time_is_unknown():
    figures = by_first(modules_table(small(ORIGINS)), "backwardTime")
    assert (figures["Net_0/Linear_1"], figures[UNLINKED]) == ((None,), (11_000,))


def test_operators_name_their_module():
    modules = find_table("operators").build(small()).data["module"].tolist()
    first, second = "Net_0/Linear_0", "Net_0/Linear_1"
    assert modules == [first, second, None, second, None, first]


def test_like_siblings_fold_and_the_tree_reaches_the_kernels():
    table = module_tree_table(small())
    figures = by_first(table, "count", "computing", "free")
    assert figures["Net_0/Linear × 2"] == (4, 31_000, 20_000)
    assert figures["Net_0/Linear × 2/aten::linear/MatMul"] == (2, 12_000, 3_000)
    node = table.data["node"].tolist().index("Net_0/Linear × 2")
    assert table.tree.operators_of(node).tolist() == [0, 1, 3, 5]


def test_bottom_up_starts_from_the_kernels():
    figures = by_first(module_tree_table(small(), folded=False, bottom_up=True), "computing")
    assert figures["MatMul"] == (31_000,)
    assert figures["MatMul/aten::mm/Linear_1/Net_0"] == (11_000,)


def test_a_range_keeps_the_calls_that_launched_its_operators():
    figures = by_first(modules_table(small(range_ns=(10_000, 20_000))), "calls", "forwardTime")
    assert figures == {"Net_0": (0, 5_000), "Net_0/Linear_1": (1, 5_000)}


def test_folding_keeps_different_parents_apart():
    paths = [("A_0",), ("A_0", "L_0"), ("A_1",), ("A_1", "L_1"), ("B_0",), ("B_0", "L_2")]
    folded = folded_paths(paths)
    assert (folded[3], folded[5]) == (("A × 2", "L × 2"), ("B_0", "L_2"))


def test_each_moment_counts_once_and_idle_goes_to_the_operator_that_ends_it():
    rank = rank_of(
        operators="""name core start_us duration_us
        ahead            AI_CPU        0  12
        first            AI_CORE       2  8
        beside           AI_CORE       6  5
        hcom_allReduce__1_0_1 COMMUNICATION 9  11
        last             AI_CORE       25 5"""
    )
    _rows, times = operator_times(scope_of(rank))
    assert (times["computing_ns"] // 1000).tolist() == [3, 8, 1, 0, 5]
    assert (times["not_overlapped_ns"] // 1000).tolist() == [0, 0, 0, 8, 0]
    assert (times["free_ns"] // 1000).tolist() == [0, 0, 0, 0, 5]


def test_without_modules_the_table_says_how_to_capture_them():
    table = modules_table(scope_of(rank_of(operators=OPERATORS)))
    assert not table and "with_modules" in table.why_empty


def test_the_demos_raw_records_link_gradients_by_sequence_number(demo):
    scope = scope_of(open_profiles([demo])[0].ranks[0])
    figures = by_first(modules_table(scope), "calls", "forwardKernels", "backwardKernels")
    assert figures["Decoder_0/DecoderLayer_3/MLP_3"] == (5, 3 * 5, 5 * 5)
    tree, steps = module_tree(scope), find_table("steps").build(scope).data
    roots = tree.figures.take(tree.parents < 0)
    assert roots["computing_ns"].sum() == steps["computing"].sum()
    assert roots["not_overlapped_ns"].sum() == steps["notOverlapped"].sum()


def test_memory_that_a_backward_function_allocates_is_its_modules():
    modules = modules_of(small().rank)
    found = modules.path_texts[modules.at(np.array([20_000, 150_000, 210_000]))]
    assert found.tolist() == ["Net_0/Linear_0", NO_MODULE, "Net_0/Linear_1"]


@pytest.mark.parametrize("name", ["l2", "l0", "db-l2", "db-l0"])
def test_alexnet_in_every_export(name):
    rank = open_profiles([corpus(f"exported/cnn-2rank-{name}")])[0].ranks[0]
    table, net = modules_table(scope_of(rank)), "DistributedDataParallel_0/AlexNet_0"
    assert np.count_nonzero(table.data["calls"] == 1) == 26
    assert by_first(table, "forwardKernels", "backwardKernels")[net] == (46, 88)
    if name == "l2":
        times = by_first(table, "forwardTime", "backwardTime")
        assert times[net] == pytest.approx((2_330_500, 3_349_400), abs=50)
        assert times[f"{net}/Sequential_1/Linear_0"] == pytest.approx((357_000, 391_900), abs=50)
