"""A profile and its ranks, whose tables are read when they are first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.i18n import _
from ascend_viewer.model.fused import with_fused_collectives
from ascend_viewer.model.identity import RunId
from ascend_viewer.model.memo import Memo
from ascend_viewer.model.notice import Notice, unique
from ascend_viewer.model.progress import Runner, run_here
from ascend_viewer.model.schema import (
    RECORDS_PREFIX,
    SCHEMAS,
    conform,
    empty_table,
    in_time_order,
    provided_as,
)
from ascend_viewer.model.sources import Facts, Process, Reading, Run, Source, reading_for

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

Load = Callable[[Source, str], list[Reading]]
"""Gives readings of a source that hold the named table, if it has one, and perhaps others.

An unreadable source gives a reading with only a notice. It may have a method `release(sources)`.
"""

_ORIGINS = {
    **dict.fromkeys(("operators", "tasks", "calls", "framework_calls", "events"), "start_ns"),
    "pypto_tasks": "start_ns",
    "samples": "time_ns",
    "allocations": "allocated_ns",
    "collective_times": "start_ns",
}


class Rank:
    """One device of one process. Safe to use from several threads; any table may block."""

    def __init__(self, process: Process, device: int | None, load: Load) -> None:
        self.process = process
        self.device = device
        self.rank_id = process.facts.rank
        """A label, which may be missing or repeated."""
        self._load = load
        self._readings: dict[tuple[Source, str], Reading] = {}
        self._notices: dict[tuple[Source, str], list[Notice]] = {}
        self._tables = Memo()
        self._memos: dict[Callable[..., object], Memo] = {}

    @property
    def sources(self) -> list[Source]:
        return [source for source in self.process.sources if self._is_covered_by(source)]

    @property
    def label(self) -> str:
        rank = None if self.rank_id is None else _("rank {0}").format(self.rank_id)
        device = None if self.device is None else _("device {0}").format(self.device)
        return " · ".join(filter(None, (rank, device))) or self.process.path.name

    def table(self, name: str) -> Frame:
        """A table of `model.schema` from its best source; without rows if no source has it."""
        return self._tables.get(name, partial(self._best_table, name))

    def table_from(self, source: Source, name: str) -> Frame:
        """As `table`, but from this source even if another is better."""
        return conform(name, self._rows_from(source, name))

    def source_of(self, name: str) -> Source | None:
        return next((s for s in self._providing(name) if self._rows_from(s, name)), None)

    def provides(self, name: str) -> bool:
        """Whether a source may have the table, without reading anything."""
        return any(self._providing(name))

    @property
    def operators(self) -> Frame:
        return self.table("operators")

    @property
    def origin_ns(self) -> int:
        """The zero of the times that users see: the start of the first operator."""
        return self.memo(Rank._first_start_ns).get((), self._first_start_ns)

    @property
    def facts(self) -> Facts:
        """What discovery saw, completed by the source that serves the operators."""
        facts = Facts(device=self.device).filled_from(self.process.facts)
        served_by = self.source_of("operators") or next(self._providing("operators"), None)
        if served_by is not None:
            facts = facts.filled_from(self._read(served_by, "operators").facts)
        for source in self.sources:
            facts = facts.filled_from(source.facts)
        return facts

    @property
    def record_kinds(self) -> list[str]:
        names = (
            name
            for s in self._providing(RECORDS_PREFIX)
            for name in self._read(s, RECORDS_PREFIX).tables
        )
        return [n.removeprefix(RECORDS_PREFIX) for n in names if n.startswith(RECORDS_PREFIX)]

    @property
    def notices(self) -> list[Notice]:
        """The notices of the sources that have been read so far."""
        order = {source: place for place, source in enumerate(self.sources)}
        read = sorted(self._notices.copy().items(), key=lambda item: order[item[0][0]])
        notices = [notice for _key, its_notices in read for notice in its_notices]
        if asked := {source for (source, table), _notices in read if table == "operators"}:
            notices += [s.if_unread for s in order if s.if_unread and s not in asked]
        return unique(notices)

    @property
    def provided_tables(self) -> list[str]:
        names = {name for source in self.sources for name in source.provides}
        return [name for name in SCHEMAS if name in names]

    def has_data(self) -> bool:
        return any(map(self.source_of, self.provided_tables))

    def read_everything(self) -> None:
        """Read each source that serves a table, so that `notices` is complete."""
        for name in self.provided_tables:
            self.source_of(name)

    def memo(self, function: Callable[..., object], keep: int = 1) -> Memo:
        """Returns the cache in which `function` keeps its latest results for this rank."""
        return self._memos.get(function) or self._memos.setdefault(function, Memo(keep))

    def counterpart_in(self, ranks: Sequence[Rank]) -> Rank:
        """Returns the rank with the same id, or else on the same device, or else the first."""
        return min(ranks, key=lambda one: (one.rank_id != self.rank_id, one.device != self.device))

    def release(self) -> None:
        """Frees its tables and results. They are read or computed again when next asked for."""
        self._readings, self._tables = {}, Memo()
        self._memos = {Rank._first_start_ns: self.memo(Rank._first_start_ns)}
        if release := getattr(self._load, "release", None):
            release(self.sources)

    def _is_covered_by(self, source: Source) -> bool:
        return not source.devices or None in source.devices or self.device in source.devices

    def _providing(self, name: str) -> Iterator[Source]:
        name = provided_as(name)
        candidates = [source for source in self.sources if name in source.provides]
        return iter(sorted(candidates, key=lambda source: -source.provides[name]))

    def _read(self, source: Source, name: str) -> Reading:
        if (reading := self._readings.get((source, name))) is None:
            reading = reading_for(self.device, source, self._load(source, name))
            self._readings[source, name], self._notices[source, name] = reading, reading.notices
        return reading

    def _rows_from(self, source: Source, name: str) -> Frame:
        return self._read(source, name).tables.get(name, Frame())

    def _best_table(self, name: str) -> Frame:
        if name == "samples":
            return self._best_samples()
        if (source := self.source_of(name)) is None:
            return empty_table(name)
        table = self.table_from(source, name)
        if name == "operators":
            others = (self.table_from(s, name) for s in self._providing(name) if s != source)
            return with_fused_collectives(table, others)
        return table

    def _best_samples(self) -> Frame:
        """Each kind of curve from its own best source: one file rarely holds them all."""
        parts: list[Frame] = []
        served: list[str] = []
        for source in self._providing("samples"):
            samples = self.table_from(source, "samples")
            if samples := samples.take(~samples["kind"].isin(*served)):
                parts.append(samples)
                served += samples["kind"].compact().labels
        return in_time_order("samples", Frame.concat(parts)) if parts else empty_table("samples")

    def _first_start_ns(self) -> int:
        if self.process.facts.origin_ns is not None:
            return self.process.facts.origin_ns
        for name, column in _ORIGINS.items():
            start_ns = self.table(name)[column]
            if len(start_ns := start_ns[start_ns != UNKNOWN]):
                return int(np.min(start_ns))
        return self.facts.capture_start_ns or 0


def per_rank(
    compute: Callable[Concatenate[Rank, Arguments], T], keep: int = 8
) -> Callable[Concatenate[Rank, Arguments], T]:
    """A decorator that caches a function's last results in the rank, by its other arguments."""

    @wraps(compute)
    def cached(rank: Rank, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> T:
        key = (*args, *kwargs.items())
        return rank.memo(compute, keep).get(key, lambda: compute(rank, *args, **kwargs))

    return cached


@dataclass(eq=False)
class Profile:
    """One run: the ranks of a job, and the graph dumps that came with it."""

    name: str
    path: Path
    ranks: list[Rank] = field(default_factory=list)
    graph_files: tuple[Path, ...] = ()
    notices: list[Notice] = field(default_factory=list)
    """The notices of discovery. Each rank has its own as well."""
    opened_from: tuple[Path, ...] = ()
    found: tuple[Run, ...] = field(default=(), repr=False)
    """Every run that discovery found in `opened_from`."""
    run_index: int = 0
    """This run's position in `found`, which holds only until the files change."""
    runner: Runner = field(default=run_here, repr=False)
    """Reads its graph dumps: in the window, a worker process does."""
    memo: Memo = field(default_factory=Memo, init=False, repr=False)
    """Caches what is computed across ranks, until the profile is closed."""

    @property
    def identity(self) -> RunId:
        """With `opened_from`, what it takes to find this profile again."""
        return self.found[self.run_index].identity if self.found else ()

    @property
    def rank_numbers(self) -> list[int | None]:
        """What users call each rank: its id or, where no rank has one, its place from 0."""
        ids = [rank.rank_id for rank in self.ranks]
        return ids if any(rank_id is not None for rank_id in ids) else list(range(len(ids)))
