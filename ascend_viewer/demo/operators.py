"""The demo's kinds of operator, each with a duration that follows from its tensors."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

CUBE_CORES = 20
VECTOR_CORES = 40
RATED_MHZ = 1800
RANKS = 4

_PEAK_FLOP_PER_US = CUBE_CORES * RATED_MHZ * 8192
_MEMORY_BYTES_PER_US = 1.3e6
_BYTES_PER_BLOCK = 16 * 1024
_ELEMENT_BYTES = {"DT_BF16": 2, "FLOAT": 4, "INT32": 4, "INT64": 8, "BOOL": 1}


class Tensor(NamedTuple):
    type: str
    shape: tuple[int, ...]

    @property
    def bytes(self) -> int:
        return prod(self.shape) * _ELEMENT_BYTES[self.type]


def bf16(*shape: int) -> Tensor:
    return Tensor("DT_BF16", shape)


def fp32(*shape: int) -> Tensor:
    return Tensor("FLOAT", shape)


def int64(*shape: int) -> Tensor:
    return Tensor("INT64", shape)


class Pipes(NamedTuple):
    """The share of a core's cycles in which each of its pipes is busy."""

    compute: float
    scalar: float
    load: float
    store: float


class Pause(NamedTuple):
    """Something that holds the host up before an operator. With no name, a garbage collection."""

    name: str | None = None
    acl_call: str | None = None
    duration_us: float = 0
    drains_device: bool = False
    only_in_step: int | None = None


@dataclass(frozen=True)
class Operator:
    """One entry of the training step: a kernel, or a collective if it has a group."""

    framework_name: str
    api: str
    name: str
    type: str
    core: str
    duration_us: float
    """For a collective, the time that one of its transfers takes."""
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    blocks: int = 0
    cube: Pipes | None = None
    vector: Pipes | None = None
    group: str | None = None
    awaits_group: str | None = None
    """A group whose latest collective must end before this operator starts."""
    pause: Pause | None = None
    in_model: bool = False
    """Part of the compiled graph, not launched eagerly."""
    phase: str = "forward"
    stack: tuple[str, ...] = ()
    """Python frames, outermost first."""
    mirrors: str | None = None
    """For a backward operator, the frame of the module whose gradient it computes."""


def matmul(left: Tensor, right: Tensor, result: Tensor, efficiency: float) -> Operator:
    flop = 2 * prod(left.shape) * result.shape[-1]
    return Operator(
        "aten::matmul",
        "aclnnMatmul",
        "aclnnMatmul_MatMulV3Common_MatMulV3",
        "MatMulV3",
        "AI_CORE",
        flop / _PEAK_FLOP_PER_US / efficiency,
        (left, right),
        (result,),
        CUBE_CORES,
        cube=Pipes(efficiency + 0.04, 0.31, 0.78 if efficiency > 0.6 else 0.97, 0.12),
    )


def attention(heads: Tensor, *, backward: bool) -> Operator:
    """Causal attention over queries, keys and values that all have the shape of `heads`."""
    batch, head_count, sequence, head_size = heads.shape
    flop = 2 * batch * head_count * sequence**2 * head_size * (2.5 if backward else 1)
    efficiency = 0.41 if backward else 0.46
    mask, statistics = Tensor("BOOL", (2048, 2048)), fp32(batch, head_count, sequence, 8)
    absent = bf16()
    kind = "FlashAttentionScoreGrad" if backward else "FlashAttentionScore"
    inputs: tuple[Tensor, ...] = (heads, heads, heads, absent, absent, absent, mask)
    outputs: tuple[Tensor, ...] = (statistics, statistics, absent, heads)
    if backward:
        inputs = (heads, heads, heads, heads, mask, statistics, statistics, absent, heads)
        outputs = (heads, heads, heads)
    return Operator(
        "npu::npu_fusion_attention" + ("_grad" if backward else ""),
        f"aclnn{kind}",
        f"aclnn{kind}_{kind}_{kind}",
        kind,
        "MIX_AIC",
        flop / _PEAK_FLOP_PER_US / efficiency,
        inputs,
        outputs,
        CUBE_CORES,
        cube=Pipes(efficiency + 0.04, 0.44, 0.71, 0.63),
        vector=Pipes(0.62 if backward else 0.78, 0.33, 0.41, 0.24),
    )


def vector(
    framework_name: str,
    kind: str,
    inputs: list[Tensor],
    outputs: list[Tensor],
    efficiency: float = 0.85,
    blocks: int | None = None,
) -> Operator:
    """A kernel whose time goes into moving its tensors, at `efficiency` of the memory's speed."""
    moved = sum(tensor.bytes for tensor in inputs + outputs)
    if kind.startswith("Gather"):
        moved = 2 * outputs[0].bytes
    moving_us = moved / _MEMORY_BYTES_PER_US / efficiency
    duration_us = moving_us + 1.6
    load = min(0.94, efficiency + 0.05) * moving_us / duration_us
    return Operator(
        framework_name,
        f"aclnn{kind}",
        f"aclnn{kind}_{kind}AiCore_{kind}",
        kind,
        "AI_VECTOR_CORE",
        duration_us,
        tuple(inputs),
        tuple(outputs),
        blocks or min(VECTOR_CORES, moved // _BYTES_PER_BLOCK + 1),
        vector=Pipes(0.08 + 0.3 * load, 0.55 - 0.45 * load, 0.05 + 0.95 * load, 0.03 + 0.4 * load),
    )


def on_ai_cpu(
    framework_name: str, kind: str, inputs: list[Tensor], output: Tensor, duration_us: float
) -> Operator:
    name = f"aclnn{kind}_{kind}AiCpu_{kind}"
    return Operator(
        framework_name, f"aclnn{kind}", name, kind, "AI_CPU", duration_us, tuple(inputs), (output,)
    )


def collective(kind: str, group: str, piece: Tensor) -> Operator:
    """Returns an allGather, reduceScatter or allReduce that sends one `piece` to each peer."""
    link_bytes_per_us = 19_000
    return Operator(
        f"c10d::{kind.lower()}_",
        f"Hccl{kind[0].upper()}{kind[1:]}",
        f"hcom_{kind}_",
        f"hcom_{kind}_",
        "COMMUNICATION",
        4 + piece.bytes / link_bytes_per_us,
        (piece,),
        group=group,
    )
