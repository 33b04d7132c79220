"""Counter events as samples: one series for each name and argument."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.lists import offsets_of, ranges_of
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.trace.cells import UNDECODABLE
from ascend_viewer.readers.trace.trace import TraceProcess

_MEMORY_SERIES = {"APP/Memory": "APP reserved", "Device/Memory": "Device reserved"}
_CORE_CLOCK = re.compile(r"AI Core Freq( Die \d+)?")
_HIT_RATE = r"^LLC .*/Hit Rate$"  # the vendor writes a fraction, and labels it %
_UNIT_NUMBER = "acc_id"  # says which accelerator a sample is of


def samples_of(counters: Frame) -> Frame:
    """Turns counter events into samples. Each distinct event is decoded once."""
    counters = counters.take(counters["arguments"].known)
    arguments = Text.coded(
        counters["arguments"].codes, Text.from_arrow(counters["arguments"].values)
    )
    distinct = group_rows(counters["name"], arguments)
    names = counters["name"][distinct.first_rows].tolist()
    texts = arguments[distinct.first_rows].tolist()
    points = [
        list(_points(name or "", text or "")) for name, text in zip(names, texts, strict=True)
    ]
    flat = [point for event in points for point in event]
    if not flat:
        return Frame()
    kinds, series, units, values = zip(*flat, strict=True)
    table = Frame(
        kind=Text.of(kinds), series=Text.of(series), unit=Text.of(units), value=np.array(values)
    )
    is_hit_rate = table["series"].matches(_HIT_RATE)
    if (table["value"][is_hit_rate] <= 1).all():
        table = table.assign(value=table["value"] * np.where(is_hit_rate, 100, 1))
    sizes = np.array([len(event) for event in points])
    counts = sizes[distinct.ids]
    rows = ranges_of(offsets_of(sizes)[distinct.ids], counts)
    return table.take(rows).assign(time_ns=np.repeat(counters["start_ns"], counts))


def with_distinct_series(
    parts: list[tuple[TraceProcess, Frame]],
) -> list[tuple[TraceProcess, Frame]]:
    """Puts the process's name before each series that several processes have."""
    counts = Counter(
        (process.device, series)
        for process, samples in parts
        for series in samples["series"].labels
    )

    def renamed(process: TraceProcess, samples: Frame) -> Frame:
        series = samples["series"]
        shared = [name for name in series.labels if counts[process.device, name] > 1]
        is_shared = series.isin(*shared) & samples["kind"].isin("other")
        prefixed = series.map(lambda name: f"{process.name} {name}")
        return samples.assign(series=series.only(~is_shared).fill(prefixed))

    return [(process, renamed(process, samples)) for process, samples in parts]


def _points(name: str, arguments: str) -> Iterator[tuple[str, str, str | None, float]]:
    """The kind, series, unit and value of each number in one event."""
    try:
        values = msgspec.json.decode(arguments, type=dict[str, Any])
    except UNDECODABLE:
        return
    if _UNIT_NUMBER in values:
        name = f"{name} {values.pop(_UNIT_NUMBER)}"
    for key, stated in values.items():
        try:
            value = float(stated)
        except (TypeError, ValueError, OverflowError):
            continue
        if key == "MHz" and _CORE_CLOCK.fullmatch(name):
            yield "frequency", name, key, value
        elif key == "KB" and name in _MEMORY_SERIES:
            yield "memory", _MEMORY_SERIES[name], "bytes", value * 1024
        else:
            yield "other", name if len(values) == 1 else f"{name} {key}", _unit(key), value


def _unit(key: str) -> str | None:
    found = re.search(r"\(([^()]+)\)$|^(KB|MB|MHz)$", key)
    return found[1] or found[2] if found else None
