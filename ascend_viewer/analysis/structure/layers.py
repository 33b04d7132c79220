"""Layers from blocks, and the passes that they form. Nothing here needs the steps."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.structure.blocks import Block, find_blocks
from ascend_viewer.analysis.structure.seams import judge_seams
from ascend_viewer.analysis.structure.spine import Spine, spine_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups, changes, group_rows
from ascend_viewer.model.profile import Rank, per_rank

_MOST_BLOCKS = 4
_LEAST_REGULAR_SHARE = 0.6
_NEIGHBOURS = 4
_AROUND_ATTENTION = np.arange(-2, 4)


class FoundLayers(NamedTuple):
    layers: Frame
    """In the order of the spine:

    first_block, block_count     its rows of `blocks`
    first_anchor, last_anchor    places
    start                        its first place, where the layer before is of the same pass
    is_backward
    is_whole                     it has both attention and a feed-forward block
    starts_pass
    follows_odd_seam             a kernel runs before it that similar layers lack
    """
    blocks: Frame
    recomputed: np.ndarray


@per_rank
def layers_by_landmarks(rank: Rank) -> FoundLayers | None:
    """Returns the layers, or None unless the landmarks line up as a transformer's do."""
    spine = spine_of(rank)
    blocks, recomputed = find_blocks(spine)
    if not (blocks["block"] == Block.ATTENTION).any():
        return None
    layers = _with_passes(spine, _layers_of(spine, blocks))
    is_regular = layers["is_whole"] & (layers["block_count"] <= _MOST_BLOCKS)
    is_regular &= _has_similar_layer(spine, layers)
    has_a_pair = (is_regular[1:] & is_regular[:-1] & ~layers["starts_pass"][1:]).any()
    if has_a_pair and is_regular.mean() >= _LEAST_REGULAR_SHARE:
        return FoundLayers(layers, blocks, recomputed)
    return None


def _has_similar_layer(spine: Spine, layers: Frame) -> np.ndarray:
    """Whether another layer has the same kernels around its attention."""
    attention = np.where(layers["is_backward"], layers["last_anchor"], layers["first_anchor"])
    around = spine.type.codes.take(attention[:, None] + _AROUND_ATTENTION, mode="clip")
    twins = group_rows(*np.sort(around).T)
    return twins.counts[twins.ids] > 1


def _layers_of(spine: Spine, blocks: Frame) -> Frame:
    attends, is_backward = blocks["block"] == Block.ATTENTION, blocks["is_backward"]
    is_turn = changes(is_backward, spine.lane[blocks["first_anchor"]])
    # Forward, a layer starts with attention. Backward, it ends with it.
    is_first = is_turn | changes(attends) & (attends != is_backward)
    is_doubled = ~is_turn & ~changes(attends) & blocks["follows_norm"]
    is_first |= _is_rare(is_doubled, np.cumsum(is_first) - 1)
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(blocks))
    attentions = np.add.reduceat(attends.astype(np.int64), firsts)
    return (
        blocks.select("first_anchor", "start", "is_backward")
        .take(firsts)
        .assign(
            first_block=firsts,
            block_count=counts,
            last_anchor=blocks["last_anchor"][firsts + counts - 1],
            attends=attentions > 0,
            is_whole=(attentions > 0) & (attentions < counts),
        )
    )


def _is_rare(is_doubled: np.ndarray, layer: np.ndarray) -> np.ndarray:
    """Returns a mask of the doubled blocks that really start a new layer.

    If a layer has two blocks of one kind where its neighbours have one, the anchor between them was
    lost from the list.
    """
    has_double = np.bincount(layer, is_doubled) > 0

    def nearby(values: np.ndarray) -> np.ndarray:
        return np.convolve(values, np.ones(2 * _NEIGHBOURS + 1))[_NEIGHBOURS:-_NEIGHBOURS]

    doubles, layers = nearby(has_double), nearby(np.ones(len(has_double)))
    return is_doubled & ((doubles <= 2) & (3 * doubles <= layers))[layer]


def _with_passes(spine: Spine, layers: Frame) -> Frame:
    seams = judge_seams(spine, layers["last_anchor"][:-1], layers["first_anchor"][1:])
    starts_pass = changes(layers["is_backward"], spine.lane[layers["first_anchor"]])
    starts_pass[1:] |= seams.ends_pass
    layers = layers.assign(follows_odd_seam=np.append(True, seams.is_unusual))
    # An MLP at either end of a pass belongs to the embedding or the head, or to a cut layer.
    passes = np.cumsum(starts_pass) - 1
    index, attends = np.arange(len(layers)), layers["attends"]
    attending = Groups.numbered(passes[attends], passes[-1] + 1)
    first, last = attending.min(index[attends]), attending.max(index[attends])
    is_kept = (attending.counts > 0)[passes] & (index >= first[passes]) & (index <= last[passes])
    return layers.take(is_kept).assign(starts_pass=changes(passes[is_kept]))
