"""The tables of a rank and their columns.

A reader gives the columns it has; `conform` adds the rest as unknown. Times are int64 ns on the
capture's wall clock. No table refers to another by row number, since each may come from a
different file: they meet by time, stream, thread and name.
"""

from enum import StrEnum
from functools import lru_cache
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame, Values, known, unknown_like, unknown_value
from ascend_viewer.columns.sorting import is_sorted, stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.kernel_schema import KERNEL_SCHEMAS
from ascend_viewer.model.pypto_schema import PYPTO_SCHEMAS

TENSOR_COLUMNS = (
    "input_shapes",
    "input_types",
    "input_formats",
    "output_shapes",
    "output_types",
    "output_formats",
)
"""Tensors joined by `;` and dimensions by `,`, as the vendor prints them but without quotes."""

SUMMARY_COLUMNS = frozenset(
    {"start_ns", "duration_ns", "name", "type", "core", "is_communication", "model", "model_name"}
)
"""What each operator is and when it ran: enough for statistics by type."""

RECORDS_PREFIX = "records:"
"""`records:KIND` holds one slice kind's decoded records. Such tables have no fixed columns."""

COMMUNICATION_CORE = "COMMUNICATION"
"""The `core` of all that counts as communication time. A kernel on the AI CPU never does."""

TASK_CORES = {
    "KERNEL_AICORE": "AI_CORE",
    "KERNEL_AIVEC": "AI_VECTOR_CORE",
    "KERNEL_AICPU": "AI_CPU",
    "KERNEL_MIX_AIC": "MIX_AIC",
    "KERNEL_MIX_AIV": "MIX_AIV",
}
"""The `core` that a task of each `kind` runs on."""

POINT_TO_POINT = "(?i)send|recv|receive"
"""A pattern for the names and types of the collectives that only two ranks take part in."""

SIGNAL = "(?i)notify|^Inter_(Rank_Record|Processor_Sync)$"
"""A pattern for the names of the communication tasks that only send or await a signal."""


class Role(StrEnum):
    COMPUTE = "compute"
    COLLECTIVE = "collective"
    COMMUNICATION_KERNEL = "communication kernel"
    """Carries out a collective or prepares one. It is listed with them, and never computes."""
    CONTROL = "control"
    """Does no work of the model's, so it is left out of `operators`."""


STEP_PARTS = ("computing_ns", "communication_ns", "not_overlapped_ns", "free_ns")
FUSION_SIZES = ("input_bytes", "output_bytes", "weight_bytes", "workspace_bytes", "total_bytes")
STEP_DURATIONS = ("preparing_ns", "lead_ns", "end_to_end_ns", "comparable_ns")

CANN_LEVELS = ("acl", "model", "node", "communication", "runtime")
USER_LEVEL = "user"
FRAMEWORK_LEVELS = ("operator", "python", "enqueue", "dequeue", "gc")

_SPAN = {"start_ns": np.int64, "duration_ns": np.int64}
_TASK_IDS = {"stream": np.int32, "task": np.int64, "context": np.int32, "model": np.int64}
_GROUP = {
    "group": Text,  # the last three digits of its hash, which every source has
    "group_hash": Text,  # where known, this tells apart groups that share those digits
}
GROUP_COLUMNS = tuple(_GROUP)
# A JSON object, decoded only on demand. Unlike in any other `Text`, equal values may have different
# codes: nearly all differ, and merging them would copy most of a trace.
_ARGUMENTS = {"arguments": Text}
_CALL = {**_SPAN, "process": np.int64, "thread": np.int64, "level": Text, "name": Text}

SCHEMAS: dict[str, dict[str, Any]] = {
    **KERNEL_SCHEMAS,  # first, since a listing shows that there is data sooner than a trace does
    **PYPTO_SCHEMAS,
    # A kernel's execution or a collective. Any further column is a hardware counter: float64, in
    # the vendor's unit, under the vendor's header. `N/A` is unknown, never a string.
    "operators": {
        **_SPAN,
        "wait_ns": np.int64,  # the gap since the row above ended, on any stream
        "name": Text,
        "type": Text,
        "core": Text,
        "role": Text,  # a `Role`
        "is_communication": bool,  # any role but compute
        **_TASK_IDS,
        "model_name": Text,
        "step": np.int32,  # only where the source marks it
        "state": Text,
        "blocks": np.int32,
        "mix_blocks": np.int32,
        "hf32": Text,
        "has_bad_counters": bool,  # they cannot be true: show them, but draw nothing from them
        **_GROUP,  # a collective's communication group
        **dict.fromkeys(TENSOR_COLUMNS, Text),
    },
    # Whatever ran on a stream, control tasks too.
    "tasks": {
        **_SPAN,
        "name": Text,
        "kind": Text,
        **_TASK_IDS,
        "batch": np.int32,
        "unattributed": bool,  # no host record says what it is
        **_ARGUMENTS,
    },
    # A CANN call (CANN_LEVELS, or another the capture names) or a user range (USER_LEVEL).
    "calls": {**_CALL, "item": Text, **_ARGUMENTS},
    # A framework operator, Python frame, queue item or garbage collection (FRAMEWORK_LEVELS).
    "framework_calls": {
        **_CALL,
        "is_step": bool,  # a step mark, which is in `steps` as well
        "correlation": np.int64,  # equal for an enqueue and its dequeue
        # For a backward operator, where its forward one began. Exports have a flow instead.
        "forward_ns": np.int64,
        "forward_thread": np.int64,
        "input_shapes": Text,
        "input_types": Text,
        "stack": Text,  # frames joined by newlines, innermost first
        **_ARGUMENTS,
    },
    # A slice of a trace, or a device-side user range, that belongs in no table above.
    "events": {
        **_SPAN,
        "process": Text,
        "thread": Text,
        "process_order": np.int64,  # a lower one is listed first, as is a lower `thread_order`
        "thread_order": np.int64,
        "name": Text,
        **_ARGUMENTS,
    },
    # An arrow from a moment inside a host call to the start of what it led to. Kinds: `launch`
    # (CANN call to task or collective), `origin` (framework operator to task or collective),
    # `queue` (enqueue to dequeue), `backward` (forward to backward operator), or the trace's own.
    "flows": {
        "to_ns": np.int64,
        "to_thread": np.int64,  # unknown for an end on the device
        "to_stream": np.int32,  # unknown for an end on the host or on a collective
        "from_ns": np.int64,
        "from_thread": np.int64,
        "kind": Text,
    },
    # A point of a counter curve. Kinds: `frequency` (core MHz), `memory` (bytes; the series is
    # "<component> allocated", "<component> reserved" or "<component> active") and `other`.
    "samples": {
        "time_ns": np.int64,
        "kind": Text,
        "series": Text,
        "unit": Text,
        "value": np.float64,
    },
    # A marked iteration. `on_host` marks span the framework's step, not the device's work.
    "steps": {
        **_SPAN,
        "step": np.int32,
        "model": np.int64,
        "on_host": bool,
        "kind": Text,  # prefill, decode or mixed, where a serving engine states it
        "tokens": np.int64,
    },
    # A task inside a collective or, with `is_total`, a collective's sum on one link.
    "transfers": {
        **_SPAN,
        "name": Text,
        "collective": Text,  # the operator's name
        **_GROUP,
        "step": np.int32,
        "plane": np.int32,
        "stream": np.int32,
        "source_rank": np.int32,
        "target_rank": np.int32,
        "link": Text,  # HCCS, PCIE, RDMA, SIO, LOCAL, ...
        "transport": Text,  # SDMA, RDMA, LOCAL, ...
        "bytes": np.int64,
        "moves_data": bool,  # a notification has a size too, but is no payload
        "transit_ns": np.int64,  # until the data has arrived, which for RDMA is after the task
        "wait_ns": np.int64,
        "is_total": bool,
        "recovered": bool,  # launched from a worker thread; the vendor's export loses these
    },
    # What the host asked of one collective. `elements` and `data_type` are those of its call.
    "collective_calls": {
        "start_ns": np.int64,
        "name": Text,
        "elements": np.int64,
        "data_type": Text,
        "algorithm": Text,
    },
    # How the vendor split one collective's time, and the bytes it moved.
    "collective_times": {
        **_SPAN,
        "name": Text,
        **_GROUP,
        "step": np.int32,
        "transit_ns": np.int64,
        "wait_ns": np.int64,
        "sdma_bytes": np.int64,
        "sdma_ns": np.int64,
        "rdma_bytes": np.int64,
        "rdma_ns": np.int64,
    },
    # A block of device memory. The release is unknown if the block outlived the capture.
    "allocations": {
        "allocated_ns": np.int64,
        "released_ns": np.int64,
        "name": Text,
        "component": Text,
        "bytes": np.int64,
        "total_allocated": np.int64,
        "total_reserved": np.int64,
        "release_total_allocated": np.int64,
        "release_total_reserved": np.int64,
        "unverified": bool,
    },
    "fusions": {
        "name": Text,
        "model": np.int64,
        "model_name": Text,
        "originals": Text,  # joined by `;`
        **dict.fromkeys(FUSION_SIZES, np.int64),
    },
    # The time that an extract was cut to. The device was not idle outside it, only left out.
    "kept_time": {"start_ns": np.int64, "end_ns": np.int64},
    # What an extract's steps lose with their neighbours. See `Steps` and `durations_of`.
    "kept_steps": {
        "step": np.int32,
        "is_marked": bool,
        "end_ns": np.int64,
        **dict.fromkeys(STEP_DURATIONS, np.int64),
    },
    # What a raw capture holds: one row per slice kind and side.
    "inventory": {
        "folder": Text,
        "kind": Text,
        "aging": Text,
        "slices": np.int64,
        "bytes": np.int64,
        "records": np.int64,
        "used": bool,
        "contents": Text,  # what a kind that is not used holds
    },
    # How much of a raw capture could be joined: one row per check.
    "health": {
        "check": Text,
        **dict.fromkeys(("count", "total", "time_ns"), np.int64),
        "percent": np.float64,
    },
    # Figures that the vendor computed: used, and labelled, only where their rows are missing.
    "reported_operators": {
        "type": Text,
        "core": Text,
        "model_name": Text,
        "is_communication": bool,
        **dict.fromkeys(("count", "total_ns", "min_ns", "max_ns"), np.int64),
    },
    "reported_calls": {
        "level": Text,
        "name": Text,
        **dict.fromkeys(("count", "total_ns", "min_ns", "max_ns"), np.int64),
        "variance_us2": np.float64,
    },
    "reported_framework": {
        "name": Text,
        **dict.fromkeys(("host_ns", "device_ns", "self_host_ns", "self_device_ns"), np.int64),
    },
    "reported_steps": {
        "step": np.int32,
        **dict.fromkeys(STEP_PARTS, np.int64),
        "preparing_ns": np.int64,
    },
}

# What only the vendor's files need of a raw capture. These rows are not normalised.
SCHEMAS |= {
    "vendor_operators": SCHEMAS["operators"],
    "vendor_tasks": {
        **SCHEMAS["tasks"],
        "exact_ns": np.float64,  # the duration before rounding
        "kernel": Text,
        "vendor_kind": Text,
    },
    "vendor_kernels": {
        "start_ns": np.int64,
        "exact_ns": np.float64,
        "type": Text,
        "core": Text,
        "model": np.int64,
    },
    "vendor_traffic": {  # a sample of one unit's reads or writes, even from before the capture
        "start_ns": np.int64,
        "memory": Text,  # hbm, llc or ddr
        "unit": np.int32,
        "access": Text,  # Read or Write
        "mb_per_s": np.float64,
        "hit_percent": np.float64,
    },
    "vendor_steps": {
        **dict.fromkeys(("start_ns", "end_ns", "forward_start_ns", "backward_end_ns"), np.int64),
        "step": np.int32,
        "model": np.int64,
    },
}
VENDOR_TABLES = frozenset(name for name in SCHEMAS if name.startswith("vendor_"))

_SORT_KEYS = {
    "operators": "start_ns",
    "tasks": "start_ns",
    "vendor_operators": "start_ns",
    "vendor_tasks": "start_ns",
    "flows": "to_ns",
    "samples": "time_ns",
    "steps": "start_ns",
}


def provided_as(name: str) -> str:
    """How a source lists this table: all `records:KIND` tables go under their prefix."""
    return RECORDS_PREFIX if name.startswith(RECORDS_PREFIX) else name


def counter_names(operators: Frame) -> list[str]:
    return [name for name in operators if name not in SCHEMAS["operators"]]


@lru_cache(maxsize=64)
def empty_table(name: str) -> Frame:
    return conform(name, Frame())


def conform(name: str, frame: Frame) -> Frame:
    """Give `frame` every column of table `name`, in its declared type. Extra columns stay."""
    declared = {
        column: _typed(frame[column], kind) if column in frame else _absent(kind, len(frame))
        for column, kind in SCHEMAS.get(name, {}).items()
    }
    return Frame(declared | {column: frame[column] for column in frame if column not in declared})


def in_time_order(name: str, frame: Frame) -> Frame:
    """Sort the tables that analyses search by time. Rows of unknown time come first."""
    key = _SORT_KEYS.get(name)
    if key is None or key not in frame or is_sorted(frame[key]):
        return frame
    return frame.take(stable_order(frame[key]))


@lru_cache(maxsize=64)
def _absent(kind: Any, count: int) -> Values:
    return Text.repeat(None, count) if kind is Text else unknown_like(np.zeros(0, kind), count)


def _typed(values: Any, kind: Any) -> Values:
    if kind is Text or values.dtype == kind:
        return values
    missing = ~known(values)
    typed = np.where(missing, values.dtype.type(0), values).astype(kind)
    typed[missing] = unknown_value(typed.dtype)
    return typed
