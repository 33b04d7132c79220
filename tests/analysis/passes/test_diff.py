import copy
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascend_viewer.analysis.passes.diff import diff
from ascend_viewer.readers.graphs import read_dump
from tests.support.corpus import corpus
from tests.support.graphs import ge_descriptor, ge_graph, ge_op, pypto_function, pypto_graph


def function(text, **opcodes):
    """`opcodes` maps an opcode to the ids that have it, where that is not ADD."""
    result = pypto_function(text)
    for operation in result["operations"]:
        names = (name for name, ids in opcodes.items() if operation["opmagic"] in ids)
        operation["opcode"] = next(names, "ADD")
    return result


def renumbered(original, seed=0):
    """The same graph with its ids and tensor ids dealt out anew, and in another order."""
    result, draw = copy.deepcopy(original), random.Random(seed)
    operations, magics = result["operations"], [tensor["magic"] for tensor in result["tensors"]]
    new_magics = dict(zip(magics, draw.sample(magics, len(magics)), strict=True))
    ids = draw.sample([operation["opmagic"] for operation in operations], len(operations))
    for tensor in result["tensors"]:
        tensor["magic"] = new_magics[tensor["magic"]]
    for operation, new_id in zip(operations, ids, strict=True):
        operation["opmagic"] = new_id
        for side in ("ioperands", "ooperands"):
            operation[side] = [new_magics[magic] for magic in operation[side]]
    draw.shuffle(operations)
    return result


@pytest.fixture
def changes(tmp_path):
    def compare(before, after):
        found = diff(pypto_graph(tmp_path, before), pypto_graph(tmp_path, after))
        return [(change.kind, change.id, change.detail) for change in found.changes]

    return compare


@pytest.fixture
def ge_changes(tmp_path):
    def compare(before, after):
        graphs = []
        for operations in (before, after):
            (tmp_path / "dump").write_text(ge_graph("net", *operations))
            graphs.append(read_dump(tmp_path / "dump").main_graph)
        return [(change.kind, change.name, change.detail) for change in diff(*graphs).changes]

    return compare


def test_a_removed_node_changes_the_source_of_its_consumer(changes):
    assert changes("1: x>a; 2: a>b; 3: b>c", "1: x>a; 3: a>c") == [
        ("removed", 2, ""),
        ("changed", 3, "input 0 source: ADD 2 → ADD 1"),
    ]


def test_merged_views_name_what_replaces_them(changes):
    before = function("1: x>a; 2: a>b; 3: b>c; 4: a>d", VIEW=[1, 2], ASSEMBLE=[4])
    after = function("9: x>b; 3: b>c", VIEW=[9])
    after["operations"][0]["attr"] = [15, 2, 0, 8]
    assert changes(before, after) == [
        ("removed", 1, "replaced by VIEW 9"),
        ("removed", 2, "replaced by VIEW 9"),
        ("removed", 4, "nothing read it"),
        ("added", 9, "replaces VIEW 2, VIEW 1"),
    ]


def test_details_name_the_field_and_both_values(changes):
    before = function("1: x>a", VIEW=[1])
    after = function("1: x>a", EXP=[1])
    after["operations"][0]["op_attr"] = {"op_attr_axis": -2}
    after["tensors"][1] |= {"shape": [4, 16], "dynvalidshape": [[1, "n"], [0, 8]]}
    assert changes(before, after)[0][2].split("; ") == [
        "type: VIEW → EXP",
        "output 0 storage shape: [4,8] → [4,16]",
        "output 0 valid shape: – → [n,8]",
        "axis: – → -2",
    ]


def test_minus_one_and_minus_two_are_different_sizes(changes):
    before, after = function("1: x>a"), function("1: x>a")
    before["tensors"][1]["shape"], after["tensors"][1]["shape"] = [-1], [-2]
    assert len(changes(before, after)) == 1


def test_swapped_arguments_are_a_change(changes):
    before = function("1: x>a; 2: x,y>b", EXP=[1])
    after = copy.deepcopy(before)
    after["operations"][1]["ioperands"].reverse()
    assert [change[:2] for change in changes(before, after)] == [("changed", 2)]


def test_ids_that_an_insertion_shifts_are_no_change(changes):
    before = function("1: x>a; 2: a>b; 3: b>c; 4: c>d", EXP=[2], ABS=[3], SQRT=[4])
    after = function("1: x>a; 2: a>e; 3: e>b; 4: b>c; 5: c>d", CAST=[2], EXP=[3], ABS=[4], SQRT=[5])
    assert changes(before, after) == [
        ("added", 2, ""),
        ("changed", 3, "input 0 source: ADD 1 → CAST 2; id: 2 → 3"),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_renumbered_grid_of_equal_tiles_is_no_change(changes, seed):
    loads = [f"{n}: a>r{n}; {10 + n}: b>c{n}" for n in range(4)]
    products = [f"{100 + 10 * r + c}: r{r},c{c}>out" for r in range(4) for c in range(4)]
    grid = function(";".join(loads + products))
    assert changes(grid, renumbered(grid, seed)) == []


@settings(max_examples=40)
@given(st.lists(st.lists(st.integers(0, 11), max_size=2), min_size=1, max_size=11))
def test_renumbering_any_graph_is_no_change(tmp_path_factory, reads):
    folder = tmp_path_factory.getbasetemp()
    text = ";".join(f"{n}: {','.join(f't{m}' for m in one)}>t{n}" for n, one in enumerate(reads))
    original = function(text)
    found = diff(pypto_graph(folder, original), pypto_graph(folder, renumbered(original)))
    assert found.changes == []


def test_a_change_is_found_among_renumbered_nodes(changes):
    before = function(";".join(f"{n}: t{n}>t{n + 1}" for n in range(100)))
    after = copy.deepcopy(before)
    after["operations"][70]["op_attr"] = {"scale": 2}
    ((kind, _id, detail),) = changes(before, renumbered(after))
    assert kind == "changed" and detail.startswith("scale: – → 2")


def test_ge_nodes_are_paired_by_name(ge_changes):
    data, conv = ge_op("x", "Data"), ge_op("conv", "Conv2D", ["x:0"], ge_descriptor("output", [4]))
    before = [data, conv, ge_op("bn", "BatchNorm", ["conv:0"]), ge_op("relu", "Relu", ["bn:0"])]
    after = [ge_op("relu", "Relu", ["conv:0", "x:-1"]), conv.replace('"ND"', '"NC1HWC0"'), data]
    assert ge_changes(before, after) == [
        ("removed", "bn", ""),
        ("changed", "relu", "control inputs: – → x; input 0 source: bn → conv"),
        ("changed", "conv", "output 0 storage format: ND → NC1HWC0"),
    ]


def test_a_new_serial_number_is_no_change_but_a_new_name_is(ge_changes):
    def graph(name):
        return [ge_op("x", "Data"), ge_op(name, "Cast", ["x:0"]), ge_op("y", "Abs", [f"{name}:0"])]

    assert ge_changes(graph("trans_Cast_3"), graph("trans_Cast_41")) == []
    assert ge_changes(graph("old"), graph("new")) == [("changed", "new", "name: old → new")]


def test_both_formats_of_a_real_ge_dump_agree():
    one, other = map(read_dump, corpus("graphs/ge-unique-gather").iterdir())
    assert [diff(g, other.graph_named(g.name)).changes for g in one.graphs] == [[]] * 5
