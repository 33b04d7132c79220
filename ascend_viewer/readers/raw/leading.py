"""The start of a capture by itself. Slices are written in time order, so the rest can be left."""

import math
from dataclasses import replace

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.raw.capture import Capture, CaptureFolder
from ascend_viewer.readers.raw.format.series import FileSeries
from ascend_viewer.readers.raw.tables.health import CHECK_CODES, first_time_ns

_TIMED_KINDS = (
    *("api_event", "task_track", "task_track_v2", "node_basic_info", "tensor_info"),
    *("context_id_info", "hccl_info", "hccl_op_info", "stars_soc", "ffts_profile", "hwts"),
)
"""The large kinds. The others are read whole."""
_SURE_SHARE = 0.8
"""Of the time that the slices cover. Threads write late, and a long task ends later still."""
_ABOUT_THE_CUT = (*CHECK_CODES, "raw-marks-unpaired", "raw-expanded-tasks-undescribed")
_TIMES = ("start_ns", "to_ns", "time_ns", "allocated_ns")


def leading_part(capture: Capture, share: float) -> tuple[Capture, int | None]:
    """The capture without its later slices, and the time up to which it is complete, if not all."""
    folders, cuts_ns = [], []
    for folder in capture.folders:
        left_out = set()
        for series in folder.slices.series:
            count = math.ceil(share * len(series.slices)) + 1
            if (cut_ns := _time_of_slice(capture, folder, series, count)) is not None:
                cuts_ns.append(cut_ns)
                left_out |= {item.file.name for item in series.slices[count:]}
        files, done_files = (
            tuple(file for file in listed if file.name.partition(".done")[0] not in left_out)
            for listed in (folder.slice_files, folder.done_files)
        )
        folders.append(replace(folder, slice_files=files, done_files=done_files))
    if not cuts_ns or not capture.start_ns:
        return capture, None
    until_ns = capture.start_ns + int(_SURE_SHARE * (min(cuts_ns) - capture.start_ns))
    return Capture(capture.path, folders[0], tuple(folders[1:])), until_ns


def up_to(until_ns: int, reading: Reading) -> Reading:
    """Without later rows, and without the checks that the cut itself would fail."""
    tables = {name: _before(until_ns, rows) for name, rows in reading.tables.items()}
    notices = [notice for notice in reading.notices if notice.code not in _ABOUT_THE_CUT]
    return Reading(tables | {"health": Frame()}, reading.facts, notices)


def _time_of_slice(
    capture: Capture, folder: CaptureFolder, series: FileSeries, place: int
) -> int | None:
    is_plain = series.aging != "unaging" and not series.copies and len(series.stretches()) == 1
    if series.kind not in _TIMED_KINDS or not is_plain or place >= len(series.slices):
        return None
    # A folder of its own, so that what this skips is not counted as damage.
    return first_time_ns(capture, replace(folder), replace(series, slices=series.slices[place:]))


def _before(until_ns: int, rows: Frame) -> Frame:
    time = next((name for name in _TIMES if name in rows), None)
    return rows if time is None else rows.take(rows[time] < until_ns)
