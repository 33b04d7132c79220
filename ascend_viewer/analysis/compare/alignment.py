"""Which kernels of two sequences correspond, and which were fused, split or replaced."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ascend_viewer.analysis.structure.landmarks import Landmark
from ascend_viewer.i18n import N_

SAME, REPLACED, FUSED, SPLIT, NEW, GONE = (
    N_("same"), N_("replaced"), N_("fused"), N_("split"), N_("new"), N_("gone"),
)  # fmt: skip
MOST_KERNELS = 2000
"""The longest sequence that is aligned, since aligning takes quadratic time."""


class Kernel(NamedTuple):
    type: str
    role: int = Landmark.NONE
    shapes: str | None = None


class Band(NamedTuple):
    """Some kernels of the baseline and their counterparts in the candidate, by position."""

    before: list[int]
    after: list[int]
    change: str


def align(before: Sequence[Kernel], after: Sequence[Kernel], is_ring: bool = False) -> list[Band]:
    """Aligns two sequences by type, and what is left by role, in the baseline's order.

    A layer is aligned as a ring, since its last kernel may fuse with the next layer's first. Both
    rings are cut at a kernel that they share, so that no band is cut in two.
    """
    starts = _shared_start(before, after) if is_ring else (0, 0)
    old, new = (
        [*range(start, len(side)), *range(start)]
        for start, side in zip(starts, (before, after), strict=True)
    )
    bands = []
    for is_equal, left, right in _stretches(
        old, new, [k.type for k in before], [k.type for k in after]
    ):
        if is_equal:
            bands += [Band([i], [j], SAME) for i, j in zip(left, right, strict=True)]
        else:
            bands += _by_role(before, after, left, right)
    first = next((at for at, band in enumerate(bands) if 0 in band.before), 0) if starts[0] else 0
    return bands[first:] + bands[:first]


def _shared_start(before: Sequence[Kernel], after: Sequence[Kernel]) -> tuple[int, int]:
    """Returns where to cut both rings: at a shared attention kernel, else at the longest match."""
    types = [kernel.type for kernel in before], [kernel.type for kernel in after]
    for place, kernel in enumerate(before):
        if kernel.role == Landmark.ATTENTION and kernel.type in types[1]:
            return place, types[1].index(kernel.type)
    match = SequenceMatcher(None, *types, autojunk=False).find_longest_match()
    return match.a, match.b


def _stretches(
    old: list[int], new: list[int], old_keys: Sequence[object], new_keys: Sequence[object]
) -> Iterator[tuple[bool, list[int], list[int]]]:
    """Splits both lists of positions into stretches whose keys are equal, or are not."""
    keys = [old_keys[i] for i in old], [new_keys[j] for j in new]
    for tag, *edges in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
        yield tag == "equal", old[edges[0] : edges[1]], new[edges[2] : edges[3]]


def _by_role(
    before: Sequence[Kernel], after: Sequence[Kernel], old: list[int], new: list[int]
) -> list[Band]:
    if min(len(old), len(new)) <= 1:
        return _unmatched_bands(old, new)
    # Kernels without a role match by their shapes, or else not at all.
    keys = [
        [kernel.role or kernel.shapes or object() for kernel in side] for side in (before, after)
    ]
    bands: list[Band] = []
    for is_equal, left, right in _stretches(old, new, *keys):
        if is_equal:
            bands += [Band([i], [j], REPLACED) for i, j in zip(left, right, strict=True)]
        else:
            bands += _unmatched_bands(left, right)
    return _absorbed(bands, before, after)


def _unmatched_bands(old: list[int], new: list[int]) -> list[Band]:
    if not old or not new:
        return [Band([i], [], GONE) for i in old] + [Band([], [j], NEW) for j in new]
    if len(old) == len(new):
        return [Band([i], [j], REPLACED) for i, j in zip(old, new, strict=True)]
    change = FUSED if len(old) >= 2 * len(new) else SPLIT if len(new) >= 2 * len(old) else REPLACED
    return [Band(old, new, change)]


def _absorbed(bands: list[Band], before: Sequence[Kernel], after: Sequence[Kernel]) -> list[Band]:
    """Merges a removed or new kernel into a neighbour whose counterpart's name contains its own.

    So Add and RmsNorm together correspond to AddRmsNorm.
    """
    merged: list[Band] = []
    for band in bands:
        while merged and (joined := _joined(merged[-1], band, before, after)):
            band = joined
            merged.pop()
        merged.append(band)
    return merged


def _joined(
    first: Band, second: Band, before: Sequence[Kernel], after: Sequence[Kernel]
) -> Band | None:
    old, new = first.before + second.before, first.after + second.after
    for lone in (first, second):
        if lone.change == GONE and len(new) == 1:
            part, whole, change = before[lone.before[0]], after[new[0]], FUSED
        elif lone.change == NEW and len(old) == 1:
            part, whole, change = after[lone.after[0]], before[old[0]], SPLIT
        else:
            continue
        if len(old) + len(new) > 2 and part.type.lower() in whole.type.lower():
            return Band(old, new, change)
    return None
