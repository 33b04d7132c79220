"""The work of matrix products: plain, grouped by expert, and fused projections."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from ascend_viewer.analysis.kernels.work.estimate import Basis, Work
from ascend_viewer.analysis.kernels.work.tiles import LINE_BYTES, is_worth_padding
from ascend_viewer.model.tensors import Tensor, element_bits, plain_type

Shape = tuple[int, ...]
Tensors = Sequence[Tensor]

_LARGEST_PADDING = 31
_INT4_PER_INT32 = 8
_FRACTAL = re.compile(r"FRAC(TAL)?_NZ")


def is_packed(tensor: Tensor) -> bool:
    """Whether a quantised product's operand holds INT4 values, which show as INT32."""
    return plain_type(tensor.data_type or "") == "INT32"


def matmul(kind: str, inputs: Tensors, outputs: Tensors, all_bytes: float) -> Work | None:
    left, right = inputs[:2]
    depth = _depth(_unpacked(left), _unpacked(right), outputs[0]) if "quant" in kind else None
    if not (depth := depth or _depth(left, right, outputs[0])):
        return None
    flop = 2 * math.prod(_as_matrices(outputs[0])) * depth
    return Work(flop, all_bytes, unaligned=_odd_line(left, right))


def grouped_matmul(inputs: Tensors, outputs: Tensors, all_bytes: float) -> Work | None:
    """Returns the work if each row uses one expert. No export says how many rows each got."""
    tokens, weights, result = inputs[0], inputs[1], outputs[0]
    x, w, y = map(_as_matrices, (_unpacked(tokens), weights, result))
    if len(x) == len(w) == 2 and len(y) == 3:  # the gradient of every expert's weights
        return Work(2 * math.prod(x) * y[-1], all_bytes)
    if len(w) == 2 and len(outputs) > 1 and (work := _listed(inputs, outputs, all_bytes)):
        return work
    if len(x) != 2 or len(w) not in (2, 3):
        return None
    listed = [*takewhile(lambda other: other.shape == weights.shape, inputs[1:])]
    experts = w[0] if len(w) == 3 else len(listed)
    elements, bits = w[-2] * w[-1], element_bits(weights.data_type) or 0
    expert_bytes = elements * bits / 8
    if is_packed(weights):
        elements *= _INT4_PER_INT32 if elements < x[1] * y[-1] else 1
        bits //= _INT4_PER_INT32
    elif not _other_side(w, x[1], 2 * _LARGEST_PADDING if _is_fractal(weights) else 0):
        return None
    return Work(
        2 * x[0] * elements,
        all_bytes - (experts - 1) * expert_bytes,
        most_bytes=all_bytes - max(experts - x[0], 0) * expert_bytes,
        basis=Basis.GROUPS,
        row_bytes=(tokens.bytes or 0) + (result.bytes or 0),
        pool_bits=bits,
    )


def projections(tokens: Tensor, weights: Tensors, moved_bytes: float) -> Work | None:
    """Returns the work of multiplying every token with each of these weights."""
    shape = tokens.shape or ()
    if len(shape) < 2 or not all(len(tensor.shape or ()) > 1 for tensor in weights):
        return None
    return Work(2 * math.prod(shape[:-1]) * sum(w.elements or 0 for w in weights), moved_bytes)


def mla_prolog(inputs: Tensors, outputs: Tensors, all_bytes: float) -> Work | None:
    """Returns the work of its four projections, without its caches, of which it uses little."""
    caches = {tensor.shape for tensor in inputs[5:] if len(tensor.shape or ()) == 4}
    untouched = sum(t.bytes or 0 for t in (*inputs[5:], *outputs) if t.shape in caches)
    return projections(inputs[0], inputs[1:5], all_bytes - untouched) if len(inputs) > 4 else None


def feed_forward(inputs: Tensors, all_bytes: float) -> Work | None:
    """Returns the work of a dense FFN, or None for one with experts."""
    is_dense = len(inputs) > 2 and all(len(_as_matrices(w)) == 2 for w in inputs[1:3])
    return projections(inputs[0], inputs[1:3], all_bytes) if is_dense else None


def _listed(inputs: Tensors, outputs: Tensors, all_bytes: float) -> Work | None:
    """Returns the work of a grouped product whose inputs, weights and results are lists."""
    count = len(outputs)
    if len(inputs) < 2 * count:
        return None
    depths = [*map(_depth, inputs[:count], inputs[count : 2 * count], outputs)]
    if not all(depths):
        return None
    sizes = (
        (result.elements or 0) * (depth or 0) for result, depth in zip(outputs, depths, strict=True)
    )
    return Work(2 * sum(sizes), all_bytes)


def _depth(left: Tensor, right: Tensor, result: Tensor) -> int | None:
    """The dimension that the product sums over."""
    slack = _LARGEST_PADDING if any(map(_is_fractal, (left, right, result))) else 0
    a, b, c = map(_as_matrices, (left, right, result))
    for own, other, side in ((a, b, c[-2]), (b, a, c[-1])):
        depth = _other_side(own, side, slack)
        if depth and _other_side(other, depth, slack):
            return depth
    return None


def _unpacked(tensor: Tensor) -> Tensor:
    if not (tensor.shape and is_packed(tensor)):
        return tensor
    shape = (*tensor.shape[:-1], tensor.shape[-1] * _INT4_PER_INT32)
    return replace(tensor, shape=shape, data_type="INT4")


def _is_fractal(tensor: Tensor) -> bool:
    return bool(_FRACTAL.search(tensor.format or "")) and len(tensor.shape or ()) >= 4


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


def _odd_line(*operands: Tensor) -> tuple[int, int] | None:
    """Returns the first unaligned last dimension of these operands and its alignment, or None."""
    for tensor in map(_unpacked, operands):
        size, bits = (tensor.shape or (0,))[-1], element_bits(tensor.data_type)
        line = 8 * LINE_BYTES // (bits or 1)
        if bits and is_worth_padding(size, line) and not _is_fractal(tensor):
            return size, line
    return None
