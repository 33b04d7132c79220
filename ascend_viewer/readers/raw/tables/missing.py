"""Notices about whole pieces that a capture lacks, or that are in a form which is not known."""

from collections.abc import Iterator

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import NO_ROW
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.counters.tally import COUNTER_KINDS
from ascend_viewer.readers.raw.device.executions import Runs
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.task_log import TaskLog
from ascend_viewer.readers.raw.host.records import Host
from ascend_viewer.readers.raw.tables.collectives import AICPU_KERNEL

_FORMAT_VERSION = "1.0"
_TASK_KINDS = ("task_track", "task_track_v2")
_LOG_KINDS = ("stars_soc", "hwts")


def capture_notices(capture: Capture, host: Host) -> Iterator[Notice]:
    metadata, slices, folder = capture.host.metadata, capture.host.slices, capture.host.folder
    if capture.facts_of(capture.host).synthetic:
        yield Notice.of("synthetic")
    if capture.chip.family is None:
        chip = str(metadata.info.get("platform_version") or "?")[:40]
        yield Notice.of("raw-chip-unknown", file=capture.path, chip=chip)
    elif not capture.chip.is_decoded:
        yield Notice.of("raw-chip-not-decoded", file=capture.path, chip=capture.chip.family)
    if (version := str(metadata.info.get("version", _FORMAT_VERSION))) != _FORMAT_VERSION:
        yield Notice.of("raw-version-unknown", file=capture.path, version=version[:40])
    if not any(kind in slices for kind in _TASK_KINDS):
        yield Notice.of("raw-no-host-tasks", file=folder)
        return
    if capture.host_clock is None:
        yield Notice.of("raw-host-clock-missing", file=folder)
    if "type_info_dic" not in slices:
        yield Notice.of("raw-types-missing", file=folder)
    if "api_event" not in slices:
        yield Notice.of("raw-calls-missing", file=folder)
    if capture.names.unresolved:
        yield Notice.of("raw-names-missing", file=folder, count=len(capture.names.unresolved))
    yield from _launch_notices(capture, host)


def _launch_notices(capture: Capture, host: Host) -> Iterator[Notice]:
    launches, folder = host.launches, capture.host.folder
    if odd_count := launches["is_unknown_version"].sum():
        yield Notice.of("raw-record-version-unknown", file=folder, count=odd_count)
    if capture.level > 0 and launches["in_node"].any() and not host.node_types.any():
        yield Notice.of("raw-descriptions-missing", file=folder)
    present = {part.device for part in capture.devices}
    if present and (absent := host.devices - present):
        yield Notice.of(
            "raw-devices-absent",
            file=capture.path,
            devices=", ".join(map(str, sorted(absent)[:16])),
        )
    is_transfer = launches["type"].isin("MEMCPY_ASYNC", "RDMA_SEND", "FFTS_PLUS")
    has_transfers = (is_transfer & (launches["communication"] != NO_ROW)).any()
    if capture.level > 0 and has_transfers and not host.communication.infos:
        yield Notice.of("raw-transfers-missing", file=folder)
    if "memory_application" in capture.host.slices:
        yield Notice.of("raw-memory-unverified")


def has_task_log(device: Device) -> bool:
    return any(kind in device.slices for kind in _LOG_KINDS)


def device_notices(device: Device) -> Iterator[Notice]:
    folder, metadata = device.part.folder, device.metadata
    if not has_task_log(device):
        if device.chip.is_decoded or not device.part.slice_files:
            yield Notice.of("raw-no-device-data", file=folder)
    elif metadata.device_counter_mhz is None:
        yield Notice.of("raw-device-frequency-missing", file=folder)
    elif device.clock is None:
        yield Notice.of("raw-device-clock-missing", file=folder)
    has_counters = any(kind in device.slices for kind in COUNTER_KINDS)
    if has_counters and "sample.json" not in metadata.contents:
        yield Notice.of("raw-counter-settings-missing", file=folder)


def run_notices(device: Device, log: TaskLog, runs: Runs) -> Iterator[Notice]:
    folder = device.part.folder
    if log.unpaired_count:
        yield Notice.of("raw-marks-unpaired", file=folder, count=log.unpaired_count)
    if runs.warm_up_count:
        yield Notice.of("raw-first-runs-dropped", file=folder, count=runs.warm_up_count)
    if runs.implausible_count:
        yield Notice.of("raw-times-implausible", file=folder, count=runs.implausible_count)


def operator_notices(
    device: Device, operators: Frame, kernels: Frame, members: Frame
) -> Iterator[Notice]:
    if len(operators) == 0:
        yield Notice.of("raw-no-operators", file=device.part.folder)
    elif not device.capture.has_details:
        yield Notice.of("no-operator-types")
    if recovered_count := members["recovered"].sum():
        yield Notice.of("raw-tasks-recovered", count=recovered_count)
    is_expanded = kernels["name"].contains(AICPU_KERNEL) | kernels["core"].isin("HCCL_AI_CPU")
    if is_expanded.any() or "mc2_comm_info" in device.capture.host.slices:
        yield Notice.of("raw-aicpu-communication")
