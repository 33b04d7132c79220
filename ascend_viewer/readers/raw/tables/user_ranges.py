"""The marks and ranges that a program sets itself, through mstx or msproftx."""

import re

import numpy as np
import pyarrow as pa

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import changes, cumulative_count, group_rows
from ascend_viewer.columns.joins import NO_ROW, find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import USER_LEVEL
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.dictionaries import texts_of
from ascend_viewer.readers.raw.format.enums import Point
from ascend_viewer.readers.raw.tables.steps import step_points

_MSTX = 1
_FIRST_CANN_WITH_RANGE_POINTS = (9, 1)
_EVENT_PROCESS = "MsTx"


def read_user_ranges(capture: Capture) -> Frame:
    """Rows of `calls`, with the domain as the item and the `id` by which a device knows each."""
    records = capture.host.slices.columns("msproftx", layouts.MSPROFTX)
    clock = capture.host_clock
    if clock is None or len(records) == 0:
        return Frame()
    # An mstx text that outgrows its record goes on in the next segment of the same id.
    is_mstx = records["style"] == _MSTX
    ranges = group_rows(np.where(is_mstx, -1, np.arange(len(records))), records["id"]).ids
    order = stable_order(ranges, records["segment"])
    is_first = changes(ranges[order])
    first = records.take(order[is_first])
    start_ns = clock.wall_ns(first["begin"])
    return Frame(
        start_ns=start_ns,
        duration_ns=np.maximum(
            clock.wall_ns(np.maximum(first["end"], first["begin"])) - start_ns, 0
        ),
        process=first["process"].astype(np.int64),
        thread=first["user_thread"].astype(np.int64),
        level=Text.repeat(USER_LEVEL, len(first)),
        name=_texts(records["text"][order], is_first),
        item=capture.names.strings(first["domain"] * (first["style"] == _MSTX)),
        id=first["id"],
        is_mstx=first["style"] == _MSTX,
    )


def _texts(segments: np.ndarray, is_first: np.ndarray) -> Text:
    """Each range's text. Segments are joined before decoding, as one may split a character."""
    characters = segments.view(np.uint8).reshape(len(segments), -1)
    used = np.logical_and.accumulate(characters != 0, axis=1)
    offsets = np.append(0, np.cumsum(used.sum(axis=1)))[np.append(is_first, True)]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(characters[used])]
    texts = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers).dictionary_encode()
    labels = [text.decode("utf-8", "replace") for text in texts.dictionary.to_pylist()]
    return Text.coded(arrow.to_numpy(texts.indices), labels)


def device_ranges(device: Device, user_ranges: Frame) -> Frame:
    """Rows of `events`: when the device passed each mark, or each end of a range."""
    points = step_points(device)
    points = points.take(np.isin(points["point"], (Point.USER_MARK, Point.USER_RANGE)))
    if len(points) == 0 or len(user_ranges) == 0:
        return Frame()
    ids = group_rows(points["point"], points["iteration"]).ids
    order = stable_order(ids)
    closes = (cumulative_count(ids) % 2 == 1)[order]
    if _has_range_points(device):
        closes &= points["point"][order] == Point.USER_RANGE
    first, last = points.take(order[~closes]), order[~np.append(closes[1:], False)]
    by_id = user_ranges.take(stable_order(user_ranges["is_mstx"]))  # mstx ids outrank the others
    found = find(by_id["id"], first["iteration"])
    events = Frame(
        start_ns=first["time_ns"],
        duration_ns=points["time_ns"][last] - first["time_ns"],
        process=Text.repeat(_EVENT_PROCESS, len(first)),
        thread=texts_of(first["stream"] & device.stream_mask, "Stream {}".format),
        name=take_or_unknown(by_id["name"], found),
    )
    return events.take(found != NO_ROW)


def _has_range_points(device: Device) -> bool:
    version = re.findall("[0-9]{1,4}", device.metadata.cann_version or "")[:2]
    return tuple(map(int, version)) >= _FIRST_CANN_WITH_RANGE_POINTS
