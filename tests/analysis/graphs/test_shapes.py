from dataclasses import replace

import msgspec
import pytest

from ascend_viewer.analysis.graphs.dims import Substitution, shape_text
from ascend_viewer.analysis.graphs.inference import infer
from ascend_viewer.demo.graph import write_graph
from ascend_viewer.model.graph import Graph, Node, Tensor
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.store.graphs import after_inference
from tests.support.corpus import corpus
from tests.support.graphs import ge_lookup, name, number


def replay(file):
    dump = read_dump(file)
    return infer(dump.main_graph, after=after_inference(dump, dump.main_graph, []))


def tensor(valid, tile=None, magic=None, **fields):
    """`valid` is written like `n,8`; a symbol's tile is 16 unless given."""
    sizes = [int(word) if word.isdigit() else word for word in valid.split(",") if word]
    tile = tile or tuple(size if isinstance(size, int) else 16 for size in sizes)
    codes = tuple(tuple(number(size) if isinstance(size, int) else name(size)) for size in sizes)
    return Tensor(storage_shape=tile, valid_shape=codes or None, magic=magic, **fields)


def run(opcode, inputs, output=None, operands=(), **attributes):
    inputs = [tensor(given) if isinstance(given, str) else given for given in inputs]
    node = Node(
        1,
        opcode,
        inputs=tuple(msgspec.structs.replace(t, magic=i) for i, t in enumerate(inputs)),
        outputs=(output or tensor("", (16, 8), magic=99),),
        operands=list(operands),
        attributes=attributes,
    )
    shapes = infer(Graph("g", "PyPTO", [node], awaits_inference=True)).shapes
    return shape_text(shapes.outputs[0][0]), shapes.sources[0]


def copy(offsets, tile, valid=()):
    def immediates(sizes):
        return [slot for size in sizes for slot in (1, number(size))]

    return [0, 0, len(tile), *immediates([*offsets, *tile, *tile]), len(valid), *immediates(valid)]


def test_every_real_function_replays_to_the_compilers_shapes():
    files = sorted(corpus("graphs").glob("*/*/Before*InferDynShape*.json"))
    assert len(files) >= 9
    for file in files:
        inference = replay(file)
        assert inference.compared_with and not inference.differing and not inference.notices
        assert "computed" in inference.shapes.sources


@pytest.mark.parametrize(
    ("tokens", "turn", "first", "second"), [(50, 0, 16, 16), (50, 1, 16, 2), (40, 1, 8, 0)]
)
def test_real_tiles_evaluate(tokens, turn, first, second):
    inference = replay(next(corpus("graphs/pypto-gather-run").glob("Pass_26*/Before*.json")))
    values = Substitution({"ids.shape[0]": tokens, "i": turn})
    shapes = {
        node.outputs[0].magic: values.shape(outputs[0])
        for node, outputs in zip(inference.graph.nodes, inference.shapes.outputs, strict=True)
    }
    assert (shapes[222], shapes[226]) == ((first, 64), (second, 64))


@pytest.mark.parametrize(
    ("opcode", "inputs", "attributes", "shape"),
    [
        ("ADD", ["8,4", "n,6"], {}, "n,4"),
        ("MUL", ["n,m", "k,1"], {}, "n,m"),
        ("SUB", ["1,8", "k,8", "m,8"], {}, "m,8"),
        ("CMP", ["n,64", "n,64"], {"cmp_mode": 1}, "n,8"),
        ("WHERE_TS", ["n,8", "n,64"], {"whereBitMode": 1}, "n,64"),
        ("ADD_BRC", ["n,1", "m,k"], {}, "n,k"),
        ("ROWSUMLINE", ["n,m"], {"AXIS": 0}, "1,m"),
        ("PAIRMAX", ["n,8", "m,8"], {}, "n,8"),
        ("GATHER", ["9,m,7", "n,2"], {"axis": -2}, "9,n,2,7"),
        ("GATHER_ELEMENT", ["9,7", "n,2"], {}, "n,2"),
        ("TRANSPOSE_VNCHWCONV", ["n,3,m"], {"shape": [1, 2]}, "n,m,3"),
        ("L1_TO_L0Bt", ["n,m"], {}, "m,n"),
        ("A_MUL_B", [tensor("k,m", memory="L0B"), tensor("n,k", memory="L0A")], {}, "n,m"),
        ("A_MULACC_B", ["n,k", "k,m", tensor("p,q", memory="L0C")], {}, "p,q"),
        ("EXPAND", ["n,1"], {}, "n,8"),
        ("BITSORT", ["n,m"], {"axis": 1}, "n,2*m"),
        ("MRGSORT", ["n,m"], {"axis": 1, "kvalue": 9}, "n,min(m, 32)"),
        ("EXTRACT", ["n,m"], {"kvalue": 5}, "n,5"),
        ("BRCB", [tensor("n,1", dtype="FLOAT16")], {}, "n,16"),
        ("ONEHOT", ["n"], {"numClasses": 10}, "n,10"),
        ("INDEX_OUTCAST", ["1", "2", "n,3"], {}, "n,3"),
    ],
)
def test_rules(opcode, inputs, attributes, shape):
    assert run(opcode, inputs, **attributes) == (shape, "computed")


def test_views_and_copies():
    assert run("VIEW", ["n,8"], operands=[0, 2, 4, 0, 0, 0]) == ("view(n, 4, 16),8", "computed")
    assert run("VIEW", ["n"], operands=[0, 1, 4, 0, 1, name("m")]) == ("m", "recorded")
    assert run("COPY_IN", ["n"], operands=copy([0], [16], [5])) == ("5", "recorded")
    assert run("COPY_IN", ["n"], operands=copy([0], [16])) == ("16", "assumed static")
    assert run("COPY_OUT", ["3,8"], operands=copy([4, 0], [3, 8])) == ("7,8", "computed")
    assert run("COPY_OUT", ["3"], tensor("m", magic=99), copy([4], [3])) == ("m", "recorded")


def test_assembling_takes_the_furthest_tile_that_is_not_empty():
    whole = tensor("", (48,), magic=9)
    nodes = [
        Node(i, "ASSEMBLE", inputs=(tensor(size, magic=i),), outputs=(whole,), operands=[0, 1, at])
        for i, (size, at) in enumerate([("n", 0), ("m", 16), ("k", 32)])
    ]
    ((shape,), *_) = infer(Graph("g", "PyPTO", nodes, awaits_inference=True)).shapes.outputs
    assert Substitution({"n": 16, "m": 3, "k": 0}).shape(shape) == (19,)


def test_without_a_rule_or_its_input_the_shape_stays():
    assert run("NEW_OPCODE", ["n,8"]) == ("16,8", "assumed static")
    assert run("NEW_OPCODE", ["n,8"], tensor("m", magic=99)) == ("m", "recorded")
    assert run("RESHAPE", ["n,8"], tensor("m", magic=99), validShape="") == ("m", "recorded")
    assert run("GATHER", ["n,8", "m"], axis=5) == ("16,8", "assumed static")


def test_a_difference_from_the_compiler_is_marked(tmp_path):
    write_graph(tmp_path)
    before = next(tmp_path.rglob("Before*"))
    assert replay(before).compared_with and not replay(before).differing
    before.write_text(before.read_text().replace('"EXP"', '"NEW_OPCODE"', 1))
    inference = replay(before)
    assert inference.graph.nodes[min(inference.differing)].type == "NEW_OPCODE"
    assert [notice.code for notice in inference.notices] == ["graph-no-rule", "graph-differs"]


def test_other_passes_are_not_replayed(tmp_path):
    write_graph(tmp_path)
    other = next(tmp_path.rglob("Before*")).rename(tmp_path / "Before_005_SplitK_f.json")
    graph = read_dump(other).main_graph
    assert set(infer(graph).shapes.sources) == {"recorded", "assumed static"}
    assert "computed" in infer(replace(graph, awaits_inference=True)).shapes.sources


def test_a_dynamic_ge_size_is_one_symbol_at_both_ends_of_an_edge(tmp_path):
    (tmp_path / "dump").write_text(ge_lookup())
    shapes = infer(read_dump(tmp_path / "dump").main_graph).shapes
    assert shape_text(shapes.inputs[0][1]) == shape_text(shapes.outputs[2][0]) == "ids.shape[0]"
    assert shapes.ranges["ids.shape[0]"] == (1, 9)
