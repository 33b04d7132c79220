"""Recognising a capture by what its folders hold."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ascend_viewer.readers.discovery.places import is_raw_part
from ascend_viewer.readers.raw.capture import DATA_FOLDER, Capture, Part
from ascend_viewer.readers.raw.format.metadata import METADATA_FILE
from ascend_viewer.readers.raw.format.series import SLICE_FILE
from ascend_viewer.readers.reader import Folder, size_bytes

_FIRST_JOB_CHIP_ID = 1000
"""The JOB layout names chips by product number, such as 1980, and has a reader of its own."""


def capture_in(folder: Folder) -> Capture | None:
    """The capture whose parts are this folder's subfolders, or whose only part is this folder."""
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


def _capture_of(path: Path, folders: Iterable[Path]) -> Capture | None:
    parts = [part for part in map(Part.at, sorted(folders)) if part and not _is_job(part)]
    parts = _without_copies(parts)
    is_one_process = len({part.device for part in parts}) == len(parts)
    # An export that has deleted the slices leaves the metadata behind; that is no raw capture.
    has_slices = any(part.slice_files for part in parts)
    return Capture.of(path, parts) if is_one_process and has_slices else None


def _without_copies(parts: list[Part]) -> list[Part]:
    """Keep the fullest of the folders that hold the same recording."""
    recordings = defaultdict(list)
    for part in parts:
        recordings[part.device, part.metadata.start_ns, part.metadata.process].append(part)
    return [
        min(copies, key=_fullest_first) if len(copies) > 1 else copies[0]
        for copies in recordings.values()
    ]


def _fullest_first(part: Part) -> tuple[int, bool]:
    return -size_bytes(part.slice_files), not is_raw_part(part.folder)


def _is_job(part: Part) -> bool:
    is_named_job = part.folder.name.startswith("JOB") and part.device is not None
    return is_named_job or (part.metadata.chip_id or 0) >= _FIRST_JOB_CHIP_ID
