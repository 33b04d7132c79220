"""Notices about raw slices."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

_COPY_AGAIN = N_("Copy the capture again from the machine that made it.")

_FILES = {
    "raw-metadata-damaged": Wording("warning", N_("{file} is empty or damaged."), _COPY_AGAIN),
    "raw-slices-missing": Wording(
        "warning",
        plural("{count:,} slice is missing: {file}.", "{count:,} slices are missing: {file}."),
        _COPY_AGAIN,
    ),
    "raw-slice-cut": Wording(
        "warning",
        plural("{file} is cut short by {count:,} byte.", "{file} is cut short by {count:,} bytes."),
        _COPY_AGAIN,
    ),
    "raw-slice-long": Wording(
        "warning",
        plural(
            "{file} is {count:,} byte longer than its .done file says, so records may repeat.",
            "{file} is {count:,} bytes longer than its .done file says, so records may repeat.",
        ),
        _COPY_AGAIN,
    ),
    "raw-slice-empty": Wording(
        "warning", N_("{file} is empty, so its records are missing."), _COPY_AGAIN
    ),
    "raw-slice-unclosed": Wording(
        "warning",
        N_("{file} has no .done file, and may be cut short."),
        N_("Let the program end normally, and copy the capture only then."),
    ),
    "raw-copy-read": Wording(
        "warning",
        N_("{file} is a copy, and was read because the original slice is missing or incomplete."),
    ),
    "raw-copies-ignored": Wording(
        "info",
        plural(
            "{count:,} duplicate of a slice in {file} was skipped: {names}.",
            "{count:,} duplicates of slices in {file} were skipped: {names}.",
        ),
    ),
    "raw-kinds-unread": Wording("info", N_("{file} holds slices that are not read: {kinds}.")),
    "raw-bytes-skipped": Wording(
        "warning",
        plural(
            "{count:,} byte of {file} is part of a cut, zero-filled or damaged record, and "
            "was skipped.",
            "{count:,} bytes of {file} are cut, zero-filled or damaged records, and were skipped.",
        ),
    ),
}

_PIECES = {
    "raw-no-device-data": Wording(
        "error",
        N_("{file} holds no device data, so there are no operators; only the host side is shown."),
        N_("Let the program end normally, and capture with msprof --task-time=l1."),
    ),
    "raw-no-host-tasks": Wording(
        "warning",
        N_("{file} holds no task_track records, so the device's tasks have no names."),
        N_("Open the whole PROF folder, with its host folder in it."),
    ),
    "raw-no-operators": Wording(
        "warning", N_("{file} records no kernel execution, so there are no operators.")
    ),
    "raw-calls-missing": Wording(
        "warning",
        N_("{file} holds no API calls, so operators have only their kernels' names."),
        _COPY_AGAIN,
    ),
    "raw-descriptions-missing": Wording(
        "warning",
        N_("{file} holds no usable node_basic_info, so operators have no types or block counts."),
        _COPY_AGAIN,
    ),
    "raw-transfers-missing": Wording(
        "warning",
        N_("{file} holds no hccl_info, so the tasks of collectives have no ranks, links or bytes."),
        _COPY_AGAIN,
    ),
    "raw-devices-absent": Wording(
        "warning",
        N_("The host launched tasks on devices that have no folder in {file}: {devices}."),
    ),
    "raw-types-missing": Wording(
        "warning",
        N_("{file} holds no type_info_dic, so API calls appear as numbers."),
        _COPY_AGAIN,
    ),
    "raw-names-missing": Wording(
        "warning",
        plural(
            "{count:,} name is missing from the hash_dic in {file}, and appears as a number.",
            "{count:,} names are missing from the hash_dic in {file}, and appear as numbers.",
        ),
        N_("The dictionary is completed when the profiled program ends normally."),
    ),
    "raw-host-clock-missing": Wording(
        "warning",
        N_("{file} lacks info.json, start_info or host_start.log, so host calls are not shown."),
        _COPY_AGAIN,
    ),
    "raw-device-clock-missing": Wording(
        "warning",
        N_(
            "{file} lacks start_info or a start log. Durations are right, but the first task is "
            "placed at the start of the capture, so tasks are not aligned with the host's calls."
        ),
        _COPY_AGAIN,
    ),
    "raw-device-frequency-missing": Wording(
        "error",
        N_("The info.json in {file} gives no clock frequency, so its tasks cannot be timed."),
        _COPY_AGAIN,
    ),
    "raw-counter-settings-missing": Wording(
        "warning",
        N_("{file} lacks sample.json, so the meaning of its counters is unknown."),
        _COPY_AGAIN,
    ),
    "raw-chip-unknown": Wording(
        "warning",
        N_(
            "The chip of {file} is unknown (platform_version {chip}). Its tasks are shown where "
            "their records have a known layout; its counters are not."
        ),
    ),
    "raw-chip-not-decoded": Wording(
        "warning",
        N_(
            "{file} comes from the Ascend {chip}, whose own record layouts are not decoded. Its "
            "tasks are shown where their records have a known layout; its counters are not."
        ),
    ),
    "raw-version-unknown": Wording(
        "warning", N_("{file} has the unknown format version {version}, and was read as 1.0.")
    ),
    "raw-record-version-unknown": Wording(
        "warning",
        plural(
            "{count:,} task_track record in {file} is of an unknown version; "
            "only its ids and type were read.",
            "{count:,} task_track records in {file} are of an unknown version; "
            "only their ids and type were read.",
        ),
    ),
    "raw-marks-unpaired": Wording(
        "info",
        plural(
            "{count:,} task in {file} has only a start or only an end, and is left out.",
            "{count:,} tasks in {file} have only a start or only an end, and are left out.",
        ),
    ),
    "raw-times-implausible": Wording(
        "warning",
        plural(
            "{count:,} task in {file} has a time far outside the capture, and is left out.",
            "{count:,} tasks in {file} have times far outside the capture, and are left out.",
        ),
    ),
    "raw-tasks-recovered": Wording(
        "info",
        plural(
            "{count:,} communication task was launched from a worker thread. It is marked as "
            "recovered, because msprof's export assigns it to no collective.",
            "{count:,} communication tasks were launched from worker threads. They are marked as "
            "recovered, because msprof's export assigns them to no collective.",
        ),
    ),
    "raw-expansion-undescribed": Wording(
        "info",
        N_(
            "The AI CPU expanded collectives into tasks, but {file} holds no description of them, "
            "so they have no ranks, links or bytes. Those are in aicpu.data, from level 1."
        ),
    ),
    "raw-expanded-tasks-undescribed": Wording(
        "warning",
        plural(
            "{count:,} task that the AI CPU queued has no description in {file}. The links and "
            "bytes of its collective may be incomplete.",
            "{count:,} tasks that the AI CPU queued have no description in {file}. The links and "
            "bytes of their collectives may be incomplete.",
        ),
    ),
    "raw-types-unread": Wording(
        "info",
        plural(
            "{count:,} record in {file} is of a type that is not decoded ({types}).",
            "{count:,} records in {file} are of types that are not decoded ({types}).",
        ),
    ),
    "raw-samples-implausible": Wording(
        "warning",
        plural(
            "{count:,} sample in {file} has a time or a source that cannot be true, and is left "
            "out of the curves.",
            "{count:,} samples in {file} have a time or a source that cannot be true, and are left "
            "out of the curves.",
        ),
    ),
    "raw-qos-unnamed": Wording(
        "info",
        N_("The QoS samples in {file} give no curves, because its sample.json names no classes."),
    ),
    "raw-soc-levels-unverified": Wording(
        "info",
        N_(
            "The curves L2 Buffer Bw Level and Mata Bw Level are unverified and may be swapped: "
            "msprof's decoder and its export disagree on which is which."
        ),
    ),
    "raw-first-runs-dropped": Wording(
        "info",
        N_(
            "Profiling attached to a running process, so the first execution of each graph may be "
            "incomplete. As in msprof's export, its tasks in {file} are left out ({count:,} in "
            "all)."
        ),
    ),
    "raw-memory-unverified": Wording(
        "info",
        N_(
            "Allocations from memory_application are marked as unverified: no capture from "
            "hardware has confirmed that record's layout."
        ),
    ),
}

# The checks of the health table, which shows their remedies too.
_HEALTH = {
    "raw-host-tasks-unmatched": Wording(
        "warning",
        N_(
            "{file} has no device record for {count:,} of the {total:,} tasks that the host "
            "launched."
        ),
        N_("Synchronise the device before profiling stops, and raise msprof --storage-limit."),
    ),
    "raw-device-tasks-unmatched": Wording(
        "warning",
        N_(
            "In {file}, no host record names {count:,} of the {total:,} tasks ({share} of the "
            "device's time). Such tasks are labelled as unattributed."
        ),
        N_(
            "Start profiling before the graph is loaded or captured, and raise msprof "
            "--storage-limit."
        ),
    ),
    "raw-kernels-undescribed": Wording(
        "warning",
        N_(
            "In {file}, the description is missing for {count:,} of the kernels ({share} of the "
            "device's time). Such kernels appear only as tasks."
        ),
        N_("Raise msprof --storage-limit, and let the program end normally."),
    ),
    "raw-shapes-missing": Wording(
        "info",
        N_(
            "In {file}, shapes are missing for {count:,} of the {total:,} operators ({share} of "
            "the device's time)."
        ),
        N_(
            "Shapes need msprof --task-time=l1, or ProfilerLevel.Level1 in torch_npu; "
            "a kernel that is launched directly has none."
        ),
    ),
    "raw-counters-missing": Wording(
        "info",
        N_(
            "In {file}, counters are missing for {count:,} of the {total:,} operators ({share} of "
            "the device's time)."
        ),
        N_("Counters need msprof --ai-core=on --aic-mode=task-based, or aic_metrics in torch_npu."),
    ),
    "raw-counter-records-unmatched": Wording(
        "info",
        N_("In {file}, no task was found for {count:,} of the {total:,} counter records."),
        N_("Raise msprof --storage-limit, and let the program end normally."),
    ),
    "raw-aged": Wording(
        "warning",
        N_(
            "The profiler deleted the oldest {count:,} of {total:,} slices to save space (aging). "
            "The first {time} of the capture ({share}) is incomplete."
        ),
        N_("Raise msprof --storage-limit, free disk space, or profile fewer steps."),
    ),
}

WORDINGS = _FILES | _PIECES | _HEALTH
