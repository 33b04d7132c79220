"""Finds kernels that a fused operator could replace, and tables that every layer rebuilds."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.diagnosis.dataflow import Dataflow, PatternItem, dataflow_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.model.profile import Rank, per_rank

Members = tuple[np.ndarray, np.ndarray]
"""Places of the `Dataflow`, and for each the place of the anchor of its match."""


class Pattern(IntEnum):
    CROSS_ENTROPY = 0
    RMS_NORM = 1
    ROTARY = 2
    SWIGLU = 3
    ATTENTION = 4
    ADAM = 5
    LAYER_TABLE = 6


_PASSES = {
    Pattern.CROSS_ENTROPY: 2,
    Pattern.RMS_NORM: 2,
    Pattern.ROTARY: 2,
    Pattern.SWIGLU: 3,
    Pattern.ADAM: 7,
}
"""How often the fused operator has to read or write a tensor of the full size."""
_FEWEST_LAYERS = 3
_SMALL_BESIDE_THE_LOGITS = 0.1

_PRODUCT = ".*(MatMul|Gemm).*"
_BATCH_PRODUCT = "BatchMatMul"
_COPY = "Slice|StridedSlice|AsStrided|Split|SplitV|Transpose|TensorMove"
_ON_LOGITS = "Cast|LogSoftmax(Grad)?|NLLLossGrad"
_SPELLED_OUT = "ArgMaxWithValue|ReduceMax|Sub|Exp|ReduceSum|RealDiv|Div|Muls?"
_ON_SCORES = "Cast|Muls?|RealDiv|Div|Add|MaskedFill|Select|Maximum|Tanh|DropOutDoMask.*"
_BESIDE_SCORES = f"{_COPY}|BroadcastTo|Cast|TransData|MemSet|Fill|.*GenMask"
SAFE_SOFTMAX = "IsNegInf"
"""It follows the softmax where PyTorch's scaled_dot_product_attention has no fused kernel."""
_MOMENTS = "(Foreach)?(Muls?|Adds?|Axpy|Lerp)(Scalar|List)?"


def _optional(
    types: str, most: int = 1, size: float | None = 1, is_member: bool = True
) -> PatternItem:
    return PatternItem(types, size, 0, most, is_member)


_AROUND_SCORES = (
    _optional(_BESIDE_SCORES, 2, None, False),
    _optional(_ON_SCORES, 6),
    _optional(_BESIDE_SCORES, 4, None, False),
    PatternItem(_BATCH_PRODUCT, None, is_member=False),
)
_SEQUENCES = {
    Pattern.RMS_NORM: (
        "ReduceMean",
        (PatternItem("Pows?|Square|Mul"), _optional("Cast")),
        (
            *(
                PatternItem("Adds?", None),
                PatternItem("Rsqrt|Sqrt", None),
                PatternItem("Mul|RealDiv"),
            ),
            *(_optional("Cast"), _optional("Mul"), _optional("Cast")),
        ),
    ),
    Pattern.ROTARY: (
        "Neg",
        (_optional(_COPY, 3, None), _optional("Mul", size=2)),
        (
            _optional(_COPY, 2, None),
            PatternItem("Concat|Pack", 2),
            PatternItem("Mul", 2, most=2),
            PatternItem("Add", 2),
        ),
    ),
    Pattern.SWIGLU: (
        "Swish|Silu",
        (_optional(_COPY, 2, 2), PatternItem(_PRODUCT, None, is_member=False)),
        (_optional(_PRODUCT, 1, None, False), _optional(_COPY, 1, 2), PatternItem("Mul")),
    ),
    Pattern.ATTENTION: (
        "(Scaled)?(Masked)?Softmax(Grad)?",
        (_optional(_ON_SCORES, 6), *_AROUND_SCORES),
        (
            _optional(SAFE_SOFTMAX, 1),
            _optional("ReduceAll|Fill", 2, None),
            _optional(_ON_SCORES, 6),
            *_AROUND_SCORES,
        ),
    ),
    Pattern.ADAM: (
        "(Foreach)?Sqrt",
        (PatternItem("(Foreach)?Addcmul(Scalar|List)?"), _optional(_MOMENTS, 5)),
        (
            _optional("(Foreach)?(RealDiv|Div|Muls?|Adds?)(Scalar)?(List)?", 3),
            PatternItem(".*Addcdiv.*"),
        ),
    ),
}


@per_rank
def patterns_of(rank: Rank) -> Frame:
    """The kernels in a known pattern, by `row`. None is in two.

    pattern   a `Pattern`
    anchor    the row of the kernel by which its match was found
    wasted    the estimated share of its time that the remedy saves
    """
    flow, parts = dataflow_of(rank), []
    found = {Pattern.CROSS_ENTROPY: _cross_entropy(rank, flow)}
    found |= {pattern: flow.match(*items) for pattern, items in _SEQUENCES.items()}
    found[Pattern.RMS_NORM] = _without_layer_norms(flow, *found[Pattern.RMS_NORM])
    found[Pattern.LAYER_TABLE] = _layer_tables(rank, flow)
    for pattern, (places, anchors) in found.items():
        wasted = np.ones(len(places))
        if pattern in _PASSES:
            wasted = 1 - _fused_share(rank, flow, pattern, places, anchors)
        elif pattern is Pattern.LAYER_TABLE:
            wasted = _is_rebuilt(rank, flow, anchors).astype(float)
        codes = np.full(len(places), pattern, np.int8)
        parts.append(
            Frame(row=flow.rows[places], pattern=codes, anchor=flow.rows[anchors], wasted=wasted)
        )
    members = Frame.concat(parts)
    return members.take(np.unique(members["row"], return_index=True)[1])


def _cross_entropy(rank: Rank, flow: Dataflow) -> Members:
    """Finds the kernels that work on the logits between the head's MatMul and the next MatMul.

    The loss is either a LogSoftmax for NLLLoss, or spelled out as in Megatron: an Exp, a sum and
    its logarithm, and a look-up of the target.
    """
    if not flow.distinct_with_type("Log|NLLLoss").any():
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    stretch = np.cumsum(flow.has_type(_PRODUCT) | changes(flow.stream))

    def beside(types: str) -> np.ndarray:
        return (np.bincount(stretch, flow.has_type(types)) > 0)[stretch]

    is_anchor = (
        flow.has_type("Exp") & beside("Log") & beside("ReduceSum") & beside("Index|Gather.*")
    )
    is_anchor &= beside("ArgMaxWithValue|ReduceMax")
    anchors = np.flatnonzero(is_anchor | (flow.has_type("LogSoftmax") & beside("NLLLoss")))
    duration_ns = rank.operators["duration_ns"][flow.rows]
    anchors = anchors[np.argsort(duration_ns[anchors], kind="stable")]
    longest = np.full(stretch.max(initial=0) + 1, -1)
    longest[stretch[anchors]] = anchors
    has_type = flow.has_type(_ON_LOGITS) | (
        flow.has_type(_SPELLED_OUT) & is_anchor[longest[stretch]]
    )
    places = np.flatnonzero((longest[stretch] >= 0) & has_type)
    anchors = longest[stretch[places]]
    size = flow.column_at("size", anchors)
    is_long = duration_ns[places] > _SMALL_BESIDE_THE_LOGITS * duration_ns[anchors]
    is_on_logits = np.where(np.isnan(size), is_long, flow.column_at("size", places) == size)
    return places[is_on_logits], anchors[is_on_logits]


def _without_layer_norms(flow: Dataflow, places: np.ndarray, anchors: np.ndarray) -> Members:
    """Drops the RMSNorm matches that follow a subtraction of the mean, which are LayerNorms."""
    is_centred = flow.distinct_with_type("Sub")[flow.ids[(anchors - 2).clip(0)]]
    return places[~is_centred], anchors[~is_centred]


def _fused_share(
    rank: Rank, flow: Dataflow, pattern: Pattern, places: np.ndarray, anchors: np.ndarray
) -> np.ndarray:
    """Estimates, for each member, the fused operator's time as a share of its match's time.

    The fused operator is assumed to move its bytes, in the narrowest type seen, as fast as the
    match does, and to take no less than an average member. Without shapes, every two passes over
    the tensor are assumed to take as long as the slowest member.
    """
    matches = group_rows(anchors)
    duration_ns = rank.operators["duration_ns"][flow.rows[places]].clip(1)
    passes = np.full(matches.size, _PASSES[pattern])
    if pattern is Pattern.CROSS_ENTROPY:  # the backward pass scales the gradient
        passes[matches.ids[flow.distinct_with_type("Muls?|.*Grad")[flow.ids[places]]]] *= 2
    size = flow.column_at("size", anchors) * (2 if pattern is Pattern.ROTARY else 1)
    tensor_bytes = np.full(matches.size, np.nan)
    is_full = flow.column_at("output", places) == size
    np.fmin.at(tensor_bytes, matches.ids[is_full], flow.column_at("output_bytes", places[is_full]))
    share = (
        passes
        * tensor_bytes
        / np.bincount(matches.ids, flow.column_at("bytes", places), matches.size)
    )
    by_time = passes / 2 * matches.max(duration_ns) / matches.sum(duration_ns)
    return np.where(np.isnan(share), by_time, share).clip(1 / matches.counts, 1)[matches.ids]


def _layer_tables(rank: Rank, flow: Dataflow) -> Members:
    """Finds cosines, sines and masks that most layers of a pass compute with the same shape.

    The casts and scalings that follow them are members too.
    """
    is_mask = flow.has_type("Tri[lu]") & np.roll(flow.has_type("OnesLike|Fills?"), 1)
    anchors = np.flatnonzero(flow.has_type("Cos|Sin") | is_mask | np.roll(is_mask, -1))
    structure = structure_of(rank)
    if structure.method != "landmarks":
        return anchors[:0], anchors[:0]
    anchors = anchors[structure.operators["layer_row"][flow.rows[anchors]] >= 0]
    layer = structure.operators["layer_row"][flow.rows[anchors]]
    passes = structure.layers["pass_row"][layer]
    tables = group_rows(passes, flow.ids[anchors])
    in_layers = tables.ids[group_rows(tables.ids, layer).first_rows]
    counts = np.bincount(in_layers, minlength=tables.size)[tables.ids]
    is_common = 2 * counts > structure.passes["layer_count"][passes]
    anchors = reached = anchors[is_common & (counts >= _FEWEST_LAYERS)]
    places, owners = [anchors], [anchors]
    # With a second tensor, a kernel applies the table and is no longer part of it.
    finishes = flow.distinct_with_type("Cast|Muls?|LogicalNot") & ~(flow.distinct["input_1"] > 1)
    while len(reached := reached[reached + 1 < len(flow)] + 1):
        fits = finishes[flow.ids[reached]] & flow.is_fed[reached]
        reached = reached[fits]
        places.append(reached)
        owners.append(reached - len(owners))
    return np.concatenate(places), np.concatenate(owners)


def _is_rebuilt(rank: Rank, flow: Dataflow, anchors: np.ndarray) -> np.ndarray:
    """Returns a mask of the anchors that repeat a table which was built earlier in their pass."""
    structure = structure_of(rank)
    passes = structure.layers["pass_row"][structure.operators["layer_row"][flow.rows[anchors]]]
    tables = group_rows(passes, flow.ids[anchors])
    return anchors != tables.min(anchors)[tables.ids]
