"""The start of a large raw capture as a profile of its own, which takes a moment to read."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.progress import Runner
from ascend_viewer.model.sources import Source
from ascend_viewer.readers.reader import size_bytes
from ascend_viewer.store.importing import Importer, is_imported

LARGE_BYTES = 400 * 2**20
PREVIEW_BYTES = 64 * 2**20
_MARGIN = 2
_LARGEST_SHARE = 0.5


def preview_of(profile: Profile) -> Profile | None:
    """Its first rank's first steps, if reading all of them will take long."""
    if not profile.ranks or (source := _large_raw_source(rank := profile.ranks[0])) is None:
        return None
    rank = _leading(rank, source, PREVIEW_BYTES / size_bytes(source.files), profile.runner)
    # The other files would have to be read whole.
    sources = (s for s in rank.process.sources if s.is_raw or not s.provides)
    rank = Rank(
        replace(rank.process, sources=tuple(sources)), rank.device, Importer(profile.runner)
    )
    return replace(profile, ranks=[rank], notices=[Notice.of("preview")], graph_files=())


def as_far_as(profile: Profile, rank: Rank, step: int | None, time_ns: int | None) -> Profile:
    """The profile with this rank read only up to that step, or that time after its origin.

    Steps that are inferred depend on the whole capture, so only marked ones can end the reading.
    """
    if (source := _large_raw_source(rank)) is None:
        return profile
    share = PREVIEW_BYTES / size_bytes(source.files)
    while (
        share <= _LARGEST_SHARE
        and (part := _leading(rank, source, share, profile.runner)).operators
    ):
        read_ns, steps = int(part.operators["start_ns"][-1]) - part.origin_ns, steps_of(part)
        if step is None:
            needed = (time_ns or 0) / max(read_ns, 1)
        elif steps.is_marked:
            # The step after it must be whole too, since the operators of two steps may interleave.
            needed = (step + 1.5 - steps.numbers.min()) / max(int(np.ptp(steps.numbers)), 1)
        else:
            break
        if needed < 1 and (step is None or (steps.numbers > step).sum() > 1):
            notice = Notice.of("read-in-part", file=rank.process.path, time=f"{read_ns / 1e6:,.0f}")
            ranks = [part if other is rank else other for other in profile.ranks]
            return replace(profile, ranks=ranks, notices=[*profile.notices, notice])
        share *= max(needed, 1) * _MARGIN
    return profile


def _large_raw_source(rank: Rank) -> Source | None:
    """If it serves the operators, and has yet to be imported."""
    best = max(rank.sources, key=lambda source: source.provides.get("operators", -1), default=None)
    if best is None or best.kind != "raw" or size_bytes(best.files) < LARGE_BYTES:
        return None
    return None if is_imported(best, "operators") else best


def _leading(rank: Rank, source: Source, share: float, run: Runner) -> Rank:
    sources = (replace(s, share=share) if s is source else s for s in rank.process.sources)
    return Rank(replace(rank.process, sources=tuple(sources)), rank.device, Importer(run))
