"""The batches of a served decoder, and the kernels that each one runs.

Prefills run eagerly. A decode replays a captured graph for the layers, between an eager part that
prepares the inputs and one that samples. The eager parts leave the device waiting for the host.
"""

from dataclasses import replace
from typing import NamedTuple

from ascend_viewer.demo.operators import Operator, Pause, Tensor, bf16, fp32, int64, matmul, vector

_LAYERS, _WIDTH, _INNER, _VOCABULARY = 12, 4096, 12288, 151_936
_HEADS, _KV_HEADS, _HEAD_SIZE, _BLOCK_TOKENS = 32, 8, 128, 128
_CACHE = bf16(4096, _BLOCK_TOKENS, _KV_HEADS * _HEAD_SIZE)
_WEIGHT_BYTES_PER_US = 0.68e6
_COLLECTING = Pause(duration_us=9_000)


class Batch(NamedTuple):
    prompts: int
    prompt_tokens: int
    decodes: int
    collects_garbage: bool = False

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.decodes

    @property
    def annotation(self) -> str:
        """The name that vLLM gives the batch's range."""
        context = f"{self.prompts}({self.prompt_tokens})"
        return f"execute_context_{context}_generation_{self.decodes}({self.decodes})"


BATCHES = (
    Batch(7, 2048, 0),
    *[Batch(0, 0, 7)] * 8,
    Batch(1, 1024, 7),
    *[Batch(0, 0, 8)] * 5,
    Batch(0, 0, 8, collects_garbage=True),
    *[Batch(0, 0, 8)] * 7,
    Batch(4, 2048, 0),
)


def serving_step(batch: Batch) -> list[Operator]:
    tokens, sequences = batch.tokens, batch.prompts + batch.decodes
    table = bf16(_VOCABULARY, _WIDTH)
    inputs = [table, int64(tokens), int64(1)]
    model = [vector("aten::embedding", "GatherV2", inputs, [bf16(tokens, _WIDTH)], 0.5)]
    model += [*_layer(batch) * _LAYERS, _norm(tokens)]
    sampling = _sampling(tokens, sequences)
    if batch.collects_garbage:
        sampling[-2] = replace(sampling[-2], pause=_COLLECTING)
    return [
        *_preparing(tokens, sequences),
        *(replace(operator, in_model=not batch.prompts) for operator in model),
        *sampling,
    ]


def _int32(*shape: int) -> Tensor:
    return Tensor("INT32", shape)


def _preparing(tokens: int, sequences: int) -> list[Operator]:
    ids, lengths, angles = _int32(tokens), _int32(sequences), bf16(tokens, _HEAD_SIZE)
    return [
        vector("aten::fill_", "Fill", [int64(1), _int32()], [ids]),
        vector("aten::index", "Index", [_int32(256, 64), int64(tokens)], [ids]),
        vector("aten::add", "Add", [lengths, lengths], [lengths]),
        vector("aten::sub", "Sub", [lengths, _int32()], [lengths]),
        vector("aten::_to_copy", "Cast", [ids], [int64(tokens)]),
        vector("aten::index_select", "GatherV3", [bf16(40960, _HEAD_SIZE), ids], [angles]),
        vector("aten::repeat", "Tile", [angles, int64(2)], [bf16(tokens, 2 * _HEAD_SIZE)]),
        vector("aten::slice_copy", "Slice", [bf16(tokens, 2 * _HEAD_SIZE)], [angles]),
    ]


def _linear(rows: int, inner: int, width: int) -> Operator:
    """Returns a MatMul that takes at least as long as reading its weight does."""
    weight = bf16(width, inner)
    product = matmul(bf16(rows, inner), weight, bf16(rows, width), 0.8)
    duration_us = max(product.duration_us, weight.bytes / _WEIGHT_BYTES_PER_US)
    assert product.cube
    pipes = product.cube._replace(compute=0.84 * product.duration_us / duration_us, load=0.93)
    return replace(product, duration_us=duration_us, cube=pipes)


def _norm(tokens: int) -> Operator:
    hidden = bf16(tokens, _WIDTH)
    inputs, outputs = [hidden, hidden, bf16(_WIDTH)], [hidden, fp32(tokens, 1), hidden]
    return vector("npu::npu_add_rms_norm", "AddRmsNorm", inputs, outputs, 0.5)


def _attention(batch: Batch) -> Operator:
    query, absent = bf16(batch.tokens, _HEADS, _HEAD_SIZE), bf16()
    block_table = _int32(batch.prompts + batch.decodes, 64)
    kind = "FusedInferAttentionScore"
    prompt_us = batch.prompt_tokens**2 / max(batch.prompts, 1) * 8e-5
    return replace(
        _linear(1, 1, 1),
        framework_name="npu::npu_fused_infer_attention_score",
        api=f"aclnn{kind}V3",
        name=f"aclnn{kind}V3_{kind}_{kind}",
        type=kind,
        core="MIX_AIC",
        duration_us=22 + 3 * batch.decodes + prompt_us,
        inputs=(query, _CACHE, _CACHE, *[absent] * 11, block_table),
        outputs=(query,),
    )


def _layer(batch: Batch) -> list[Operator]:
    tokens = batch.tokens
    query, key = bf16(tokens, _HEADS, _HEAD_SIZE), bf16(tokens, _KV_HEADS, _HEAD_SIZE)
    angles, gates = bf16(tokens, 1, _HEAD_SIZE), bf16(tokens, 2 * _INNER)
    fused = bf16(tokens, (_HEADS + 2 * _KV_HEADS) * _HEAD_SIZE)
    rotated = [query, key, angles, angles]
    return [
        _norm(tokens),
        _linear(tokens, _WIDTH, fused.shape[1]),
        vector("aten::split_with_sizes", "SplitVD", [fused], [query, key, key], 0.5),
        vector("npu::npu_apply_rotary_pos_emb", "ApplyRotaryPosEmb", rotated, [query, key], 0.5),
        vector("npu::npu_scatter_pa_kv_cache", "ScatterPaKvCache", [key, key, _int32(tokens)], []),
        _attention(batch),
        _linear(tokens, _WIDTH, _WIDTH),
        _norm(tokens),
        _linear(tokens, _WIDTH, 2 * _INNER),
        vector("npu::npu_swiglu", "SwiGlu", [gates], [bf16(tokens, _INNER)], 0.5),
        _linear(tokens, _INNER, _WIDTH),
    ]


def _sampling(tokens: int, sequences: int) -> list[Operator]:
    last, logits = bf16(sequences, _WIDTH), fp32(sequences, _VOCABULARY)
    chosen = int64(sequences)
    return [
        vector("aten::index", "Index", [bf16(tokens, _WIDTH), chosen], [last]),
        _linear(sequences, _WIDTH, _VOCABULARY),
        vector("aten::_to_copy", "Cast", [bf16(*logits.shape)], [logits], 0.5),
        vector("aten::div", "RealDiv", [logits, fp32(sequences, 1)], [logits], 0.5),
        vector("aten::softmax", "SoftmaxV2", [logits], [logits], 0.2),
        vector("aten::argmax", "ArgMaxV2", [logits, int64()], [chosen], 0.1),
        vector("aten::_to_copy", "Cast", [chosen], [_int32(sequences)]),
    ]
