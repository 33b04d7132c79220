"""Whatever happens to a dump, it is refused in words, or it goes through every analysis."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascend_viewer.analysis.gather.sites import gathers_of_graph
from ascend_viewer.analysis.gather.verdict import estimate
from ascend_viewer.analysis.graphs.boxes import Folding, boxes_of
from ascend_viewer.analysis.graphs.inference import infer
from ascend_viewer.analysis.graphs.layout import lay_out
from ascend_viewer.analysis.graphs.storage import expected_storage, padding
from ascend_viewer.analysis.kernels.chips import chip_named
from ascend_viewer.demo.graph import write_graph
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.tables.definitions.graphs.order import order_table
from tests.support.graphs import ONNX, ge_lookup, om_model

OPCODES = "VIEW ASSEMBLE COPY_IN COPY_OUT GATHER EXPAND BRCB MRGSORT TRANSPOSE_MOVEOUT ADD_BRC"
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-3, 20)
    | st.sampled_from([2**63, -(2**70), 0.5, "", "x", "\ud800", *OPCODES.split()]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    write_graph(folder)
    return folder


def survive(file, content):
    file.write_bytes(content)
    try:
        dump = read_dump(file)
    except ProfileError as error:
        assert str(error).startswith(f"{file}: ")
        return
    for graph in dump.graphs:
        table = order_table(infer(graph), {"i": 1, "ids.shape[0]": 50})
        assert sorted(table.data["position"]) == list(range(len(graph.nodes)))
        assert all(notice.message for notice in (*dump.notices, *table.notices))
        boxes = boxes_of(graph, Folding())
        layout = lay_out(len(boxes), boxes.edges, boxes.port_offsets())
        assert len(layout.centres) >= len(graph.nodes)
        for node in graph.nodes:
            for tensor in node.inputs + node.outputs:
                expected_storage(tensor), padding(tensor)
        for gather in gathers_of_graph(dump, graph, {}).values():
            assert estimate(gather, chip_named("910B")).reason


@settings(max_examples=200)
@given(st.sampled_from([ge_lookup().encode(), ONNX.encode(), om_model()]), st.data())
def test_spliced_bytes(folder, whole, data):
    first = 256 if whole.startswith(b"IMOD") else 0
    start = data.draw(st.integers(first, len(whole)))
    removed = data.draw(st.sampled_from([0, 1, 2, 9, 40, len(whole)]))
    pieces = [b"{", b"}", b'"', b"\\", b"-", b":", b"9" * 30, b"[", b"op {", b"dim: 0", b"\\x"]
    added = data.draw(st.binary(max_size=3) | st.sampled_from(pieces))
    survive(folder / "spliced", whole[:start] + added + whole[start + removed :])


@settings(max_examples=200)
@given(st.randoms(use_true_random=False), json_values)
def test_any_value_anywhere_in_pypto_json(folder, random, value):
    document = json.loads(next(folder.rglob("Before*")).read_text())
    places, pending = [], [document]
    while pending:
        holder = pending.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            pending += [holder[key]] if isinstance(holder[key], dict | list) else []
    holder, key = random.choice(places)
    holder[key] = value
    survive(folder / "changed.json", json.dumps(document).encode())
