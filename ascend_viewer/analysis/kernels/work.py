"""The arithmetic and the memory traffic that a matrix kernel's tensors call for."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from ascend_viewer.model.tensors import Tensor, element_bits, plain_type

Shape = tuple[int, ...]
Tensors = Sequence[Tensor]


class Family(IntEnum):
    UNKNOWN = 0
    MATMUL = 1
    ATTENTION = 2
    CONVOLUTION = 3
    MEMORY = 4


@dataclass(frozen=True)
class Work:
    """The least that one run needs; `most_*` are set where the shapes leave a range."""

    flop: float
    bytes: float
    most_flop: float | None = None
    most_bytes: float | None = None
    odd_size: int | None = None
    """A dimension that does not suit the cube unit's tiles."""


_FAMILIES = {
    # Their time goes into the network, or into a part of a tensor that the shapes do not give.
    Family.UNKNOWN: r"allreduce|allgather|reducescatter|allto(all|allv)|distribute|scatter|cache"
    r"|indexput|indexadd|indexcopy|viewcopy|embedding\w*grad|^data$",
    Family.MATMUL: r"matmul|gemm",
    Family.ATTENTION: r"attention",
    Family.CONVOLUTION: r"conv[23]d|^deconvolution",
}
_PEAK_FACTORS = {"FLOAT16": 1, "BF16": 1, "INT8": 2}
_LARGEST_PADDING = 31
_MATMUL_LINE_BYTES = 512
_ATTENTION_TILE = 128
_CHANNEL_TILE = 16
_BACKWARD_PRODUCTS = 5 / 2
_COMPRESSED_CAUSAL_MASK = (2048, 2048)
_CHANNEL_AXES = {
    "NCHW": (1,),
    "NCDHW": (1,),
    "NHWC": (3,),
    "NDHWC": (4,),
    "NC1HWC0": (1, 4),
    "NDC1HWC0": (2, 5),
}


@lru_cache(maxsize=4096)
def family_of(operator_type: str) -> Family:
    found = (f for f, pattern in _FAMILIES.items() if re.search(pattern, operator_type.lower()))
    return next(found, Family.MEMORY)


def peak_factor(inputs: Tensors) -> float:
    """The cube's speed on the first matrix among these, against 16-bit floats; NaN if unknown."""
    types = (tensor.data_type for tensor in inputs if len(tensor.shape or ()) > 1)
    return _PEAK_FACTORS.get(plain_type(next(types, None) or ""), math.nan)


def matrix_work(
    operator_type: str, inputs: Tensors, outputs: Tensors, all_bytes: float
) -> Work | None:
    """Of a kernel whose family uses the cube unit. None where the shapes do not tell."""
    inputs, outputs = _present(inputs), _present(outputs)
    if len(inputs) < 2 or not outputs:
        return None
    kind, family = operator_type.lower(), family_of(operator_type)
    if family is Family.CONVOLUTION:
        return _convolution(kind, inputs, outputs[0], all_bytes)
    if family is Family.ATTENTION:
        return _attention(kind, inputs, outputs, all_bytes)
    product = _grouped_matmul if "grouped" in kind else _matmul
    return product(inputs[0], inputs[1], outputs[0], all_bytes)


def _present(tensors: Tensors) -> list[Tensor]:
    """Without scalars and absent optional tensors."""
    return [tensor for tensor in tensors if tensor.shape and all(tensor.shape)]


def _is_fractal(tensor: Tensor) -> bool:
    return "FRACTAL_NZ" in (tensor.format or "") and len(tensor.shape or ()) >= 4


def _as_matrices(tensor: Tensor) -> Shape:
    """Batch dimensions, rows and columns, padding included."""
    shape = tensor.shape or ()
    if _is_fractal(tensor):
        *batch, n1, m1, m0, n0 = shape
        return (*batch, m1 * m0, n1 * n0)
    return shape if len(shape) > 1 else (1, *shape)


def _other_side(matrices: Shape, side: int, slack: int) -> int | None:
    """The matrix's other side, if one of its two is `side`. Exports omit the transpose flags."""
    near, other = sorted(matrices[-2:], key=lambda size: abs(size - side))
    return other if abs(near - side) <= slack else None


def _matmul(left: Tensor, right: Tensor, result: Tensor, all_bytes: float) -> Work | None:
    slack = _LARGEST_PADDING if any(map(_is_fractal, (left, right, result))) else 0
    a, b, c = map(_as_matrices, (left, right, result))
    for own, other, side in ((a, b, c[-2]), (b, a, c[-1])):
        depth = _other_side(own, side, slack)
        if depth and _other_side(other, depth, slack):
            flop = 2 * math.prod(c) * depth
            return Work(flop, all_bytes, odd_size=_odd_line(left, right))
    return None


def _odd_line(*operands: Tensor) -> int | None:
    for tensor in operands:
        size, bits = (tensor.shape or (0,))[-1], element_bits(tensor.data_type) or 0
        if size * bits % (8 * _MATMUL_LINE_BYTES) and not _is_fractal(tensor):
            return size
    return None


def _grouped_matmul(
    tokens: Tensor, weights: Tensor, result: Tensor, all_bytes: float
) -> Work | None:
    x, w, y = map(_as_matrices, (tokens, weights, result))
    if len(x) == len(w) == 2 and len(y) == 3:  # the gradient of every expert's weights
        return Work(2 * math.prod(x) * y[-1], all_bytes)
    if len(x) != 2 or len(w) != 3 or not _other_side(w, x[1], _LARGEST_PADDING):
        return None
    # Only the experts that received a token are read, and no export says how many did.
    experts, expert_bytes = w[0], (weights.bytes or 0) / w[0]
    return Work(
        2 * x[0] * w[1] * w[2],
        all_bytes - (experts - 1) * expert_bytes,
        most_bytes=all_bytes - max(experts - x[0], 0) * expert_bytes,
    )


def _convolution(kind: str, inputs: Tensors, result: Tensor, all_bytes: float) -> Work | None:
    """Every position of the forward pass's output meets every weight once."""
    maps = [tensor for tensor in inputs if len(tensor.shape or ()) >= 4]
    if len(maps) < 2:
        return None
    if "backpropfilter" in kind:
        weights, image = result, maps[1]
    elif "backpropinput" in kind:
        weights, image = maps[:2]
    else:
        is_transposed = "transpose" in kind or kind.startswith("deconv")
        weights, image = maps[1], maps[0] if is_transposed else result
    channels = _channels(image)
    if not channels:
        return None
    flop = 2 * (image.elements or 0) // channels * (weights.elements or 0)
    odd_size = channels if channels % _CHANNEL_TILE and "C0" not in (image.format or "") else None
    return Work(flop, all_bytes, odd_size=odd_size)


def _channels(image: Tensor) -> int | None:
    shape = image.shape or ()
    axes = _CHANNEL_AXES.get((image.format or "").removeprefix("FORMAT_").partition(":")[0])
    return math.prod(shape[axis] for axis in axes) if axes and axes[-1] < len(shape) else None


def _attention(kind: str, inputs: Tensors, outputs: Tensors, all_bytes: float) -> Work | None:
    """Only the softmax statistics, [batch, heads, queries, 8], give the layout away.

    Packed and paged kernels have none, and their real sequence lengths are not recorded.
    """
    is_backward = kind.endswith("grad")
    shapes = (tensor.shape or () for tensor in (inputs[3:] if is_backward else outputs))
    statistics = next((shape for shape in shapes if len(shape) == 4 and shape[3] == 8), None)
    if statistics is None or len(inputs) < 3:
        return None
    batch, heads, queries = statistics[:3]
    query, key, value = (tensor.shape or () for tensor in inputs[:3])
    sequence_axes: dict[Shape, int] = {
        (batch, queries, heads): 1,
        (batch, heads, queries): 2,
        (queries, batch): 0,
        (batch, queries): 1,
    }
    axis = sequence_axes.get(query[:-1])
    if axis is None or len(key) != len(query):
        return None
    keys, head_size = key[axis], math.prod(query) // (batch * heads * queries)
    value_size = head_size * math.prod(value) / math.prod(key)
    dense = 2 * batch * heads * queries * keys * (head_size + value_size)
    dense *= _BACKWARD_PRODUCTS if is_backward else 1
    flop, most_flop = _masked_flop(dense, queries, keys, inputs[3:])
    odd_size = next((size for size in (head_size, queries, keys) if size % _ATTENTION_TILE), None)
    return Work(flop, all_bytes, most_flop, odd_size=odd_size)


def _masked_flop(dense: float, queries: int, keys: int, extras: Tensors) -> tuple[float, float]:
    """A causal mask spares half of the products, but a mask need not be causal."""
    masks = [
        (tensor.shape or ())[-2:]
        for tensor in extras
        if (tensor.shape or ())[-2:] in ((queries, keys), _COMPRESSED_CAUSAL_MASK)
    ]
    if not masks or queries != keys:
        return dense, dense
    return dense / 2, dense if (queries, keys) in masks else dense / 2
