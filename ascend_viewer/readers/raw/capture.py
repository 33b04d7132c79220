"""A capture's folders: one process's `host`, and a `device_N` for each of its devices."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ascend_viewer.model.sources import Facts
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.dictionaries import Dictionaries
from ascend_viewer.readers.raw.format.enums import Tag
from ascend_viewer.readers.raw.format.metadata import METADATA_FILE, Metadata
from ascend_viewer.readers.raw.format.platforms import (
    CHIPS,
    FIRST_DRIVER_WITH_FLIPS,
    Chip,
    Scheduler,
)
from ascend_viewer.readers.raw.format.series import DEVICE_PREFIX, HOST_PREFIX, listing_of
from ascend_viewer.readers.raw.format.slices import Slices

DATA_FOLDER = "data"


@dataclass(frozen=True)
class CaptureFolder:
    """The `host` folder or a `device_N` folder."""

    path: Path
    device: int | None
    """The device's number, or None for the host."""
    metadata: Metadata
    slice_files: tuple[Path, ...]
    """The slices, and any copies of them."""
    done_files: tuple[Path, ...] = ()

    @classmethod
    def at(cls, path: Path) -> CaptureFolder | None:
        """Reads a folder, whatever it is called.

        Returns None unless it holds a part of a capture.
        """
        try:
            data = path / DATA_FOLDER if (path / DATA_FOLDER).is_dir() else path
            files, done_files, prefixes = listing_of(data)
            metadata = Metadata.read(path)
        except OSError:
            return None
        has_host_slices = any(map(HOST_PREFIX.fullmatch, prefixes))
        device = None if has_host_slices else _device_named_by(metadata, prefixes)
        is_raw = has_host_slices or (files and device is not None) or _is_from_msprof(metadata)
        return cls(path, device, metadata, files, done_files) if is_raw else None

    @cached_property
    def slices(self) -> Slices:
        return Slices([*self.slice_files, *self.done_files])

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that key the cache. A `.done` file is one only if its slice is missing."""
        names = {f"{file.name}.done" for file in self.slice_files}
        orphans = (file for file in self.done_files if file.name not in names)
        return *self.metadata.files, *self.slice_files, *orphans


@dataclass(frozen=True)
class Capture:
    path: Path
    host: CaptureFolder
    """The host's folder. It has no files if the capture lacks one."""
    devices: tuple[CaptureFolder, ...]

    @classmethod
    def of(cls, path: Path, folders: list[CaptureFolder]) -> Capture:
        absent = CaptureFolder(path / "host", None, Metadata({}), ())
        host = next((folder for folder in folders if folder.device is None), absent)
        devices = sorted((p for p in folders if p.device is not None), key=lambda p: p.device or 0)
        if devices:
            host = replace(host, metadata=host.metadata.filled_from(devices[0].metadata))
        devices = [replace(p, metadata=p.metadata.filled_from(host.metadata)) for p in devices]
        return cls(path, host, tuple(devices))

    @property
    def folders(self) -> tuple[CaptureFolder, ...]:
        return self.host, *self.devices

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(file for folder in self.folders for file in folder.files)

    @property
    def start_ns(self) -> int:
        """The capture's start. It is 0 if unknown, so that nothing is dropped as earlier."""
        return self.host.metadata.start_ns or 0

    @cached_property
    def names(self) -> Dictionaries:
        return Dictionaries(self.host.slices)

    @cached_property
    def host_clock(self) -> Clock | None:
        # A device's folder holds a reading of the host's counter too.
        return next(filter(None, (folder.metadata.host_clock() for folder in self.folders)), None)

    @property
    def level(self) -> int:
        """The profiling level in sample.json. Without that, 1 if operators are described."""
        stated = self.host.metadata.level
        return int("node_basic_info" in self.host.slices) if stated is None else stated

    @property
    def has_details(self) -> bool:
        """Whether operators have types and shapes: from level 1, or if shapes were asked for."""
        return self.level > 0 or "tensor_info" in self.host.slices

    @cached_property
    def chip(self) -> Chip:
        """The capture's chip. If its layouts are not known, the task log decides its scheduler."""
        chip = CHIPS.get(self.host.metadata.chip_id) or Chip(None, is_decoded=False)
        if not chip.is_decoded:
            chip = replace(chip, scheduler=self._scheduler_in_log())
        driver = self.host.metadata.driver_version
        # Old drivers state no version. A flip shows that the field was merely lost.
        is_old = not self._has_flips() if driver is None else driver < FIRST_DRIVER_WITH_FLIPS
        return replace(chip, logs_flips=False) if is_old else chip

    @property
    def has_long_task_ids(self) -> bool:
        """Whether task ids have 32 bits, as on the 950. They are unique, and have no contexts."""
        return self.chip.scheduler is Scheduler.STARS_950

    def facts_of(self, folder: CaptureFolder) -> Facts:
        metadata, chip = folder.metadata, CHIPS.get(self.host.metadata.chip_id)
        has_counters = metadata.setting("ai_core_profiling") != "off"
        return Facts(
            rank=metadata.rank,
            device=folder.device,
            chip=chip.family if chip else None,
            cube_cores=metadata.cube_cores,
            vector_cores=metadata.vector_cores,
            core_mhz=metadata.core_mhz,
            level=metadata.level,
            metrics=(has_counters and metadata.setting("ai_core_metrics")) or None,
            process=metadata.process,
            cann_version=metadata.cann_version,
            capture_start_ns=self.host.metadata.start_ns,
            capture_end_ns=self.host.metadata.end_ns or metadata.end_ns,
            synthetic=any(p.metadata.info.get("synthetic") is True for p in self.folders) or None,
        )

    def _has_flips(self) -> bool:
        tracks = (folder.slices.whole("ts_track", layouts.TS_TRACK) for folder in self.devices)
        return any((track["tag"] == Tag.FLIP).any() for track in tracks)

    def _scheduler_in_log(self) -> Scheduler:
        for folder in self.devices:
            if "hwts" in folder.slices:
                return Scheduler.HWTS
            if folder.slices.begins_with("stars_soc", layouts.STARS_LOG_950):
                return Scheduler.STARS_950
        return Scheduler.STARS


def _device_named_by(metadata: Metadata, prefixes: list[str]) -> int | None:
    suffixes = (METADATA_FILE.fullmatch(file.name) for file in metadata.files)
    numbers = [name[2] for name in suffixes if name and name[2]]
    if not metadata.files or numbers:
        numbers += [name["device"] for name in map(DEVICE_PREFIX.fullmatch, prefixes) if name]
    return int(numbers[0]) if numbers else None


def _is_from_msprof(metadata: Metadata) -> bool:
    """Whether msprof wrote this metadata. Many other programs write an info.json too."""
    has_logs = any(re.match("start_info|host_start", file.name) for file in metadata.files)
    return has_logs or "platform_version" in metadata.info
