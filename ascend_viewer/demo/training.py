"""One training step of a small decoder whose weights are sharded over the ranks.

Its faults are deliberate: a slow data loader, an unaligned vocabulary, kernels on the AI CPU,
needless casts and transposes, an unfused optimizer, and weights that arrive too late.
"""

from dataclasses import replace

from ascend_viewer.demo.operators import (
    RANKS,
    Operator,
    Pause,
    Tensor,
    attention,
    bf16,
    collective,
    fp32,
    int64,
    matmul,
    on_ai_cpu,
    vector,
)

SHARDS = "dp"
WORLD = "default_group"
GROUPS = (SHARDS, WORLD)
FUSED_FROM = {
    "AddRmsNorm": ("Add", "Square", "ReduceMean", "Rsqrt", "Mul"),
    "SwiGlu": ("Split", "Swish", "Mul"),
}

_LAYERS, _TOKENS, _WIDTH, _INNER, _VOCABULARY = 8, 4096, 2048, 5632, 32003
_HIDDEN = bf16(_TOKENS, _WIDTH)
_HEADS = bf16(1, 16, _TOKENS, 128)
_HEADS_BY_TOKEN = bf16(1, _TOKENS, 16, 128)
_ANGLES = bf16(1, 1, _TOKENS, 128)
_GATES, _GATED = bf16(_TOKENS, 2 * _INNER), bf16(_TOKENS, _INNER)
_LOGITS, _WIDE_LOGITS = bf16(_TOKENS, _VOCABULARY), fp32(_TOKENS, _VOCABULARY)
_SCALE, _ROW_NORMS = bf16(_WIDTH), fp32(_TOKENS, 1)
_LAYER_SHARD = bf16((4 * _WIDTH + 3 * _INNER) * _WIDTH // RANKS)

_LOADING = Pause("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", None, 11_500)
_READING_BACK = Pause("aten::item", "aclrtSynchronizeStream", 60, drains_device=True)
_GROWING_POOL = Pause("aten::empty", "aclrtMallocPhysical", 14_000, only_in_step=0)
_COLLECTING = Pause(duration_us=24_000, only_in_step=2)


def training_step() -> list[Operator]:
    forward = _within("model.py(188): embed", _embedding())
    backward = _head_backward()
    for layer in range(_LAYERS):
        forward += _module("DecoderLayer", layer, _layer(layer))
        backward += _layer_backward(_LAYERS - 1 - layer)
    forward += _within("model.py(214): loss", _head())
    step = [
        *_module("Decoder", 0, _within("model.py(203): forward", forward)),
        *_in_phase("backward", _within("torch/_tensor.py(581): backward", backward)),
        *_in_phase("optimizer", _within("train.py(52): clip_gradients", _clipping())),
        *_in_phase("optimizer", _within("optimizer.py(97): step", _update())),
    ]
    return _within("train.py(71): train_step", step)


def _within(frame: str, operators: list[Operator]) -> list[Operator]:
    return [replace(operator, stack=(frame, *operator.stack)) for operator in operators]


def _module(name: str, instance: object, operators: list[Operator]) -> list[Operator]:
    """The tracer writes a module's frame as its class and its address."""
    return _within(f"{name}######{instance}", operators)


def _gradient_of(name: str, instance: object, operators: list[Operator]) -> list[Operator]:
    return [replace(operator, mirrors=f"{name}######{instance}") for operator in operators]


def _in_phase(phase: str, operators: list[Operator]) -> list[Operator]:
    return [replace(operator, phase=phase) for operator in operators]


def _linear(source: Tensor, width: int, efficiency: float) -> Operator:
    return matmul(source, bf16(width, source.shape[1]), bf16(_TOKENS, width), efficiency)


def _linear_backward(source: Tensor, width: int, efficiency: float) -> list[Operator]:
    gradient, weight = bf16(_TOKENS, width), bf16(width, source.shape[1])
    return [
        matmul(gradient, weight, source, efficiency),
        matmul(gradient, source, weight, efficiency - 0.06),
    ]


def _cast(source: Tensor, to: str) -> Operator:
    return vector("aten::_to_copy", "Cast", [source], [Tensor(to, source.shape)])


def _transpose(source: Tensor, result: Tensor) -> Operator:
    return vector("aten::contiguous", "Transpose", [source, int64(4)], [result], 0.42)


def _norm() -> Operator:
    outputs = [_HIDDEN, _ROW_NORMS, _HIDDEN]
    return vector("npu::npu_add_rms_norm", "AddRmsNorm", [_HIDDEN, _HIDDEN, _SCALE], outputs, 0.74)


def _norm_backward() -> list[Operator]:
    inputs = [_HIDDEN, _HIDDEN, _ROW_NORMS, _SCALE]
    return [
        vector("npu::npu_rms_norm_backward", "RmsNormGrad", inputs, [_HIDDEN, fp32(_WIDTH)], 0.55),
        vector("aten::add", "Add", [_HIDDEN, _HIDDEN], [_HIDDEN]),
    ]


def _rotary(kind: str) -> Operator:
    return vector("npu::npu_rotary_mul", kind, [_HEADS, _ANGLES, _ANGLES], [_HEADS], 0.6)


def _fetch_weights() -> Operator:
    return collective("allGather", SHARDS, _LAYER_SHARD)


def _embedding() -> list[Operator]:
    ids, table = int64(_TOKENS), bf16(_VOCABULARY, _WIDTH)
    lookup = vector("aten::embedding", "GatherV2", [table, ids, int64(1)], [_HIDDEN], 0.5)
    angles = [fp32(8192, 128), ids, int64(1)]
    return [
        replace(_cast(Tensor("INT32", ids.shape), "INT64"), pause=_LOADING),
        _fetch_weights(),
        on_ai_cpu("aten::cumsum", "Cumsum", [ids, int64()], ids, 640),
        *_module("Embedding", 0, [replace(lookup, in_model=True)]),
        vector("aten::index_select", "GatherV2", angles, [fp32(_TOKENS, 128)], 0.2),
        _cast(fp32(_TOKENS, 128), "DT_BF16"),
    ]


def _layer(layer: int) -> list[Operator]:
    is_last = layer == _LAYERS - 1
    attend = [
        *_module("Linear", f"{layer}.qkv", [_linear(_HIDDEN, 3 * _WIDTH, 0.83)]),
        *[_transpose(_HEADS_BY_TOKEN, _HEADS)] * 3,
        *[_rotary("RotaryPositionEmbedding")] * 2,
        attention(_HEADS, backward=False),
        _transpose(_HEADS, _HEADS_BY_TOKEN),
        *_module("Linear", f"{layer}.out", [_linear(_HIDDEN, _WIDTH, 0.78)]),
    ]
    expand = [
        *_module("Linear", f"{layer}.up", [_linear(_HIDDEN, 2 * _INNER, 0.86)]),
        vector("npu::npu_swiglu", "SwiGlu", [_GATES], [_GATED], 0.8),
        *_module("Linear", f"{layer}.down", [_linear(_GATED, _WIDTH, 0.82)]),
    ]
    return [
        *_module("RMSNorm", f"{layer}.first", [replace(_norm(), awaits_group=SHARDS)]),
        *([] if is_last else _within("sharding.py(140): prefetch", [_fetch_weights()])),
        *_module("Attention", layer, _within("model.py(84): attention", attend)),
        *_module("RMSNorm", f"{layer}.second", [_norm()]),
        *_module("MLP", layer, _within("model.py(121): feed_forward", expand)),
    ]


def _head() -> list[Operator]:
    labels = int64(_TOKENS, 1)
    return [
        *_module("RMSNorm", "last", [_norm()]),
        *_module("Linear", "head", [_linear(_HIDDEN, _VOCABULARY, 0.44)]),
        _cast(_LOGITS, "FLOAT"),
        vector("aten::log_softmax", "LogSoftmaxV2", [_WIDE_LOGITS], [_WIDE_LOGITS], 0.7, blocks=24),
        vector("aten::gather", "GatherElements", [_WIDE_LOGITS, labels], [_ROW_NORMS], 0.01),
        on_ai_cpu("aten::index_put_", "IndexPut", [_ROW_NORMS, labels, fp32()], _ROW_NORMS, 3900),
        vector("aten::mean", "ReduceMean", [_ROW_NORMS, int64(2)], [fp32(1)]),
        collective("allReduce", WORLD, fp32(1)),
        replace(vector("aten::div", "RealDiv", [fp32(1)] * 2, [fp32(1)]), pause=_READING_BACK),
    ]


def _head_backward() -> list[Operator]:
    zeros = vector("aten::zeros_like", "ZerosLike", [_WIDE_LOGITS], [_WIDE_LOGITS], 0.95)
    loss = [
        replace(zeros, pause=_GROWING_POOL),
        vector("aten::_log_softmax_backward", "LogSoftmaxGrad", [_WIDE_LOGITS] * 2, [_WIDE_LOGITS]),
        _cast(_WIDE_LOGITS, "DT_BF16"),
    ]
    return [
        vector("aten::ones_like", "OnesLike", [fp32(1)], [fp32(1)]),
        *_gradient_of("Decoder", 0, loss),
        *_gradient_of("Linear", "head", _linear_backward(_HIDDEN, _VOCABULARY, 0.48)),
        *_gradient_of("RMSNorm", "last", _norm_backward()),
    ]


def _layer_backward(layer: int) -> list[Operator]:
    gate = vector("npu::npu_swiglu_backward", "SwiGluGrad", [_GATED, _GATES], [_GATES], 0.78)
    attend = [
        _transpose(_HEADS_BY_TOKEN, _HEADS),
        attention(_HEADS, backward=True),
        *[_rotary("RotaryPositionEmbeddingGrad")] * 2,
        *[_transpose(_HEADS, _HEADS_BY_TOKEN)] * 3,
        vector("aten::cat", "ConcatD", [_HIDDEN] * 3, [bf16(_TOKENS, 3 * _WIDTH)], 0.7),
    ]
    return [
        *_gradient_of("Linear", f"{layer}.down", _linear_backward(_GATED, _WIDTH, 0.84)),
        *_gradient_of("MLP", layer, [gate]),
        *_gradient_of("Linear", f"{layer}.up", _linear_backward(_HIDDEN, 2 * _INNER, 0.85)),
        *_gradient_of("RMSNorm", f"{layer}.second", _norm_backward()),
        *_gradient_of("Linear", f"{layer}.out", _linear_backward(_HIDDEN, _WIDTH, 0.79)),
        *_gradient_of("Attention", layer, attend),
        *_gradient_of("Linear", f"{layer}.qkv", _linear_backward(_HIDDEN, 3 * _WIDTH, 0.82)),
        *_gradient_of("RMSNorm", f"{layer}.first", _norm_backward()),
        collective("reduceScatter", SHARDS, _LAYER_SHARD),
    ]


def _clipping() -> list[Operator]:
    shard, scalar = fp32(*_LAYER_SHARD.shape), fp32(1)
    norms = [
        _cast(_LAYER_SHARD, "FLOAT"),
        vector("aten::linalg_vector_norm", "LpNormV2", [shard], [scalar], 0.65),
    ] * _LAYERS
    return [
        replace(norms[0], awaits_group=SHARDS),
        *norms[1:],
        vector("aten::stack", "Pack", [scalar] * _LAYERS, [fp32(_LAYERS)]),
        collective("allReduce", WORLD, fp32(_LAYERS)),
        replace(vector("aten::sqrt", "Sqrt", [scalar], [scalar]), pause=_READING_BACK),
        replace(vector("aten::div", "RealDiv", [scalar] * 2, [scalar]), pause=_COLLECTING),
    ]


def _update() -> list[Operator]:
    shard, scale = fp32(*_LAYER_SHARD.shape), fp32(_WIDTH // RANKS)
    unfused_adam = [
        vector("aten::mul_", "Mul", [scale, fp32()], [scale]),
        vector("aten::lerp_", "Lerp", [scale, scale, fp32()], [scale]),
        vector("aten::addcmul_", "Addcmul", [scale] * 3, [scale]),
        vector("aten::sqrt", "Sqrt", [scale], [scale]),
        vector("aten::add_", "Add", [scale, fp32()], [scale]),
        vector("aten::addcdiv_", "Addcdiv", [scale] * 3, [scale]),
    ]
    adam = vector("npu::npu_apply_adam_w", "ApplyAdamW", [*[shard] * 4, int64(1)], [shard] * 3)
    return [*unfused_adam * 2, adam, _cast(shard, "DT_BF16")] * _LAYERS
