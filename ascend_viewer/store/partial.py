"""A part of a large source as a profile of its own: a preview, or what a scope needs."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.choice import chosen_steps
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.sorting import is_sorted
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.sources import Source
from ascend_viewer.readers.registry import READERS
from ascend_viewer.store.importing import Importer, import_bytes, is_imported

LARGE_BYTES = 600 * 2**20
PREVIEW_BYTES = 96 * 2**20
"""Both are sizes during the import, which tell its time better than the files' sizes do."""
_MARGIN = 1.2
"""The safety factor on the estimate of where a scope lies, since a capture's pace varies."""
_LARGEST_SHARE = 0.7
"""Above this share of the bytes the whole capture is read, which later commands find cached."""
_DETAILS_SHARE = 0.5
"""About this much of a raw capture's bytes is tensors and counters."""


def preview_of(profile: Profile) -> Profile | None:
    """Returns a profile of the first rank's first steps, or None if reading all is quick."""
    if not profile.ranks or (source := _large_source(rank := profile.ranks[0])) is None:
        return None
    start = replace(source, share=PREVIEW_BYTES / import_bytes(source))
    # The other files would have to be read whole.
    sources = (start, *(other for other in rank.process.sources if not other.provides))
    rank = Rank(replace(rank.process, sources=sources), rank.device, Importer(profile.runner))
    return replace(profile, ranks=[rank], notices=[Notice.of("preview")], graph_files=())


class Bounds(NamedTuple):
    """The first and last step of a scope, or its times from the rank's origin."""

    first: float
    last: float
    are_steps: bool


def narrowed(
    profile: Profile, rank: Rank, bounds: Bounds, columns: frozenset[str] | None = None
) -> Profile:
    """The profile with this rank read only as far as a scope with these bounds needs.

    It reads a little, estimates from that where the scope lies, reads that much and checks.
    """
    if (source := _large_source(rank)) is None:
        return profile
    share, from_ns = PREVIEW_BYTES / import_bytes(source), 0
    while True:
        importer = Importer(profile.runner, columns)
        part = _with(rank, source, importer, share=share, details_from_ns=from_ns)
        if not part.operators or (span := _span_in(part, bounds)) is None:
            return profile
        read_ns = max(int(part.operators["start_ns"][-1]) - part.origin_ns, 1)
        first, last = (time_ns / read_ns for time_ns in span)
        if last < 1 or share >= 1:
            needed_ns = _first_launch_ns(part, part.origin_ns + int(span[0])) if from_ns else 0
            if from_ns <= needed_ns:
                break
            from_ns = needed_ns
            continue
        early_share = 0 if columns or not source.is_raw else min(share * first / _MARGIN**2, 1)
        from_ns = part.origin_ns + int(span[0] / _MARGIN) if early_share else 0
        share = min(share * last * _MARGIN, 1)
        if share - _DETAILS_SHARE * early_share > _LARGEST_SHARE:
            return profile
    if bounds.are_steps and not len(chosen_steps(part, (int(bounds.first), int(bounds.last)))):
        return profile  # so that the error lists every step
    notice = Notice.of("read-in-part", file=rank.process.path)
    ranks = [part if other is rank else other for other in profile.ranks]
    return replace(profile, ranks=ranks, notices=[*profile.notices, notice])


def _span_in(part: Rank, bounds: Bounds) -> tuple[float, float] | None:
    """The scope's times from the origin. Those of steps that are not read yet are estimates.

    Inferred steps depend on the whole capture, so only marked ones can end the reading.
    """
    if not bounds.are_steps:
        return max(bounds.first, 0), bounds.last
    steps = steps_of(part)
    if not steps.is_marked or not is_sorted(steps.numbers):
        return None
    starts_ns = steps.start_ns - part.origin_ns
    read_ns = int(part.operators["start_ns"][-1]) - part.origin_ns
    step_ns = max(read_ns - starts_ns[0], 1) / len(steps)

    def start_ns(step: float) -> float:
        if (place := np.searchsorted(steps.numbers, step)) < len(steps):
            return float(starts_ns[place])
        return read_ns + (step - steps.numbers[-1]) * step_ns

    # The step after the last must be whole too, since the operators of two steps may interleave.
    return start_ns(bounds.first), start_ns(bounds.last + 2)


def _first_launch_ns(part: Rank, start_ns: int) -> int:
    """The earliest launch of what runs from this time on. A graph's may be long before."""
    flows = part.table("flows")
    launched_ns = flows["from_ns"][(flows["to_ns"] >= start_ns) & known(flows["from_ns"])]
    return int(launched_ns.min(initial=start_ns))


def _large_source(rank: Rank) -> Source | None:
    """The source of the rank's operators, if it is large, divisible and not yet imported."""
    best = max(rank.sources, key=lambda source: source.operator_priority, default=None)
    if best is None or not READERS[best.kind].reads_in_part or import_bytes(best) < LARGE_BYTES:
        return None
    return None if is_imported(best, "operators") else best


def _with(rank: Rank, source: Source, importer: Importer, **limits: Any) -> Rank:
    sources = (replace(s, **limits) if s is source else s for s in rank.process.sources)
    return Rank(replace(rank.process, sources=tuple(sources)), rank.device, importer)
