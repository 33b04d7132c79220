"""What the chip's interconnect samples: `qos`, and the three kinds in `stars_soc_profile`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.task_log import FUNCTION_MASK
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Function
from ascend_viewer.readers.raw.format.slices import counts_of, fields_of, select

KIND = "stars_soc_profile"
ACCELERATOR_LEVELS = ("read_bandwidth", "read_ost", "write_bandwidth", "write_ost")
SIO_CHANNELS = tuple(f"{one}_{way}" for way in ("rx", "tx") for one in ("req", "rsp", "snp", "dat"))
"""Requests, responses, snoops and data, received and then sent."""


@dataclass(frozen=True)
class SocSamples:
    """The samples in `stars_soc_profile`, by type. Every frame has `ticks`."""

    accelerators: Frame
    """`accelerator` and `ACCELERATOR_LEVELS`."""
    levels: Frame
    """`l2_buffer_level` and `mata_level`. The vendor's decoder and its output disagree on which
    is which; these follow its output."""
    sio: Frame
    """`die`, and for each of `SIO_CHANNELS` the bytes since the previous sample."""
    unread_counts: dict[int, int]
    """The other records, by function."""

    @classmethod
    def read(cls, device: Device) -> SocSamples:
        records = device.slices.whole(KIND, layouts.SOC_SAMPLE)
        functions, is_read = records["header"] & FUNCTION_MASK, np.zeros(len(records), bool)

        def fields(is_chosen: np.ndarray, layout: np.dtype, *names: str) -> Frame:
            is_read[is_chosen] = True
            return fields_of(
                select(records.view(np.uint8).view(layout), is_chosen), "ticks", *names
            )

        accelerators = fields(
            functions == Function.ACCELERATOR_SAMPLE,
            layouts.ACCELERATOR_SAMPLE,
            *("accelerator", *ACCELERATOR_LEVELS),
        )
        packed = fields(functions == Function.SOC_LEVELS, layouts.SOC_LEVELS, "levels")
        levels = packed.without("levels").assign(
            l2_buffer_level=packed["levels"] & 0x7, mata_level=packed["levels"] >> 3 & 0xFF
        )
        # The 950 lays this record out differently.
        is_sio = (functions == Function.SIO_SAMPLE) & (not device.capture.has_long_task_ids)
        sio = fields(is_sio, layouts.SIO_SAMPLE, "die", "bytes")
        sio = sio.without("bytes").assign(**dict(zip(SIO_CHANNELS, sio["bytes"].T, strict=True)))
        return cls(accelerators, levels, sio, counts_of(functions[~is_read]))


def read_qos(device: Device) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each sample's ticks and its ten bandwidths in MB/s, and the classes of the first of those."""
    records = device.slices.columns("qos", layouts.QOS)
    stated = device.metadata.setting("qosEvents")
    classes = stated.split(",")[: records["values"].shape[1]] if stated else []
    return records["ticks"], records["values"], classes
