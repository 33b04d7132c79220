from pathlib import Path

import pytest

from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.readers.graphs.damage import Damage
from ascend_viewer.readers.graphs.ge import dump_of
from tests.support.corpus import corpus
from tests.support.graphs import ge_graph_of, ge_op

INTEGERS = r'desc { dtype: DT_INT32 } data: "\002\000\000\000\377\377\377\377"'


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("list { i: 1 i: -2 val_type: VT_LIST_INT }", [1, -2]),
        ("list { val_type: VT_LIST_INT }", []),
        ('list { s: "a" }', ["a"]),
        ("f: 9.99999974738e-06", 1e-05),
        ("b: false", False),
        ("dt: DT_FLOAT16", "FLOAT16"),
        ("dt: 0", "FLOAT"),  # as a real GatherV2 of floats states its Tparams
        ("dt: 3", "INT32"),
        ("list_list_int { list_list_i { list_i: 1 list_i: 2 } }", [[1, 2]]),
        ('func { attr { key: "mode" value { i: 1 } } }', {"mode": 1}),
        ("t { desc { dtype: DT_FLOAT shape { dim: 2 dim: 3 } } }", "<tensor FLOAT 2×3>"),
        (f"t {{ {INTEGERS} }}", [2, -1]),
        ('bt: "abc"', "<binary>"),
        ("", None),
    ],
)
def test_each_kind_of_value(tmp_path, written, value):
    body = f'attr {{ key: "a" value {{ {written} }} }}'
    (node,) = ge_graph_of(tmp_path, ge_op("n", "Abs", body=body)).nodes
    assert node.attributes == {"a": value}


def test_both_flavours_of_a_real_dump_agree():
    def gather(file):
        nodes = (node for graph in read_dump(file).graphs for node in graph.nodes)
        return next(node.attributes for node in nodes if node.type == "GatherV2")

    onnx, proto = map(gather, sorted(corpus("graphs/ge-unique-gather").glob("ge_*")))
    shared = onnx.keys() & proto.keys()
    assert len(shared) > 30 and all(onnx[name] == proto[name] for name in shared)


def test_a_real_om_has_flags_and_text():
    graph = read_dump(next(corpus("graphs/om-gemm").rglob("*.om"))).main_graph
    gemm = next(node for node in graph.nodes if node.type == "GEMM")
    assert gemm.attributes["transpose_a"] is False
    assert any(isinstance(value, str) and value for value in gemm.attributes.values())


def test_shortened_names_and_texts_are_written_out():
    def listed(key, **values):
        return {"key": key, "value": {"list": values}}

    names = [f"name{position}" for position in range(130)]
    attributes = [
        {"key": "\0\1", "value": {"i": 1}},
        {"key": "\0\2", "value": {"i": 1}},
        listed("\0\3\2", i=[1, 0]),  # 2 + 1 × 127
        {"key": "\0\7\7", "value": {"i": 5}},
    ]
    model = {
        "attr": [
            listed("attr_name_enum", s=names),
            listed("attr_value_enum", s=["NCHW", "ND"]),
            listed("attrs_use_string_value", b=[False, *[True] * 129]),
        ],
        "graph": [{"op": [{"name": "a", "type": "Relu", "attr": attributes}]}],
    }
    node = dump_of(Path("a.om"), model, Damage()).graphs[0].nodes[0]
    assert node.attributes == {"name0": 1, "name1": "ND", "name129": ["ND", "NCHW"], "\0\7\7": 5}
