"""A part of a capture. Slices are written in time order, so those of other times can be left.

The ids are always read from the start, because tasks and collectives are numbered from there.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.cutting import SURE_SHARE, tables_before
from ascend_viewer.readers.raw.capture import Capture, CaptureFolder
from ascend_viewer.readers.raw.format.series import FileSeries, Slice
from ascend_viewer.readers.raw.tables.health import CHECK_CODES, first_time_ns

_DETAIL_KINDS = ("tensor_info", "ffts_profile")
_TIMED_KINDS = (
    *("api_event", "task_track", "task_track_v2", "node_basic_info", "context_id_info"),
    *("hccl_info", "hccl_op_info", "stars_soc", "hwts", *_DETAIL_KINDS),
)
"""The large kinds. The others are read whole."""
_SPARE_SLICES = 2
_LONGEST_RECORD_BYTES = 256
_ABOUT_THE_CUT = (*CHECK_CODES, "raw-marks-unpaired", "raw-expanded-tasks-undescribed")


@dataclass(frozen=True)
class Part:
    capture: Capture
    """The capture without the slices that are left out."""
    until_ns: int | None
    """The time up to which it is complete, or None for the capture's end."""
    is_aged: bool
    """Whether the collector itself had deleted early slices."""

    @classmethod
    def of(cls, capture: Capture, share: float, details_from_ns: int) -> Part:
        is_aged = any(s.aged_count for folder in capture.folders for s in folder.slices.series)
        folders, cuts_ns = [], []
        for folder in capture.folders:
            left_out: list[Slice] = []
            for series in folder.slices.series if capture.start_ns else ():
                count = math.ceil(share * len(series.slices)) + 1
                if (cut_ns := _time_of_slice(capture, folder, series, count)) is not None:
                    cuts_ns.append(cut_ns)
                    left_out += series.slices[count:]
                if details_from_ns and series.kind in _DETAIL_KINDS:
                    early = _count_before(capture, folder, series, details_from_ns)
                    left_out += series.slices[: max(min(early, count) - _SPARE_SLICES, 0)]
            folders.append(_without(folder, left_out))
        until_ns = None
        if cuts_ns:
            until_ns = capture.start_ns + int(SURE_SHARE * (min(cuts_ns) - capture.start_ns))
        return cls(Capture(capture.path, folders[0], tuple(folders[1:])), until_ns, is_aged)

    def trimmed(self, reading: Reading) -> Reading:
        """Drops a reading's later rows, and the checks that the cut itself would fail."""
        tables = tables_before(self.until_ns, reading.tables)
        notices = [notice for notice in reading.notices if not self._is_about_the_cut(notice)]
        return Reading(tables | {"health": Frame()}, reading.facts, notices)

    def _is_about_the_cut(self, notice: Notice) -> bool:
        if notice.code == "raw-bytes-skipped":  # a slice may begin and end inside a record
            return (notice.count or 0) < 2 * _LONGEST_RECORD_BYTES
        return notice.code in _ABOUT_THE_CUT or (notice.code == "raw-aged" and not self.is_aged)


def _without(folder: CaptureFolder, slices: list[Slice]) -> CaptureFolder:
    names = {item.file.name for item in slices}
    files, done_files = (
        tuple(file for file in listed if file.name.partition(".done")[0] not in names)
        for listed in (folder.slice_files, folder.done_files)
    )
    return replace(folder, slice_files=files, done_files=done_files)


def _count_before(capture: Capture, folder: CaptureFolder, series: FileSeries, time_ns: int) -> int:
    """How many slices begin before this time. One whose time is unknown counts as later."""

    def is_later(place: int) -> bool:
        return (_time_of_slice(capture, folder, series, place) or time_ns) >= time_ns

    return bisect_left(range(len(series.slices)), True, key=is_later)


def _time_of_slice(
    capture: Capture, folder: CaptureFolder, series: FileSeries, place: int
) -> int | None:
    is_plain = series.aging != "unaging" and not series.copies and len(series.stretches()) == 1
    if series.kind not in _TIMED_KINDS or not is_plain or place >= len(series.slices):
        return None
    return first_time_ns(capture, folder, replace(series, slices=series.slices[place:]))
