"""A layer's kind: its blocks in forward order, such as `attention+moe`."""

import re

import numpy as np

from ascend_viewer.analysis.structure.blocks import BLOCKS, Block
from ascend_viewer.analysis.structure.spine import Spine
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.lists import distinct_lists, offsets_of, ranges_of
from ascend_viewer.columns.text import Text

_DIRECTION_IN_TYPE = re.compile(r"(?i)_?(grad|backward|bwd|fwd)")


def layer_kinds(spine: Spine, layers: Frame, blocks: Frame) -> Text:
    """Returns each layer's kind. Kinds that differ only in their attention also name its kernel."""
    counts = layers["block_count"]
    rows = ranges_of(layers["first_block"], counts)
    backward = np.repeat(layers["is_backward"], counts)
    rows = np.where(
        backward, np.repeat(2 * layers["first_block"] + counts - 1, counts) - rows, rows
    )
    ids, members, lengths = distinct_lists(blocks["block"][rows], offsets_of(counts))
    lists = np.split(members, np.cumsum(lengths)[:-1])
    kinds = Text.coded(ids, ["+".join(BLOCKS[block] for block in one) for one in lists])
    # Forward order puts attention first, and its first anchor runs last in a backward layer.
    first = rows[offsets_of(counts)[:-1]]
    anchors = np.where(
        layers["is_backward"], blocks["last_anchor"][first], blocks["first_anchor"][first]
    )
    attends = blocks["block"][first] == Block.ATTENTION
    attention = spine.type[anchors].only(attends).compact()
    attention = attention.map(lambda name: _DIRECTION_IN_TYPE.sub("", name))
    variants = group_rows(kinds, attention)
    is_named = _differs_within_a_pass(layers["pass_row"], kinds, variants)[kinds.codes]
    names = [
        f"{kinds[row]} ({attention[row]})" if is_named[row] and attends[row] else kinds[row]
        for row in map(int, variants.first_rows)
    ]
    return Text.coded(variants.ids, names)


def _differs_within_a_pass(pass_row: np.ndarray, kinds: Text, variants: Groups) -> np.ndarray:
    """Returns, for each code of `kinds`, whether one pass has several variants of it.

    Prefill and decode use different kernels too, but never within one pass.
    """
    groups = group_rows(pass_row, kinds)
    differs = groups.min(variants.ids) != groups.max(variants.ids)
    return np.bincount(groups.first(kinds.codes), differs, len(kinds.values)) > 0
