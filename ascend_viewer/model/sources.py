"""What readers find and what they make of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.identity import RunId
from ascend_viewer.model.notice import Notice


@dataclass(frozen=True)
class Facts:
    """What a source states about a rank. None is unknown; nothing here is guessed."""

    rank: int | None = None
    device: int | None = None
    chip: str | None = None
    """The family (910B, 310B, 310P, 910A, 950) or, where a source names it, the variant."""
    cube_cores: int | None = None
    vector_cores: int | None = None
    core_mhz: float | None = None
    level: int | None = None
    metrics: str | None = None
    host_options: str | None = None
    """The framework profiler's host-side options that were on, separated by spaces."""
    process: int | None = None
    cann_version: str | None = None
    framework: str | None = None
    capture_start_ns: int | None = None
    capture_end_ns: int | None = None
    origin_ns: int | None = None
    """For an extract, the zero of the times in the profile that it was taken from."""
    world_size: int | None = None
    groups: dict[str, list[int]] | None = field(default=None, hash=False)
    """The global ranks of each communication group, by the group's key in `operators.group`."""
    group_roles: dict[str, str] | None = field(default=None, hash=False)
    """What each group is for (dp, tp, pp, ...), under the same keys."""
    parallel_sizes: dict[str, int] | None = field(default=None, hash=False)
    """The job's degree of each kind of parallelism (pp, dp, tp, cp, ep), as it was launched."""
    synthetic: bool | None = None
    omits_types: bool | None = None
    """The operators come from a file that has no place for types, whatever the level."""

    def filled_from(self, other: Facts) -> Facts:
        stated = {name: value for name, value in vars(self).items() if value is not None}
        return Facts(**vars(other) | stated)


@dataclass(frozen=True)
class Source:
    """Files that one reader reads together: the unit of import, and of the cache."""

    kind: str
    """The name of its reader."""
    path: Path
    """The file or folder that users know it by."""
    files: tuple[Path, ...] = field(hash=False)
    """Every file that the reader opens. Their versions are part of the cache's key."""
    provides: dict[str, int] = field(hash=False)
    """The tables it may hold, each with its priority: the highest that has a table serves it."""
    devices: tuple[int | None, ...] | None = (None,)
    """The devices it covers. None if only reading it can tell."""
    facts: Facts = Facts()
    """What discovery saw, without reading the data."""
    if_unread: Notice | None = None
    """What users should know if another source serves the operators instead of this one."""
    share: float = 1.0
    """How much of a raw capture or a database to read, from its start."""
    details_from_ns: int = 0
    """A raw capture's tensors and counters from before this time need not be read."""

    @property
    def operator_priority(self) -> int:
        """Its priority as a source of operators, or -1 if it has none."""
        return self.provides.get("operators", -1)

    @property
    def is_raw(self) -> bool:
        """Whether it is a raw capture, the only kind of source with an inventory of slices."""
        return "inventory" in self.provides


@dataclass(frozen=True)
class Wanted:
    """The part of a source to read. A reader may give more where that costs nothing."""

    tables: frozenset[str]
    operator_columns: frozenset[str] | None = None
    """The columns of `operators` to read. None is all of them, the counters included."""


@dataclass(frozen=True)
class Reading:
    """What a source holds for one device. With no device in its facts, it serves any."""

    tables: dict[str, Frame] = field(default_factory=dict)
    facts: Facts = Facts()
    notices: list[Notice] = field(default_factory=list)


def reading_for(device: int | None, source: Source, readings: list[Reading]) -> Reading:
    """The one of a source's readings that describes this device, or an empty one."""
    by_device = {reading.facts.device: reading for reading in reversed(readings)}
    # A lone reading that discovery filed under no device belongs to the rank regardless.
    lone = readings[0] if len(readings) == 1 and source.devices == (None,) else Reading()
    return by_device.get(device) or by_device.get(None, lone)


@dataclass(frozen=True)
class Process:
    """Everything that one profiled process left behind. Each of its devices is a rank."""

    path: Path
    sources: tuple[Source, ...]
    facts: Facts = Facts()

    @property
    def raw_source(self) -> Source | None:
        """Its raw capture, in either layout."""
        return next((source for source in self.sources if source.is_raw), None)


@dataclass(frozen=True)
class Run:
    """One profile as discovery found it, before any data is read."""

    name: str
    path: Path
    processes: tuple[Process, ...] = ()
    graph_files: tuple[Path, ...] = ()
    notices: tuple[Notice, ...] = ()
    identity: RunId = ()
    """What finds this run again later. The store adds it, since it knows what was opened."""
