"""Small graph dumps, written as readable text."""

import json
import re
import struct

from ascend_viewer.readers.graphs import read_dump

ONNX = r"""ir_version: 6 producer_name: "GE" graph { name: "root"
node { name: "a" op_type: "ge:Data"
  attribute { name: "output_desc_nums" i: 2 }
  attribute { name: "output_desc_shape:0" ints: 1 ints: 16 }
  attribute { name: "output_desc_origin_shape:0" ints: 5 }
  attribute { name: "output_desc_1" s: "{\"shape\": [7], \"dtype\": \"DT_INT8\"}" } }
node { name: "inner" op_type: "subgraph" attribute { name: "graph" g {
  node { name: "b" op_type: "ge:Data" } node { name: "c" op_type: "ge:Abs" input: "b:0" } } } } }
"""


def number(value):
    return [0, value]


def name(symbol):
    return [1, symbol]


def pypto_document(*functions):
    return {"entryhash": "1", "version": "2.0", "functions": list(functions)}


def pypto_function(text, function_name="main"):
    """Operations written `id: inputs > outputs`, between semicolons."""
    magics = {}
    operations = []
    for entry in filter(str.strip, text.split(";")):
        id_, *sides = re.split("[:>]", entry)
        inputs, outputs = (
            [magics.setdefault(word, len(magics)) for word in re.findall(r"\w+", side)]
            for side in sides
        )
        operations.append(
            {"opmagic": int(id_), "opcode": "ADD", "ioperands": inputs, "ooperands": outputs}
        )
    tensors = [{"magic": magic, "shape": [4, 8]} for magic in magics.values()]
    return {"func_magicname": function_name, "operations": operations, "tensors": tensors}


def write_pypto(path, *functions):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(pypto_document(*functions)))
    return path


def pypto_graph(folder, function):
    function = pypto_function(function) if isinstance(function, str) else function
    return read_dump(write_pypto(folder / "graph.json", function)).main_graph


def ge_descriptor(side, dims, dtype="FLOAT", extra=""):
    shape = " ".join(f"dim: {size}" for size in dims)
    return f'{side}_desc {{ dtype: DT_{dtype} shape {{ {shape} }} layout: "ND" {extra} }}\n'


def ge_op(op_name, op_type, inputs=(), body=""):
    references = "".join(f'  input: "{reference}"\n' for reference in inputs)
    return f'op {{\n  name: "{op_name}"\n  type: "{op_type}"\n{references}  {body}\n}}\n'


def ge_graph(graph_name, *operations):
    return f'graph {{\nname: "{graph_name}"\n{"".join(operations)}}}\n'


def ge_graph_of(folder, *operations):
    (folder / "graph.txt").write_text(ge_graph("graph", *operations))
    return read_dump(folder / "graph.txt").main_graph


def ge_convolution():
    """A strided Conv2D and a Relu, whose weight passes through a TransData to FRACTAL_Z."""
    origin = (
        'attr { key: "origin_shape" value { list { i: [16, 3, 1, 1] } } } '
        'attr { key: "origin_format" value { s: "NCHW" } }'
    )
    attributes = (
        'attr { key: "strides" value { list { i: [1, 1, 2, 2] } } } '
        'attr { key: "_coretype" value { s: "AIcoreEngine" } }'
    )

    def packed(side):
        return ge_descriptor(side, [1, 1, 16, 16], extra=origin).replace('"ND"', '"FRACTAL_Z"')

    image, weight, result = [1, 3, 8, 8], [16, 3, 1, 1], ge_descriptor("output", [1, 16, 4, 4])
    convolving = attributes + ge_descriptor("input", image) + packed("input") + result
    return ge_graph(
        "convolution",
        ge_op("x", "Data", body=ge_descriptor("output", image)),
        ge_op("w", "Const", body=ge_descriptor("output", weight)),
        ge_op("pack", "TransData", ["w:0"], ge_descriptor("input", weight) + packed("output")),
        ge_op("net/conv", "Conv2D", ["x:0", "pack:0"], convolving),
        ge_op("net/relu", "Relu", ["net/conv:0"], result),
        ge_op("out", "NetOutput", ["net/relu:0"]),
    )


def ge_lookup(axis_type="Const", attributes=""):
    """A GatherV2 of INT32 `[-1]`, at most 9 long, from a `[6,6]` table along axis 1."""
    value = r'attr { key: "value" value { t { desc { dtype: DT_INT32 } data: "\001\000\000\000" }}}'
    limits = 'attr { key: "shape_range" value { list_list_int { list_list_i { list_i: [1, 9] }}}}'
    gather = (
        ge_descriptor("input", [6, 6])
        + ge_descriptor("input", [-1], "INT32", limits)
        + ge_descriptor("input", [], "INT32")
        + ge_descriptor("output", [6, -1])
    )
    return ge_graph(
        "lookup",
        ge_op("net/pick", "GatherV2", ["net/table:0", "ids:0", "axis:0"], gather + attributes),
        ge_op("net/table", "Const", body=ge_descriptor("output", [6, 6])),
        ge_op("ids", "Data", [""], ge_descriptor("output", [-1], "INT32", limits)),
        ge_op("axis", axis_type, body=value + ge_descriptor("output", [], "INT32")),
        ge_op("out", "NetOutput", ["net/pick:0", "axis:-1"]),
    )


def wire(field, payload):
    """One length-delimited protobuf field of under 128 bytes."""
    key = field << 3 | 2
    return (bytes([key]) if key < 128 else bytes([key & 127 | 128, key >> 7])) + bytes(
        [len(payload), *payload]
    )


def om_model(is_old=False):
    """A container whose graph has `x` of FLOAT16 `[2,3]`, and `y` which reads it."""
    descriptor = b"\x10\x02" + wire(3, wire(1, b"\x02\x03")) + wire(4, b"ND")
    first = wire(1, b"x") + wire(2, b"Data") + wire(34, descriptor)
    second = wire(1, b"y") + wire(2, b"Relu") + wire(5, b"x:0")
    model = wire(7, wire(1, b"tiny") + wire(6, first) + wire(6, second))
    table = struct.pack("<IIII" if is_old else "<I4xI4xQQ", 1, 0, 0, len(model))
    return b"IMOD".ljust(256, b"\0") + table + model
