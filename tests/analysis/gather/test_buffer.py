from dataclasses import replace
from itertools import product

import pytest

from ascend_viewer.analysis.gather.buffer import NoEstimate, buffer_for, possible_tiles
from ascend_viewer.analysis.gather.call import Gather, fitting_axes, gathered
from ascend_viewer.analysis.gather.limits import growths, size_range
from ascend_viewer.analysis.gather.parsing import parse_sizes
from ascend_viewer.analysis.gather.sizes import Span
from ascend_viewer.analysis.gather.verdict import estimate
from ascend_viewer.analysis.kernels.chips import chip_named

V1 = """
FLOAT   INT64  4000   100  17200  81920 floor
FLOAT   INT64  4000 10000 136000 136000 -
FLOAT   INT32  4000 10000  56000  81920 floor
FLOAT   INT32 20000   480  81920  81920 -
FLOAT   INT32 20000   481  81924  81924 -
FLOAT   INT64  4048 10000 136192 136192 -
FLOAT   INT64  4049 10000 136196 136192 ceiling
FLOAT16 INT64 32000  2048  88576  88576 -
FLOAT   INT16 25000 10000 100000 100000 -
"""
# Alternatives are separated by |, and every combination is checked.
V2 = """
FLOAT|FLOAT16 INT32|INT64 s0      s1,s2   0 32
FLOAT         INT32       30000   100,100 0 132576
FLOAT16       INT32       30000   100,100 0 78576
FLOAT         INT64       30000   100,100 0 141056
FLOAT16       INT64       30000   100,100|10000,10000 0 93056
FLOAT         INT32|INT64 30001   100,100 0 32
FLOAT         INT32       1000    27,100  0 5124
FLOAT         INT64       1000    6,100   0 5124
FLOAT         INT32|INT64 200,100 750,1   0 80000
FLOAT16       INT32|INT64 200,100 750,1   0 40000
FLOAT         INT32       200,100 749,1   0 32
FLOAT|FLOAT16 INT32       200,101 750,1   0 32
FLOAT|FLOAT16 INT32       200,100 750,1   1 32
INT64         INT32       2       3,9     0 1041
INT64         INT32       30000   100,100 0 32
INT64         INT64       27520   100,100 0 221184
INT64         INT64       27540|28160|28200|30000 100,100 0 32
INT64         INT64       200,100 750,1   0 160000
FLOAT         INT32       1000    100,100 0 5395
"""


def call(table="4000", indices="100", table_type="FLOAT", index_type="INT64", axis=0, **fields):
    table, indices = parse_sizes(table), parse_sizes(indices)
    output = gathered(table, indices, axis)
    return Gather(table, table_type, indices, index_type, output, (axis,), **fields)


@pytest.mark.parametrize("vector", V1.strip().splitlines())
def test_v1(vector):
    table_type, index_type, row, length, need, size, bound = vector.split()
    buffer = buffer_for(call(row, length, table_type, index_type), "V1")
    assert (buffer.need, buffer.size, buffer.bound or "-") == (int(need), int(size), bound)
    assert bool(buffer.remark) == (index_type == "INT16")


@pytest.mark.parametrize(("index_type", "k"), [("INT64", 12), ("INT32", 4)])
def test_v1_stays_symbolic(index_type, k):
    buffer = buffer_for(call("s0", "s1,s2", index_type=index_type), "V1")
    assert buffer.size == f"Min(136192, Max(81920, 4*s0 + {k}*s2))"


def test_a_range_or_a_large_term_settles_a_symbolic_size():
    assert buffer_for(call("n", "2", ranges={"n": Span(0, 64)}), "V1").size == 81920
    assert buffer_for(call("40000", "n"), "V1").bound == "ceiling"


@pytest.mark.parametrize("vector", V2.strip().splitlines())
def test_v2(vector):
    *choices, axis, size = vector.split()
    for table_type, index_type, table, indices in product(*(c.split("|") for c in choices)):
        gather = call(table, indices, table_type, index_type, int(axis))
        assert buffer_for(gather, "V2").size == int(size)


@pytest.mark.parametrize(
    ("gather", "path"),
    [
        (call("4000", "10000"), "Fast"),
        (call("20001", "481", index_type="INT32"), "Slower"),
        (call("4000", "20000"), "Slowest"),
        (call("4000,8"), "Whole rows"),
    ],
)
def test_likely_path(gather, path):
    assert buffer_for(gather, "V1").path.startswith(path)


def test_one_input_has_no_buffer():
    assert buffer_for(call(input_count=1), "V1") is None


@pytest.mark.parametrize(
    ("gather", "formula"),
    [
        (call(""), "V1"),
        (call(indices=""), "V1"),
        (call(table_type="INT4"), "V1"),
        (replace(call(), table=(-3,)), "V1"),
        (call(index_type="INT16"), "V2"),
        (replace(call("200,100", "750"), axes=(0, 1)), "V2"),
    ],
)
def test_undefined_cases_are_refused(gather, formula):
    with pytest.raises(NoEstimate):
        buffer_for(gather, formula)


def test_the_tile_is_at_most_the_indices_or_a_row():
    assert possible_tiles(call("9", "10,10")) == (1, 100)
    assert possible_tiles(call("9,7", "10,10")) == (1, 7)
    assert possible_tiles(call("9", "n")) == (1, None)


def test_a_value_settles_an_expression_and_a_range_bounds_it():
    assert buffer_for(call("2*n + 1", "10"), "V1").need == "8*n + 124"
    assert buffer_for(call("2*n + 1", "10", values={"n": Span(12000, 12000)}), "V1").size == 96124
    assert size_range(call("n", "10", values={"n": Span(25000, 30000)})) == (100012, 120120)
    assert size_range(call("4000", "100,100")) == (81920, 136000)
    with pytest.raises(NoEstimate):
        buffer_for(call("n - 9", values={"n": Span(3, 3)}), "V1")


def test_v2_keeps_no_copy_whatever_value_a_symbol_has():
    assert buffer_for(call("n", "100,100", values={"n": Span(9000, 9000)}), "V2").size == 32


def test_where_the_floor_and_the_ceiling_are_reached():
    # 4*20478 + 8 is 81,920, and 4*34046 + 8 is 136,192.
    symbol, _tile = growths(call("n", "2", index_type="INT32"))
    assert (symbol.symbol, symbol.last_at_floor, symbol.first_at_ceiling) == ("n", 20478, 34046)
    # 16000 + 12*5493 is 81,916, and 16000 + 12*10016 is 136,192.
    (tile,) = growths(call("4000", "100,100"))
    assert (tile.symbol, tile.last_at_floor, tile.first_at_ceiling) == (None, 5493, 10016)
    assert [growth.symbol for growth in growths(call("50000 - n"))] == [None]


@pytest.mark.parametrize(
    ("gather", "chip", "fused", "reason"),
    [
        (call(), "910B", True, "every condition"),
        (call("9,7"), "910B", False, "last axis"),
        (call("9,7"), "950", True, "every condition"),
        (call("9,7", type="Gather"), "910_93", True, "every condition"),
        (call(type="GatherV3"), "910B", False, "own tiling"),
        (call(batch_dims=1), "910B", False, "batch_dims"),
        (call(is_high_performance=True), "910B", False, "high-performance"),
        (call(has_variable_axis=True), "950", False, "constant"),
        (call(table_type="INT64"), "910B", False, "INT64"),
        (call(table_type="INT64"), "950", True, "every condition"),
        (call(index_type="UINT32"), "910B", False, "INT32 or INT64"),
        (replace(call("4,4", "4"), axes=(0, 1)), "910B", None, "0, 1"),
        (call(), "310P", False, "no Gather"),
    ],
)
def test_verdict(gather, chip, fused, reason):
    result = estimate(gather, chip_named(chip))
    assert result.fused is fused and reason in result.reason
    assert (result.buffer is None) == (chip == "310P")


def test_axis_inference():
    assert fitting_axes((50, 8), (2, 3), (2, 3, 8)) == (0,)
    assert fitting_axes((50, 8, 4), (1,), (50, 4)) == (1,)
    assert fitting_axes((4, 4), (4,), (4, 4)) == (0, 1)
    assert fitting_axes((2, 50), (2, 3), (2, 3)) == ()
