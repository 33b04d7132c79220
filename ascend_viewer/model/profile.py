"""A profile and its ranks, whose tables are read when they are first needed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.i18n import _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import RECORDS_PREFIX, SCHEMAS, conform, empty_table, in_time_order
from ascend_viewer.model.sources import Facts, Process, Reading, Source

T = TypeVar("T")

Load = Callable[[Source], list[Reading]]
"""Reads a source, or recalls it. An unreadable source gives a reading with only a notice."""

_ORIGINS = {
    **dict.fromkeys(("operators", "tasks", "calls", "framework_calls", "events"), "start_ns"),
    "samples": "time_ns",
    "allocations": "allocated_ns",
}


class Rank:
    """One device of one process. Safe to use from several threads; any table may block."""

    def __init__(self, process: Process, device: int | None, load: Load) -> None:
        self.process = process
        self.device = device
        self.rank_id = process.facts.rank
        """A label, which may be missing or repeated."""
        self._load = load
        self._readings: dict[Source, Reading] = {}
        self._derived: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.RLock] = {}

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
        if name == "samples":
            return self.derive(("table", name), self._best_samples)
        source = self.source_of(name)
        if source is None:
            return empty_table(name)
        return self.derive(("table", name), lambda: conform(name, self._read(source).tables[name]))

    def source_of(self, name: str) -> Source | None:
        return next((s for s in self._offering(name) if self._read(s).tables.get(name)), None)

    def offers(self, name: str) -> bool:
        """Whether a source may have the table, without reading anything."""
        return any(self._offering(name))

    @property
    def operators(self) -> Frame:
        return self.table("operators")

    @property
    def origin_ns(self) -> int:
        """The zero of the times that users see: the start of the first operator."""
        return self.derive("origin", self._first_start_ns)

    @property
    def facts(self) -> Facts:
        """What discovery saw, completed by the source that serves the operators."""
        facts = Facts(device=self.device).filled_from(self.process.facts)
        served_by = self.source_of("operators") or next(self._offering("operators"), None)
        if served_by is not None:
            facts = facts.filled_from(self._read(served_by).facts)
        for source in self.sources:
            facts = facts.filled_from(source.facts)
        return facts

    @property
    def record_kinds(self) -> list[str]:
        names = (name for s in self._offering(RECORDS_PREFIX) for name in self._read(s).tables)
        return [n.removeprefix(RECORDS_PREFIX) for n in names if n.startswith(RECORDS_PREFIX)]

    @property
    def notices(self) -> list[Notice]:
        """Those of the sources read so far."""
        readings = (self._readings.get(source) for source in self.sources)
        return [notice for reading in readings if reading for notice in reading.notices]

    @property
    def offered_tables(self) -> list[str]:
        names = {name for source in self.sources for name in source.offers}
        return [name for name in SCHEMAS if name in names]

    def has_data(self) -> bool:
        return any(map(self.source_of, self.offered_tables))

    def read_everything(self) -> None:
        """Read each source that serves a table, so that `notices` is complete."""
        for name in self.offered_tables:
            self.source_of(name)

    def derive(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something of this rank once, and keep it for as long as the rank is open."""
        with self._locks.setdefault(key, threading.RLock()):
            if key not in self._derived:
                self._derived[key] = compute()
            return self._derived[key]

    def has_derived(self, key: Hashable) -> bool:
        return key in self._derived

    def _is_covered_by(self, source: Source) -> bool:
        return not source.devices or None in source.devices or self.device in source.devices

    def _offering(self, name: str) -> Iterator[Source]:
        offer = RECORDS_PREFIX if name.startswith(RECORDS_PREFIX) else name
        candidates = [source for source in self.sources if offer in source.offers]
        return iter(sorted(candidates, key=lambda source: -source.offers[offer]))

    def _read(self, source: Source) -> Reading:
        if source not in self._readings:
            readings = self._load(source)
            by_device = {reading.facts.device: reading for reading in reversed(readings)}
            # A lone reading that discovery filed under no device belongs to this rank regardless.
            lone = readings[0] if len(readings) == 1 and source.devices == (None,) else Reading()
            self._readings[source] = by_device.get(self.device) or by_device.get(None, lone)
        return self._readings[source]

    def _best_samples(self) -> Frame:
        """Each kind of curve from its own best source: one file rarely holds them all."""
        parts: list[Frame] = []
        served: list[str] = []
        for source in self._offering("samples"):
            samples = conform("samples", self._read(source).tables.get("samples", Frame()))
            if samples := samples.take(~samples["kind"].isin(*served)):
                parts.append(samples)
                served += samples["kind"].compact().labels
        return in_time_order("samples", Frame.concat(parts)) if parts else empty_table("samples")

    def _first_start_ns(self) -> int:
        for name, column in _ORIGINS.items():
            start_ns = self.table(name)[column]
            if len(start_ns := start_ns[start_ns != UNKNOWN]):
                return int(np.min(start_ns))
        return self.facts.capture_start_ns or 0


@dataclass(eq=False)
class Profile:
    """One run: the ranks of a job, and the graph dumps that came with it."""

    name: str
    path: Path
    ranks: list[Rank] = field(default_factory=list)
    graph_files: tuple[Path, ...] = ()
    notices: list[Notice] = field(default_factory=list)
    """Those of discovery; each rank has its own."""
    opened_from: tuple[Path, ...] = ()
    run_index: int = 0
    """With `opened_from`, what it takes to find this profile again."""
