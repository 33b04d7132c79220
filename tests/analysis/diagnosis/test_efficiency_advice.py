"""What K6 and K7 advise, and which of them claims a kernel."""

import pytest

from tests.support.findings import ask, lines, said

HEADER = "name type core start_us duration_us input_shapes input_types output_shapes output_types"
GRADIENT = "g GeluGrad AI_VECTOR_CORE 9000 1 8;8 BF16;BF16 8 BF16"


def matmul(rows, depth, time_us, kind="MatMulV2", data_type="BF16"):
    tensors = f"{rows},{depth};{depth},4096 {data_type};{data_type} {rows},4096 BF16"
    return f"aclnnMm {kind} AI_CORE 0 {time_us} {tensors}"


def attention(head_size=128, mask="2048,2048", counters=""):
    heads = f"1,32,4096,{head_size}"
    tensors = f"{heads};{heads};{heads};{mask} BF16;BF16;BF16;BOOL 1,32,4096,8 FLOAT"
    return f"aclnnFa FlashAttentionScore MIX_AIC 0 2500 {tensors} {counters}"


@pytest.mark.parametrize(
    ("rows", "quantise"),
    [
        ([matmul(8, 4096, 200)], True),
        ([matmul(8, 4096, 200), GRADIENT], False),
        ([matmul(8, 4096, 200, "QuantBatchMatmulV3", "INT8")], False),
        ([matmul(8, 4096, 200, "BatchMatMulV2")], False),
        ([matmul(4096, 4096, 5000)], False),
        ([attention()], False),
    ],
)
def test_quantising_is_advised_only_where_inference_waits_for_wide_weights(rows, quantise):
    found = ask("K6", lines(HEADER, rows))
    assert (found.state, "quantise" in said(found)) == ("found", quantise)


@pytest.mark.parametrize(("head_size", "state"), [(192, "clean"), (64, "clean"), (120, "found")])
def test_padding_is_advised_only_where_it_adds_little(head_size, state):
    assert ask("K7", lines(HEADER, [attention(head_size)])).state == state


def test_an_unaligned_vocabulary_is_left_to_the_rule_that_names_the_fix():
    operators = lines(
        f"{HEADER} aic_mac_ratio aic_mte2_ratio", [f"{matmul(64, 50257, 4000)} .1 .4"]
    )
    states = [ask(rule, operators).state for rule in ("K4", "K6", "K7")]
    assert states == ["clean", "clean", "found"]
    assert "50257 to 50432" in said(ask("K7", operators))


@pytest.mark.parametrize(("busy", "saving_us"), [(0.6, 1000), (0.9, 0)])
def test_attention_gets_no_faster_than_its_busiest_pipe(busy, saving_us):
    header = f"{HEADER} aic_mac_ratio aic_mte2_ratio"
    found = ask("K6", lines(header, [attention(counters=f"0.25 {busy}")]))
    assert found.saving_ns == pytest.approx(1000 * saving_us, abs=10)


def test_attention_that_computes_its_whole_mask_is_told_to_skip_it():
    header = f"{HEADER} aic_mac_ratio cube_utilization(%)"
    dense = attention(mask="4096,4096", counters="0.42 100")
    assert "sparse_mode" in said(ask("K6", lines(header, [dense])))
    assert "sparse_mode" not in said(ask("K6", lines(header, [attention(counters="0.22 100")])))
