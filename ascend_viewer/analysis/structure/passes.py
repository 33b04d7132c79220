"""Which pass each layer belongs to, and its number in the model."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.structure.spine import Spine
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes, cumulative_count, group_rows


class Numbered(NamedTuple):
    layers: Frame
    """The layers, with `pass_row`, `is_recompute` and `layer` added."""
    passes: Frame
    """In the order of the spine. Layers that are computed again belong to their backward pass.

    first_layer, last_layer   rows of `layers`
    layer_count               without the recomputed ones
    step, is_backward
    number                    among its step's passes in that direction
    is_draft                  a short pass beside a whole one
    is_cut                    the capture begins or ends inside it
    """


def number_layers(spine: Spine, layers: Frame, steps: np.ndarray) -> Numbered:
    """Groups the layers into passes, and numbers them. `steps` has the step of each place."""
    starts_run = _with_first_recomputes(layers["starts_pass"], layers["is_backward"])
    runs = _runs(starts_run, layers["is_backward"])
    is_recompute = _recomputed_runs(spine, layers, runs)
    follows_backward = np.append(False, runs["is_backward"][:-1])
    anchors = layers["first_anchor"][runs["first"]]
    continues = is_recompute & follows_backward & ~changes(steps[anchors])
    continues[1:] |= is_recompute[:-1]
    run = np.cumsum(starts_run) - 1
    pass_row, is_recompute = (np.cumsum(~continues) - 1)[run], is_recompute[run]
    passes = _passes(spine, layers, pass_row, is_recompute, steps)
    done = cumulative_count(2 * pass_row + is_recompute)
    # Recomputed layers run forward, and take the numbers of the backward run that follows them.
    mirrored = 2 * runs["first"][run] + 2 * runs["length"][run] - 1 - np.arange(len(layers))
    done[is_recompute] = done[mirrored[is_recompute]]
    lowest, counts = passes["lowest"][pass_row], passes["layer_count"][pass_row]
    layer = lowest + np.where(passes["is_backward"][pass_row], counts - 1 - done, done)
    layers = layers.assign(pass_row=pass_row, is_recompute=is_recompute, layer=layer)
    return Numbered(layers, passes.without("lowest"))


def _runs(starts_run: np.ndarray, is_backward: np.ndarray) -> Frame:
    """Returns the runs: sequences of consecutive layers in one direction."""
    firsts = np.flatnonzero(starts_run)
    lengths = np.diff(firsts, append=len(starts_run))
    return Frame(first=firsts, length=lengths, is_backward=is_backward[firsts])


def _short_before_backward(runs: Frame) -> np.ndarray:
    """Returns a mask of the short forward runs directly before an equally long backward run."""
    length, is_backward = runs["length"], runs["is_backward"]
    found = np.zeros(len(runs), bool)
    found[:-1] = ~is_backward[:-1] & is_backward[1:] & (length[:-1] == length[1:])
    return found & (2 * length <= length[~is_backward].max(initial=0))


def _with_first_recomputes(starts_run: np.ndarray, is_backward: np.ndarray) -> np.ndarray:
    """Splits the first recomputed run off the forward pass before it.

    No seam separates the two, so they show as one forward pass that is too long.
    """
    runs = _runs(starts_run, is_backward)
    is_forward = ~runs["is_backward"] & ~_short_before_backward(runs)
    owner = np.cumsum(is_forward)
    backward_layers = np.bincount(owner, runs["length"] * runs["is_backward"])[owner]
    next_length = np.append(runs["length"][1:] * runs["is_backward"][1:], 0)
    recomputes = np.bincount(owner, ~is_forward & ~runs["is_backward"])[owner] > 0
    too_long = is_forward & recomputes & (next_length > 0)
    too_long &= runs["length"] == backward_layers + next_length
    starts_run = starts_run.copy()
    starts_run[(runs["first"] + runs["length"] - next_length)[too_long]] = True
    return starts_run


def _recomputed_runs(spine: Spine, layers: Frame, runs: Frame) -> np.ndarray:
    """Returns a mask of the runs that are recomputation.

    A draft layer is followed by its backward too, but it runs before the first gradient.
    """
    is_short = _short_before_backward(runs)
    previous = np.append(0, layers["last_anchor"])[runs["first"]]
    follows_gradient = spine.gradients.count(previous, layers["first_anchor"][runs["first"]]) > 0
    return is_short & (follows_gradient | np.append(is_short, [False, False])[2:])


def _passes(
    spine: Spine, layers: Frame, pass_row: np.ndarray, is_recompute: np.ndarray, steps: np.ndarray
) -> Frame:
    firsts = np.flatnonzero(changes(pass_row))
    lasts = np.append(firsts[1:], len(layers)) - 1
    counts = np.bincount(pass_row[~is_recompute])
    is_backward, anchors = layers["is_backward"][lasts], layers["first_anchor"][firsts]
    step, lane = steps[anchors], spine.lane[anchors]
    whole = _whole_length(counts)
    is_first, is_last = changes(lane), np.append(changes(lane)[1:], True)
    is_short = 2 * counts <= whole
    # A draft model runs after the main one, and backward before it.
    beside_whole = _has_neighbour(~is_short, step, is_backward)
    is_draft = is_short & beside_whole
    is_cut = (counts < whole - 1) & (is_first | is_last) & ~is_draft
    lacks_low_layers = is_cut & np.where(is_backward, is_last & ~is_first, is_first & ~is_last)
    by_time = np.argsort(spine.rows[anchors])
    number = np.empty(len(firsts), np.int64)
    number[by_time] = cumulative_count(group_rows(step, is_backward.view(np.uint8)).ids[by_time])
    return Frame(
        first_layer=firsts,
        last_layer=lasts,
        layer_count=counts,
        step=step,
        is_backward=is_backward,
        number=number,
        is_draft=is_draft,
        is_cut=is_cut,
        lowest=np.select([is_draft, lacks_low_layers], [whole, whole - counts], 0),
    )


def _whole_length(counts: np.ndarray) -> int:
    """Returns the length of a whole pass: the length whose passes hold the most layers in all."""
    held = np.bincount(counts, counts)
    return len(held) - 1 - int(held[::-1].argmax())


def _has_neighbour(is_long: np.ndarray, step: np.ndarray, is_backward: np.ndarray) -> np.ndarray:
    """Whether a long pass comes earlier in the same forward stretch, or later in a backward one."""
    stretch = np.cumsum(changes(step, is_backward)) - 1
    longs_so_far = np.cumsum(is_long)
    before = longs_so_far - (longs_so_far - is_long)[changes(stretch)][stretch]
    return np.where(is_backward, np.bincount(stretch, is_long)[stretch] > before, before > 0)
