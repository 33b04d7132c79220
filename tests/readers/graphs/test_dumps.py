import json

import pytest

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers.graphs import graph_files_in, pypto, read_dump, text_proto
from ascend_viewer.readers.reader import Folder
from tests.support.corpus import corpus
from tests.support.graphs import (
    ONNX,
    ge_descriptor,
    ge_graph,
    ge_lookup,
    ge_op,
    om_model,
    pypto_document,
    pypto_function,
    write_pypto,
)

ATC = {"graph": [{"name": "g", "op": [{"name": "a", "output_desc": [{"shape": {"dim": [3]}}]}]}]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "dump"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dump(file)

    return read


def codes(dump):
    return {notice.code: notice.count for notice in dump.notices}


@pytest.mark.parametrize(
    ("folder", "sizes"),
    [
        ("atc-json-nz", [132]),
        ("ge-conv-dynamic", [4]),
        ("ge-gatherv2d", [5]),
        ("ge-resnet50-early", [710]),
        ("ge-resnet50-fractal", [399]),
        ("ge-unique-gather", [18, 18]),
        ("om-gemm", [7]),
        ("om-multi-model", [14]),
        ("pypto-program-legacy", [553]),
        ("pypto-program-static", [456]),
        ("pypto-glm-attention/TensorGraph", [276]),
    ],
)
def test_real_dumps_have_all_their_operations(folder, sizes):
    path = corpus(f"graphs/{folder}")
    dumps = map(read_dump, graph_files_in(Folder(path, path.iterdir())))
    assert [sum(len(graph.nodes) for graph in dump.graphs) for dump in dumps] == sizes


def test_every_real_pass_dump_opens_and_the_trace_beside_them_is_left():
    path = corpus("graphs/pypto-gather-run")
    files = sorted(path.rglob("*.json"))
    claimed = graph_files_in(Folder(path, [file for file in path.rglob("*") if file.is_file()]))
    assert [file.name for file in files if file not in claimed] == ["merged_swimlane.json"]
    assert len(claimed) == len(files) - 1
    assert all(read_dump(file).main_graph.nodes for file in claimed)


def test_both_real_formats_of_one_graph_agree():
    def outline(file):
        return [
            (
                node.name,
                node.type,
                node.producers,
                [(t.storage_shape, t.dtype) for t in node.outputs],
            )
            for graph in read_dump(file).graphs
            for node in graph.nodes
        ]

    onnx, text = sorted(corpus("graphs/ge-unique-gather").iterdir())
    assert outline(onnx) == outline(text)


def test_dumps_are_told_by_content(tmp_path):
    dumps = [
        ge_lookup().encode(),
        ge_op("bare", "Data").encode(),
        ONNX.encode(),
        json.dumps(ATC).encode(),
        om_model(),
        json.dumps(pypto_document(pypto_function("1: a > b"))).encode("utf-16"),
    ]
    others = [
        b'[{"ph": "X", "name": "graph { op { name: "}]',
        b'{"traceEvents": [{"ph": "X", "args": {"functions": [], "opmagic": 1}}]}',
        b'{"step1": {"collective": {"op": {}}}}',
        b"Op Name,graph { op { name: }\n",
        b"",
    ]
    files = [tmp_path / f"{index:02}" for index in range(len(dumps + others))]
    for file, content in zip(files, dumps + others, strict=True):
        file.write_bytes(content)
    assert graph_files_in(Folder(tmp_path, files)) == files[: len(dumps)]
    assert all(read_dump(file).main_graph.nodes for file in files[: len(dumps)])


def test_ge_inputs_resolve_to_producers_with_control_edges(read):
    pick, _table, ids, axis, out = read(ge_lookup()).main_graph.nodes
    assert (pick.id, pick.scope, pick.producers) == (0, "net", (1, 2, 3))
    assert (out.producers, out.feeds) == ((0, 3), ((0, 0),))
    assert (ids.feeds, ids.outputs[0].range_of(0)) == ((None,), (1, 9))
    assert axis.attributes == {"value": 1}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", " ").encode(),
        lambda text: ("# dumped\n" + text.replace("op {", "op: { # one\n")).encode(),
    ],
)
def test_text_reads_the_same_however_it_was_saved(read, save):
    assert read(save(ge_lookup())).main_graph.nodes == read(ge_lookup()).main_graph.nodes


def test_chunks_do_not_change_the_result(read, monkeypatch):
    whole = read(ge_lookup()).main_graph.nodes
    monkeypatch.setattr(text_proto, "CHUNK_CHARACTERS", 20)
    assert read(ge_lookup()).main_graph.nodes == whole


def test_names_keep_their_escapes_and_colons(read):
    text = ge_graph("g", ge_op(r"\345\261\202:a\"}", "Data"), ge_op("b", "Abs", [r"层:a\"}:0"]))
    first, second = read(text).main_graph.nodes
    assert (first.name, second.producers) == ('层:a"}', (0,))


def test_onnx_flavour_has_subgraphs_and_packed_tensors(read):
    root, inner = read(ONNX).graphs
    spread, packed = root.nodes[0].outputs
    assert (spread.origin_shape, spread.storage_shape) == ((5,), (1, 16))
    assert (packed.model_shape, packed.dtype) == ((7,), "INT8")
    assert (inner.name, [node.producers for node in inner.nodes]) == ("inner", [(), (0,)])


@pytest.mark.parametrize("is_old", [False, True])
def test_om_with_either_partition_table(read, is_old):
    x, y = read(om_model(is_old)).main_graph.nodes
    assert (x.outputs[0].dtype, x.outputs[0].storage_shape, y.producers) == (
        "FLOAT16",
        (2, 3),
        (0,),
    )


def test_cut_text_keeps_the_whole_operations(read):
    text = ge_lookup()
    dump = read(text[: text.index('type: "Data"') + 9])
    assert [node.name for node in dump.main_graph.nodes] == ["net/pick", "net/table"]
    assert codes(dump) == {"graph-cut": None, "graph-dangling-inputs": 2}
    assert dump.notices[0].details["line"] == text[: text.index('type: "Data"')].count("\n") + 1


def test_cut_inside_an_onnx_subgraph_keeps_its_whole_nodes(read):
    dump = read(ONNX[: ONNX.index('op_type: "ge:Abs"')])
    assert [[node.name for node in graph.nodes] for graph in dump.graphs] == [["a"], ["b"]]


def test_pypto_damage_is_counted(tmp_path):
    function = pypto_function("1: a > b; 1: b > c")
    function["operations"] += [{"opmagic": 3}, {"opcode": "ABS", "ioperands": [99]}]
    dump = read_dump(write_pypto(tmp_path / "graph.json", function))
    assert len(dump.main_graph.nodes) == 3
    assert codes(dump) == dict.fromkeys(
        ("graph-entries-skipped", "graph-dangling-inputs", "graph-repeated-ids"), 1
    )


def test_too_many_edges_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(pypto, "MAX_EDGES", 3)
    file = write_pypto(tmp_path / "graph.json", pypto_function("1: > t; 2: > t; 3: t >; 4: t >"))
    with pytest.raises(ProfileError, match="limit of 3 edges"):
        read_dump(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a PyPTO"),
        (b'{"functions": [{"operations": [', "cut or malformed"),
        (b'{"functions": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"traceEvents": []}', "holds no graph"),
        (b"graph { " * 1000, "limit of 200"),
        (b'graph { op { name: "a', "line 1"),
        (om_model()[:100], "header"),
        (om_model()[:-1], "outside the file"),
        (om_model()[:0x50] + b"\1" + om_model()[0x51:], "encrypted"),
        (om_model()[:-5] + b"\xff" * 5, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_gets_one_error_naming_the_file(read, content, cause):
    with pytest.raises(ProfileError, match=f"dump: .*{cause}"):
        read(content)


def test_the_compilers_names_for_dynamic_sizes_are_kept(read):
    names = 'attr_groups { group { value { origin_symbol_shape: ["s0", "8"] } } }'
    text = ge_op("x", "Data", body=ge_descriptor("output", [-1, 8], extra=names))
    assert read(text).main_graph.nodes[0].outputs[0].symbols == ("s0", "8")


@pytest.mark.parametrize(
    ("datatype", "memory", "expected"),
    [(17, 21, ("FP8E4M3", "L0AMX")), (23, 22, ("FP4_E1M2", "L0BMX")), (24, 23, (None, None))],
)
def test_pypto_types_and_memories_of_the_950(read, datatype, memory, expected):
    function = {
        "rawtensors": [{"rawmagic": 1, "datatype": datatype}],
        "tensors": [{"magic": 2, "rawtensor": 1, "mem_type": {"asis": memory}}],
        "operations": [{"opcode": "VIEW", "opmagic": 3, "ooperands": [2]}],
    }
    (tensor,) = read(json.dumps({"functions": [function]})).graphs[0].nodes[0].outputs
    assert (tensor.dtype, tensor.memory) == expected


def test_ge_types_by_number(read):
    outputs = [{"dtype": number} for number in (27, 35, 41)]
    dump = read(json.dumps({"graph": [{"op": [{"name": "a", "output_desc": outputs}]}]}))
    dtypes = [tensor.dtype for tensor in dump.graphs[0].nodes[0].outputs]
    assert dtypes == ["BF16", "FLOAT8_E4M3FN", "HIFLOAT4"]
