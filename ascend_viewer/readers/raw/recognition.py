"""Recognising a capture by what its folders hold."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ascend_viewer.readers.discovery.places import is_raw_part
from ascend_viewer.readers.raw.capture import DATA_FOLDER, Capture, CaptureFolder
from ascend_viewer.readers.raw.format.metadata import METADATA_FILE
from ascend_viewer.readers.raw.format.series import SLICE_FILE
from ascend_viewer.readers.reader import Folder, size_bytes

_FIRST_JOB_CHIP_ID = 1000
"""The JOB layout names chips by product number, such as 1980, and has a reader of its own."""


def capture_in(folder: Folder) -> Capture | None:
    """The capture in this folder, which may also be a lone `host`, `device_N` or `data`."""
    names = (file.name for file in folder.files)
    if any(SLICE_FILE.fullmatch(name) or METADATA_FILE.fullmatch(name) for name in names):
        path = folder.path.parent if folder.path.name == DATA_FOLDER else folder.path
        if capture := _capture_of(path, [path]):
            return capture
    return _capture_of(folder.path, (p for p in folder.subfolders if p.name != DATA_FOLDER))


def capture_at(path: Path, files: Iterable[Path]) -> Capture | None:
    """The capture that `capture_in` found, from its files."""
    parents = {file.parent for file in files}
    return _capture_of(path, {p.parent if p.name == DATA_FOLDER else p for p in parents})


def _capture_of(path: Path, candidates: Iterable[Path]) -> Capture | None:
    found = filter(None, map(CaptureFolder.at, sorted(candidates)))
    folders = _without_copies([folder for folder in found if not _is_job(folder)])
    is_one_process = len({folder.device for folder in folders}) == len(folders)
    # An export that has deleted the slices leaves the metadata behind; that is no raw capture.
    has_slices = any(folder.slice_files for folder in folders)
    return Capture.of(path, folders) if is_one_process and has_slices else None


def _without_copies(folders: list[CaptureFolder]) -> list[CaptureFolder]:
    """Keep the fullest of the folders that hold the same recording."""
    recordings = defaultdict(list)
    for folder in folders:
        recordings[folder.device, folder.metadata.start_ns, folder.metadata.process].append(folder)
    return [
        min(copies, key=_fullest_first) if len(copies) > 1 else copies[0]
        for copies in recordings.values()
    ]


def _fullest_first(folder: CaptureFolder) -> tuple[int, bool]:
    return -size_bytes(folder.slice_files), not is_raw_part(folder.path)


def _is_job(folder: CaptureFolder) -> bool:
    is_named_job = folder.path.name.startswith("JOB") and folder.device is not None
    return is_named_job or (folder.metadata.chip_id or 0) >= _FIRST_JOB_CHIP_ID
