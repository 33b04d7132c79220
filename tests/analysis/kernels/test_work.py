from random import Random
from types import SimpleNamespace

import pytest

from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.work import Basis, Family, matrix_work
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.tensors import Tensor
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


def typed(kind, inputs, input_types, outputs, output_types, core="MIX_AIC", formats=""):
    cells = {
        "name": kind,
        "type": kind,
        "core": core,
        "input_shapes": inputs,
        "input_types": input_types,
        "input_formats": formats,
        "output_shapes": outputs,
        "output_types": output_types,
    }
    rank = rank_of(operators=Frame({name: Text.of([cell]) for name, cell in cells.items()}))
    return SimpleNamespace(**kernels_of(rank).distinct.row(0))


@pytest.mark.parametrize(
    ("kind", "inputs", "types", "output", "products", "cube_type"),
    [
        ("GroupedMatmul", "512,7168;16,7168,512", "INT8;INT32", "512,4096", 512 * 7168, "INT8"),
        ("GroupedMatmul", "512,7168;16,7168,4096", "INT8;INT32", "512,4096", 512 * 7168, "INT8"),
        ("GroupedMatmul", "512,896;16,7168,512", "INT32;INT32", "512,4096", 512 * 7168, "INT4"),
        ("QuantBatchMatmulV3", "64,128;1024,512", "INT32;INT32", "64,4096", 64 * 1024, "INT4"),
        (
            "WeightQuantBatchMatmulV2",
            "16,2048;2048,512",
            "BF16;INT32",
            "16,4096",
            16 * 2048,
            "BF16",
        ),
    ],
)
def test_an_int32_operand_holds_eight_values(kind, inputs, types, output, products, cube_type):
    kernel = typed(kind, inputs, types, output, "BF16")
    assert (kernel.flop, kernel.cube_type) == (2 * products * 4096, cube_type)


def test_experts_given_as_lists():
    shared_rows = work("GroupedMatmul", "64,32;32,16;32,16;32,16;3", "64,16")
    assert shared_rows.flop == 2 * 64 * 32 * 16
    assert shared_rows.most_bytes - shared_rows.bytes == 2 * 2 * 32 * 16
    own_rows = work("GroupedMatmul", "10,32;20,32;32,16;32,16", "10,16;20,16")
    assert own_rows.flop == 2 * 30 * 32 * 16


def test_the_mla_prolog_is_four_projections_and_leaves_its_caches_out():
    weights, caches = "3072,1536;1536,1536;8,128,512;3072,576", "161,128,1,512;161,128,1,64"
    kernel = work("MlaPrologV3", f"4,3072;{weights};1536;{caches}", f"4,8,512;{caches}")
    elements = 3072 * 1536 + 1536 * 1536 + 8 * 128 * 512 + 3072 * 576
    assert kernel.flop == 2 * 4 * elements
    assert kernel.bytes == 2 * (elements + 4 * 3072 + 1536 + 4 * 8 * 512)


def test_fused_layers_that_are_only_products():
    assert work("FFN", "8,64;64,256;256,64", "8,64").flop == 2 * 8 * 2 * 64 * 256
    assert work("DynamicRNN", "10,4,32;96,256;256", "10,4,64").flop == 2 * 40 * 96 * 256


@pytest.mark.parametrize("kind", ["PromptFlashAttention", "FusedInferAttentionScore"])
@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("2,4,1024,128", "2,4,1024,128"),
        ("2,1024,4,128", "2,1024,1,128"),
        ("2,1024,512", "2,1024,128"),
    ],
)
def test_inference_attention_without_statistics(kind, query, key):
    kernel = work(kind, f"{query};{key};{key}", query)
    assert (kernel.flop, kernel.most_flop) == (DENSE, DENSE)


def test_heads_that_could_be_the_sequence_give_a_range():
    kernel = work("PromptFlashAttention", ";".join(["1,8,64,128"] * 3), "1,8,64,128")
    assert (kernel.flop, kernel.most_flop) == (2 * 64 * 8 * 8 * 256, 2 * 8 * 64 * 64 * 256)


@pytest.mark.parametrize(("lengths", "least"), [("1", 1), ("4", 1 / 4), ("", None)])
def test_packed_sequences_lie_between_equal_ones_and_a_single_one(lengths, least):
    tokens, single = "4096,4,128", 2 * 4 * 4096 * 4096 * 256
    inputs, outputs = f"{tokens};{tokens};{tokens};{lengths}", f"4096,4,8;{tokens}"
    kernel = typed("FlashAttentionScore", inputs, "BF16;BF16;BF16;INT64", outputs, "FLOAT;BF16")
    assert (kernel.flop, kernel.most_flop) == (least and least * single, single)


def test_paged_attention_is_bounded_by_its_block_table():
    pool = "8000,128,8,128"
    inputs, types = f"32,32,128;{pool};{pool};32,64", "BF16;BF16;BF16;INT32"
    kernel = typed("PagedAttentionMaskNdKernel", inputs, types, "32,32,128", "BF16")
    keys = 64 * 128
    assert (kernel.flop, kernel.most_flop) == (None, 2 * 32 * 32 * keys * 256)
    assert kernel.most_bytes - kernel.bytes == pytest.approx(32 * keys * 2 * 8 * 128 * 2)


@pytest.mark.parametrize(
    ("kind", "inputs", "outputs", "least", "touched"),
    [
        ("AnyStateUpdate", "16,64;4,64;4000,3,64", "16,64", 36 * 64, 16 * 3 * 64),
        ("AnyRecurrence", "16,64;16,64;900,64,64", "16,64;900,64,64", 48 * 64, 2 * 16 * 64 * 64),
        ("RopeWithSinCosCache", "16;16,64;9000,8", "16,64", 16 + 32 * 64, 16 * 8),
        ("Addcmul", "1,64;4000,64;4000,64", "4000,64", 12001 * 64, 0),
        ("ForeachNorm", "16,64;4000,64;4000,64", "1;1;1", 8016 * 64 + 3, 0),
        ("SquaredDifference", "1,64;4000,64", "1,64", 4002 * 64, 0),
    ],
)
def test_a_cache_is_told_by_its_size_and_not_counted(kind, inputs, outputs, least, touched):
    kernel = work(kind, inputs, outputs)
    assert (kernel.bytes, kernel.most_bytes) == pytest.approx((2 * least, 2 * (least + touched)))


def test_a_reduction_to_a_scalar_reads_its_input():
    assert typed("LpNormV2", "100,8", "FLOAT", "", "FLOAT", "AI_VECTOR_CORE").bytes == 3200


@pytest.mark.parametrize(
    ("kind", "core", "inputs", "types", "outputs", "reason"),
    [
        ("NewFusedLayer", "AI_CORE", "8,8;8,8", "BF16;BF16", "8,8", Basis.NO_FORMULA),
        ("NewFusedLayer", "MIX_AIC", "8,8;8,8", "BF16;BF16", "8,8", Basis.NO_FORMULA),
        ("Cumsum", "AI_CPU", "8", "BF16", "8", Basis.AI_CPU),
        ("MoeDistributeDispatchV2", "MIX_AIV", "8,8", "BF16", "8,8", Basis.COMMUNICATES),
        ("ReshapeAndCache", "MIX_AIV", "8,8;900,8,8", "BF16;BF16", "900,8,8", Basis.PARTIAL),
        ("Eye", "AI_VECTOR_CORE", "8,8", "BF16", None, Basis.NO_OUTPUT),
        ("div_kernel", "AI_VECTOR_CORE", None, None, None, Basis.NO_SHAPES),
        ("Add", "AI_VECTOR_CORE", ";", "BF16;BF16", "", Basis.SCALARS),
        ("Add", "AI_VECTOR_CORE", "8;8", "65535;BF16", "8", Basis.UNREADABLE),
        ("MatMulV2", "AI_CORE", "64,32;33,17", "BF16;BF16", "64,16", Basis.MISFIT),
    ],
)
def test_a_kernel_without_an_estimate_has_its_reason(kind, core, inputs, types, outputs, reason):
    kernel = typed(kind, inputs, types, outputs, None if outputs is None else "BF16", core)
    assert (kernel.basis, kernel.family, kernel.bytes) == (reason, Family.UNKNOWN, None)


def test_any_shapes_give_an_ordered_range_or_a_reason():
    random = Random(16)
    kinds = [
        *("MatMul", "QuantBatchMatmulV3", "GroupedMatmul", "MlaProlog", "FFN", "DynamicRNN"),
        *("FlashAttentionScore", "FlashAttentionScoreGrad", "FusedInferAttentionScore", "Conv2D"),
    ]

    def tensors(most):
        rank = random.randrange(1, 6)
        return [
            Tensor(
                tuple(random.choices([1, 8, 8, 2048], k=random.choice([rank, rank, rank, 1, 2]))),
                random.choice(["BF16", "INT8", "INT32"]),
                random.choice(["ND", "FRACTAL_NZ", "NCHW"]),
            )
            for _ in range(random.randrange(most))
        ]

    estimates = 0
    for _ in range(5000):
        inputs, outputs = tensors(8), tensors(4)
        size = sum(tensor.bytes for tensor in inputs + outputs)
        found = matrix_work(random.choice(kinds), inputs, outputs, size)
        if not isinstance(found, Basis):
            estimates += 1
            assert not found.flop > (found.most_flop or found.flop)
            assert 0 <= found.bytes <= (found.most_bytes or found.bytes) * (1 + 1e-9)
    assert estimates > 300
