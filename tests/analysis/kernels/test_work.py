from types import SimpleNamespace

import pytest

from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from tests.support.build import rank_of

DENSE = 2 * 2 * 4 * 1024 * 1024 * (128 + 128)
STATISTICS = "2,4,1024,8"


def work(kind, inputs, outputs, formats="", output_format=""):
    cells = {"name": kind, "type": kind, "input_formats": formats, "output_formats": output_format}
    for side, shapes in (("input", inputs), ("output", outputs)):
        cells[f"{side}_shapes"] = shapes
        cells[f"{side}_types"] = ";".join(["FLOAT16"] * len(shapes.split(";")))
    rank = rank_of(operators=Frame({name: Text.of([cell]) for name, cell in cells.items()}))
    kernel = SimpleNamespace(**kernels_of(rank).distinct.row(0))
    return kernel if kernel.family else None


@pytest.mark.parametrize(
    ("kind", "inputs", "output", "formats", "products"),
    [
        ("MatMulV2", "64,32;32,16;16", "64,16", "", 64 * 16 * 32),
        ("MatMulV3", "32,64;16,32", "64,16", "", 64 * 16 * 32),
        ("BatchMatMul", "1,64,32;5,32,16", "5,64,16", "", 5 * 64 * 16 * 32),
        ("TransposeBatchMatMul", "8,4,512;8,512,128", "4,8,128", "", 8 * 4 * 128 * 512),
        ("MatMul", "4,1024;192,64,16,16", "4,3072", "ND;FRACTAL_NZ", 4 * 3072 * 1024),
        ("GroupedMatmul", "384,3072;32,3072,2048", "384,2048", "", 384 * 3072 * 2048),
    ],
)
def test_products_whatever_the_transposes_and_formats(kind, inputs, output, formats, products):
    assert work(kind, inputs, output, formats).flop == 2 * products


def test_experts_give_a_range_of_bytes():
    grouped = work("GroupedMatmul", "3,10;8,10,20", "3,20")
    assert (grouped.bytes, grouped.most_bytes) == (2 * (30 + 200 + 60), 2 * (30 + 600 + 60))


@pytest.mark.parametrize(
    ("kind", "inputs", "formats", "output", "output_format"),
    [
        ("Conv2D", "2,32,8,8;64,32,3,3", "NCHW;NCHW", "2,64,6,6", "NCHW"),
        ("Conv2D", "2,2,8,8,16;18,4,16,16", "NC1HWC0;FRACTAL_Z", "2,4,6,6,16", "NC1HWC0"),
        ("Conv2DBackpropInput", "4;64,32,3,3;2,6,6,64", "ND;NCHW;NHWC", "2,8,8,32", "NHWC"),
        ("Conv2DBackpropFilter", "2,32,8,8;4;2,64,6,6", "NCHW;ND;NCHW", "64,32,3,3", "NCHW"),
    ],
)
def test_a_convolution_and_its_gradients(kind, inputs, formats, output, output_format):
    flop = work(kind, inputs, output, formats, output_format).flop
    assert flop == 2 * (2 * 64 * 6 * 6) * 32 * 3 * 3


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("1024,2,512", "1024,2,256"),
        ("2,1024,512", "2,1024,512"),
        ("2,4,1024,128", "2,1,1024,128"),
        ("2,1024,4,128", "2,1024,4,128"),
    ],
)
@pytest.mark.parametrize(
    ("mask", "least", "most"), [("", 1, 1), ("1024,1024", 0.5, 1), ("2048,2048", 0.5, 0.5)]
)
def test_attention_in_every_layout_and_mask(query, key, mask, least, most):
    forward = work("FlashAttentionScore", f"{query};{key};{key};;{mask}", f"{STATISTICS};;{query}")
    backward = work("FlashAttentionScoreGrad", f"{query};{key};{key};{mask};{STATISTICS}", query)
    assert (forward.flop, forward.most_flop) == (least * DENSE, most * DENSE)
    assert backward.flop == 2.5 * forward.flop


@pytest.mark.parametrize(
    ("kind", "inputs", "output", "elements"),
    [
        ("Add", "100;100;", "100", 300),
        ("GatherV2", "100000,8;5;1", "5,8", 6 + 2 * 40),
        ("StridedSliceD", "100000,8", "5,8", 2 * 40),
        ("StridedSliceGrad", "5,8", "10,8", 120),
        ("ZerosLike", "100", "100", 100),
    ],
)
def test_bytes_that_must_move(kind, inputs, output, elements):
    assert work(kind, inputs, output).bytes == 2 * elements


@pytest.mark.parametrize(
    ("kind", "inputs", "output"),
    [
        ("MatMulV2", "81920,4096;8192,512", "4096,512"),
        ("MatMulV2", "-1,32;32,16", "-1,16"),
        ("MatMulV2", "64,32", "64,16"),
        ("MatmulAllReduce", "64,32;32,16", "64,16"),
        ("LightningAttention", "1,8,64,128;1,8,64,128;1,8,64,128", "1,8,64,128"),
        ("ScatterUpdate", "100000,8;5;5,8", "100000,8"),
        ("Add", "what;100", "100"),
        ("MatMul", ",".join(["999999999"] * 40) + ";8,8", "8,8"),
    ],
)
def test_no_figure_where_the_shapes_do_not_tell(kind, inputs, output):
    assert work(kind, inputs, output) is None
