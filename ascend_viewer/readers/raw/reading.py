"""Reading a capture in four independent parts, so that a command reads only what it needs."""

import threading
from collections.abc import Collection

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice, unique
from ascend_viewer.model.progress import Progress, part_of
from ascend_viewer.model.schema import RECORDS_PREFIX, TENSOR_COLUMNS
from ascend_viewer.model.sources import Reading, Source, Wanted
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.counters.tally import COUNTER_KINDS
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.partial import Part
from ascend_viewer.readers.raw.recognition import capture_at
from ascend_viewer.readers.raw.tables import curves, memory, missing
from ascend_viewer.readers.raw.tables.calls import read_call_table
from ascend_viewer.readers.raw.tables.device_records import DEVICE_KINDS, read_device_records
from ascend_viewer.readers.raw.tables.fusions import read_fusions
from ascend_viewer.readers.raw.tables.host_records import HOST_KINDS, read_host_records
from ascend_viewer.readers.raw.tables.inventory import file_notices, inventory_of, unread_notices
from ascend_viewer.readers.raw.tables.joined import join_capture
from ascend_viewer.readers.raw.tables.mixed_records import read_mixed_records
from ascend_viewer.readers.raw.tables.traffic import traffic_curves
from ascend_viewer.readers.raw.tables.user_ranges import device_ranges, read_user_ranges
from ascend_viewer.readers.reader import (
    LARGE_SOURCE_BYTES,
    LFS_POINTER,
    columns_if_large,
    head_of,
    size_bytes,
)

_READING_SHARE = 0.3
"""The share of the progress bar that reading the slices fills."""
_JOINED_TABLES = frozenset(
    {"operators", "tasks", "flows", "transfers", "collective_calls"}
    | {"steps", "fusions", "inventory", "health"}
)
_SAMPLED_TABLES = frozenset({"samples", "allocations", "events"})
_PLAIN_RECORDS = frozenset(RECORDS_PREFIX + kind for kind in (*HOST_KINDS, *DEVICE_KINDS))
TABLES = (*sorted(_JOINED_TABLES), "calls", *sorted(_SAMPLED_TABLES), RECORDS_PREFIX)


def widen(source: Source, wanted: Wanted) -> Wanted:
    if wanted.tables == {"operators"} and (columns := columns_if_large(source, wanted)):
        return Wanted(wanted.tables, columns)
    if any(name.startswith(RECORDS_PREFIX) for name in wanted.tables):
        is_large = size_bytes(source.files) >= LARGE_SOURCE_BYTES
        return Wanted(wanted.tables & _PLAIN_RECORDS if is_large else _PLAIN_RECORDS)
    together = (group for group in (_JOINED_TABLES, _SAMPLED_TABLES) if group & wanted.tables)
    return Wanted(next(together, wanted.tables))


def read(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    """Reads one part of a capture. `widen` ensures that `wanted` names no tables of another."""
    _raise_mmap_threshold()
    capture = capture_at(source.path, source.files)
    if capture is None:
        raise ProfileError(_("{path}: its data slices are missing.").format(path=source.path))
    if source.share >= 1 and not source.details_from_ns:
        return _read_part(capture, wanted, progress)
    part = Part.of(capture, source.share, source.details_from_ns)
    return [part.trimmed(reading) for reading in _read_part(part.capture, wanted, progress)]


def _read_part(capture: Capture, wanted: Wanted, progress: Progress) -> list[Reading]:
    if wanted.tables & _SAMPLED_TABLES:
        return _read_samples(capture)
    if "calls" in wanted.tables:
        _report_reading(capture, progress, ["api_event"])
        return _read_calls(capture, part_of(progress, _READING_SHARE, 1))
    if wanted.tables <= _PLAIN_RECORDS:
        _report_reading(capture, progress, [t.removeprefix(RECORDS_PREFIX) for t in wanted.tables])
        return _read_records(capture, wanted)
    return _read_joined(capture, wanted, progress)


def _read_joined(capture: Capture, wanted: Wanted, progress: Progress) -> list[Reading]:
    """Everything that needs the join of host and device, and the notices on its health."""
    if (columns := wanted.operator_columns) is not None:
        unread = () if columns.intersection(TENSOR_COLUMNS) else ("tensor_info",)
        for folder in capture.folders:
            folder.slices.ignored_kinds = (*unread, *COUNTER_KINDS)
    kinds = {series.kind for folder in capture.folders for series in folder.slices.series}
    _report_reading(capture, progress, kinds.difference(capture.host.slices.ignored_kinds))
    host, launches, joined = join_capture(capture, wanted, part_of(progress, _READING_SHARE, 1))
    _ensure_has_records(capture)
    fusions = read_fusions(capture, host)
    if not joined:
        joined = [({}, [Notice.of("raw-no-device-data", file=capture.path)])]
    readings = []
    for folder, (tables, notices) in zip(capture.devices or [capture.host], joined, strict=True):
        folders = [capture.host] if folder is capture.host else [capture.host, folder]
        inventory = inventory_of(capture, folders)
        notices += file_notices(*folders)
        notices += [
            *missing.capture_notices(capture, launches),
            *unread_notices(capture, inventory),
        ]
        tables |= {"fusions": fusions, "inventory": inventory}
        readings.append(Reading(tables, capture.facts_of(folder), notices))
    return readings


def _read_calls(capture: Capture, progress: Progress) -> list[Reading]:
    calls, user_ranges = read_call_table(capture, progress), read_user_ranges(capture)
    if len(user_ranges):
        columns = (name for name in user_ranges if name not in ("id", "is_mstx"))
        calls = Frame.concat([calls, user_ranges.select(*columns)])
    return [Reading({"calls": calls}, notices=list(file_notices(capture.host)))]


def _read_records(capture: Capture, wanted: Wanted) -> list[Reading]:
    """Reads the tables of records. Mixed kinds are always read, to learn which tables they give."""
    of_host, readings = read_host_records(capture, wanted.tables), []
    for folder in capture.devices or [capture.host]:
        device = Device(capture, folder)
        tables = of_host | read_device_records(device, wanted.tables) | read_mixed_records(device)
        notices = unique(file_notices(capture.host, folder))
        readings.append(Reading(tables, capture.facts_of(folder), notices))
    return readings


def _read_samples(capture: Capture) -> list[Reading]:
    """Memory, curves and the device's side of user ranges."""
    records, user_ranges = memory.read_memory_records(capture), read_user_ranges(capture)
    readings = []
    for folder in capture.devices or [capture.host]:
        device, tables = Device(capture, folder), {}
        own = records
        if len(records) and folder.device is not None:
            own = records.take(records["device"] == folder.device)
        if len(own):
            tables["allocations"] = memory.allocations_of(own, capture)
        traffic, traffic_notices = traffic_curves(device)
        tables["samples"] = Frame.concat([curves.samples_of(device, own), traffic])
        tables["events"] = device_ranges(device, user_ranges)
        notices = unique([*file_notices(capture.host, folder), *traffic_notices])
        readings.append(Reading(tables, capture.facts_of(folder), notices))
    return readings


def _raise_mmap_threshold() -> None:
    """Make glibc reuse freed arrays instead of mapping fresh pages for each new one.

    Freeing a block of under 32 MiB raises its threshold to that size. For 500,000 operators this
    saves a quarter of the page faults and about 0.1 s of system time, at the same peak memory.
    """
    np.empty(31 * 2**20, np.uint8)


def _report_reading(capture: Capture, progress: Progress, kinds: Collection[str]) -> None:
    """Move the progress bar as the slices of these kinds are read."""
    total_bytes = sum(s.size for f in capture.folders for s in f.slices.series if s.kind in kinds)
    read_bytes, one_at_a_time = 0, threading.Lock()

    def on_read(byte_count: int) -> None:
        nonlocal read_bytes
        with one_at_a_time:
            read_bytes += byte_count
            if read_bytes <= total_bytes:
                progress(_READING_SHARE * read_bytes / max(total_bytes, 1))

    for folder in capture.folders:
        folder.slices.on_read = on_read


def _ensure_has_records(capture: Capture) -> None:
    if not any(folder.slices.kinds_with_records for folder in capture.folders):
        if any(head_of(file).startswith(LFS_POINTER) for file in capture.files):
            message = _("{path}: its slices are Git LFS pointers. Fetch them with git lfs pull.")
            raise ProfileError(message.format(path=capture.path))
        if any(any(folder.slices.skipped_bytes.values()) for folder in capture.folders):
            message = _("{path}: its slices hold no msprof records.")
            raise ProfileError(message.format(path=capture.path))
