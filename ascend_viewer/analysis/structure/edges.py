"""Where each layer starts and ends.

Inside a pass, a layer ends where the next begins. At the edge of a pass there is no such neighbour,
so the layer is taken to reach as far as similar layers inside a pass do.
"""

from collections.abc import Callable

import numpy as np

from ascend_viewer.analysis.structure.landmarks import Landmark
from ascend_viewer.analysis.structure.spine import Spine
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import changes, group_rows

_MOST_EXTRA_ROWS = 4

Usual = Callable[[np.ndarray], np.ndarray]
"""Maps a figure of each layer to its median over the similar layers whose edge is known."""


def with_edges(spine: Spine, layers: Frame) -> Frame:
    """Corrects each layer's `start`, and adds `end`, the place after its last, and `is_cut`."""
    first, last, is_backward = layers["first_anchor"], layers["last_anchor"], layers["is_backward"]
    same_pass = ~changes(layers["pass_row"])
    has_start = same_pass & ~changes(is_backward)
    has_end = np.append(has_start[1:], False)
    start, end = layers["start"].copy(), np.append(layers["start"][1:], len(spine))
    for own in (~is_backward, is_backward):
        copied = _copied_starts(spine, first, start, _usual(spine, layers, own & has_start))
        start = np.where(own & ~has_start, copied, start)
        copied = _copied_ends(spine, last, end, _usual(spine, layers, own & has_end))
        end = np.where(own & ~has_end, copied, end)
        # A backward layer fills the space between the recomputed layers on either side.
        follows = is_backward & same_pass & ~has_start
        precedes = is_backward & np.append(same_pass[1:], False) & ~has_end
        start[follows], end[precedes] = np.roll(end, 1)[follows], np.roll(start, -1)[precedes]
        has_start, has_end = has_start | follows, has_end | precedes
    lane_start, lane_end = spine.lane_bounds(first)
    start = np.clip(start, np.maximum(np.append(0, last[:-1] + 1), lane_start), first)
    end = np.clip(end, last + 1, np.minimum(np.append(start[1:], len(spine)), lane_end))
    at_edge = (start == lane_start) | (end == lane_end)
    length = _usual(spine, layers, ~at_edge & layers["is_whole"])(end - start)
    # A layer that the capture cut short may lack the anchors that show how far it reaches.
    lacks_start = (end - lane_start < length) & ((start == lane_start) | ~layers["is_whole"])
    lacks_end = (lane_end - start < length) & ((end == lane_end) | ~layers["is_whole"])
    lacks_start &= changes(spine.lane[first])
    lacks_end &= np.append(changes(spine.lane[first])[1:], True)
    start, end = np.where(lacks_start, lane_start, start), np.where(lacks_end, lane_end, end)
    return layers.assign(start=start, end=end, is_cut=lacks_start | lacks_end)


def _copied_starts(
    spine: Spine, anchors: np.ndarray, starts: np.ndarray, usual: Usual
) -> np.ndarray:
    """Returns starts as many norms or products before the anchor as in similar layers.

    If that does not fit, they lie as many kernels before it.
    """
    rows = usual(anchors - starts)
    copied = anchors - rows
    first_landmark = spine.landmark.take(starts, mode="clip")
    for landmark, places in ((Landmark.NORM, spine.norms), (Landmark.PRODUCT, spine.products)):
        found = places.before(anchors, usual(places.count(starts, anchors)))
        is_near = (found >= 0) & (np.abs(anchors - found - rows) <= _MOST_EXTRA_ROWS + rows // 2)
        begins_so = usual((first_landmark == landmark).astype(np.int64)) > 0
        copied = np.where(begins_so & is_near & (rows > 0), found, copied)
    return copied


def _copied_ends(spine: Spine, anchors: np.ndarray, ends: np.ndarray, usual: Usual) -> np.ndarray:
    """Returns ends as many kernels after the anchor as in similar layers.

    They never pass an extra norm, which would be the start of the head.
    """
    next_norm = spine.norms.after(anchors, usual(spine.norms.count(anchors, ends)) + 1)
    return np.minimum(anchors + usual(ends - anchors), next_norm)


def _usual(spine: Spine, layers: Frame, is_settled: np.ndarray) -> Usual:
    """Returns a `Usual`.

    Similar layers have as many blocks, and outer anchors of the same types.
    """
    types = (spine.type.codes[layers[name]] for name in ("first_anchor", "last_anchor"))
    like = group_rows(layers["block_count"], *types)

    def usual(values: np.ndarray) -> np.ndarray:
        medians = like.median(where_known(values, is_settled))
        of_all = np.median(values[is_settled]) if is_settled.any() else 0
        return np.where(known(medians), medians, of_all).astype(np.int64)[like.ids]

    return usual
