"""Stretches that repeat like layers, for models whose landmarks are unknown.

A kernel that runs once in a layer cuts the spine into stretches that resemble each other. Such
kernels are chosen on a sample, and then looked for everywhere.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.structure.landmarks import Landmark
from ascend_viewer.analysis.structure.spine import Places, Spine
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.lists import offsets_of, ranges_of
from ascend_viewer.model.profile import Rank

_LEAST_LIKENESS = 0.85
_FEWEST_ROWS = 6
_FEWEST_PRODUCTS = 3
_FEWEST_REPEATS = 3
_FEWEST_WITHOUT_SHAPES = 8
_EXPLAINED_SHARE = 0.8
_MOST_OVERLAP = 0.2
_LEAST_COVERAGE = 0.25
_CUBE_CORES = ("AI_CORE", "MIX_AIC")
# Limits on the search, which keep it fast.
_SAMPLE_ROWS = 20_000
_MOST_TYPES = 24
_MOST_STRIDE = 4
_MOST_CUTS = 4


class _Kernels(NamedTuple):
    types: np.ndarray
    keys: np.ndarray
    """Ids that are equal for kernels of one type with the same input shapes."""
    stretch: np.ndarray
    """Ids that are equal within one step and lane."""
    is_product: np.ndarray
    fewest_repeats: int

    def head(self, start: int) -> "_Kernels":
        part = slice(start, start + _SAMPLE_ROWS)
        columns = self.types[part], self.keys[part], self.stretch[part], self.is_product[part]
        return _Kernels(*columns, self.fewest_repeats)


class _Cut(NamedTuple):
    """A way to cut the spine: at every `stride`-th kernel of a `type`, `period` places apart."""

    type: int
    stride: int
    period: int
    covered: np.ndarray
    """A mask of the sample's places that its repeats cover."""


def find_repeats(rank: Rank, spine: Spine, steps: np.ndarray) -> Frame:
    """Returns the repeats' `start`, `end`, `is_backward` and `starts_pass`.

    `steps` has the step of each place.
    """
    kernels = _kernels(rank, spine, steps)
    found = Frame(start=np.zeros(0, int), end=np.zeros(0, int), starts_pass=np.zeros(0, bool))
    if kernels.is_product.sum() >= _FEWEST_PRODUCTS * _FEWEST_REPEATS:
        taken = np.zeros(len(spine) + 1, bool)
        middle = max(len(spine) - _SAMPLE_ROWS, 0) // 2
        for cut in _best_cuts(kernels.head(middle)):
            repeats = _cut_at(kernels, cut.type, cut.stride, cut.period)
            repeats = repeats.take(Places(taken).count(repeats["start"], repeats["end"]) == 0)
            taken[ranges_of(repeats["start"], repeats["end"] - repeats["start"])] = True
            found = Frame.concat([found, repeats])
        found = found.take(np.argsort(found["start"]))
        found = found.take(~_are_iterations(spine, found))
    starts_pass = found["starts_pass"].copy()
    starts_pass[:1] = True
    starts_pass[1:] |= found["start"][1:] != found["end"][:-1]
    is_backward = spine.gradients.count(found["start"], found["end"]) > 0
    return found.assign(is_backward=is_backward, starts_pass=starts_pass | changes(is_backward))


def _are_iterations(spine: Spine, repeats: Frame) -> np.ndarray:
    """A stretch that both finds gradients and applies them is a training step, not a layer."""
    spans = repeats["start"], repeats["end"]
    return (spine.gradients.count(*spans) > 0) & (
        spine.places(Landmark.OPTIMIZER).count(*spans) > 0
    )


def _kernels(rank: Rank, spine: Spine, steps: np.ndarray) -> _Kernels:
    shapes, cores = (rank.operators[name][spine.rows] for name in ("input_shapes", "core"))
    is_product = spine.are(Landmark.PRODUCT, Landmark.PROLOG, Landmark.MOE)
    # On chips with separate vector cores, a kernel of any name on the cube is a product.
    if not is_product.any() and cores.isin("AI_VECTOR_CORE").any():
        is_product = cores.isin(*_CUBE_CORES) & ~spine.are(Landmark.CONVOLUTION)
    return _Kernels(
        spine.type.codes,
        group_rows(spine.type, shapes).ids,
        np.cumsum(changes(steps, spine.lane)),
        is_product,
        _FEWEST_REPEATS if known(shapes).any() else _FEWEST_WITHOUT_SHAPES,
    )


def _best_cuts(sample: _Kernels) -> list[_Cut]:
    """Returns the cuts that cover most of the sample.

    A cut whose places shorter repeats cover too is left out, since it finds micro-batches.
    """
    cuts, chosen = list(_candidates(sample)), list[_Cut]()
    taken = np.zeros(len(sample.types), bool)
    for cut in sorted(cuts, key=lambda cut: (-cut.covered.sum(), cut.period)):
        shorter = [other.covered for other in cuts if 1.5 * other.period < cut.period]
        is_explained = shorter and np.any(shorter, axis=0)[cut.covered].mean() >= _EXPLAINED_SHARE
        if not is_explained and taken[cut.covered].mean() <= _MOST_OVERLAP:
            chosen.append(cut)
            taken |= cut.covered
    return chosen[:_MOST_CUTS] if taken.mean() >= _LEAST_COVERAGE else []


def _candidates(sample: _Kernels) -> Iterator[_Cut]:
    """Cuts at the types that recur at the most even distances."""
    groups = group_rows(sample.types)
    scored = []
    for code, places in zip(groups.first(sample.types), groups.rows(), strict=True):
        for stride in range(1, min(len(places) // sample.fewest_repeats, _MOST_STRIDE) + 1):
            distances = np.diff(places[::stride])
            is_even = (distances[1:] == distances[:-1]) & (distances[1:] >= _FEWEST_ROWS)
            if 2 * is_even.sum() >= len(is_even) > 0:
                period = int(np.bincount(distances[1:][is_even]).argmax())
                scored.append((stride, -period * np.sum(distances == period), int(code), period))
                break
    for stride, _covered, code, period in sorted(scored)[:_MOST_TYPES]:
        if repeats := _cut_at(sample, code, stride, period):
            covered = np.zeros(len(sample.types), bool)
            covered[ranges_of(repeats["start"], repeats["end"] - repeats["start"])] = True
            yield _Cut(code, stride, period, covered)


def _cut_at(kernels: _Kernels, type_code: int, stride: int, period: int) -> Frame:
    """Returns the repeats that one cut gives.

    They are similar stretches from one kernel of the type to the next, moved back to where the
    repetition begins.
    """
    anchors = np.flatnonzero(kernels.types == type_code)[::stride]
    starts, ends = anchors[:-1], anchors[1:]
    is_fit = np.abs(ends - starts - period) <= (1 - _LEAST_LIKENESS) * period
    is_fit &= kernels.stretch[starts] == kernels.stretch[ends]
    is_fit &= Places(kernels.is_product).count(starts, ends) >= _FEWEST_PRODUCTS
    is_linked = is_fit[:-1] & is_fit[1:] & _alike(kernels.keys, anchors)
    # A run of k links has k + 2 anchors. The stretch after the last is as long as the one before.
    edges = np.flatnonzero(np.diff(is_linked, prepend=False, append=False))
    firsts, counts = edges[::2], edges[1::2] - edges[::2] + 2
    is_long = counts >= kernels.fewest_repeats
    firsts, counts = firsts[is_long], counts[is_long]
    lead = _matching_rows_before(kernels, anchors[firsts], anchors[firsts + 1])
    start = anchors[ranges_of(firsts, counts)] - np.repeat(lead, counts)
    lasts = np.cumsum(counts) - 1
    end = np.append(start[1:], start[-1:])
    next_start = np.append(start, len(kernels.types))[lasts + 1]
    stretch_end = np.searchsorted(kernels.stretch, kernels.stretch[start[lasts]], "right")
    end[lasts] = np.minimum(
        2 * start[lasts] - start[lasts - 1], np.minimum(next_start, stretch_end)
    )
    # The last anchor may lie in what follows the layers.
    lengths = np.maximum(end[lasts] - start[lasts], 0)
    own, before = (kernels.types[ranges_of(start[at], lengths)] for at in (lasts, lasts - 1))
    shared = np.bincount(np.repeat(np.arange(len(lasts)), lengths), own == before, len(lasts))
    end[lasts[shared < _LEAST_LIKENESS * lengths]] = 0
    starts_pass = np.zeros(len(start), bool)
    starts_pass[offsets_of(counts)[:-1]] = True
    return Frame(start=start, end=end, starts_pass=starts_pass).take(end > start)


def _alike(keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Whether each stretch between the bounds shares most of its rows with the next."""
    lengths = np.diff(bounds)
    if len(lengths) < 2:
        return np.zeros(0, bool)
    stretch = np.repeat(np.arange(len(lengths)), lengths)
    keys = keys[bounds[0] : bounds[-1]]
    pairs = group_rows(keys, stretch)
    key, stretch, counts = pairs.first(keys), pairs.first(stretch), pairs.counts
    recurs = (key[1:] == key[:-1]) & (stretch[1:] == stretch[:-1] + 1)
    shared = np.minimum(counts[1:], counts[:-1])[recurs]
    shared = np.bincount(stretch[:-1][recurs], shared, len(lengths) - 1)
    return shared >= _LEAST_LIKENESS * np.maximum(lengths[1:], lengths[:-1])


def _matching_rows_before(kernels: _Kernels, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Counts the kernels before each `first` anchor that equal those before the `second`."""
    stretch_start = np.searchsorted(kernels.stretch, kernels.stretch[first])
    reach = np.minimum(second - first - 1, first - stretch_start)
    run, back = np.repeat(np.arange(len(first)), reach), ranges_of(np.ones_like(reach), reach)
    differs = kernels.keys[first[run] - back] != kernels.keys[second[run] - back]
    np.minimum.at(reach, run[differs], back[differs] - 1)
    return reach
