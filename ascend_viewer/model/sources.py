"""What readers find and what they make of it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from ascend_viewer.columns.frame import Frame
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
    process: int | None = None
    cann_version: str | None = None
    framework: str | None = None
    capture_start_ns: int | None = None
    capture_end_ns: int | None = None
    world_size: int | None = None
    groups: dict[str, list[int]] | None = field(default=None, hash=False)
    """The global ranks of each communication group, by the group's key in `operators.group`."""
    group_roles: dict[str, str] | None = field(default=None, hash=False)
    """What each group is for (dp, tp, pp, ...), under the same keys."""
    synthetic: bool | None = None

    def filled_from(self, other: Facts) -> Facts:
        missing = (f.name for f in fields(self) if getattr(self, f.name) is None)
        return replace(self, **{name: getattr(other, name) for name in missing})


@dataclass(frozen=True)
class Source:
    """Files that one reader reads together: the unit of import, and of the cache."""

    kind: str
    """The name of its reader."""
    path: Path
    """The file or folder that users know it by."""
    files: tuple[Path, ...]
    """Everything the reader opens; their sizes and times key the cache."""
    offers: dict[str, int] = field(hash=False)
    """The tables it may hold, each with a quality: the best source that has a table serves it."""
    devices: tuple[int | None, ...] | None = (None,)
    """The devices it covers. None if only reading it can tell."""
    facts: Facts = Facts()
    """What a glance showed, without reading the data."""
    is_brief: bool = False
    """Only what the operators are, and when they ran, is wanted: no tensors, counters or tasks."""


@dataclass(frozen=True)
class Reading:
    """What a source holds for one device. With no device in its facts, it serves any."""

    tables: dict[str, Frame] = field(default_factory=dict)
    facts: Facts = Facts()
    notices: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class Process:
    """Everything that one profiled process left behind. Each of its devices is a rank."""

    path: Path
    sources: tuple[Source, ...]
    facts: Facts = Facts()


@dataclass(frozen=True)
class Run:
    """One profile as discovery found it, before any data is read."""

    name: str
    path: Path
    processes: tuple[Process, ...] = ()
    graph_files: tuple[Path, ...] = ()
    notices: tuple[Notice, ...] = ()
