"""A model's sizes, from the shapes of one forward pass. A split size is this rank's part."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.kernels.work.attention import LARGEST_HEAD, MOST_HEADS, STATISTICS_WIDTH
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.analysis.structure.serving import Tensors, rows_of_first
from ascend_viewer.analysis.structure.spine import spine_of
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.tensors import Tensor, parse_tensors

Shape = tuple[int, ...]

_SMALLEST_VOCABULARY = 1000
_EXPERT_PRODUCT = "(?i)groupedmatmul"
_GATING = "(?i)gating"


class Size(NamedTuple):
    name: str
    value: int
    basis: str


class _Kernel(NamedTuple):
    inputs: Tensors
    outputs: Tensors

    def input(self, index: int) -> Shape:
        return _shape(self.inputs, index)

    def output(self, index: int = 0) -> Shape:
        return _shape(self.outputs, index)


def _shape(tensors: Tensors, index: int) -> Shape:
    """Returns a tensor's shape, or () if it is unknown or in a tiled format."""
    tensor = tensors[index] if index < len(tensors) else Tensor(None, None, None)
    is_plain = tensor.elements and "FRACTAL" not in (tensor.format or "")
    return tensor.shape or () if is_plain else ()


def _first(rank: Rank, rows: np.ndarray) -> _Kernel:
    """Returns the tensors of the first of these operators that has shapes, or none."""
    rows = rows[rank.operators["input_shapes"][rows].known]
    if not len(rows):
        return _Kernel((), ())
    cells = rank.operators.row(int(rows[0]))
    sides = (
        parse_tensors(*(cells[f"{side}_{part}"] for part in ("shapes", "types", "formats")))
        for side in ("input", "output")
    )
    return _Kernel(*sides)


def sizes_of_pass(rank: Rank, pass_row: int) -> Iterator[Size]:
    structure, spine = structure_of(rank), spine_of(rank)
    described = structure.passes.row(pass_row)
    part = slice(described["lead"], described["tail"])
    rows, types = spine.rows[part], spine.type[part]
    labels = structure.operators.select("block", "layer_row").take(rows)
    block, in_layer = labels["block"], labels["layer_row"] >= 0

    def first(mask: np.ndarray, *landmarks: Landmark) -> _Kernel:
        return _first(rank, rows[mask & spine.are(*landmarks)[part]])

    entry = first(in_layer, Landmark.NORM, Landmark.PRODUCT, Landmark.PROLOG)
    yield from _hidden_state(entry)
    tokens = rows_of_first(entry.inputs)
    attends = block.isin("attention")
    yield from _attention(first(attends, Landmark.ATTENTION), tokens) or _unfused_attention(
        first(attends, Landmark.SOFTMAX), _first(rank, _before_softmax(rank, part))
    )
    if activation := first(block.isin("mlp"), Landmark.ACTIVATION).output():
        yield Size("ffnSize", activation[-1], N_("the output of the activation"))
    weights = first(types.matches(_EXPERT_PRODUCT), Landmark.MOE).inputs[1:2]
    if weights and len(shape := weights[0].shape or ()) in (3, 5) and shape[0] > 0:
        yield Size("experts", shape[0], N_("the grouped weights on this rank"))
    gating = first(types.matches(_GATING), Landmark.MOE)
    if len(gating.output()) == 2 and len(gating.input(0)) == 2:
        yield Size("expertsPerToken", gating.output()[1], N_("the output of the gating"))
    head = rows[block.isin("head") & spine.are(Landmark.PRODUCT)[part]]
    widths = [logits[-1] for row in head[:4, None] if (logits := _first(rank, row).output())]
    if max(widths, default=0) >= _SMALLEST_VOCABULARY:
        yield Size("vocabulary", max(widths), N_("the head's product on this rank"))


def sizes_without_layers(rank: Rank) -> Iterator[Size]:
    """Yields the hidden size and the tokens for a list that ends within the first layer.

    They are read from the first norm, if its input is the output of an embedding.
    """
    marks = landmarks_of(rank)
    norms = np.flatnonzero(marks.are(Landmark.NORM) & ~marks.is_gradient)[:1]
    if len(norms) and marks.are(Landmark.ATTENTION)[norms[0] :].any():
        norm, lookups = _first(rank, norms), np.flatnonzero(marks.are(Landmark.EMBEDDING))
        tables = (_first(rank, row) for row in lookups[lookups < norms[0]][-8:, None])
        if any(table.output() and table.output() == norm.input(0) for table in tables):
            yield from _hidden_state(norm)


def _hidden_state(entry: _Kernel) -> Iterator[Size]:
    if entry.input(0) and (tokens := rows_of_first(entry.inputs)):
        basis = N_("the input of the first layer")
        yield Size("hiddenSize", entry.input(0)[-1], basis)
        yield Size("tokensPerPass", tokens, basis)


def _attention(kernel: _Kernel, tokens: int | None) -> list[Size]:
    query, key = kernel.input(0), kernel.input(1)
    if len(query) < 3:
        return []
    statistics = kernel.output()
    if len(statistics) == 4 and statistics[3] == STATISTICS_WIDTH:
        batch, heads, length = statistics[:3]
        size, rest = divmod(math.prod(query), batch * heads * length)
        basis = N_("attention's softmax statistics, query and key")
        found = [("heads", heads), ("headSize", size), ("sequenceLength", length)]
        # The key has the query's layout, so it differs only in its heads or its length.
        if key and key[:2].count(length) + key[2:3].count(length) >= 1:
            found.insert(2, ("kvHeads", heads * math.prod(key) // math.prod(query)))
        return [] if rest else [Size(name, value, basis) for name, value in found if value]
    # Packed and paged kernels take each token's heads: [tokens, heads, size].
    size = query[-1]
    heads, rest = divmod(math.prod(query[:-1]), tokens or 1)
    if not tokens or rest or not 1 < heads <= MOST_HEADS or size > LARGEST_HEAD:
        return []
    basis = N_("attention's query and key")
    found = [("heads", heads), ("headSize", size)]
    if kv_heads := _key_heads(key, query, heads):
        found.append(("kvHeads", kv_heads))
    return [Size(name, value, basis) for name, value in found]


def _key_heads(key: Shape, query: Shape, heads: int) -> int | None:
    """Returns the number of key heads, or None.

    The key has the query's layout, or is a paged cache: [blocks, block size, heads * size].
    """
    size = query[-1]
    if len(key) == 3:
        count = key[1] if key[2] == size and key[0] == query[0] else key[2] // size
    elif len(key) == 4 and key[3] == size:
        count = min(key[1:3])
    else:
        return None
    return count if count and heads % count == 0 else None


def _before_softmax(rank: Rank, part: slice) -> np.ndarray:
    """The row of the product of queries and keys, if the pass has a softmax."""
    spine = spine_of(rank)
    softmaxes = np.flatnonzero(spine.are(Landmark.SOFTMAX)[part])[:1] + part.start
    products = spine.products.before(softmaxes)
    return spine.rows[products[products >= 0]]


def _unfused_attention(softmax: _Kernel, scores: _Kernel) -> list[Size]:
    """The softmax runs over [batch, heads, queries, keys]."""
    shape, query = softmax.input(0), scores.input(0)
    if len(shape) != 4:
        return []
    basis = N_("attention's softmax and the product before it")
    found = [Size("heads", shape[1], basis), Size("sequenceLength", shape[3], basis)]
    if len(query) >= 3 and query[-2] == shape[2]:
        found.insert(1, Size("headSize", query[-1], basis))
    return found
