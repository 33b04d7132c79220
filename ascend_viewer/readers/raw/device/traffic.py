"""Memory traffic over time, from the counts sampled in `hbm`, `llc` and `ddr`.

A *unit* is a stack of HBM, a slice of the last-level cache or a DDR controller. As in the vendor's
files, a MB here is 2**20 bytes.
"""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, UNKNOWN_32, Frame
from ascend_viewer.columns.grouping import Groups, changes, group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.device.executions import is_near_capture
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.metadata import Metadata

KINDS = ("hbm", "llc", "ddr")
_VERSION_2_LAYOUTS = {"hbm": layouts.HBM_V2, "llc": layouts.LLC_V2}
_MB = 2**20
_HBM_BYTES_PER_COUNT = 32
_LLC_BYTES_PER_COUNT = 4096
"""The vendor's factor. It is a 64-byte line applied twice, so it may be 64 times too high."""
_LLC_TRAFFIC = (0x00, 0x01)
_LLC_HITS_AND_REQUESTS = {
    "Read": ((0x02, 0x13, 0x22, 0x36), (0x20, 0x34)),
    "Write": ((0x03, 0x14, 0x23, 0x37), (0x21, 0x35)),
}
_NUMBER_LIMIT = 256
"""A record with a unit or event this high is garbage. These kinds have no magic number."""
_GAP_INTERVALS = 1.5


def traffic_layout(kind: str, metadata: Metadata) -> np.dtype:
    if kind == "ddr":
        return layouts.DDR
    return _VERSION_2_LAYOUTS[kind] if metadata.info.get("version") == "2.0" else layouts.TRAFFIC


def read_counts(device: Device, kind: str) -> Frame:
    """The records' `time_ns`, `unit`, `event` and `count`; for `ddr`, also `master`."""
    records = device.slices.columns(kind, traffic_layout(kind, device.metadata))
    if "wall_ns" in records:
        time_ns = records["wall_ns"].astype(np.int64)
    elif (clock := device.metadata.sampling_clock()) is None:
        time_ns = np.full(len(records), UNKNOWN)
    else:
        time_ns = clock.wall_ns(records["elapsed_us"])
    fields = (name for name in ("unit", "event", "count", "master") if name in records)
    return Frame(time_ns=time_ns).assign(**records.select(*fields).columns)


def read_traffic(device: Device) -> tuple[Frame, dict[str, int]]:
    """`vendor_traffic`, and for each kind the number of records that cannot be true."""
    parts, garbage_counts = [Frame()], {}
    for kind, rates_of in zip(KINDS, (_hbm_rates, _llc_rates, _ddr_rates), strict=True):
        if kind not in device.slices or kind in device.chip.undecoded:
            continue
        counts = read_counts(device, kind)
        counts = counts.take(counts["time_ns"] != UNKNOWN)
        is_sound = is_near_capture(counts["time_ns"], 0, device)
        is_sound &= np.maximum(counts["unit"], counts["event"]) < _NUMBER_LIMIT
        garbage_counts[kind] = int((~is_sound).sum())
        if counts := counts.take(is_sound):
            counts = counts.assign(count=counts["count"].astype(np.float64))
            rates = rates_of(
                counts, device, garbage_counts[kind] > 0 or device.slices.has_gaps(kind)
            )
            parts.append(rates.assign(memory=Text.repeat(kind, len(rates))))
    return Frame.concat(parts), garbage_counts


def seconds_since_previous(series: np.ndarray, time_ns: np.ndarray, has_gaps: bool) -> np.ndarray:
    """Returns the time since each sample's predecessor, for samples sorted by series and time.

    It is unknown for the first of a series. It is also unknown after lost samples, since a count
    does not cover their time.
    """
    seconds = np.diff(time_ns, prepend=time_ns[:1]) / 1e9
    seconds[changes(series) | (seconds == 0)] = np.nan
    if has_gaps and not np.isnan(seconds).all():
        seconds[seconds > _GAP_INTERVALS * np.nanmedian(seconds)] = np.nan
    return seconds


def _hbm_rates(counts: Frame, _device: Device, has_gaps: bool) -> Frame:
    is_write = counts["event"] != 0
    rows = group_rows(counts["unit"], is_write, counts["time_ns"]).first_rows
    counts, is_write = counts.take(rows), is_write[rows]
    seconds = seconds_since_previous(2 * counts["unit"] + is_write, counts["time_ns"], has_gaps)
    return _rates(counts, is_write, mb_per_s=counts["count"] * _HBM_BYTES_PER_COUNT / _MB / seconds)


def _llc_rates(counts: Frame, _device: Device, has_gaps: bool) -> Frame:
    samples = group_rows(counts["unit"], counts["time_ns"])
    first = counts.take(samples.first_rows)

    def total(events: tuple[int, ...]) -> np.ndarray:
        """Sums these events' counts in each sample. The sum is unknown if one is missing."""
        by_event = np.full((len(events), samples.size), np.nan)
        for values, event in zip(by_event, events, strict=True):
            rows = counts["event"] == event
            values[samples.ids[rows]] = counts["count"][rows]
        return by_event.sum(axis=0)

    # A capture counts either reads or writes, and its events show which.
    read_count, write_count = (
        np.isin(counts["event"], hits).sum() for hits, _requests in _LLC_HITS_AND_REQUESTS.values()
    )
    is_write = write_count > read_count
    hits, requests = map(total, _LLC_HITS_AND_REQUESTS["Write" if is_write else "Read"])
    seconds = seconds_since_previous(first["unit"], first["time_ns"], has_gaps)
    return _rates(
        first,
        np.full(len(first), is_write),
        mb_per_s=total(_LLC_TRAFFIC) * _LLC_BYTES_PER_COUNT / _MB / seconds,
        hit_percent=100 * hits / np.where(requests > 0, requests, np.nan),
    )


def _ddr_rates(counts: Frame, device: Device, has_gaps: bool) -> Frame:
    """Returns rates summed over the controllers, from the counts of all requesters together."""
    counts = counts.take(counts["master"] == layouts.ALL_ONES_32)
    samples = group_rows(counts["event"] != 0, counts["time_ns"])
    first = counts.take(samples.first_rows)
    is_write = first["event"] != 0
    seconds = seconds_since_previous(is_write, first["time_ns"], has_gaps)
    if has_gaps:
        seconds[_lacks_records(samples)] = np.nan
    elif (anchor_ns := device.metadata.anchor_ns) is not None:  # counting began at the anchor
        is_first = changes(is_write) & (first["time_ns"] > anchor_ns)
        seconds[is_first] = (first["time_ns"][is_first] - anchor_ns) / 1e9
    megabytes = samples.sum(counts["count"]) * device.chip.ddr_bytes_per_count / _MB
    rates = _rates(first, is_write, mb_per_s=megabytes / seconds)
    return rates.assign(unit=np.full(len(rates), UNKNOWN_32, np.int32))


def _lacks_records(samples: Groups) -> np.ndarray:
    return samples.counts < (np.median(samples.counts) if samples.size else 0)


def _rates(samples: Frame, is_write: np.ndarray, **figures: np.ndarray) -> Frame:
    return Frame(
        start_ns=samples["time_ns"],
        unit=samples["unit"].astype(np.int32),
        access=Text.coded(is_write.astype(np.int8), ["Read", "Write"]),
    ).assign(**figures)
