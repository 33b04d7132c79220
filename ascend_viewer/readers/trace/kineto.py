"""A trace of `torch.profiler`, whose library Kineto tells events apart by their category."""

from collections.abc import Iterator

import msgspec
import numpy as np

from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.readers.conventions import last_numbers
from ascend_viewer.readers.trace.arguments import decode_columns
from ascend_viewer.readers.trace.collect import SLICE
from ascend_viewer.readers.trace.host import call_columns, stack_text
from ascend_viewer.readers.trace.trace import (
    COLLECTIVES,
    FRAMEWORK_LEVELS,
    KERNELS,
    RUNTIME_CALLS,
    ProcessKind,
    Trace,
)

_COMMUNICATION_KERNEL = r"(?i)^(void )?([nrh]ccl|hcom_)"
_TASK_KEYS = {"type": str, "commName": str}
_OPERATOR_KEYS = {"Input Dims": list, "Input type": list, "Call stack": str}


def device_tables(trace: Trace, slices: Frame) -> Iterator[tuple[str, Frame]]:
    """The tasks and operators among one device's slices. A kernel's name is also its type."""
    stated = decode_columns(slices["arguments"], _TASK_KEYS)
    categories, names = trace.categories[slices["track"]], slices["name"].compact()
    tasks = slices.select("start_ns", "duration_ns").assign(
        name=names, stream=trace.streams[slices["track"]]
    )
    is_kernel, is_collective = categories.isin(*KERNELS), categories.isin(*COLLECTIVES)
    described = tasks.assign(kind=stated["type"].fill(categories), arguments=slices["arguments"])
    yield "tasks", described.take(~is_collective)
    operators = tasks.assign(
        type=names.only(is_kernel),
        core=stated["type"].replaced(is_collective, COMMUNICATION_CORE),
        is_communication=is_kernel & names.matches(_COMMUNICATION_KERNEL),
        group=stated["commName"],
    )
    yield "operators", operators.take(is_kernel | is_collective)


def host_tables(trace: Trace, slices: Frame) -> Iterator[tuple[str, Frame]]:
    """The runtime's calls and the framework's."""
    categories = trace.categories[slices["track"]]
    calls = slices.take(categories.isin(*RUNTIME_CALLS) & ~_is_placeholder(trace, slices))
    levels = Text.repeat("runtime", len(calls))
    yield "calls", call_columns(trace, calls).assign(level=levels, name=calls["name"])

    levels = categories.map(FRAMEWORK_LEVELS.get)
    calls = slices.assign(level=levels).take(levels.known)
    arguments = calls["arguments"].only(calls["level"].isin("operator"))
    stated = decode_columns(arguments, _OPERATOR_KEYS)
    described = call_columns(trace, calls).assign(
        level=calls["level"],
        name=calls["name"],
        input_shapes=stated["Input Dims"].map(_tensor_list),
        input_types=stated["Input type"].map(_tensor_list),
        stack=stated["Call stack"].map(stack_text),
    )
    yield "framework_calls", described


def launches_by_correlation(trace: Trace, tasks: Frame) -> Frame:
    """Rows of `flows` for a trace without any: a task shares `correlation` with its call."""
    calls = _slices_in(trace, *RUNTIME_CALLS)
    if not calls:
        return Frame()
    wanted = _numbers(tasks, "correlation")
    rows = np.where(known(wanted), find(_numbers(calls, "correlation"), wanted), -1)
    calls, tasks = calls.take(rows[rows >= 0]), tasks.take(rows >= 0)
    return Frame(
        to_ns=tasks["start_ns"],
        to_stream=trace.streams[tasks["track"]],
        from_ns=calls["start_ns"],
        from_thread=trace.thread_ids[calls["track"]],
        kind=Text.repeat("launch", len(tasks)),
    )


def without_placeholder_starts(trace: Trace, flows: Frame, flow_ids: Text) -> Frame:
    """Let the flows that start at a placeholder start at their framework operator instead.

    The id of such a flow is the operator's `Record function id`. Without one, the flow goes.
    """
    calls = _slices_in(trace, *RUNTIME_CALLS)
    if not calls or not (calls := calls.take(_is_placeholder(trace, calls))):
        return flows
    threads = np.concatenate([trace.thread_ids[calls["track"]], flows["from_thread"]])
    places = group_rows(threads, np.concatenate([calls["start_ns"], flows["from_ns"]])).ids
    is_moved = np.isin(places[len(calls) :], places[: len(calls)])
    if not (operators := _slices_in(trace, *FRAMEWORK_LEVELS)):
        return flows.take(~is_moved)
    wanted = last_numbers(flow_ids)
    rows = find(_numbers(operators, "Record function id"), wanted)
    rows[~known(wanted)] = -1
    # An operator's first child may start with it, but leaves its last nanosecond to it.
    last_ns = operators["start_ns"] + np.maximum(operators["duration_ns"] - 1, 0)
    moved = flows.assign(
        from_ns=take_or_unknown(last_ns, rows),
        from_thread=take_or_unknown(trace.thread_ids[operators["track"]], rows),
        kind=Text.repeat("origin", len(flows)),
    )
    return Frame.concat([flows.take(~is_moved), moved.take(is_moved & (rows >= 0))])


def _is_placeholder(trace: Trace, slices: Frame) -> np.ndarray:
    """Which slices are the empty calls, timed as their kernels, at which torch_npu starts flows."""
    is_runtime = trace.categories.isin("privateuse1_runtime")[slices["track"]]
    return is_runtime & (slices["duration_ns"] == 0)


def _slices_in(trace: Trace, *categories: str) -> Frame:
    """Returns all Kineto processes' slices of these categories, without their names."""
    is_wanted = trace.categories.isin(*categories)
    parts = [
        slices.without("name").take(is_wanted[slices["track"]])
        for process, slices in trace.of_shape(SLICE)
        if process.kind is ProcessKind.KINETO
    ]
    return Frame.concat([part for part in parts if part])


def _numbers(slices: Frame, key: str) -> np.ndarray:
    return decode_columns(slices["arguments"], {key: int})[key]


def _tensor_list(json_list: str) -> str | None:
    """`[[2,3],[3]]` as the vendor prints it: `2,3;3`."""
    items = msgspec.json.decode(json_list)
    tensors = (",".join(map(str, item)) if isinstance(item, list) else str(item) for item in items)
    return ";".join(tensors) or None
