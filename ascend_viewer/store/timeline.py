"""A rank's timeline: built on the spot if small, else by a worker and mapped from the cache."""

from contextlib import suppress

from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.analysis.timeline.lanes import TABLES, Timeline
from ascend_viewer.analysis.timeline.tracks import has_many_streams
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.progress import Progress, Runner, run_here
from ascend_viewer.model.sources import Process, Reading
from ascend_viewer.store import cache

BIG_ROWS = 500_000
_FEW_OPERATORS = 50_000


def timeline_of(rank: Rank, run: Runner = run_here, merged: bool | None = None) -> Timeline:
    """Returns a rank's timeline, which means reading every source of the rank.

    `merged` puts all streams on one track. None does so where there are very many.
    """
    merges = has_many_streams(rank, "operators", "tasks") if merged is None else merged
    return rank.memo(Timeline).get(merges, lambda: _load(rank, run, merges))


def is_built(rank: Rank) -> bool:
    return any(merged in rank.memo(Timeline) for merged in (False, True))


def is_quick_to_get(rank: Rank) -> bool:
    """Whether the timeline exists, or is small enough to build just for the inspector."""
    return is_built(rank) or len(rank.operators) <= _FEW_OPERATORS


def _load(rank: Rank, run: Runner, merged: bool) -> Timeline:
    if sum(len(rank.table(name)) for name in set(TABLES.values())) < BIG_ROWS:
        return build_timeline(rank, merged=merged)
    key = cache.key_of(rank.sources, f"timeline of device {rank.device}, merged: {merged}")
    readings = cache.recall(key)
    if readings is None:
        run(rank.label, _build_into_cache, rank.process, rank.device, merged, key)
        readings = cache.recall(key)
    if readings is None:  # the cache cannot be written, which the import has already reported
        return build_timeline(rank, merged=merged)
    return Timeline(readings[0].tables, readings[0].notices)


def _build_into_cache(
    process: Process, device: int | None, merged: bool, key: str, progress: Progress
) -> None:
    from ascend_viewer.store.importing import Importer

    timeline = build_timeline(Rank(process, device, Importer()), progress, merged)
    with suppress(OSError):
        cache.remember(key, [Reading(timeline.frames, notices=timeline.notices)])
