"""What a capture's folders hold, and what is wrong with their files."""

from collections.abc import Iterator

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.raw.capture import Capture, Part
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.slices import Stream
from ascend_viewer.readers.raw.tables.memory import memory_application_layout
from ascend_viewer.readers.raw.tables.records import BROWSABLE_KINDS

_FAMILY_LAYOUTS = {
    "api_event": layouts.API_EVENT,
    "compact": layouts.COMPACT,
    "additional": layouts.ADDITIONAL,
}
_DEVICE_LAYOUTS = {
    "stars_soc": layouts.STARS_LOG,
    "ffts_profile": layouts.FFTS_PMU,
    "hwts": layouts.HWTS_LOG,
    "hwts.aiv_data": layouts.HWTS_LOG,
    "aicore": layouts.AICORE_PMU,
    "ts_track": layouts.TS_TRACK,
    "lpmFreqConv": layouts.LPM,
    "lpmInfoConv": layouts.LPM,
    "npu_mem": layouts.NPU_MEM,
    "npu_mem.app": layouts.NPU_MEM,
    "npu_module_mem": layouts.NPU_MODULE_MEM,
}
_DICTIONARIES = ("hash_dic", "type_info_dic")
_USED_KINDS = {
    *(*_DICTIONARIES, *_DEVICE_LAYOUTS, *BROWSABLE_KINDS),
    *("api_event", "task_track_v2", "expand_stream_spec", "msproftx"),
    *("capture_stream_info_v2", "variable.capture_op_info"),
}


def layout_of(stream: Stream, part: Part, capture: Capture) -> np.dtype | None:
    """None for text, for records of varying size and for a device kind that is not known."""
    if stream.kind in _DICTIONARIES:
        return None
    if stream.kind == "memory_application":
        return memory_application_layout(part.slices)
    if stream.kind == "stars_soc" and capture.has_long_task_ids:
        return layouts.STARS_LOG_950
    return _FAMILY_LAYOUTS.get(stream.family or "", _DEVICE_LAYOUTS.get(stream.kind))


def inventory_of(capture: Capture, parts: list[Part]) -> Frame:
    rows = [(part, stream) for part in parts for stream in part.slices.streams]
    streams = [stream for _part, stream in rows]
    record_layouts = [layout_of(stream, part, capture) for part, stream in rows]
    counts = [
        UNKNOWN if layout is None else stream.size // layout.itemsize
        for stream, layout in zip(streams, record_layouts, strict=True)
    ]
    return Frame(
        folder=Text.of(part.folder.name for part, _stream in rows),
        kind=Text.of(stream.kind for stream in streams),
        aging=Text.of(stream.aging for stream in streams),
        slices=np.array([len(stream.slices) for stream in streams], np.int64),
        bytes=np.array([stream.size for stream in streams], np.int64),
        records=np.array(counts, np.int64),
        used=np.array([stream.kind in _USED_KINDS for stream in streams], bool),
    )


def file_notices(part: Part) -> Iterator[Notice]:
    """What the listing shows, without reading a slice."""
    for file in part.metadata.unreadable:
        yield Notice.of("raw-metadata-damaged", file=file)
    for stream in part.slices.streams:
        if stream.lost_slices:
            yield Notice.of("raw-slices-missing", file=stream.pattern, count=stream.lost_slices)
        if cut := [item for item in stream.slices if item.missing_bytes]:
            missing = sum(item.missing_bytes for item in cut)
            file = cut[0].file if len(cut) == 1 else stream.pattern
            yield Notice.of("raw-slice-cut", file=file, count=missing)


def reading_notices(part: Part) -> Iterator[Notice]:
    """What reading has shown so far."""
    for file, cause in part.slices.unreadable.items():
        yield Notice.of("source-unreadable", file=file, cause=cause)
    for stream, byte_count in part.slices.skipped_bytes.items():
        if byte_count:
            file = stream.slices[0].file if len(stream.slices) == 1 else stream.pattern
            yield Notice.of("raw-bytes-skipped", file=file, count=byte_count)
