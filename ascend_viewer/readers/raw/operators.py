"""The operator table: the kernels that ran, in words, and the collectives among them."""

import numpy as np

from ascend_viewer.model.frame import Frame, Values, take_or_unknown, unknown_like
from ascend_viewer.model.sorting import find, stable_order
from ascend_viewer.model.text import Text
from ascend_viewer.readers.raw import layouts
from ascend_viewer.readers.raw.batches import batches_of
from ascend_viewer.readers.raw.communication import AICPU_KERNEL
from ascend_viewer.readers.raw.descriptions import CORES, NOT_SAID
from ascend_viewer.readers.raw.device import Device
from ascend_viewer.readers.raw.dictionaries import named, worded
from ascend_viewer.readers.raw.enums import Tag
from ascend_viewer.readers.raw.host import Host
from ascend_viewer.readers.raw.matching import NO_CONTEXT, NO_ROW, UNKNOWN_32, pick, task_key
from ascend_viewer.readers.raw.runs import streams_of

_DESCRIBED = (
    *("name", "op_type", "core", "model", "static_state"),
    *("hf32", "blocks", "mix_ratio", "list"),
)


def kernels_of(runs: Frame, device: Device, host: Host) -> Frame:
    """The runs that are operators, each with its `run` row and whether it `is_listed`."""
    is_operator = pick(host.launches["is_operator"], runs["launch"], False)
    rows = np.flatnonzero(is_operator & runs["is_work"] & runs["is_captured"])
    runs = runs.select(
        "start_ns", "duration_ns", "exact_ns", "stream", "task", "context", "batch", "launch"
    ).take(rows)
    said = host.launches.select(*_DESCRIBED).take(runs["launch"])
    names = device.capture.names
    name, core = names.strings(said["name"]), named(said["core"], CORES)
    is_in_collective = core.isin("COMMUNICATION")
    is_hidden = is_in_collective & ~name.where(lambda text: text.endswith("AivKernel"))
    blocks, mix_blocks = _block_counts(said, runs, device)
    lists = host.tensor_lists
    return runs.select("start_ns", "duration_ns", "exact_ns", "launch").assign(
        name=name,
        type=names.strings(said["op_type"]),
        core=core,
        is_communication=is_in_collective | name.contains(AICPU_KERNEL),
        stream=streams_of(runs, device, host),
        task=runs["task"].astype(np.int64),
        context=np.where(runs["context"] == NO_CONTEXT, UNKNOWN_32, runs["context"]),
        model=said["model"],
        state=Text.coded(said["static_state"], ["dynamic", "static"]),
        blocks=blocks,
        mix_blocks=mix_blocks,
        hf32=Text.coded(said["hf32"], ["NO", "YES"]),
        **{column: take_or_unknown(lists[column], said["list"]) for column in lists},
        run=rows,
        is_listed=~(is_hidden | core.isin("WRITE_BACK", "INVALID", "HCCL_AI_CPU")),
    )


def _block_counts(said: Frame, runs: Frame, device: Device) -> tuple[np.ndarray, np.ndarray]:
    """The host's, unless the device decided them."""
    blocks, ratio = said["blocks"], said["mix_ratio"]
    records = device.track(Tag.BLOCK_COUNT, layouts.BLOCK_COUNT)
    if len(records):
        decided = device.ids_in(records).assign(ticks=records["ticks"].astype(np.int64))
        keys = task_key(decided["stream"], decided["task"], batches_of(decided, device.flips))
        found = find(keys, task_key(runs["stream"], runs["task"], runs["batch"]))
        blocks = np.where(found == NO_ROW, blocks, records["blocks"][found])
        ratio = np.where(found == NO_ROW, ratio, records["mix_ratio"][found])
    is_said = blocks != NOT_SAID
    mix_blocks = np.minimum(blocks.astype(np.int64) * ratio, 2**31 - 1).astype(np.int32)
    return np.where(is_said, blocks, UNKNOWN_32), np.where(is_said, mix_blocks, UNKNOWN_32)


def operators_of(kernels: Frame, collectives: Frame, host: Host) -> Frame:
    """Both in one table by start. A collective has no `run`."""
    if len(collectives):
        rows = np.flatnonzero(np.append(kernels["is_listed"], np.ones(len(collectives), bool)))
        rows = rows[stable_order(np.append(kernels["start_ns"], collectives["start_ns"])[rows])]
        names = dict.fromkeys([*kernels, *collectives])
        operators = Frame({name: _stacked(name, kernels, collectives)[rows] for name in names})
    else:
        operators = kernels.take(kernels["is_listed"])
    start_ns = operators["start_ns"]
    wait_ns = np.zeros(len(operators), np.int64)
    wait_ns[1:] = np.maximum(start_ns[1:] - (start_ns + operators["duration_ns"])[:-1], 0)
    operators = operators.assign(wait_ns=wait_ns)
    if host.models:
        operators = operators.assign(model_name=worded(operators["model"], host.models.get))
    return operators


def _stacked(name: str, *frames: Frame) -> Values:
    """One column of `Frame.concat`, so that no second copy of the whole table is ever held."""
    sample = next(frame[name] for frame in frames if name in frame)
    parts = [f[name] if name in f else unknown_like(sample, len(f)) for f in frames]
    return Frame.concat([Frame(values=part) for part in parts])["values"]
