"""Finds attention, MLP and MoE blocks around their anchors: the kernels that only they have."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.structure.landmarks import Landmark, is_one_of
from ascend_viewer.analysis.structure.spine import Places, Spine
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes
from ascend_viewer.i18n import N_

BLOCKS = (N_("attention"), N_("mlp"), N_("moe"), N_("input"), N_("head"), N_("communication"))
"""The names of the `Block`s."""

_SOFTMAX_REACH = 8
_ADDITION = r"(?i)^add(v\d)?$"
_INCLUDE_PRODUCTS = (Landmark.MOE, Landmark.FFN)
"""These kernels do their block's matrix products themselves."""


class Block(IntEnum):
    ATTENTION = 0
    MLP = 1
    MOE = 2
    INPUT = 3
    HEAD = 4
    COMMUNICATION = 5


class FoundBlocks(NamedTuple):
    blocks: Frame
    """`block`, `is_backward`, and the places `first_anchor`, `last_anchor` and `start`.

    `start` holds only where the block before belongs to the same pass. `follows_norm` says that a
    norm lies between the two.
    """
    recomputed: np.ndarray
    """The places of single forward kernels that run again inside a backward layer."""


def find_blocks(spine: Spine) -> FoundBlocks:
    anchors = _anchors(spine)
    block = _blocks_of_anchors(spine, anchors)
    is_backward = _directions(spine, anchors)
    is_lone = _lone_forward_anchors(block, is_backward)
    is_recomputed = is_lone & (block != Block.MOE)
    recomputed = anchors[is_recomputed]
    anchors, block = anchors[~is_recomputed], block[~is_recomputed]
    is_backward = (is_backward | is_lone)[~is_recomputed]
    follows_norm = np.zeros(len(anchors), bool)
    follows_norm[1:] = spine.norms.after(_projections(spine, anchors[:-1])) < anchors[1:]
    firsts = np.flatnonzero(changes(block, is_backward, spine.lane[anchors]) | follows_norm)
    first_anchor, is_backward = anchors[firsts], is_backward[firsts]
    last_anchor = np.append(anchors[firsts[1:] - 1], anchors[-1:])
    start = first_anchor.copy()
    between = spine, last_anchor[:-1], first_anchor[1:]
    start[1:] = np.where(is_backward[1:], _backward_starts(*between), _forward_starts(*between))
    blocks = Frame(
        block=block[firsts],
        is_backward=is_backward,
        first_anchor=first_anchor,
        last_anchor=last_anchor,
        start=start,
        follows_norm=follows_norm[firsts],
    )
    return FoundBlocks(blocks, recomputed)


def _anchors(spine: Spine) -> np.ndarray:
    is_anchor = spine.are(Landmark.ATTENTION, *_INCLUDE_PRODUCTS)
    is_anchor[_attention_softmaxes(spine)] = True
    # An activation without a product of its own on either side gates attention or the experts.
    others, activations = Places(is_anchor), spine.places(Landmark.ACTIVATION).all
    has_products = spine.products.before(activations) > others.before(activations)
    has_products &= spine.products.after(activations) < others.after(activations)
    is_anchor[activations[has_products]] = True
    return np.flatnonzero(is_anchor)


def _attention_softmaxes(spine: Spine) -> np.ndarray:
    """Returns the softmaxes that lie between two products, as in unfused attention.

    Those of a router or a sampler are followed by a choice instead.
    """
    softmaxes = spine.places(Landmark.SOFTMAX).all
    before, after = spine.products.before(softmaxes), spine.products.after(softmaxes)
    choices = spine.places(Landmark.SAMPLING, Landmark.MOE, Landmark.EMBEDDING)
    is_close = (softmaxes - before <= _SOFTMAX_REACH) & (after - softmaxes <= _SOFTMAX_REACH)
    is_close &= (before >= 0) & (after < len(spine))
    return softmaxes[is_close & (choices.count(before, after) == 0)]


def _blocks_of_anchors(spine: Spine, anchors: np.ndarray) -> np.ndarray:
    landmark = spine.landmark[anchors]
    block = np.full(len(anchors), Block.ATTENTION, np.int8)
    block[is_one_of(landmark, Landmark.ACTIVATION, Landmark.FFN)] = Block.MLP
    block[landmark == Landmark.MOE] = Block.MOE
    # A shared expert, or experts run one by one, between the routing and the combining.
    experts, edges = spine.places(Landmark.MOE), spine.places(Landmark.NORM, Landmark.ATTENTION)
    is_inside = experts.before(anchors) > edges.before(anchors)
    is_inside &= experts.after(anchors) < edges.after(anchors)
    block[is_inside & (block == Block.MLP)] = Block.MOE
    return block


def _directions(spine: Spine, anchors: np.ndarray) -> np.ndarray:
    """Returns whether each anchor runs backward.

    The experts' products have the same type in both directions, so their neighbours decide.
    """
    is_backward = spine.is_gradient[anchors]
    if not spine.gradients:
        return is_backward
    telling = Places(
        spine.is_gradient | spine.are(Landmark.NORM, Landmark.ATTENTION, Landmark.ACTIVATION)
    )
    before, after = telling.before(anchors), telling.after(anchors)
    is_before_nearer = (before >= 0) & (anchors - before <= after - anchors) | (after == len(spine))
    nearest = np.where(is_before_nearer, before, after)
    return is_backward | (spine.landmark[anchors] == Landmark.MOE) & spine.is_gradient[nearest]


def _lone_forward_anchors(block: np.ndarray, is_backward: np.ndarray) -> np.ndarray:
    """Returns a mask of the forward anchors that selective recomputation runs.

    They lie between backward anchors, and do not form a whole layer.
    """
    if not is_backward.any():
        return is_backward
    run = np.cumsum(changes(is_backward)) - 1
    attentions = np.bincount(run, block == Block.ATTENTION)
    is_whole = (attentions > 0) & (attentions < np.bincount(run))
    return ~is_backward & ~is_whole[run] & (run > 0) & (run < run[-1])


def _projections(spine: Spine, anchors: np.ndarray) -> np.ndarray:
    """Returns the place of the product that gives the result of each anchor's block."""
    includes_product = is_one_of(spine.landmark[anchors], *_INCLUDE_PRODUCTS)
    return np.where(includes_product, anchors, spine.products.after(anchors))


def _forward_starts(spine: Spine, previous: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Returns where each forward block starts.

    That is at its own norm or, without one, after the residual addition of the block before.
    """
    projection = np.minimum(_projections(spine, previous), anchors - 1)
    own_product = spine.products.before(anchors)
    limit = np.where(own_product > projection, own_product, anchors)
    first_norm = spine.norms.after(projection)
    own_norm = spine.norms.before(np.minimum(spine.products.after(first_norm), anchors))
    addition = Places(spine.type.matches(_ADDITION)).after(projection)
    return np.select(
        [first_norm < limit, addition < limit], [own_norm, addition + 1], projection + 1
    )


def _backward_starts(spine: Spine, previous: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Returns where each backward block starts.

    That is at the first product after the gradient of the norm that ends the block before.
    """
    includes_product = is_one_of(spine.landmark[anchors], *_INCLUDE_PRODUCTS)
    own_product = np.where(includes_product, anchors, spine.products.before(anchors))
    norm = spine.norms.before(own_product)
    # Without a norm: a projection's backward is two products, for its input and its weight.
    pair = np.where(includes_product, anchors, spine.products.before(anchors, 2))
    start = np.where(norm > previous, spine.products.after(norm), pair)
    return np.clip(start, previous + 1, anchors)
