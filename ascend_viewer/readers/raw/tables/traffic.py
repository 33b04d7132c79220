"""The curves of memory traffic, under the names that they have in the vendor's trace."""

from collections.abc import Iterator

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.raw.device import soc_samples
from ascend_viewer.readers.raw.device.executions import is_near_capture
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.soc_samples import (
    ACCELERATOR_LEVELS,
    SIO_CHANNELS,
    SocSamples,
    read_qos,
)
from ascend_viewer.readers.raw.device.traffic import read_traffic, seconds_since_previous
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.dictionaries import texts_of
from ascend_viewer.readers.raw.tables.curves import curve
from ascend_viewer.readers.raw.tables.missing import unread_type_notices

_RATE = "MB/s"
_RATE_SERIES = {
    "hbm": "HBM {unit}/{access}",
    "llc": "LLC {unit} {access}/Throughput",
    "ddr": "DDR/{access}",
}
_HIT_SERIES = "LLC {unit} {access}/Hit Rate"
_LEVEL_SERIES = {"l2_buffer_level": "L2 Buffer Bw Level", "mata_level": "Mata Bw Level"}


def traffic_curves(device: Device) -> tuple[Frame, list[Notice]]:
    """Rows of `samples` from the start of the capture on, and what could not be used."""
    rates, garbage_counts = read_traffic(device)
    curves, notices = [Frame(), *_memory_curves(rates)], []
    if device.clock and "qos" in device.slices:
        ticks, values, classes = read_qos(device)
        named = Frame({f"QoS {name}": values[:, index] for index, name in enumerate(classes)})
        samples = _timed(named.assign(ticks=ticks), device.clock, device)
        garbage_counts["qos"] = len(ticks) - len(samples)
        curves += (_curve(samples, name, samples[name], _RATE) for name in named)
        if not classes:
            notices.append(Notice.of("raw-qos-unnamed", file=device.folder.path))
    if device.clock and soc_samples.KIND in device.slices:
        soc = SocSamples.read(device)
        read = soc.accelerators, soc.levels, soc.sio
        accelerators, levels, sio = sound = [_timed(part, device.clock, device) for part in read]
        garbage_counts[soc_samples.KIND] = sum(map(len, read)) - sum(map(len, sound))
        curves += _accelerator_curves(accelerators)
        curves += (_curve(levels, series, levels[name]) for name, series in _LEVEL_SERIES.items())
        curves += _sio_curves(sio, device.slices.has_gaps(soc_samples.KIND))
        notices += unread_type_notices(device, soc_samples.KIND, soc.unread_counts)
        if levels:
            notices.append(Notice.of("raw-soc-levels-unverified"))
    notices += (
        Notice.of("raw-samples-implausible", file=device.slices.of(kind)[0].path, count=count)
        for kind, count in garbage_counts.items()
        if count
    )
    samples = Frame.concat(curves)
    if samples:
        samples = samples.take(
            known(samples["value"]) & (samples["time_ns"] >= device.capture.start_ns)
        )
    return samples, notices


def _timed(samples: Frame, clock: Clock, device: Device) -> Frame:
    time_ns = clock.wall_ns(samples["ticks"])
    return samples.assign(time_ns=time_ns).take(is_near_capture(time_ns, 0, device))


def _curve(samples: Frame, series: str, values: np.ndarray, unit: str | None = None) -> Frame:
    return curve("other", unit, samples["time_ns"], Text.repeat(series, len(samples)), values)


def _memory_curves(rates: Frame) -> Iterator[Frame]:
    if not rates:
        return
    alike = group_rows(rates["memory"], rates["unit"], rates["access"])
    keys = [rates.row(row) for row in alike.first_rows]
    series = Text.coded(alike.ids, [_RATE_SERIES[key["memory"]].format(**key) for key in keys])
    yield curve("other", _RATE, rates["start_ns"], series, rates["mb_per_s"])
    if "hit_percent" in rates:
        series = Text.coded(alike.ids, [_HIT_SERIES.format(**key) for key in keys])
        yield curve("other", "%", rates["start_ns"], series, rates["hit_percent"])


def _accelerator_curves(samples: Frame) -> Iterator[Frame]:
    """Yields a curve for each level, with its largest value among the accelerators at each time."""
    moments = group_rows(samples["time_ns"])
    for name in ACCELERATOR_LEVELS:
        levels = moments.max(samples[name].astype(np.float64))
        yield _curve(samples.take(moments.first_rows), name, levels)


def _sio_curves(samples: Frame, has_gaps: bool) -> Iterator[Frame]:
    samples = samples.take(group_rows(samples["die"], samples["time_ns"]).first_rows)
    seconds = seconds_since_previous(samples["die"], samples["time_ns"], has_gaps)
    for name in SIO_CHANNELS:
        channel, way = name.split("_")
        series = texts_of(samples["die"], f"SIO die {{}} {channel}/{way.title()}".format)
        yield curve("other", _RATE, samples["time_ns"], series, samples[name] / 2**20 / seconds)
