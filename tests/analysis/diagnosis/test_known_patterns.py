"""The rules F1 to F7. Each kernel here takes 1 µs for every 2 MB that it reads and writes."""

import math

import pytest

from ascend_viewer.model.sources import Facts
from tests.support.findings import B4, ask, lines, said, verdict

HEADER = (
    "start_us duration_us type name core stream input_shapes input_types output_shapes output_types"
)
WIDTHS = {"BF16": 2, "FLOAT": 4}
X, ROW, HALF, WIDE = "1000,1000", "1000,1", "1000,500", "1000,2000"


def kernel(kind, inputs=X, output=X, given="BF16", made=None):
    return kind, inputs, output, given, made or given


def profile(kernels, has_shapes=True):
    rows, start = [], 0
    for kind, inputs, output, given, made in kernels:
        tensors = [*((shape, given) for shape in inputs.split(";")), (output, made)]
        size = sum(math.prod(map(int, s.split(","))) * WIDTHS[t] for s, t in tensors)
        duration = max(round(size / 2e6, 3), 0.001)
        types = ";".join(given for _shape in inputs.split(";"))
        described = f"{kind} {kind} AI_VECTOR_CORE 1 {inputs} {types} {output} {made}"
        bare = f"- aclnn{kind}_{kind}AiCore_{kind} - 1 - - - -"
        rows.append(f"{start:.3f} {duration} {described if has_shapes else bare}")
        start += duration
    return lines(HEADER, rows)


PRODUCT = kernel("MatMulV2", f"{X};{X}")
LOSS = [
    PRODUCT,
    kernel("Cast", made="FLOAT"),
    kernel("ArgMaxWithValue", X, ROW, "FLOAT"),
    kernel("Sub", f"{X};{ROW}", X, "FLOAT"),
    kernel("Index", ROW, ROW, "FLOAT"),
    kernel("Exp", given="FLOAT"),
    kernel("ReduceSum", X, ROW, "FLOAT"),
    kernel("Log", ROW, ROW, "FLOAT"),
    kernel("Sub", f"{ROW};{ROW}", ROW, "FLOAT"),
    kernel("RealDiv", f"{X};{ROW}", X, "FLOAT"),
    kernel("Mul", f"{X};{ROW}", X, "FLOAT"),
    kernel("Cast", given="FLOAT", made="BF16"),
    PRODUCT,
]
RMS_NORM = [
    kernel("Cast", made="FLOAT"),
    kernel("Pows", given="FLOAT"),
    kernel("ReduceMean", X, ROW, "FLOAT"),
    kernel("Add", ROW, ROW, "FLOAT"),
    kernel("Rsqrt", ROW, ROW, "FLOAT"),
    kernel("Mul", f"{X};{ROW}", X, "FLOAT"),
    kernel("Cast", given="FLOAT", made="BF16"),
    kernel("Mul", f"1000;{X}"),
]
ROTARY = [
    kernel("Mul", f"{X};1000"),
    kernel("Slice", X, HALF),
    kernel("Neg", HALF, HALF),
    kernel("Slice", X, HALF),
    kernel("ConcatD", f"{HALF};{HALF}"),
    kernel("Mul", f"{X};1000"),
    kernel("Add", f"{X};{X}"),
]
SWIGLU = [PRODUCT, kernel("Swish"), PRODUCT, kernel("Mul", f"{X};{X}"), PRODUCT]
SCORES = "2,1000,1000"
ATTENTION = [
    kernel("BatchMatMul", "2,1000,64;2,64,1000", SCORES),
    kernel("Mul", SCORES, SCORES),
    kernel("SoftmaxV2", SCORES, SCORES),
    kernel("Transpose", "1000,2,64", "2,1000,64"),
    kernel("BatchMatMul", f"{SCORES};2,1000,64", "2,1000,64"),
]
ADAM = [
    kernel(kind, ";".join([X] * inputs), given="FLOAT")
    for kind, inputs in (
        *(("Mul", 1), ("Lerp", 2), ("Mul", 1), ("Addcmul", 3)),
        *(("Sqrt", 1), ("RealDiv", 1), ("Add", 1), ("Addcdiv", 3)),
    )
]


@pytest.mark.parametrize(
    ("rule", "kernels", "count", "saved_us", "operator"),
    [
        # 52 MB against four passes over 2 MB of logits.
        ("F1", LOSS, 8, 22, "npu_cross_entropy_loss"),
        ("F2", [PRODUCT, *RMS_NORM, PRODUCT], 8, 18 - 18 / 8, "npu_rms_norm"),
        # A slice reads only its half, so these 13 µs move 24 MB.
        ("F3", [PRODUCT, *ROTARY, PRODUCT], 7, 13 * 20 / 24, "npu_rotary_mul"),
        ("F4", SWIGLU, 2, 5 - 3, "npu_swiglu"),
        ("F5", ATTENTION, 2, 8, "npu_fusion_attention"),
        ("F6", ADAM, 8, 42 - 14, "AdamW(fused=True)"),
    ],
)
def test_a_pattern_names_its_fused_operator(rule, kernels, count, saved_us, operator):
    found = ask(rule, profile(kernels))
    assert len(found.evidence) == count
    assert found.saving_ns / 1000 == pytest.approx(saved_us, abs=0.05)
    assert operator in said(found) and "estimate" in said(found)
    assert len(ask(rule, profile(kernels, has_shapes=False)).evidence) == count


@pytest.mark.parametrize(
    ("rule", "kernels"),
    [
        ("F1", [k for k in LOSS if k[0] != "Log"]),  # a softmax
        ("F2", [kernel("Sub", f"{X};{ROW}", X, "FLOAT"), *RMS_NORM[1:]]),  # a LayerNorm
        ("F3", [*ROTARY[:2], kernel("Neg", ROW, ROW), *ROTARY[3:]]),
        ("F4", [*SWIGLU[:3], kernel("Mul", f"{WIDE};{WIDE}", WIDE)]),
        ("F5", [PRODUCT, kernel("SoftmaxV2"), kernel("TopKV2", X, ROW)]),  # a router
        ("F6", ADAM[:-1]),
    ],
)
def test_what_only_resembles_a_pattern_is_left_alone(rule, kernels):
    assert verdict(ask(rule, profile(kernels))) == ("clean", 0)


def test_the_loss_of_transformers_is_found_too():
    kinds = ("LogSoftmaxV2", "NLLLoss", "NLLLossGrad", "LogSoftmaxGrad")
    loss = [kernel(kind, X, ROW if kind == "NLLLoss" else X, "FLOAT") for kind in kinds]
    found = ask("F1", profile([*LOSS[:2], *loss, *LOSS[-2:]]))
    assert "Cast → LogSoftmaxV2 → NLLLossGrad → LogSoftmaxGrad → Cast" in said(found)


def test_the_casts_of_a_pattern_are_not_blamed_again():
    assert verdict(ask("K3", profile(LOSS))) == ("clean", 0)


def test_the_advice_fits_the_framework():
    megatron = Facts(parallel_sizes={"tp": 2}).filled_from(B4)
    assert "--use-fused-rmsnorm" in said(ask("F2", profile(RMS_NORM), megatron))
    assert "with_max_sum" in said(ask("F1", profile(LOSS), megatron))
    assert "with_max_sum" not in said(ask("F1", profile(LOSS)))
    assert "torch" not in said(ask("F2", profile(RMS_NORM), Facts(framework="MindSpore 2.5")))


def layer(*table):
    attention = [kernel("RmsNorm"), PRODUCT, *table, kernel("FlashAttentionScore"), PRODUCT]
    return [*attention, kernel("RmsNorm"), PRODUCT, kernel("SwiGlu", WIDE), PRODUCT]


def test_a_table_is_needed_once_and_not_in_every_layer():
    table = [kernel("Cos", given="FLOAT"), kernel("Cast", given="FLOAT", made="BF16")]
    applied = kernel("Mul", f"{X};{X}")
    assert verdict(ask("F7", profile(layer(*table, applied) * 6))) == ("found", 5 * (4 + 3))
    assert verdict(ask("F7", profile(table + layer(applied) * 6))) == ("clean", 0)


def test_the_fallback_of_scaled_dot_product_attention_is_told_to_use_a_boolean_mask():
    product = kernel("BatchMatMulV3", f"{X};{X}")
    scores = [kernel("Add"), kernel("SoftmaxV2"), kernel("IsNegInf"), kernel("ReduceAll", X, ROW)]
    found = ask("F5", profile([product, *scores, kernel("SelectV2"), product], has_shapes=False))
    assert len(found.evidence) == 5 and "boolean mask" in said(found)
