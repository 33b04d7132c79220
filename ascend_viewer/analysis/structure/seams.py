"""Where one pass through the layers ends and the next begins.

A *seam* is what runs between the last anchor of a layer and the first of the next. Its peers are
the seams between anchors of the same types. One that holds kernels which its peers lack is the
edge of a pass.
"""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.structure.landmarks import Landmark
from ascend_viewer.analysis.structure.spine import Spine
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.lists import distinct_lists, offsets_of, ranges_of
from ascend_viewer.columns.sorting import stable_order

_PEERS_EACH_SIDE = 4
_LEAST_UNMATCHED = 6


class Seams(NamedTuple):
    ends_pass: np.ndarray
    is_unusual: np.ndarray
    """It holds a kernel that the nearest peers lack."""


def judge_seams(spine: Spine, befores: np.ndarray, afters: np.ndarray) -> Seams:
    """Judges the seam between each anchor in `befores` and the one in `afters`."""
    if not len(befores):
        return Seams(np.zeros(0, bool), np.zeros(0, bool))
    codes = spine.type.codes
    peers = group_rows(codes[befores], codes[afters])
    order = stable_order(peers.ids)
    # Numbered so that peers are neighbours, and all other seams are out of reach.
    number = np.empty(len(order), np.int64)
    number[order] = np.arange(len(order)) + _PEERS_EACH_SIDE * peers.ids[order]
    seam, places = _rows_of_differing_seams(spine, befores + 1, afters - befores - 1, order)
    distance = _distance_to_own_type(codes[places], number[seam])
    is_unmatched, is_odd = distance > _PEERS_EACH_SIDE, distance > 1

    def count(mask: np.ndarray) -> np.ndarray:
        return np.bincount(seam[mask], minlength=len(befores))

    landmark = spine.landmark[places]
    leads_to_norm = spine.norms.after(places) < spine.products.after(places)
    is_marker = (landmark == Landmark.EMBEDDING) & (is_unmatched | is_odd & leads_to_norm)
    is_marker |= (landmark == Landmark.SAMPLING) & is_odd
    differs = (count(is_unmatched) >= _LEAST_UNMATCHED) | (count(is_marker) > 0)
    has_peers = peers.counts[peers.ids] > 1
    ends_pass = has_peers & differs | (count((landmark == Landmark.SEND_OR_RECEIVE) & is_odd) > 0)
    return Seams(
        ends_pass | _samples_a_token(spine, befores, afters), has_peers & (count(is_odd) > 0)
    )


def _rows_of_differing_seams(
    spine: Spine, starts: np.ndarray, lengths: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The seam and place of each row, without the seams that equal the peers on both sides."""
    members = spine.type.codes[ranges_of(starts, lengths)]
    is_new = changes(distinct_lists(members, offsets_of(lengths))[0][order])
    is_edge = is_new | np.append(is_new[1:], True)
    # The neighbours of an edge stay too, so that it has something to resemble.
    is_kept = np.convolve(is_edge, np.ones(3))[1:-1] > 0
    kept = order[is_kept]
    return np.repeat(kept, lengths[kept]), ranges_of(starts[kept], lengths[kept])


def _distance_to_own_type(codes: np.ndarray, seam: np.ndarray) -> np.ndarray:
    """Returns, for each kernel, how many seams away the nearest other one of its type is."""
    pairs = group_rows(codes, seam)
    gaps = np.diff(pairs.first(seam))
    far = _PEERS_EACH_SIDE + 1
    gaps[np.diff(pairs.first(codes)) != 0] = far
    return np.minimum(np.append(far, gaps), np.append(gaps, far))[pairs.ids]


def _samples_a_token(spine: Spine, befores: np.ndarray, afters: np.ndarray) -> np.ndarray:
    """Whether each seam has a norm, logits, sampling and an embedding, which always end a pass."""
    place = spine.products.after(spine.norms.after(befores))
    for landmark in (Landmark.SAMPLING, Landmark.EMBEDDING):
        place = spine.places(landmark).after(place)
    return spine.norms.after(place) < afters
