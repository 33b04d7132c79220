"""Aligning inferred steps to the model's passes, so that a layer or a micro-batch is no step.

A *seam* is what runs between two passes through the layers. A step can begin only in a seam.
"""

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.analysis.structure.layers import layers_by_landmarks
from ascend_viewer.analysis.structure.spine import Places, spine_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.model.profile import Rank

_ONE_STEP = np.zeros(1, np.int64)
_FEWEST_LAYER_PRODUCTS = 3
_FEWEST_LAYER_NORMS = 2


def aligned_to_passes(rank: Rank, first_rows: np.ndarray) -> np.ndarray:
    """The first row of each step, given those that repetition suggests."""
    if not (passes := _passes(rank)):
        return _ONE_STEP if _look_like_layers(rank, first_rows) else first_rows
    seams = np.searchsorted(passes["first"], first_rows)
    splits_a_pass = (first_rows <= np.append(-1, passes["last"])[seams]).any()
    is_sound = len(first_rows) > 1 and not splits_a_pass and (np.diff(seams) > 0).all()
    if passes["is_backward"].any():
        if len(first_rows) > 1 and not is_sound:
            turns = np.flatnonzero(passes["is_backward"][:-1] & ~passes["is_backward"][1:]) + 1
            first_rows = np.append(0, _cuts_before(rank, passes, turns, Landmark.OPTIMIZER))
        return _after_updates(rank, first_rows)
    starts, is_sampled = _serving_starts(rank, passes)
    if is_sound and (not is_sampled or np.array_equal(seams[seams > 0], starts)):
        return first_rows
    cuts = _cuts_before(rank, passes, starts, Landmark.SAMPLING)
    # The rest of a pass that the capture began in is no step.
    is_partial = len(cuts) > 1 and starts[0] == 1 and passes["layers"][0] < passes["layers"][1]
    return cuts if is_partial else np.append(0, cuts)


def count_generating_passes(rank: Rank) -> int:
    """How many times a served model is seen to sample its tokens."""
    marks = landmarks_of(rank)
    if marks.is_gradient.any() or not (passes := _passes(rank)):
        return 0
    starts, is_sampled = _serving_starts(rank, passes)
    return (len(starts) + 1) * is_sampled


def _passes(rank: Rank) -> Frame:
    """Returns each pass's `first` and `last` row, in time order. Concurrent passes are one."""
    if (found := layers_by_landmarks(rank)) is None:
        return Frame()
    layers, rows = found.layers, spine_of(rank).rows
    firsts = np.flatnonzero(layers["starts_pass"])
    counts = np.diff(firsts, append=len(layers))
    passes = Frame(
        first=rows[layers["first_anchor"][firsts]],
        last=rows[layers["last_anchor"][firsts + counts - 1]],
        layers=counts,
        is_backward=layers["is_backward"][firsts],
    )
    passes = passes.take(np.argsort(passes["first"]))
    reach = np.maximum.accumulate(passes["last"])
    is_apart = np.append(True, passes["first"][1:] > reach[:-1])
    return passes.take(is_apart).assign(last=reach[np.append(is_apart[1:], True)])


def _serving_starts(rank: Rank, passes: Frame) -> tuple[np.ndarray, bool]:
    """The passes that begin a step, but for the first, and whether sampling tells them.

    A draft model's short pass stays with the pass before it, and an encoder's with the next.
    """
    sampling = Places(landmarks_of(rank).are(Landmark.SAMPLING))
    samples = np.append(0, np.cumsum(sampling.count(passes["last"][:-1], passes["first"][1:])))
    held = np.bincount(passes["layers"], passes["layers"])
    is_long = 2 * passes["layers"] > held.argmax()
    # A last pass that is longer than any draft, and never samples, was cut by the capture's end.
    is_unfinished = not sampling.count(passes["last"][-1:], np.array([len(rank.operators)]))[0]
    drafts = passes["layers"][1:-1][~is_long[1:-1]]
    is_long[-1] |= is_unfinished and passes["layers"][-1] > drafts.max(initial=1)
    long = np.union1d(0, np.flatnonzero(is_long))
    is_sampled = bool(samples[-1])
    return long[1:][np.diff(samples[long]) > 0] if is_sampled else long[1:], is_sampled


def _cuts_before(rank: Rank, passes: Frame, starts: np.ndarray, ending: Landmark) -> np.ndarray:
    """A row in the seam before each of these passes: after its `ending`, at the longest pause.

    Seams of one length are cut alike, so that one stray pause does not move a step's edge.
    """
    if not len(starts):
        return starts
    operators, lasts = rank.operators, passes["first"][starts]
    endings = Places(landmarks_of(rank).are(ending))
    firsts = np.maximum(passes["last"][starts - 1], endings.before(lasts)) + 1
    lengths = lasts - firsts + 1
    rows, seam = ranges_of(firsts, lengths), np.repeat(np.arange(len(starts)), lengths)
    pauses_ns = operators["start_ns"][rows] - np.maximum.accumulate(end_ns(operators))[rows - 1]
    alike = group_rows(lengths[seam], rows - firsts[seam])
    return rows[Groups.numbered(seam, len(starts)).argmax(alike.median(pauses_ns)[alike.ids])]


def _after_updates(rank: Rank, first_rows: np.ndarray) -> np.ndarray:
    """Joins each stretch without an optimizer, which is a micro-batch, to the step after it."""
    updates = Places(landmarks_of(rank).are(Landmark.OPTIMIZER))
    if not len(updates):
        return first_rows
    return first_rows[np.append(True, updates.count(first_rows[:-1], first_rows[1:]) > 0)]


def _look_like_layers(rank: Rank, first_rows: np.ndarray) -> bool:
    """Whether the repeats are layers with an unknown attention kernel.

    They are if they follow one embedding, and each has several norms and products.
    """
    if len(first_rows) < 2:
        return False
    marks = landmarks_of(rank)
    embeddings, products, norms, updates = (
        Places(marks.are(landmark))
        for landmark in (Landmark.EMBEDDING, Landmark.PRODUCT, Landmark.NORM, Landmark.OPTIMIZER)
    )

    def usual(places: Places) -> float:
        return float(np.median(places.count(first_rows[:-1], first_rows[1:])))

    has_embedding = embeddings.before(first_rows[:1])[0] >= 0 and not usual(embeddings)
    is_layer = usual(products) >= _FEWEST_LAYER_PRODUCTS and usual(norms) >= _FEWEST_LAYER_NORMS
    return bool(has_embedding and is_layer and not usual(updates))
