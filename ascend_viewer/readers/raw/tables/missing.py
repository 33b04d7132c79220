"""Notices about whole pieces that a capture lacks, or that are in a form which is not known."""

from collections.abc import Iterator, Mapping

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import NO_ROW
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.counters.tally import COUNTER_KINDS
from ascend_viewer.readers.raw.device import aicpu
from ascend_viewer.readers.raw.device.executions import Executions
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.host.launches import TRACK_KINDS
from ascend_viewer.readers.raw.tables.collectives import AICPU_KERNEL
from ascend_viewer.readers.raw.tables.expanded import Expanded
from ascend_viewer.readers.raw.tables.inventory import distinct_names

_FORMAT_VERSION = "1.0"
_LOG_KINDS = ("stars_soc", "hwts")


def capture_notices(capture: Capture, launches: Frame) -> Iterator[Notice]:
    """Yields what the capture and its host lack. `launches` has `frames.LAUNCH_FLAGS`."""
    metadata, slices, path = capture.host.metadata, capture.host.slices, capture.host.path
    if capture.facts_of(capture.host).synthetic:
        yield Notice.of("synthetic")
    if capture.chip.family is None:
        chip = str(metadata.info.get("platform_version") or "?")[:40]
        yield Notice.of("raw-chip-unknown", file=capture.path, chip=chip)
    elif not capture.chip.is_decoded:
        yield Notice.of("raw-chip-not-decoded", file=capture.path, chip=capture.chip.family)
    if (version := str(metadata.info.get("version", _FORMAT_VERSION))) != _FORMAT_VERSION:
        yield Notice.of("raw-version-unknown", file=capture.path, version=version[:40])
    if not any(kind in slices for kind in TRACK_KINDS):
        yield Notice.of("raw-no-host-tasks", file=path)
        return
    if capture.host_clock is None:
        yield Notice.of("raw-host-clock-missing", file=path)
    if "type_info_dic" not in slices:
        yield Notice.of("raw-types-missing", file=path)
    if "api_event" not in slices:
        yield Notice.of("raw-calls-missing", file=path)
    if capture.names.unresolved:
        yield Notice.of("raw-names-missing", file=path, count=len(capture.names.unresolved))
    yield from _launch_notices(capture, launches)


def _launch_notices(capture: Capture, launches: Frame) -> Iterator[Notice]:
    path = capture.host.path
    if odd_count := launches["is_unknown_version"].sum():
        yield Notice.of("raw-record-version-unknown", file=path, count=odd_count)
    if capture.level > 0 and launches["in_node"].any() and not launches["has_type"].any():
        yield Notice.of("raw-descriptions-missing", file=path)
    present = {folder.device for folder in capture.devices}
    used = set(np.flatnonzero(np.bincount(launches["device"][launches["is_operator"]])).tolist())
    if present and (absent := used - present):
        yield Notice.of(
            "raw-devices-absent",
            file=capture.path,
            devices=", ".join(map(str, sorted(absent)[:16])),
        )
    is_transfer = launches["type"].isin("MEMCPY_ASYNC", "RDMA_SEND", "FFTS_PLUS")
    has_transfers = (is_transfer & launches["in_communication"]).any()
    has_infos = "hccl_info" in capture.host.slices.kinds_with_records
    if capture.level > 0 and has_transfers and not has_infos:
        yield Notice.of("raw-transfers-missing", file=path)
    if "memory_application" in capture.host.slices:
        yield Notice.of("raw-memory-unverified")


def has_task_log(device: Device) -> bool:
    return any(kind in device.slices for kind in _LOG_KINDS)


def device_notices(device: Device) -> Iterator[Notice]:
    path, metadata = device.folder.path, device.metadata
    if not has_task_log(device):
        if device.chip.is_decoded or not device.folder.slice_files:
            yield Notice.of("raw-no-device-data", file=path)
    elif metadata.device_counter_mhz is None:
        yield Notice.of("raw-device-frequency-missing", file=path)
    elif device.clock is None:
        yield Notice.of("raw-device-clock-missing", file=path)
    has_counters = any(kind in device.slices for kind in COUNTER_KINDS)
    if has_counters and "sample.json" not in metadata.contents:
        yield Notice.of("raw-counter-settings-missing", file=path)


def execution_notices(device: Device, executions: Executions) -> Iterator[Notice]:
    path = device.folder.path
    if executions.unpaired_count:
        yield Notice.of("raw-marks-unpaired", file=path, count=executions.unpaired_count)
    if executions.warm_up_count:
        yield Notice.of("raw-first-runs-dropped", file=path, count=executions.warm_up_count)
    if executions.implausible_count:
        yield Notice.of("raw-times-implausible", file=path, count=executions.implausible_count)


def operator_notices(device: Device, operators: Frame, members: Frame) -> Iterator[Notice]:
    if len(operators) == 0:
        yield Notice.of("raw-no-operators", file=device.folder.path)
    elif not device.capture.has_details:
        yield Notice.of("no-operator-types")
    if recovered_count := (members["recovered"] & members["is_captured"]).sum():
        yield Notice.of("raw-tasks-recovered", count=recovered_count)


def shows_expansion(kernels: Frame) -> bool:
    return bool(
        (kernels["name"].contains(AICPU_KERNEL) | kernels["core"].isin("HCCL_AI_CPU")).any()
    )


def expansion_notices(
    device: Device, expanded: Expanded | None, *, kernels_show_it: bool
) -> Iterator[Notice]:
    path = device.folder.path
    if expanded:
        yield from unread_type_notices(device, aicpu.KIND, expanded.records.unread_counts)
    if expanded and expanded.records.tasks:
        if count := (expanded.tasks["entry"] == NO_ROW).sum():
            yield Notice.of("raw-expanded-tasks-undescribed", file=path, count=count)
    elif kernels_show_it and aicpu.KIND not in device.chip.undecoded:
        yield Notice.of("raw-expansion-undescribed", file=path)


def unread_type_notices(device: Device, kind: str, counts: Mapping[int, int]) -> Iterator[Notice]:
    """Reports a mixed kind's records that are not decoded. `counts` has their number by type."""
    if counts:
        yield Notice.of(
            "raw-types-unread",
            file=device.slices.of(kind)[0].path,
            count=sum(counts.values()),
            types=distinct_names(map(str, sorted(counts))),
        )
