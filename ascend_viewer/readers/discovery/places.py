"""What the profiler's folder names say. They are hints: nothing is refused for its name."""

import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from ascend_viewer.model.sources import Source
from ascend_viewer.readers.discovery.identity import Identity

_INNER_FOLDER = re.compile(
    r"(?i:ascend_profiler_output|mindstudio_profiler_output)|FRAMEWORK|summary|timeline|sqlite"
    r"|analyze|host|device_\d+"
)
_CAPTURE_FOLDER = re.compile(r"PROF_\d+_\w+|JOB[A-Z]{8,}")
_RAW_PART = re.compile(r"host|device_\d+")
_RANK_IN_NAME = re.compile(r"rank[_-]?(\d+)", re.IGNORECASE)

EXPORT_TIME = re.compile(r"(?<!\d)\d{14}(?!\d)")
PROFILER_NAME = re.compile(
    r"prof|ascend|kernel_details|op_summary|op_statistic|trace_view|mindstudio|^JOB[A-Z]{8}|rank",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Found:
    """A source, and where it was found."""

    source: Source
    folder: Path
    """Where users would say it is: inside an archive, that is a path below the archive's own."""
    is_folder: bool = False
    """Whether the source is that folder, rather than a file in it."""
    known_as: Identity | None = None
    """The identity to use instead, for a source whose own times and ids do not tell its capture."""

    @cached_property
    def identity(self) -> Identity:
        return self.known_as or Identity.of(self.source)

    @property
    def place(self) -> Path:
        return self.folder if self.is_folder else self.place_of(self.source.path)

    def place_of(self, file: Path) -> Path:
        return self.folder / file.name


def outer_folder(folder: Path) -> Path:
    """The folder above those that the profiler makes inside a capture."""
    while is_inner_folder(folder):
        folder = folder.parent
    return folder


def is_inner_folder(folder: Path) -> bool:
    return bool(_INNER_FOLDER.fullmatch(folder.name))


@lru_cache(maxsize=256)
def is_profiler_folder(name: str) -> bool:
    """Whether the profiler gives folders such a name."""
    is_named = _INNER_FOLDER.fullmatch(name) or _CAPTURE_FOLDER.fullmatch(name)
    return bool(is_named) or is_rank_folder(Path(name))


def is_capture_folder(folder: Path) -> bool:
    return bool(_CAPTURE_FOLDER.fullmatch(folder.name))


def is_rank_folder(folder: Path) -> bool:
    return folder.name.endswith(("_ascend_pt", "_ascend_ms"))


def is_framework_folder(folder: Path) -> bool:
    return folder.name == "FRAMEWORK" or folder.name.upper() == "ASCEND_PROFILER_OUTPUT"


def whole_capture(path: Path) -> Path:
    """The capture that a slice or a `host`, `device_N` or `FRAMEWORK` folder is in, or `path`."""
    folder = path.parent if path.is_file() else path
    if folder.name == "data":
        folder = folder.parent
    if _RAW_PART.fullmatch(folder.name) and (folder / "data").is_dir():
        return folder.parent
    return folder.parent if folder.name == "FRAMEWORK" else path


def is_raw_part(folder: Path) -> bool:
    return bool(_RAW_PART.fullmatch(folder.name)) or folder.name == "FRAMEWORK"


def rank_in_name(path: Path) -> int | None:
    found = _RANK_IN_NAME.search(path.name)
    return int(found[1]) if found else None


def nearest_on_disk(place: Path) -> Path:
    """The place itself or, for one inside an archive, the archive."""
    return next((path for path in (place, *place.parents) if os.path.lexists(path)), place)
