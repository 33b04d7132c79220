"""What a capture's folders hold, and what is wrong with their files."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

import numpy as np

from ascend_viewer.columns.frame import Frame, where_known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, listed
from ascend_viewer.model.file_names import readable
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.raw.capture import Capture, CaptureFolder
from ascend_viewer.readers.raw.counters.tally import COUNTER_KINDS
from ascend_viewer.readers.raw.device import aicpu, soc_samples, traffic
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.series import FileSeries
from ascend_viewer.readers.raw.format.unread import CORE_SAMPLES, contents_of
from ascend_viewer.readers.raw.tables.device_records import DEVICE_KINDS
from ascend_viewer.readers.raw.tables.host_records import HOST_KINDS
from ascend_viewer.readers.raw.tables.memory import memory_application_layout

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
    "qos": layouts.QOS,
    "stars_soc_profile": layouts.SOC_SAMPLE,
    "aicpu": layouts.ADDITIONAL,
}
_DICTIONARIES = ("hash_dic", "type_info_dic")
_MOST_NAMES = 8
READ_KINDS = {*HOST_KINDS, *DEVICE_KINDS, aicpu.KIND, soc_samples.KIND}


def layout_of(series: FileSeries, capture: Capture) -> np.dtype | None:
    """Returns a series' record layout, or None for text, varying sizes and unknown kinds."""
    if series.kind in _DICTIONARIES:
        return None
    if series.kind == "memory_application":
        return memory_application_layout(capture.host.slices)
    if series.kind == "stars_soc" and capture.has_long_task_ids:
        return layouts.STARS_LOG_950
    if series.kind in capture.chip.undecoded:
        return None
    if series.kind in traffic.KINDS:
        return traffic.traffic_layout(series.kind, capture.host.metadata)
    return _FAMILY_LAYOUTS.get(series.family or "", _DEVICE_LAYOUTS.get(series.kind))


def inventory_of(
    capture: Capture, folders: list[CaptureFolder], read_kinds: Iterable[str] = READ_KINDS
) -> Frame:
    rows = [(folder, series) for folder in folders for series in folder.slices.series]
    sizes = np.array([series.size for _folder, series in rows], np.int64)
    record_layouts = (layout_of(series, capture) for _folder, series in rows)
    record_bytes = np.array([layout.itemsize if layout else 0 for layout in record_layouts], int)
    read_kinds = {*read_kinds} - {*capture.chip.undecoded}
    contents = Text.of(_unread_contents(series, folder, read_kinds) for folder, series in rows)
    return Frame(
        folder=Text.of(folder.path.name for folder, _series in rows),
        kind=Text.of(series.kind for _folder, series in rows),
        aging=Text.of(series.aging for _folder, series in rows),
        slices=np.array([series.file_count for _folder, series in rows], np.int64),
        bytes=sizes,
        records=where_known(sizes // record_bytes.clip(1), record_bytes > 0),
        used=~contents.known,
        contents=contents,
    )


def _unread_contents(
    series: FileSeries, folder: CaptureFolder, read_kinds: Container[str]
) -> str | None:
    if series.kind in COUNTER_KINDS and folder.metadata.is_sample_based:
        return CORE_SAMPLES
    if series.kind in read_kinds:
        return None
    return N_("AI Core counters") if series.kind in COUNTER_KINDS else contents_of(series.kind)


def unread_notices(capture: Capture, inventory: Frame) -> Iterator[Notice]:
    unread = inventory.take(~inventory["used"] & (inventory["bytes"] > 0))
    kinds: dict[str, list[str]] = defaultdict(list)
    for contents, kind in zip(unread["contents"].tolist(), unread["kind"].tolist(), strict=True):
        kinds[contents].append(kind)
    if kinds:
        named = {readable(distinct_names(names)): contents for contents, names in kinds.items()}
        yield Notice.of("raw-kinds-unread", file=capture.path, kinds=named)


def file_notices(*folders: CaptureFolder) -> Iterator[Notice]:
    """Notices of missing, cut and copied files, and of the bytes skipped in those read so far."""
    for folder in folders:
        slices = folder.slices
        for file in folder.metadata.unreadable:
            yield Notice.of("raw-metadata-damaged", file=file)
        for series in slices.series:
            yield from _series_notices(series, has_done_files=bool(folder.done_files))
        if copies := [file for series in slices.series for file in series.copies]:
            names = distinct_names(file.name for file in copies)
            yield Notice.of("raw-copies-ignored", file=folder.path, count=len(copies), names=names)
        for file, cause in sorted(slices.unreadable.items()):
            yield Notice.of("source-unreadable", file=file, cause=cause)
        for series in slices.series:
            if byte_count := slices.skipped_bytes.get(series):
                yield Notice.of("raw-bytes-skipped", file=series.path, count=byte_count)


def _series_notices(series: FileSeries, *, has_done_files: bool) -> Iterator[Notice]:
    if series.lost_count:
        yield Notice.of("raw-slices-missing", file=series.path, count=series.lost_count)
    present = [item for item in series.slices if not item.is_lost]
    counts: dict[str, list[int]] = {
        "raw-slice-cut": [item.missing_bytes for item in present],
        "raw-slice-long": [max(item.size - (item.stated_size or item.size), 0) for item in present],
        "raw-slice-empty": [item.may_be_cut and item.size == 0 for item in present],
        "raw-slice-unclosed": [
            item.may_be_cut and item.size > 0 and has_done_files for item in present
        ],
        "raw-copy-read": [item.is_copy for item in present],
    }
    for code, amounts in counts.items():
        if files := [item.file for item, amount in zip(present, amounts, strict=True) if amount]:
            yield Notice.of(
                code, file=files[0] if len(files) == 1 else series.path, count=sum(amounts)
            )


def distinct_names(names: Iterable[str]) -> str:
    return listed(list(dict.fromkeys(names)), _MOST_NAMES)
