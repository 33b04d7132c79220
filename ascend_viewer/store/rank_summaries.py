"""A summary of every rank in a scope, without loading the ranks of a large job here."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from ascend_viewer.analysis.communication import Job, Summary, summary_of
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.model.memo import Memo
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Process
from ascend_viewer.model.stopping import stop_if_cancelled, stop_if_superseded
from ascend_viewer.readers.reader import size_bytes
from ascend_viewer.store.importing import Importer
from ascend_viewer.store.results import stored

FEW_RANKS = 8
"""Up to this many are loaded in this process, where they stay for the other tables."""

LARGE_RANK_BYTES = 400 * 2**20
_NARROWINGS_KEPT = 4
_JOBS_KEPT = 2
_HEARTBEAT_S = 0.2


class _Narrowing(NamedTuple):
    """What a summary depends on. The step is left out: `in_steps_of` applies it later."""

    filters: tuple[tuple[str, Any], ...]
    cluster: str | None
    """Part of the key, since files that its workers could not see may be readable elsewhere."""

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(tuple(scope.without("step").filters.items()), scope.cluster)

    @property
    def is_whole(self) -> bool:
        return not self.filters


def summaries_of(scope: Scope, progress: Progress = no_progress) -> list[Summary]:
    """Returns a summary for each of `scope.ranks`. An unreadable rank's holds only notices.

    `progress` is called at least between ranks; raising `Cancelled` from it stops the work, and
    what was finished is kept. Raises `ProfileError` if the scope's cluster cannot be used.
    """
    narrowing, ranks = _Narrowing.of(scope), scope.ranks
    store = _store_of(scope.profile)
    with _one_at_a_time(store.lock, progress):
        remembered = store.summaries.setdefault(narrowing, {})
        for old in [key for key in store.summaries if not key.is_whole][:-_NARROWINGS_KEPT]:
            del store.summaries[old]
        missing = [rank for rank in ranks if rank not in remembered]
        done = len(ranks) - len(missing)

        def heartbeat() -> None:
            stop_if_cancelled()
            stop_if_superseded()  # finished ranks are kept, so a newer scope loses little
            progress(done / len(ranks))

        for rank, summary in _summarise(missing, narrowing, scope, heartbeat):
            remembered[rank] = summary
            done += 1
        return [remembered[rank].in_steps_of(scope) for rank in ranks]


def job_of(scope: Scope) -> Job:
    """The scope's ranks side by side, in the order of `scope.ranks`. This reads them all."""
    summaries = summaries_of(scope)
    chooses_steps = None if scope.step is None else scope.rank
    key = (scope.ranks, chooses_steps, scope.cluster, *scope.filters.items())
    return _store_of(scope.profile).jobs.get(key, lambda: Job(summaries))


def are_summaries_ready(scope: Scope) -> bool:
    """Whether `summaries_of` would return at once."""
    if _Store not in scope.profile.memo:
        return False
    remembered = _store_of(scope.profile).summaries.get(_Narrowing.of(scope), {})
    return all(rank in remembered for rank in scope.ranks)


@dataclass
class _Store:
    lock: threading.Lock = field(default_factory=threading.Lock)
    summaries: dict[_Narrowing, dict[Rank, Summary]] = field(default_factory=dict)
    jobs: Memo = field(default_factory=lambda: Memo(_JOBS_KEPT))


def _store_of(profile: Profile) -> _Store:
    return profile.memo.get(_Store, _Store)


@contextmanager
def _one_at_a_time(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """Holds the lock, so that a second caller waits for the results instead of reading again."""
    while not lock.acquire(timeout=_HEARTBEAT_S):
        stop_if_superseded()
        progress(0)
    try:
        yield
    finally:
        lock.release()


def _summarise(
    ranks: Sequence[Rank], narrowing: _Narrowing, scope: Scope, heartbeat: Callable[[], None]
) -> Iterator[tuple[Rank, Summary]]:
    is_worth_workers = len(scope.ranks) > 1 if scope.cluster else len(ranks) > FEW_RANKS
    away = []
    for rank in ranks:
        if is_worth_workers and _files_of(rank):
            away.append(rank)
        else:
            heartbeat()
            # A large rank that is not in view is read through a copy, which goes again.
            is_kept = rank is scope.rank or size_bytes(_files_of(rank)) < LARGE_RANK_BYTES
            importer = Importer(scope.profile.runner)
            own = rank if is_kept else Rank(rank.process, rank.device, importer)
            whole = Scope.of_rank(own, **dict(narrowing.filters))
            yield rank, stored("summary", whole, partial(_summary_here, own, narrowing))
    if not away:
        return
    from ascend_viewer.jobs.executors import run_batches

    heartbeat()
    job = partial(_summary_in_worker, narrowing)
    items = [(rank.process, rank.device) for rank in away]
    for place, summary in run_batches(job, items, scope.cluster, heartbeat):
        rank = away[place]
        if summary is None:
            notice = Notice.of("rank-killed-worker", file=rank.process.path)
            summary = Summary(rank.rank_id, rank.device, notices=(notice,))
        yield rank, summary


def _files_of(rank: Rank) -> list[Path]:
    return [file for source in rank.sources for file in source.files]


def _summary_here(rank: Rank, narrowing: _Narrowing) -> Summary:
    scope = Scope.of_rank(rank, **dict(narrowing.filters))
    summary = summary_of(scope, _transfers_of(rank, narrowing))
    if narrowing.is_whole and summary.times.total_ns is None and not summary.notices:
        return replace(summary, notices=(Notice.of("rank-without-times", file=rank.process.path),))
    return summary


def _transfers_of(rank: Rank, narrowing: _Narrowing) -> Frame:
    """Returns a rank's transfers, from the export's small file of link totals if those will do."""
    totals = [s for s in rank.sources if "transfers" in s.provides and "tasks" not in s.provides]
    for source in totals if narrowing.is_whole else ():
        transfers = rank.table_from(source, "transfers")
        if transfers and known(transfers["step"]).all():
            return transfers
    return rank.table("transfers")


def _summary_in_worker(narrowing: _Narrowing, item: tuple[Process, int | None]) -> Summary:
    # Thousands of ranks would push everything else out of the cache.
    return _summary_here(Rank(*item, Importer(fills_cache=False)), narrowing)
