"""The table of host calls."""

from functools import partial

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.growing import in_blocks
from ascend_viewer.columns.joins import NO_ROW
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.model.progress import Progress, part_of
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.format.enums import LEVELS, Level
from ascend_viewer.readers.raw.host.calls import Calls, calls_at, read_calls


def read_call_table(capture: Capture, progress: Progress) -> Frame:
    if (clock := capture.host_clock) is None:
        return Frame()

    def typed(calls: Frame) -> Frame:
        types = capture.names.types(calls["level"], calls["type"])
        return Frame(type=types, end_ns=clock.wall_ns(calls["end"]))

    calls = read_calls(capture.host.slices)
    calls = calls.assign(**in_blocks(typed, calls, part_of(progress, 0, 0.25)).columns)
    calls = calls.take(_is_of_interest(calls, capture.start_ns))
    return in_blocks(partial(_table_rows, capture, clock), calls, part_of(progress, 0.25, 1))


def _table_rows(capture: Capture, clock: Clock, calls: Frame) -> Frame:
    names, level, start_ns = capture.names, calls["level"], clock.wall_ns(calls["begin"])
    is_communication = level == Level.COMMUNICATION
    item = names.strings(calls["item"] * (is_communication | (level == Level.NODE)))
    # A communication call's type only says whether its stream is the master.
    name = Text(np.where(is_communication, item.codes, NO_TEXT), item.values).fill(calls["type"])
    if (is_model := level == Level.MODEL).any():
        models = np.where(is_model, calls["item"].astype(np.int64), -1)
        item = item.fill(texts_of(models, lambda model: str(model) if model >= 0 else None))
    process = capture.host.metadata.process
    return Frame(
        start_ns=start_ns,
        duration_ns=calls["end_ns"] - start_ns,
        process=np.full(len(calls), UNKNOWN if process is None else process),
        thread=calls["thread"].astype(np.int64),
        level=named(level, LEVELS),
        name=name,
        item=item,
    )


def _is_of_interest(calls: Frame, capture_start_ns: int) -> np.ndarray:
    """Which calls to keep: those that end during the capture, and those that load a model."""
    is_kept = calls["end_ns"] >= capture_start_ns
    if not is_kept.all():
        loads = Calls(calls_at(calls.take(calls["type"].isin("ModelLoad")), Level.MODEL))
        early = np.flatnonzero(~is_kept)
        is_kept[early] = loads.outermost(calls["thread"][early], calls["end"][early]) != NO_ROW
    return is_kept
