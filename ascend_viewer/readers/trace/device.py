"""The device's side of a trace: tasks, collectives, transfers and the operators among them."""

import re

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.readers.conventions import ids, last_numbers, texts
from ascend_viewer.readers.trace.arguments import decode_columns
from ascend_viewer.readers.trace.trace import Trace

_TASK_KEYS = {"Task Type": str, "Task Id": int, "Batch Id": int, "Subtask Id": int, "Model Id": int}
_TRANSFER_KEYS = {
    **dict.fromkeys(("task type", "link type", "transport type"), str),
    **dict.fromkeys(("stream id", "src rank", "dst rank", "size(Byte)", "model id"), int),
    **dict.fromkeys(("bandwidth(GB/s)", "duration estimated(us)"), float),
    "count": int,
    "data_type": str,
    "alg_type": str,
}
_DESCRIPTIONS = {
    "OP Type": "type",
    "Input Shapes": "input_shapes",
    "Input Data Types": "input_types",
    "Output Shapes": "output_shapes",
}
_COMPUTE_KIND = re.compile(r"(KERNEL_|MIX_|AI[_ ]|DSA|DVPP).*", re.IGNORECASE)
_CONTROL_KIND = re.compile(
    "notify|event|dma|memcpy|reduce|write|place_holder|profil|model|stream|label|mstx|msproftx"
    "|communication|hccl",
    re.IGNORECASE,
)
_CONTROL_NAME = re.compile(r"[A-Z0-9]+(_[A-Z0-9]+)+|S?R?DMA|Notify[ _](Wait|Record)|Write Value")
_CONTROL_TYPES = ("NOP", "CMO", "BARRIER", "MAINTENANCE", "WriteValueTask", "reserve")
"""The runtime's task types that are one word. The export names a control task after its type."""
_LOG_KINDS = ("PLACE_HOLDER_SQE", "EVENT_RECORD_SQE", "EVENT_WAIT_SQE")
_NOTIFICATION_BYTES = 4
_NO_COUNT = 2**32 - 1
_ROUNDING_NS = 1000
OWN_CATEGORIES = {"operators": "npu_operator", "tasks": "npu_task"}
"""How the traces that we export tell operators from other tasks."""


def tasks_of(trace: Trace, slices: Frame) -> Frame:
    stated = decode_columns(slices["arguments"], _TASK_KEYS)
    names, kinds = texts(slices["name"].compact()), texts(stated["Task Type"])
    return slices.select("start_ns", "duration_ns", "arguments").assign(
        name=names,
        kind=kinds,
        stream=ids(trace.thread_ids)[slices["track"]],
        task=ids(stated["Task Id"]),
        context=ids(stated["Subtask Id"]),
        model=ids(stated["Model Id"]),
        batch=ids(stated["Batch Id"]),
        # The export names a kernel after its kind when no host record gives it a name.
        unattributed=kinds.where(_COMPUTE_KIND.match) & (~names.known | names.isin(*kinds.labels)),
    )


def kernels_among(tasks: Frame, categories: Text) -> Frame:
    """The tasks that the vendor's operator table would list, as rows of `operators`."""
    kernels = tasks.select("start_ns", "duration_ns", "name", "stream", "task", "context", "model")
    if categories.isin(*OWN_CATEGORIES.values()).any():
        is_kernel = categories.isin(OWN_CATEGORIES["operators"])
        kernels = kernels.assign(core=tasks["kind"])
    else:
        is_kernel = _is_kernel(tasks["name"], tasks["kind"]) & ~tasks["unattributed"]
        kernels = kernels.assign(core=_cores(tasks["kind"]))
    return kernels.take(is_kernel).assign(**_descriptions(tasks["arguments"][is_kernel]))


def _is_kernel(names: Text, kinds: Text) -> np.ndarray:
    # Where others state a kind, a slice without one is a user's range or a phase of an MC2 kernel.
    is_task = kinds.known | ~kinds.known.any()
    # Early exports state no kind, or `Other`: there the name tells a control task.
    is_vague = is_task & ~kinds.where(_CONTROL_KIND.search) & ~kinds.isin(*_CONTROL_TYPES)
    is_control = names.where(_CONTROL_NAME.fullmatch) | names.isin(*_CONTROL_TYPES, *kinds.labels)
    return names.known & (kinds.where(_COMPUTE_KIND.match) | (is_vague & ~is_control))


def _cores(kinds: Text) -> Text:
    """Returns the kinds as cores. In exports of 2024 `AI_CORE` is either core, so it is unknown."""
    names_vector_core = kinds.matches("^KERNEL_|^AI_VECTOR_CORE$").any()
    is_from_log = kinds.isin(*_LOG_KINDS).any() and not names_vector_core
    return kinds.only(~kinds.isin("AI_CORE")) if is_from_log else kinds


def _descriptions(arguments: Text) -> dict[str, Text]:
    """Returns types and shapes, which only the traces that this program exports have."""
    if not any('"OP Type"' in text for text in arguments[:8].compact().labels):
        return {}
    stated = decode_columns(arguments, dict.fromkeys(_DESCRIPTIONS, str))
    return {column: stated[key] for key, column in _DESCRIPTIONS.items()}


def communication_of(trace: Trace, slices: Frame) -> dict[str, Frame]:
    """The collectives, what was asked of them, and the transfers that their planes carry out."""
    stated = decode_columns(slices["arguments"], _TRANSFER_KEYS)
    threads = trace.thread_names[slices["track"]].compact()
    planes = threads.spread(np.array([_plane(name) for name in threads.labels], np.int64), UNKNOWN)
    is_transfer = known(planes) | stated["task type"].known
    spans = slices.select("start_ns", "duration_ns", "name")
    spans = spans.assign(thread=trace.thread_ids[slices["track"]])
    collectives = spans.assign(group=threads.map(_group), model=ids(stated["model id"]))
    collectives = collectives.take(~is_transfer)
    collectives = collectives.assign(core=Text.repeat(COMMUNICATION_CORE, len(collectives)))
    transfers = spans.assign(
        plane=planes,
        stream=ids(stated["stream id"]),
        source_rank=stated["src rank"],
        target_rank=stated["dst rank"],
        link=stated["link type"],
        transport=stated["transport type"],
        bytes=stated["size(Byte)"],
        gb_per_s=stated["bandwidth(GB/s)"],
        rdma_type=_expanded_rdma_types(stated),
    ).take(is_transfer)
    owners = _owners(collectives, transfers)
    transfers = transfers.assign(
        collective=take_or_unknown(collectives["name"], owners),
        group=take_or_unknown(collectives["group"], owners),
    )
    calls = spans.select("start_ns", "name").assign(
        elements=stated["count"],
        data_type=texts(stated["data_type"]),
        algorithm=texts(stated["alg_type"]),
    )
    is_stated = known(calls["elements"]) & (calls["elements"] != _NO_COUNT)
    return {
        "operators": collectives.without("thread"),
        "transfers": transfers.without("thread"),
        "collective_calls": calls.take(~is_transfer & is_stated),
    }


def _expanded_rdma_types(stated: Frame) -> Text:
    """Returns `rdma_type` for the RDMA tasks that the AI CPU queued, known by an estimate of 0.

    The vendor works out their bandwidth from the times of queueing, so it cannot be used.
    """
    is_expanded = stated["transport type"].isin("RDMA") & (stated["duration estimated(us)"] == 0)
    is_payload = (stated["size(Byte)"] > _NOTIFICATION_BYTES).astype(np.int8)
    return Text.coded(is_payload, ["RDMA_SEND_NOTIFY", "RDMA_SEND_PAYLOAD"]).only(is_expanded)


def iterations_of(trace: Trace, slices: Frame) -> Frame:
    """Rows of `steps` from the `Iteration N` slices of a step trace."""
    threads = trace.thread_names[slices["track"]]
    return slices.select("start_ns", "duration_ns").assign(
        step=last_numbers(slices["name"]), model=last_numbers(threads)
    )


def _plane(thread_name: str) -> int:
    found = re.fullmatch(r"Plane (\d{1,9})", thread_name)
    return int(found[1]) if found else UNKNOWN


def _group(thread_name: str) -> str | None:
    found = re.fullmatch(r"Group (.+?)(?: Aicpu)? Communication", thread_name)
    return found[1] if found else None


def _owners(collectives: Frame, transfers: Frame) -> np.ndarray:
    """Each transfer's collective. A group's planes are the threads that follow its own."""
    owners = np.full(len(transfers), -1)
    group_threads = np.unique(collectives["thread"])
    groups = np.maximum(np.searchsorted(group_threads, transfers["thread"], "right") - 1, 0)
    for index, thread in enumerate(group_threads):
        rows = np.flatnonzero(collectives["thread"] == thread)
        end_ns = collectives["start_ns"][rows] + collectives["duration_ns"][rows]
        order = stable_order(end_ns)
        members = groups == index
        start_ns, duration_ns = (transfers[name][members] for name in ("start_ns", "duration_ns"))
        by_middle, by_end = (
            rows[order][np.minimum(np.searchsorted(end_ns[order], time_ns), len(rows) - 1)]
            for time_ns in (start_ns + duration_ns // 2, start_ns + duration_ns)
        )
        # A side stream's first wait may begin long before its collective.
        ends_inside = collectives["start_ns"][by_end] + _ROUNDING_NS < start_ns + duration_ns
        owners[members] = np.where(ends_inside, by_end, by_middle)
    return owners
