"""The host's side of a trace: CANN calls, framework calls and step marks."""

import re

from ascend_viewer.columns.frame import Frame
from ascend_viewer.readers.conventions import call_level, tensor_list, texts
from ascend_viewer.readers.trace.arguments import decode_columns
from ascend_viewer.readers.trace.trace import FRAMEWORK_LEVELS, Trace

_OPERATOR_KEYS = {"Input Dims": str, "Input type": str, "Call stack": str}


def calls_of(trace: Trace, slices: Frame) -> Frame:
    """Returns rows of `calls`. A name such as `AscendCL@aclrtMemcpy` has the level and the call."""
    names = slices["name"].compact()
    levels = names.map(lambda name: call_level(name.partition("@")[0]) if "@" in name else "acl")
    has_item = ~levels.isin("acl", "runtime")
    items = decode_columns(slices["arguments"].only(has_item), {"item_id": str})["item_id"]
    return call_columns(trace, slices).assign(
        level=levels,
        name=names.map(lambda name: name.partition("@")[2] or name),
        item=texts(items.only(~items.isin("0"))),
    )


def framework_calls_of(trace: Trace, slices: Frame) -> Frame:
    levels = trace.categories.map(FRAMEWORK_LEVELS.get)[slices["track"]]
    arguments = slices["arguments"]
    stated = decode_columns(arguments.only(levels.isin("operator")), _OPERATOR_KEYS)
    queued = arguments.only(levels.isin("enqueue", "dequeue"))
    return call_columns(trace, slices).assign(
        level=levels,
        name=slices["name"],
        correlation=decode_columns(queued, {"correlation_id": int})["correlation_id"],
        input_shapes=stated["Input Dims"].map(tensor_list),
        input_types=stated["Input type"].map(tensor_list),
        stack=stated["Call stack"].map(stack_text),
    )


def call_columns(trace: Trace, slices: Frame) -> Frame:
    tracks = slices["track"]
    return slices.select("start_ns", "duration_ns", "arguments").assign(
        process=trace.process_ids[tracks], thread=trace.thread_ids[tracks]
    )


def stack_text(text: str) -> str | None:
    return "\n".join(filter(None, (frame.strip() for frame in re.split("[;\n]", text)))) or None
