"""Tables to browse for the device's kinds that mix unlike records: one for each type."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.readers.raw.device import aicpu, soc_samples
from ascend_viewer.readers.raw.device.aicpu import AicpuRecords
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.soc_samples import SIO_CHANNELS, SocSamples
from ascend_viewer.readers.raw.format.enums import HCCL_FIELDS
from ascend_viewer.readers.raw.tables.device_records import timed, wall_ns
from ascend_viewer.readers.raw.tables.host_records import decoded

_ENUMERATIONS = HCCL_FIELDS | {"edge": {0: "first", 1: "last"}}
_LEADING = ("name", "phase", "duration_ns")
_RELAY, _RETRY = 1, 2


def read_mixed_records(device: Device) -> dict[str, Frame]:
    """Returns a table named `records:KIND.TYPE` for each type that the capture holds."""
    return {
        f"{RECORDS_PREFIX}{kind}.{name}": _browsable(records, device)
        for kind, read in ((aicpu.KIND, _aicpu_records), (soc_samples.KIND, _soc_records))
        if kind in device.slices and kind not in device.chip.undecoded
        for name, records in read(device).items()
        if records
    }


def _aicpu_records(device: Device) -> dict[str, Frame]:
    records = AicpuRecords.read(device, to_browse=True)
    flags, phases = records.collectives["flags"], records.phases
    start_ns, end_ns = (wall_ns(device.clock, phases[name]) for name in ("ticks", "end"))
    return {
        "tasks": records.tasks,
        "collectives": records.collectives.without("flags").assign(
            relay=flags & _RELAY != 0, retry=flags & _RETRY != 0
        ),
        "marks": records.marks,
        "flips": records.flips,
        "turns": phases.without("end").assign(
            duration_ns=where_known(end_ns - start_ns, known(start_ns))
        ),
    }


def _soc_records(device: Device) -> dict[str, Frame]:
    samples = SocSamples.read(device)
    sio = samples.sio
    rows, channels = np.divmod(np.arange(len(sio) * len(SIO_CHANNELS)), len(SIO_CHANNELS))
    sizes = np.column_stack([sio[channel] for channel in SIO_CHANNELS]).reshape(-1)
    return {
        "accelerators": samples.accelerators,
        "levels": samples.levels.assign(unverified=np.ones(len(samples.levels), bool)),
        "sio": sio.select("ticks", "die")
        .take(rows)
        .assign(channel=Text.coded(channels, SIO_CHANNELS), bytes=sizes),
    }


def _browsable(records: Frame, device: Device) -> Frame:
    table = timed(device.clock, records["ticks"])
    for name in sorted(records.without("ticks"), key=lambda name: name not in _LEADING):
        values = records[name]
        if not isinstance(values, Text):
            values = decoded(records, name, _ENUMERATIONS, device.capture)
        table = table.assign(**{name: values})
    return table
