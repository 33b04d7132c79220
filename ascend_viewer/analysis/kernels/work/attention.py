"""The work of fused attention. Profiles record no layout, mask mode or sequence lengths."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ascend_viewer.analysis.kernels.work.estimate import Basis, Work
from ascend_viewer.analysis.kernels.work.tiles import ATTENTION_TILE, is_worth_padding
from ascend_viewer.model.tensors import Tensor, element_bits, plain_type

Shape = tuple[int, ...]
Tensors = Sequence[Tensor]

_BACKWARD_PRODUCTS = 5 / 2
_COMPRESSED_MASK = (2048, 2048)
"""Stands for a causal mask, or for a sliding window, at any sequence length."""
MOST_HEADS = 256
LARGEST_HEAD = 576
STATISTICS_WIDTH = 8
"""The last dimension of the softmax statistics that flash attention writes."""


class _Layout(NamedTuple):
    batch: int | None
    """None for packed sequences, where `queries` and `keys` are those of all together."""
    queries: int
    keys: int
    heads: int | None


def attention(kind: str, inputs: Tensors, outputs: Tensors, all_bytes: float) -> Work | None:
    if len(inputs) < 3 or any(len(tensor.shape or ()) < 3 for tensor in inputs[:3]):
        return None
    is_backward, is_training = kind.endswith("grad"), "flashattentionscore" in kind
    query, key = (tensor.shape or () for tensor in inputs[:2])
    extras = inputs[3:]
    table = next((t.shape for t in extras if _is_integer(t) and len(t.shape or ()) == 2), None)
    layouts = [] if table and not is_training else _layouts(query, key, is_training)
    if is_training:
        layouts = _with_statistics(layouts, extras if is_backward else outputs)
    masked = [one for one in layouts if _has_mask(extras, (one.queries, one.keys))]
    if not layouts:
        return None if is_training else _paged(inputs, outputs[0], table, all_bytes)
    works = [_unpaged(one, inputs, all_bytes, is_training) for one in masked or layouts]
    flops = {(work.flop, work.most_flop or work.flop) for work in works}
    work = works[0]
    if len(flops) > 1:
        known = [least for least, _most in flops]
        least = math.nan if any(map(math.isnan, known)) else min(known)
        basis = Basis.LENGTHS if math.isnan(least) else Basis.SEQUENCES
        work = Work(least, all_bytes, max(most for _least, most in flops), basis=basis)
    if "sparse" in kind:  # it attends to a chosen few of the keys
        work = replace(work, flop=math.nan, basis=Basis.LENGTHS)
    products = _BACKWARD_PRODUCTS if is_backward else 1
    return replace(work, flop=products * work.flop, most_flop=products * (work.most_flop or 0))


def _layouts(query: Shape, key: Shape, is_training: bool) -> list[_Layout]:
    """Every reading of the shapes in which the query heads divide among the key heads."""
    if len(query) != len(key):
        return []

    def has_heads(axis: int) -> bool:
        fits = query[axis] <= MOST_HEADS and query[axis] % key[axis] == 0
        return fits and query[-1] == key[-1] <= LARGEST_HEAD

    layouts = []
    if len(query) == 4 and query[0] == key[0]:
        for sequence, heads in ((2, 1), (1, 2)):
            if has_heads(heads):
                layouts.append(_Layout(query[0], query[sequence], key[sequence], query[heads]))
    elif len(query) == 3:
        if has_heads(1):
            layouts.append(_Layout(None, query[0], key[0], query[1]))
        for batch, sequence in ((0, 1), (1, 0))[: 1 + is_training]:
            if query[batch] == key[batch] and query[2] % key[2] == 0:
                layouts.append(_Layout(query[batch], query[sequence], key[sequence], None))
    if not is_training and layouts and layouts[0].batch is None:
        return layouts[:1]
    return layouts


def _with_statistics(layouts: list[_Layout], tensors: Tensors) -> list[_Layout]:
    """Keeps the layouts that fit the softmax statistics.

    Those are [batch, heads, queries, 8], or [tokens, heads, 8] for packed sequences.
    """
    for shape in (tensor.shape or () for tensor in tensors):
        if len(shape) == 4 and shape[3] == STATISTICS_WIDTH:
            batch, heads, queries = shape[:3]
            fitting = (one for one in layouts if (one.batch, one.queries) == (batch, queries))
            return [one._replace(heads=heads) for one in fitting if one.heads in (None, heads)][:1]
        if len(shape) == 3 and shape[2] == STATISTICS_WIDTH:
            return [one for one in layouts if one.batch is None]
    return layouts


def _unpaged(layout: _Layout, inputs: Tensors, all_bytes: float, is_training: bool) -> Work:
    query, key, value = (tensor.elements or 0 for tensor in inputs[:3])
    batch, queries, keys, heads = layout
    extras = inputs[3:]
    dense = 2 * query * (1 + value / key) * keys
    causal = dense * (1 - min(queries, keys) / max(queries, keys) / 2)
    if _has_mask(extras, (queries, keys)) and queries > 1:
        least, most, basis = causal, dense, Basis.MASK
    elif _has_mask(extras, _COMPRESSED_MASK):
        least, most, basis = causal, causal, Basis.CAUSAL
    else:
        least, most, basis = dense, dense, Basis.SHAPES
    lengths = [t.elements or 1 for t in extras if _is_integer(t) and len(t.shape or ()) == 1]
    if batch is None and max(lengths, default=0) != 1:
        # Sequences of equal length do the least work, and one long sequence the most.
        if lengths and queries == keys:
            return Work(least / max(lengths), all_bytes, most, basis=Basis.SEQUENCES)
        return Work(math.nan, all_bytes, most, basis=Basis.LENGTHS)
    if batch and not is_training and lengths and queries < keys:  # a cache that is partly filled
        return Work(math.nan, all_bytes, most, basis=Basis.LENGTHS)
    head_size = query // ((batch or 1) * queries * heads) if heads else 0
    sizes = (head_size, queries, keys) if is_training and batch else (head_size,)
    odd = ((size, ATTENTION_TILE) for size in sizes if is_worth_padding(size, ATTENTION_TILE))
    return Work(least, all_bytes, most, basis=basis, unaligned=next(odd, None))


def _paged(inputs: Tensors, result: Tensor, table: Shape | None, all_bytes: float) -> Work | None:
    """Returns the work of paged attention, whose keys lie in blocks that a block table lists."""
    query, key = (tensor.shape or () for tensor in inputs[:2])
    blocks = key[0]
    block_size = {3: key[1], 4: max(key[1:3]), 5: key[-2]}.get(len(key))
    if not block_size:
        return None
    shaped = ((tensor, tensor.shape or ()) for tensor in inputs[1:])
    pools = [tensor for tensor, shape in shaped if len(shape) == len(key) and shape[0] == blocks]
    rotary = [t for t in inputs[3:] if (t.shape or ())[:-1] == query[:-1] and t not in pools]
    widths = sum(tensor.elements or 0 for tensor in (inputs[0], *rotary, result))
    keys = min(table[1] if table else blocks, blocks) * block_size
    pool_bytes = sum(tensor.bytes or 0 for tensor in pools)
    listed = min(math.prod(table) / blocks, 1) if table else 1
    return Work(
        math.nan,
        all_bytes - pool_bytes,
        2 * widths * keys,
        all_bytes - (1 - listed) * pool_bytes,
        Basis.LENGTHS,
        pool_bits=element_bits(inputs[1].data_type) or math.nan,
    )


def _has_mask(extras: Tensors, size: Shape) -> bool:
    return any((tensor.shape or ())[-2:] == size for tensor in extras)


def _is_integer(tensor: Tensor) -> bool:
    return plain_type(tensor.data_type or "") in ("INT32", "INT64")
