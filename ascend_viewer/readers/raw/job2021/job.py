"""A JOB folder: one device's metadata files at the top, and all slices in one `data/`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Facts
from ascend_viewer.readers.raw.capture import DATA_FOLDER, Capture, CaptureFolder
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.task_log import TaskLog
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.slices import Slices
from ascend_viewer.readers.raw.job2021.descriptions import AI_CPU_LOG, GRAPHS, TASKS
from ascend_viewer.readers.reader import Folder

_CHIP_910A = 1980  # later releases number the chips from 0


@dataclass(frozen=True)
class JobCapture:
    folder: CaptureFolder

    @classmethod
    def in_folder(cls, folder: Folder) -> JobCapture | None:
        if not any(subfolder.name == DATA_FOLDER for subfolder in folder.subfolders):
            return None
        found = CaptureFolder.at(folder.path)
        if found is None or found.device is None:
            return None
        is_job = folder.path.name.startswith("JOB") or found.metadata.chip_id == _CHIP_910A
        return cls(found) if is_job or TASKS in found.slices else None

    @classmethod
    def at(cls, path: Path) -> JobCapture:
        folder = CaptureFolder.at(path)
        if folder is None:
            raise ProfileError(_("Its data slices are missing."))
        return cls(folder)

    @property
    def slices(self) -> Slices:
        return self.folder.slices

    @property
    def facts(self) -> Facts:
        metadata = self.folder.metadata
        return Facts(
            device=self.folder.device,
            chip="910A" if metadata.chip_id == _CHIP_910A else None,
            cube_cores=metadata.cube_cores,
            core_mhz=metadata.core_mhz,
            capture_start_ns=metadata.start_ns,
            capture_end_ns=metadata.end_ns,
        )

    def clock(self) -> Clock:
        mhz = self.folder.metadata.device_counter_mhz
        if mhz is None:
            raise ProfileError(_("Its info.json is missing or damaged, so its times have no unit."))
        ticks, wall_ns = self._anchor() or (0, 0)
        return Clock(ticks, wall_ns, mhz)

    @property
    def capture(self) -> Capture:
        return Capture.of(self.folder.path, [self.folder])

    def task_log(self) -> TaskLog:
        return TaskLog.read(Device(self.capture, self.folder))

    def inventory(self) -> Frame:
        from ascend_viewer.readers.raw.tables.inventory import inventory_of

        inventory = inventory_of(self.capture, [self.folder], ("hwts", TASKS, GRAPHS, AI_CPU_LOG))
        return inventory.assign(folder=Text.repeat(DATA_FOLDER, len(inventory)))

    def notices(self) -> list[Notice]:
        """What the folder lacks, and what was skipped in the slices read so far."""
        from ascend_viewer.readers.raw.tables.inventory import file_notices, unread_notices

        path = self.folder.path
        absent = [kind for kind in (TASKS, GRAPHS) if kind not in self.slices]
        absent += [] if self._anchor() else ["dev_start.log"]
        notices = [Notice.of("legacy-missing", file=path, name=name) for name in absent]
        return [
            *notices,
            *file_notices(self.folder),
            *unread_notices(self.capture, self.inventory()),
        ]

    def _anchor(self) -> tuple[int, int] | None:
        """The device's counter and the wall time at one moment."""
        log = self.folder.metadata.contents.get("dev_start.log", {})
        ticks, wall_ns = (int(log.get(key, "0")[:20]) for key in ("cntvct", "clock_realtime"))
        return (ticks, wall_ns) if all(0 < number < 2**62 for number in (ticks, wall_ns)) else None
