import pytest

from ascend_viewer.analysis.graphs.conversions import round_trips
from ascend_viewer.analysis.graphs.padding import padding_of, tensor_bytes
from ascend_viewer.model.graph import Graph, Node, Tensor
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.tables.definitions.graphs.storage import padding_table, round_trip_table
from tests.support.corpus import corpus

PLAIN = Tensor("FLOAT16", (1, 3, 4, 4), "NCHW", (1, 3, 4, 4), "NCHW")
BLOCKED = Tensor("FLOAT16", (1, 3, 4, 4), "NCHW", (1, 1, 4, 4, 16), "NC1HWC0")
WIDE = Tensor("FLOAT", (1, 3, 4, 4), "NCHW", (1, 1, 4, 4, 16), "NC1HWC0")


def chain(*steps):
    """Each step is a type, its output and perhaps its attributes."""
    nodes, before = [Node(0, "Data", outputs=(PLAIN,))], PLAIN
    for at, (kind, output, *attributes) in enumerate(steps, 1):
        links = {"producers": (at - 1,), "feeds": ((at - 1, 0),), "attributes": dict(*attributes)}
        nodes.append(Node(at, kind, inputs=(before,), outputs=(output,), **links))
        before = output
    return Graph("g", "GE", nodes)


def pairs(*steps):
    return [(trip.first, trip.second, trip.around) for trip in round_trips(chain(*steps))]


def test_padding_by_node_and_for_the_graph():
    stale = Tensor("FLOAT16", (2,), "ND", (64,), "ND")
    dynamic = Tensor("FLOAT16", (-1,), "ND", (-1,), "ND")
    graph = chain(("TransData", BLOCKED), ("Abs", stale), ("Abs", dynamic), ("NetOutput", BLOCKED))
    table, summary = padding_table(graph)
    assert (table.data["padding"].tolist(), table.data["stored"].tolist()) == ([416], [512])
    assert "416 B of the 608 B" in summary and "2 outputs cannot be sized" in summary


def test_a_tile_that_several_operations_write_counts_once():
    tile = Tensor("FLOAT", (8, 1), None, (8, 8), magic=1)
    graph = Graph("g", "PyPTO", [Node(at, "ASSEMBLE", outputs=(tile,)) for at in range(2)])
    assert padding_table(graph)[0].data["padding"].tolist() == [224]


@pytest.mark.parametrize(("dtype", "size"), [("FP4_E2M1", 4), ("FP4_E2M1X2", 8), ("HF8", 8)])
def test_pyptos_small_types_have_sizes(dtype, size):
    assert tensor_bytes(Tensor(dtype, (8,), None, (8,))) == (size, 0)


def test_conversions_that_undo_each_other():
    there, back = ("TransData", BLOCKED), ("TransData", PLAIN)
    assert pairs(there, back) == [(1, 2, None)]
    assert pairs(there, ("Cast", WIDE), ("Cast", BLOCKED), back) == [(2, 3, None), (1, 4, None)]
    assert pairs(there, ("Relu", BLOCKED), back) == [(1, 3, 2)]
    assert pairs(there, ("Conv2D", BLOCKED), back) == []
    assert pairs(there, ("Relu", BLOCKED), ("Abs", BLOCKED), back) == []
    assert round_trip_table(chain(there, back)).data["change"][0] == "NCHW → NC1HWC0 → NCHW"


def test_transposes_must_be_each_others_inverse():
    def turn(*perm):
        return "TransposeD", PLAIN, {"perm": list(perm)}

    assert pairs(turn(0, 2, 3, 1), turn(0, 3, 1, 2)) == [(1, 2, None)]
    assert pairs(turn(0, 2, 3, 1), turn(0, 2, 3, 1)) == []
    assert pairs(("Transpose", PLAIN), ("Transpose", PLAIN)) == []


def test_the_real_resnets_input_is_padded_from_3_channels_to_16():
    graph = read_dump(next(corpus("graphs/ge-resnet50-fractal").iterdir())).main_graph
    assert padding_of(graph).padding[1] == 13 * 224 * 224 * 2
