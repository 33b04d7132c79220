"""Transformers as lists of kernels, to be rearranged into the runs that a test needs."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame
from ascend_viewer.columns.text import Text
from tests.support.build import rank_of

HIDDEN, INNER, VOCABULARY, HEADS, HEAD_SIZE = 512, 1024, 32000, 4, 128


class Kernel(NamedTuple):
    type: str
    us: float = 10
    inputs: str | None = None
    outputs: str | None = None
    stream: int = 1
    step: int = UNKNOWN_32
    gap_us: float = 1
    input_types: str | None = None


def kernels(*types):
    return [Kernel(name) for name in types]


def norm(tokens):
    return Kernel("RmsNorm", 5, f"{tokens},{HIDDEN};{HIDDEN}", f"{tokens},{HIDDEN}")


def linear(tokens, width, outputs):
    return Kernel("MatMulV2", 20, f"{tokens},{width};{outputs},{width}", f"{tokens},{outputs}")


def embedding(tokens=256):
    table = Kernel("GatherV2", 4, f"{VOCABULARY},{HIDDEN};{tokens};1", f"{tokens},{HIDDEN}")
    return [Kernel("Cast", 2), table]


def attention(tokens=256, kernel="FlashAttentionScore", sequences=None):
    """6 kernels. With `sequences` it reads a paged cache."""
    if sequences:
        inputs = f"{tokens},{HEADS},{HEAD_SIZE};900,128,256;900,128,256;{sequences},40"
        anchor = Kernel(kernel, 50, inputs, input_types="FLOAT16;FLOAT16;FLOAT16;INT32")
    else:
        query, statistics = f"{tokens},1,{HIDDEN}", f"1,{HEADS},{tokens},8"
        anchor = Kernel(kernel, 50, ";".join([query] * 3), f"{statistics};{statistics};{query}")
    before = [norm(tokens), linear(tokens, HIDDEN, 3 * HIDDEN), Kernel("RotaryMul")]
    return [*before, anchor, linear(tokens, HIDDEN, HIDDEN), Kernel("Add")]


def mlp(tokens=256):
    """5 kernels."""
    activation = Kernel("SwiGlu", 10, f"{tokens},{2 * INNER}", f"{tokens},{INNER}")
    up, down = linear(tokens, HIDDEN, 2 * INNER), linear(tokens, INNER, HIDDEN)
    return [norm(tokens), up, activation, down, Kernel("Add")]


def moe(tokens=256):
    """9 kernels: 8 experts of 16 on this rank, and 2 for a token."""
    rows = 2 * tokens
    return [
        norm(tokens),
        linear(tokens, HIDDEN, 16),
        Kernel("MoeGatingTopK", 5, f"{tokens},16", f"{tokens},2"),
        Kernel("MoeDistributeDispatchV2", 30, f"{tokens},{HIDDEN}"),
        Kernel("GroupedMatmul", 30, f"{rows},{HIDDEN};8,{HIDDEN},256", f"{rows},256"),
        Kernel("SwiGlu"),
        Kernel("GroupedMatmul", 30, f"{rows},128;8,128,{HIDDEN}", f"{rows},{HIDDEN}"),
        *kernels("MoeDistributeCombineV2", "Add"),
    ]


def layer(tokens=256):
    """11 kernels that take 180 µs."""
    return attention(tokens) + mlp(tokens)


def head(tokens=256):
    return [norm(tokens), linear(tokens, HIDDEN, VOCABULARY)]


def serving_pass(tokens, sequences, layers=4, feed_forward=mlp):
    body = attention(tokens, "FusedInferAttentionScore", sequences) + feed_forward(tokens)
    return embedding(tokens) + body * layers + head(sequences) + kernels("ArgMaxV2")


def linear_backward(width, outputs, tokens=256):
    weight = Kernel("MatMulV2", 20, f"{tokens},{outputs};{tokens},{width}", f"{outputs},{width}")
    return [linear(tokens, outputs, width), weight]


def mlp_backward():
    """7 kernels."""
    down, up = linear_backward(INNER, HIDDEN), linear_backward(HIDDEN, 2 * INNER)
    return down + kernels("SwiGluGrad") + up + kernels("RmsNormGrad", "Add")


def moe_backward():
    experts = ("GroupedMatmul", "GroupedMatmul")
    route = kernels(
        "MoeTokenUnpermuteGrad", *experts, "SwiGluGrad", *experts, "MoeTokenPermuteGrad"
    )
    return route + linear_backward(HIDDEN, 16) + kernels("RmsNormGrad", "Add")


def attention_backward():
    """8 kernels."""
    middle = kernels("FlashAttentionScoreGrad", "RotaryMulGrad")
    output, qkv = linear_backward(HIDDEN, HIDDEN), linear_backward(HIDDEN, 3 * HIDDEN)
    return output + middle + qkv + kernels("RmsNormGrad", "Add")


def layer_backward():
    return mlp_backward() + attention_backward()


def loss():
    """3 kernels forward, then 5 backward."""
    seed = Kernel("OnesLike", 1, "1", "1")
    backward = [seed, Kernel("LogSoftmaxGrad"), *linear_backward(HIDDEN, VOCABULARY)]
    return [*head(), Kernel("LogSoftmaxV2"), *backward, Kernel("RmsNormGrad")]


def optimizer():
    return [Kernel("LpNormV2", 30, "4000000"), *kernels("Mul", "ApplyAdamW", "Cast")]


def micro_batch(layers=4):
    forward = embedding() + layer() * layers
    return forward + loss() + layer_backward() * layers + kernels("EmbeddingDenseGrad")


def in_steps(*steps):
    return [kernel._replace(step=n) for n, step in enumerate(steps, 1) for kernel in step]


def rank_running(run, shapes=True, facts=None):
    """The kernels one after another. A type that starts with `hcom` is a collective."""
    durations = np.array([kernel.us * 1000 for kernel in run], np.int64)
    gaps = np.array([kernel.gap_us * 1000 for kernel in run], np.int64)
    types = Text.of(kernel.type for kernel in run)

    def core(name):
        if name.startswith("hcom"):
            return "COMMUNICATION"
        return "AI_CORE" if "mat" in name.lower() else "AI_VECTOR_CORE"

    def halves(cell):
        return cell and ";".join(["FLOAT16"] * (cell.count(";") + 1))

    operators = Frame(
        start_ns=np.cumsum(durations + gaps) - durations,
        duration_ns=durations,
        name=types,
        type=types,
        core=types.map(core),
        stream=np.array([kernel.stream for kernel in run], np.int32),
        step=np.array([kernel.step for kernel in run], np.int32),
    )
    if shapes:
        operators = operators.assign(
            input_shapes=Text.of(kernel.inputs for kernel in run),
            output_shapes=Text.of(kernel.outputs for kernel in run),
            input_types=Text.of(kernel.input_types or halves(kernel.inputs) for kernel in run),
            output_types=Text.of(halves(kernel.outputs) for kernel in run),
        )
    return rank_of(facts, operators=operators)
