"""The phase, pass and block of every place of the spine."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.structure.blocks import Block
from ascend_viewer.analysis.structure.landmarks import Landmark
from ascend_viewer.analysis.structure.spine import Places, Spine
from ascend_viewer.analysis.structure.training import TrainingSigns
from ascend_viewer.columns.frame import UNKNOWN_32, Frame
from ascend_viewer.columns.grouping import changes, cumulative_count, group_rows
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.i18n import N_

PHASES = (
    N_("forward"),
    N_("backward"),
    N_("recompute"),
    N_("optimizer"),
    N_("prefill"),
    N_("decode"),
)
"""The names of the `Phase`s."""
BASES = (
    N_("layers"),
    N_("repeats"),
    N_("shapes"),
    N_("annotations"),
    N_("draft model"),
    N_("host events"),
    N_("gradient kernels"),
    N_("optimizer kernels"),
)
"""The names of the `Basis` values."""
NO_LABEL = -1


class Phase(IntEnum):
    FORWARD = 0
    BACKWARD = 1
    RECOMPUTE = 2
    OPTIMIZER = 3
    PREFILL = 4
    DECODE = 5


class Basis(IntEnum):
    """What a phase was inferred from."""

    LAYERS = 0
    REPEATS = 1
    SHAPES = 2
    ANNOTATIONS = 3
    DRAFT_MODEL = 4
    HOST_EVENTS = 5
    GRADIENT_KERNELS = 6
    OPTIMIZER_KERNELS = 7


def no_labels(count: int) -> Frame:
    """Returns labels for `count` places, with no phase, basis, block or pass yet."""
    labels = {name: np.full(count, NO_LABEL, np.int8) for name in ("phase", "basis", "block")}
    return Frame({**labels, "pass": np.full(count, UNKNOWN_32, np.int32)})


def label(labels: Frame, starts: np.ndarray, ends: np.ndarray, **values: np.ndarray | int) -> None:
    """Writes one value, or one for each span, into the spans' places of the named columns."""
    lengths = np.maximum(ends - starts, 0)
    places = ranges_of(starts, lengths)
    for name, value in values.items():
        column = labels[name.rstrip("_")]
        column[places] = (
            np.repeat(np.asarray(value, column.dtype), lengths) if np.ndim(value) else value
        )


def with_surroundings(
    spine: Spine, passes: Frame, steps: np.ndarray, signs: TrainingSigns
) -> Frame:
    """Adds to each pass, whose `start` and `end` are those of its layers, these places.

    lead        the first place that leads up to the layers
    tail        the place after the last that follows them
    update_end  from `tail` to here, the optimizer runs
    """
    start, end, is_backward = passes["start"], passes["end"], passes["is_backward"]
    stretch = np.cumsum(changes(steps, spine.lane))
    lead = np.maximum(np.searchsorted(stretch, stretch[start]), np.append(0, end[:-1]))
    tail = np.searchsorted(stretch, stretch[end - 1], "right")
    tail = np.minimum(tail, np.append(start[1:], len(spine)))
    shares_step = stretch[end[:-1] - 1] == stretch[start[1:]]
    cuts = np.where(
        is_backward[1:],
        _cuts_before_backward(spine, signs, end[:-1], start[1:], is_backward[:-1]),
        _cuts_before_forward(spine, signs, end[:-1], start[1:], is_backward[:-1]),
    )
    lead[1:][shares_step] = tail[:-1][shares_step] = cuts[shares_step]
    update = signs.optimizer_starts(end, tail, is_backward & np.append(~shares_step, True))
    update = np.where(np.append(shares_step & is_backward[1:], False), tail, update)
    # A capture may begin in the optimizer of the step before.
    lead[0] = np.maximum(lead[0], signs.optimizers.before(start[:1])[0] + 1)
    return passes.assign(lead=lead, tail=update, update_end=tail)


def _cuts_before_backward(
    spine: Spine,
    signs: TrainingSigns,
    starts: np.ndarray,
    ends: np.ndarray,
    was_backward: np.ndarray,
) -> np.ndarray:
    """Returns, within each span between two passes, where the backward pass after it begins."""
    transfer, seed = spine.places(Landmark.SEND_OR_RECEIVE).before(ends), signs.seeds.before(ends)
    return np.select(
        [~was_backward, transfer >= starts, seed >= starts],
        [signs.backward_starts(starts, ends), transfer + 1, seed],
        ends,
    )


def _cuts_before_forward(
    spine: Spine,
    signs: TrainingSigns,
    starts: np.ndarray,
    ends: np.ndarray,
    was_backward: np.ndarray,
) -> np.ndarray:
    """Returns, within each span between two passes, where the forward pass after it begins."""
    marker = spine.places(Landmark.SEND_OR_RECEIVE, Landmark.SAMPLING).before(ends)
    training = np.maximum(signs.optimizers.before(ends), signs.gradients.before(ends))
    logits = spine.products.after(starts - 1)
    has_head = ~was_backward & (logits < ends)
    last_own = np.maximum(np.where(has_head, logits, starts - 1), training)
    embedding = spine.places(Landmark.EMBEDDING).after(last_own)
    return np.select(
        [marker > last_own, embedding < ends, has_head & (training < starts)],
        [marker + 1, embedding, ends],
        last_own + 1,
    )


def label_passes(spine: Spine, passes: Frame, signs: TrainingSigns, names_blocks: bool) -> Frame:
    """Returns labels for the places in and around these passes, except the layers' blocks."""
    labels = no_labels(len(spine))
    lead, start, end, tail = (passes[name] for name in ("lead", "start", "end", "tail"))
    label(labels, lead, tail, phase=passes["phase"], basis=passes["basis"], pass_=passes["number"])
    basis = Basis.HOST_EVENTS if signs.has_host_events else Basis.OPTIMIZER_KERNELS
    label(labels, tail, passes["update_end"], phase=Phase.OPTIMIZER, basis=basis)
    if names_blocks:
        is_backward = passes["is_backward"]
        for starts, ends, is_top in ((lead, start, is_backward), (end, tail, ~is_backward)):
            # A pipeline stage without the logits has no head.
            is_head = is_top & (spine.products.count(starts, ends) > 0)
            lane_start, lane_end = spine.lane_bounds(start)
            is_cut = passes["is_cut"] & (
                starts == lane_start if starts is lead else ends == lane_end
            )
            is_cut &= spine.places(Landmark.EMBEDDING).count(starts, ends) == 0
            block = np.select([is_cut, is_head], [NO_LABEL, Block.HEAD], Block.INPUT)
            label(labels, starts, ends, block=block)
    return labels


def label_without_layers(spine: Spine, steps: np.ndarray, signs: TrainingSigns) -> Frame:
    """Returns labels for a rank without layers. Only training gets any phases."""
    labels = no_labels(len(spine))
    if not signs.gradients:
        return labels
    starts = np.flatnonzero(changes(steps))
    ends = np.append(starts[1:], len(spine))
    if signs.has_host_events:
        _label_by_host(
            labels, np.repeat(starts, ends - starts), np.repeat(ends, ends - starts), signs
        )
    else:
        _label_by_kernels(labels, spine, starts, ends, signs)
    phase = labels["phase"]
    firsts = np.flatnonzero(changes(steps, phase))
    numbers = cumulative_count(group_rows(steps[firsts], phase[firsts]).ids)
    numbers[~np.isin(phase[firsts], (Phase.FORWARD, Phase.BACKWARD))] = UNKNOWN_32
    label(labels, firsts, np.append(firsts[1:], len(spine)), pass_=numbers)
    return labels


def _label_by_host(
    labels: Frame, starts: np.ndarray, ends: np.ndarray, signs: TrainingSigns
) -> None:
    """Labels phases by what the host launched. `starts` and `ends` bound each place's step."""
    places = np.arange(len(starts))
    gradient, optimizer = signs.gradients.after(places - 1), signs.optimizers.after(places - 1)
    follows_gradient = signs.gradients.before(places) >= starts
    # A kernel whose launch was not recorded stays with its neighbours.
    is_amid = (signs.gradients.before(places) == places - 1) & (gradient == places + 1)
    labels["phase"][:] = np.select(
        [
            (gradient == places) | is_amid,
            (optimizer < np.minimum(gradient, ends)) & (follows_gradient | (optimizer == places)),
            gradient < ends,
        ],
        [Phase.BACKWARD, Phase.OPTIMIZER, Phase.FORWARD],
        NO_LABEL,
    )
    labels["basis"][labels["phase"] != NO_LABEL] = Basis.HOST_EVENTS


def _label_by_kernels(
    labels: Frame, spine: Spine, starts: np.ndarray, ends: np.ndarray, signs: TrainingSigns
) -> None:
    """Labels phases by kernel types, in the steps with one forward and one backward pass."""
    first, last = signs.gradients.after(starts - 1), signs.gradients.before(ends)
    is_forward_only = spine.are(Landmark.CONVOLUTION, Landmark.ATTENTION, Landmark.NORM)
    others = Places(is_forward_only & ~spine.is_gradient | spine.are(Landmark.OPTIMIZER))
    backward = signs.backward_starts(starts, ends)
    # A benchmark of one gradient kernel is no training.
    has_model = spine.places(Landmark.PRODUCT, Landmark.CONVOLUTION).count(starts, backward) > 0
    is_plain = (first < last) & (others.count(first, last) == 0) & has_model
    starts, backward, ends = starts[is_plain], backward[is_plain], ends[is_plain]
    update = signs.optimizer_starts(backward, ends, np.ones(len(ends), bool))
    label(labels, starts, backward, phase=Phase.FORWARD, basis=Basis.GRADIENT_KERNELS)
    label(labels, backward, update, phase=Phase.BACKWARD, basis=Basis.GRADIENT_KERNELS)
    label(labels, update, ends, phase=Phase.OPTIMIZER, basis=Basis.OPTIMIZER_KERNELS)
